"""One worker process as the supervisor sees it: talks to it, and holds it to its limits from outside."""

import os
import select
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from grader.errors import GraderError
from grader.sandbox import frames, scratch, wire, wording
from grader.sandbox.jail import Jail
from grader.sandbox.meter import MAX_THREADS, Reading, measure
from grader.sandbox.program import Program
from grader.sandbox.protocol import Outcome, Status

_TICK = 0.05
# How long a worker has to stop by itself, with a better report than can be made from outside.
_GRACE = 0.3
# Wall time ends a call only on a machine that gives it less than this share of a processor.
_LEAST_SHARE = 0.01
_START_SECONDS = 300
_MAX_LOG = 256 << 10
_MAX_WANTED = 10_000


class Ended(Exception):
    """The process is gone, through the fault of the code in it."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Unconfined(GraderError):
    """A new process could not confine itself, and so ran nothing."""


class Process:
    """`launch` hands descriptors to the warm process; `failure` makes the error for when that has died."""

    def __init__(
        self,
        launch: Callable[[Sequence[int]], None],
        failure: Callable[[], GraderError],
        layers: tuple[wire.Layer, ...],
        jail: Jail,
        program: Program,
    ) -> None:
        self._failure = failure
        self._jail = jail
        self._program = program
        self._scratch = f"{jail.runs}/{os.urandom(12).hex()}"
        self._inbox, self._outbox = bytearray(), memoryview(b"")
        self._pid = self._wanted = 0
        self._closed = False
        # Seconds of computing and of sleeping that have been seen since the process started.
        self.computed = self.slept = 0.0
        self._lease, lease = socket.socketpair()
        self._channel, channel = socket.socketpair()
        self._replies, replies = os.pipe()
        self._channel.setblocking(False)
        os.set_blocking(self._replies, False)
        try:
            with lease, channel, open(replies, "wb", buffering=0):
                scratch.create(self._scratch, program.files)
                self._lease.sendall(wire.frame(layers))
                self.send(wire.Start(self._scratch, jail.path))
                launch([lease.fileno(), channel.fileno(), replies])
        except BaseException:
            self.close()
            raise

    def send(self, request: wire.Request) -> None:
        self._queue(wire.frame(request))
        self._next_tick = time.monotonic() + _TICK
        self._eager = False

    def _queue(self, data: bytes) -> None:
        self._outbox = memoryview(bytes(self._outbox) + data)
        self._flush()

    def _flush(self) -> None:
        # A worker that stops reading must not block the supervisor; one that has died is noticed elsewhere.
        with suppress(OSError):
            self._outbox = self._outbox[self._channel.send(self._outbox) :]

    def receive(self, seconds: float, patience: float) -> tuple[wire.Reply, bytes]:
        """The next reply, for which the worker may compute for `seconds` and sleep for `patience`."""
        if not self._pid:
            self._await_start()
        first: Reading | None = None
        slept = waited = 0.0
        woken = False
        reading = None
        while not (reply := self._take()):
            if self._closed or (reading and reading.dead):
                self.end("crashed")
            if reading:
                first = first or reading
                slept += _TICK * reading.asleep
                waited += _TICK
                self._check_floods(reading)
                used = reading.cpu_seconds - first.cpu_seconds
                if used > seconds + _GRACE or waited > (seconds + _GRACE) / _LEAST_SHARE:
                    self._interrupt("time_limit", wording.out_of_time(seconds))
                if slept > patience + _GRACE:
                    self._interrupt("time_limit", wording.SLEPT)
                if slept > patience and not woken:
                    woken = True
                    self._signal(wire.WAKE_UP)
            reading = self._wait()
        return reply

    def _await_start(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not (reply := wire.take_reply(self._inbox)):
            if self._closed or time.monotonic() > deadline:
                raise self._failure()
            self._wait()
        started = reply[0]
        assert isinstance(started, wire.Started)
        if started.problem:
            raise Unconfined(started.problem)
        self._pid = started.pid

    def _take(self) -> tuple[wire.Reply, bytes] | None:
        while True:
            try:
                reply = wire.take_reply(self._inbox)
            except wire.Garbled:
                self.end("crashed", wording.GARBLED)
            if not reply or not isinstance(reply[0], wire.Wanted):
                return reply
            self._wanted += 1
            if self._wanted > _MAX_WANTED:
                self.end("crashed", wording.GARBLED)
            self._jail.furnish(reply[0].module)
            self._queue(b".")

    def _wait(self) -> Reading | None:
        """Wait for a ring or the next tick, and take in what has come. On a tick, measure the worker."""
        events = select.poll()
        events.register(self._channel, select.POLLIN | (select.POLLOUT if self._outbox else 0))
        if self._eager:
            events.register(self._replies, select.POLLIN)
        events.poll(max(self._next_tick - time.monotonic(), 0) * 1000)
        self._eager = True
        reading = None
        if time.monotonic() >= self._next_tick:
            # Measured first: if no reply follows, all of this reading belongs to the call in progress.
            if self._pid:
                reading = measure(self._pid)
                self.computed = reading.cpu_seconds
                self.slept += _TICK * reading.asleep
            self._next_tick = time.monotonic() + _TICK
        if self._outbox:
            self._flush()
        hung_up = self._read(self._channel.fileno(), 4096) == b""
        data = self._read(self._replies, 1 << 16)
        self._inbox += data or b""
        self._closed = data == b"" or (hung_up and not data)
        return reading

    @staticmethod
    def _read(descriptor: int, size: int) -> bytes | None:
        try:
            return os.read(descriptor, size)
        except BlockingIOError:
            return None
        except ConnectionError:
            return b""

    def _check_floods(self, reading: Reading) -> None:
        if reading.threads > MAX_THREADS:
            self._interrupt("crashed", wording.TOO_MANY_THREADS)
        if os.path.getsize(scratch.log_of(self._scratch)) > _MAX_LOG:
            self._interrupt("output_limit", wording.RAW_FLOOD)
        if scratch.overfull(self._scratch, self._program.files):
            self._interrupt("output_limit", wording.TOO_MANY_FILES)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, number)

    def _interrupt(self, status: Status, message: str) -> NoReturn:
        """End the worker, after a moment in which it can write down where it is."""
        self._signal(wire.LAST_WORDS)
        computed, slept, deadline = self.computed, self.slept, time.monotonic() + 10
        while not self._closed and time.monotonic() < deadline:
            if self.computed - computed + self.slept - slept > 2 * _TICK:
                break
            self._inbox.clear()
            self._wait()
        self.end(status, message)

    def end(self, status: Status, message: str = "") -> NoReturn:
        """Kill the worker and raise what became of it. Without a message, its exit status speaks."""
        exit_code = self._kill()
        if exit_code is None:
            raise self._failure()
        with open(scratch.log_of(self._scratch), "rb") as log:
            log.seek(max(os.fstat(log.fileno()).st_size - (32 << 10), 0))
            where = frames.from_log(log.read().decode(errors="replace"), self._program.own)
        raise Ended(Outcome(status, message=message or wording.ended(exit_code), frames=where))

    def _kill(self) -> int | None:
        """Have the warm process kill and reap the worker. None if that is done or cannot be."""
        with suppress(OSError, ValueError):
            self._lease.shutdown(socket.SHUT_WR)
            self._lease.settimeout(_START_SECONDS if self._pid else _TICK)
            return int(self._lease.recv(16))
        return None

    def close(self) -> None:
        self._kill()
        self._lease.close()
        self._channel.close()
        os.close(self._replies)
        scratch.remove(self._scratch)
        with suppress(FileNotFoundError):
            os.unlink(scratch.log_of(self._scratch))
