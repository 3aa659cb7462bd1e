"""Forked processes that each take one job at a time, so that a slow job holds up no other."""

import gc
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar, cast

Label = TypeVar("Label")
Job = TypeVar("Job")
Result = TypeVar("Result")


# A job that has run for longer gives up its turn and goes on beside the others, up to so many such jobs.
_TURN_SECONDS = 1.0
_MOST_OVERDUE = 8


class Pool(Generic[Label, Job, Result]):
    """Processes are forked as they are needed. One that dies costs its job alone, which gets `lost(why)`."""

    def __init__(self, turns: int, work: Callable[[Job], Result], lost: Callable[[str], Result]) -> None:
        self._turns, self._work, self._lost = turns, work, lost
        self._processes: dict[Connection, BaseProcess] = {}
        # Each running job's label, and the time at which its turn ends.
        self._busy: dict[Connection, tuple[Label, float]] = {}

    def results(self, jobs: Iterator[tuple[Label, Job]]) -> Iterator[tuple[Label, Result]]:
        """Each job's result as it ends. A job's label stays in this process, and comes back with it."""
        done: list[tuple[Label, Result]] = []
        while True:
            # Before the results are handed on, so that no process waits for them to be written.
            while self._has_room() and (job := next(jobs, None)):
                self._start(*job)
            yield from done
            if not self._busy:
                return
            ready = wait(list(self._busy), _TURN_SECONDS / 10)
            done = [self._collect(cast(Connection, pipe)) for pipe in ready]

    def _has_room(self) -> bool:
        now = time.monotonic()
        in_turn = sum(end > now for _, end in self._busy.values())
        return in_turn < self._turns and len(self._busy) < self._turns + _MOST_OVERDUE

    def _start(self, label: Label, job: Job) -> None:
        idle = (
            pipe for pipe, process in self._processes.items() if pipe not in self._busy and process.is_alive()
        )
        pipe = next(idle, None) or self._fork()
        self._busy[pipe] = label, time.monotonic() + _TURN_SECONDS
        # A process that has just died is found out when its answer is due.
        with suppress(ConnectionError):
            pipe.send(job)

    def _collect(self, pipe: Connection) -> tuple[Label, Result]:
        label, _ = self._busy.pop(pipe)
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
