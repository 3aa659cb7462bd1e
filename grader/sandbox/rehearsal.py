"""Runs a made-up program in the warm process, so that its workers find every cache already filled.

Whatever a fork does for the first time writes to pages that it must first copy, and those copies are most of
what a submission costs.
"""

import marshal
import os
import socket
import sys

import numpy as np

from grader.sandbox import wire
from grader.sandbox.interpreter import Interpreter
from grader.sandbox.link import Link
from grader.sandbox.program import Module, Program, Statement
from grader.sandbox.protocol import Call, Input, Limits, Ref, Step
from grader.sandbox.restraint import MemoryLimit
from grader.sandbox.session import Session
from grader.sandbox.values import encode_call

_FILE = "rehearsal.py"
_SOURCE = """
def exercise(X):
    import numpy as np
    A = np.hstack([np.ones((len(X), 1)), np.column_stack([np.asarray(X), np.zeros(X.shape[0])])])
    b = np.mean(A**2, axis=1) - np.sum(A.dot(np.array([1.0, 2.0, 3.0]))) / 2
    np.linalg.solve(np.linalg.inv(A.T @ A + np.eye(3)), A.T @ b)
    return np.linalg.lstsq(A, b, rcond=None)[0].copy(), float((np.linalg.pinv(A) @ b).sum())
"""
# Python specialises a function after this many calls.
_ROUNDS = 9


def rehearse(interpreter: Interpreter) -> None:
    code = marshal.dumps(compile(_SOURCE, _FILE, "exec"))
    modules = {_FILE: Module((Statement(1, code, "plain"),))}
    program = Program({_FILE: _SOURCE.encode()}, frozenset({_FILE}), frozenset({"numpy"}), modules)
    step = Step("call", None, ("exercise",), (Ref("X"),), result="answer", report=True)
    call = encode_call(Call(_FILE, (step,), {"X": Input(np.arange(3.0))}))
    saved = sys.path[:], sys.meta_path[:], sys.stdout, sys.stderr
    os.mkdir(empty := f"rehearsal-{os.getpid()}", 0o700)
    ours, theirs = socket.socketpair()
    with ours, theirs, open(os.devnull, "wb") as nowhere:
        os.chdir(empty)
        link = Link(theirs.fileno(), nowhere.fileno())
        ours.sendall(wire.frame(wire.Load(program, Limits(), {})))
        link.receive()
        session = Session(interpreter, link, MemoryLimit(), program, Limits())
        session.load({})
        for index in range(_ROUNDS):
            session.answer(index, call)
    sys.path[:], sys.meta_path[:], sys.stdout, sys.stderr = saved
    os.chdir("..")
    os.rmdir(empty)
    del sys.modules[_FILE.removesuffix(".py")]
