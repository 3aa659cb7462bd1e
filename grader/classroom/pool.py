"""Forked processes that each take one job at a time, so that a slow job holds up no other."""

import gc
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar, cast

Label = TypeVar("Label")
Job = TypeVar("Job")
Result = TypeVar("Result")


class Pool(Generic[Label, Job, Result]):
    """Processes are forked as they are needed. One that dies costs its job alone, which gets `lost(why)`."""

    def __init__(self, work: Callable[[Job], Result], lost: Callable[[str], Result]) -> None:
        self._work, self._lost = work, lost
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Label] = {}

    @property
    def busy(self) -> int:
        return len(self._busy)

    def start(self, label: Label, job: Job) -> None:
        """Give a job to an idle process or a new one. `label` stays here, and comes back with the result."""
        idle = (
            pipe for pipe, process in self._processes.items() if pipe not in self._busy and process.is_alive()
        )
        pipe = next(idle, None) or self._fork()
        self._busy[pipe] = label
        # A process that has just died is found out when its answer is due.
        with suppress(ConnectionError):
            pipe.send(job)

    def finished(self) -> tuple[Label, Result]:
        """Wait for any job to end."""
        pipe = cast(Connection, wait(list(self._busy))[0])
        label = self._busy.pop(pipe)
        try:
            return label, pipe.recv()
        except (EOFError, OSError):
            return label, self._lost(f"The grading process ended with status {self._end(pipe)}.")

    def close(self) -> None:
        for pipe in list(self._processes):
            self._end(pipe)

    def _end(self, pipe: Connection) -> int | None:
        process = self._processes.pop(pipe)
        pipe.close()
        process.kill()
        process.join()
        return process.exitcode

    def _fork(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=self._serve, args=(ours, theirs))
        # Or else the fork's collector would visit, and so copy, all of this process's memory.
        gc.freeze()
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _serve(self, ours: Connection, pipe: Connection) -> None:
        # Ctrl-C is for the parent to act on. With its ends closed here, its death is an end of file.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for inherited in (ours, *self._processes):
            inherited.close()
        with suppress(EOFError, ConnectionError):
            while True:
                pipe.send(self._work(pipe.recv()))
