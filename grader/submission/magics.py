"""The notebook commands that hold Python, as typed in a cell and as they are exported to a .py file."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from grader.submission.statements import COMPILE_ERRORS, MOST_FINALLY, NO_FILE

# The cell magics whose body is Python that the rest of the notebook can use.
RUNS_BODY = re.compile(r"%%(time|capture|prun|px)\b|%%(?:writefile|file)\b.*?(?P<module>\w+)\.py\b")
_MEANINGS = (
    (re.compile(r"%time +(?=\w)"), ""),
    (re.compile(r"%run +(?:-i +)?(?:\./)?(\w+)(?:\.py)? *$"), r"from \1 import *"),
    (re.compile(r"%pylab\b.*"), "from pylab import *; import numpy, numpy as np, matplotlib.pyplot as plt"),
)
_DEFINED = re.compile(r"^(?:def|class) +(\w+)", re.M)
_SET = re.compile(r"(?:^def |^class |^for |^(?=\w+ *[=,])|, (?=\w+ =))(\w+)", re.M)
_COMMENTED = re.compile(r"^# Commented out IPython magic.*\n# (%%.*)\n((?:#.*\n?)*)", re.M)


def uncommented(text: str) -> str:
    """Colab's export turns a whole cell into comments if it starts with a magic.

    Such a cell is put back, on the same lines, if it adds definitions and replaces none.
    """
    if not _COMMENTED.search(text):
        return text
    defined = set(_DEFINED.findall(text))

    def restored(cell: re.Match[str]) -> str:
        body = re.sub(r"(?m)^# ?", "", cell[2])
        only_adds = _DEFINED.search(body) and defined.isdisjoint(_SET.findall(body))
        return f"\n\n{body}" if only_adds and RUNS_BODY.match(cell[1][:200]) else cell[0]

    return _COMMENTED.sub(restored, text)


def meaning(line: str) -> str:
    """The Python that a line magic stands for."""
    return next((magic.sub(python, line, 1) for magic, python in _MEANINGS if magic.match(line)), "pass")


def with_exported(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements, each exported magic followed by the Python in it, which keeps the magic's line."""
    for node in body:
        yield node
        if (python := _exported(node)) and python.count("finally") <= MOST_FINALLY:
            with suppress(*COMPILE_ERRORS):
                inner = ast.parse(python, NO_FILE)
                for each in ast.walk(inner):
                    ast.copy_location(each, node)
                compile(inner, NO_FILE, "exec", dont_inherit=True)
                yield from inner.body


def _exported(node: ast.stmt) -> str:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), kind), arguments)):
            words = [x.value for x in arguments if isinstance(x, ast.Constant) and isinstance(x.value, str)]
            if kind in ("run_line_magic", "magic"):
                return meaning(f"%{' '.join(words)}")
            # What %%writefile saved is another file, which may be a draft.
            if kind == "run_cell_magic" and words[2:] and RUNS_BODY.match(f"%%{words[0]}"):
                return words[2]
    return ""
