"""The sandbox's front door. Importing it does not import NumPy, so the warm process can start first."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from grader.errors import GraderError, UserError
from grader.sandbox import scratch, wire
from grader.sandbox.jail import Jail
from grader.sandbox.library import PRIVATE, find_library, heavy
from grader.sandbox.process import Ended, Process, Unconfined
from grader.sandbox.program import Program
from grader.sandbox.protocol import Limits
from grader.sandbox.selfcheck import refusal

if TYPE_CHECKING:
    from grader.sandbox.worker import Worker

_BOOT = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; from grader.sandbox.warm import main; main()"
)
_PASSED_THROUGH = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "LD_LIBRARY_PATH")
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_NOTHING = Program({}, frozenset(), frozenset())


class Sandbox:
    """Owns the warm process. Processes forked from the owner may use it too, all at once.

    With `trusted`, workers keep their own process and their limits but are not confined.
    """

    def __init__(self, trusted: bool = False) -> None:
        if sys.platform == "win32":
            raise UserError("On Windows the grader runs in WSL: `wsl --install`, then install it there.")
        self.trusted = trusted
        self._checked = trusted
        self._owner = os.getpid()
        self._library = find_library()
        self._home = os.path.realpath(tempfile.mkdtemp(prefix="grader-"))
        if os.geteuid() == 0:
            # Workers become other users, who must reach their own folders.
            os.chmod(self._home, 0o711)
        self._log = Path(self._home, "warm.log")
        self._rules: dict[tuple[object, ...], wire.Rules] = {}
        self._jails: dict[tuple[str, ...], Jail] = {}
        self._control, theirs = socket.socketpair()
        settings = msgspec.json.encode((self._library, theirs.fileno(), self._owner, trusted))
        source = str(Path(__file__).parents[2])
        with theirs, open(self._log, "wb") as log:
            self._warm = subprocess.Popen(
                [sys.executable, "-S", "-c", _BOOT, settings, *self._library.python, source],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._home,
                env=_environment(self._home),
                pass_fds=[theirs.fileno()],
                # Out of reach of the terminal's Ctrl-C, so that it lives to clean up.
                start_new_session=True,
            )

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if os.getpid() != self._owner:
            return
        with self._control, suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._warm.wait()
        scratch.remove(self._home)

    def ready(self) -> None:
        """Try the confinement, once. Raises UserError, with the ways out, if it does not hold."""
        if self._checked:
            return
        planted = Path(self._home, "planted")
        try:
            planted.touch()
            planted.chmod(0o666)
            with closing(self._start(wire.Rules(), _NOTHING)) as process:
                process.send(wire.Probe(str(planted)))
                reply, _ = process.receive(10, 10)
        except Unconfined as error:
            raise refusal(str(error)) from None
        except Ended:
            raise refusal("a confined process did not survive") from None
        except OSError as error:
            raise GraderError(f"The sandbox failed: {error}") from error
        assert isinstance(reply, wire.Probed)
        if reply.problems:
            raise refusal("; ".join(reply.problems))
        self._checked = True

    def preload(self, imports: Iterable[str]) -> None:
        """Pay now for the heavy imports of a program, which its worker would otherwise wait for."""
        with self.worker(Program({}, frozenset(), frozenset(heavy(imports, ()))), Limits()) as worker:
            worker.load()

    @contextmanager
    def worker(
        self,
        program: Program,
        limits: Limits,
        hide: Sequence[Path] = (),
        forbid: Sequence[str] = (),
        unreadable: Sequence[str] = (),
    ) -> Iterator["Worker"]:
        """A worker for one program.

        `hide` names paths that must be unreadable even if they lie among the installed packages, `forbid`
        all that any call will forbid, and `unreadable` the top-level packages that cannot even be imported.
        """
        from grader.sandbox.worker import Worker

        self.ready()
        key = (tuple(forbid), tuple(unreadable))
        if key not in self._rules:
            # The worker itself needs NumPy, so its functions can only be watched.
            packages = tuple(sorted(set(unreadable) - {"numpy"}))
            self._rules[key] = wire.Rules(
                tuple(sorted(set(forbid))), packages, self._library.hidden(packages)
            )
        rules = self._rules[key]
        if inside := self._library.hidden((), hide):
            rules = msgspec.structs.replace(rules, hidden=(*rules.hidden, *inside))
        with closing(Worker(lambda program: self._start(rules, program), program, limits)) as worker:
            yield worker

    def _start(self, rules: wire.Rules, program: Program) -> Process:
        if rules.hidden not in self._jails:
            # Forks of the owner agree on hashes, and so they share a jail.
            path = f"{self._home}/{hash(rules.hidden) % (1 << 64):x}"
            hidden = (*self._library.hidden(PRIVATE), *rules.hidden)
            self._jails[rules.hidden] = Jail(path, self._library, hidden)
        layers: tuple[wire.Layer, ...] = heavy(program.imports, rules.unreadable)
        if rules != wire.Rules():
            layers = (*layers, rules)
        return Process(self._launch, self._failure, layers, self._jails[rules.hidden], program)

    def _launch(self, descriptors: Sequence[int]) -> None:
        try:
            socket.send_fds(self._control, [b"."], descriptors)
        except OSError as error:
            raise self._failure() from error

    def _failure(self) -> GraderError:
        details = ""
        with suppress(OSError):
            details = self._log.read_text(errors="replace")[-4000:]
        return GraderError(f"The sandbox's warm process ended or did not answer.\n{details}".strip())


def _environment(home: str) -> dict[str, str]:
    """Nothing of the user's but what decides how NumPy computes."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return {
        **{name: os.environ[name] for name in _PASSED_THROUGH if name in os.environ},
        **dict.fromkeys(_ONE_THREAD, "1"),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # A forgotten breakpoint() does nothing.
        "PYTHONBREAKPOINT": "0",
        # Time zones come from the tzdata package, since the system's cannot be read.
        "PYTHONTZPATH": "",
        "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": home,
        "TMPDIR": home,
        "TZ": "UTC0",
        # Each further arena would take 64 MB of a worker's address space.
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "Agg",
        # Keeps the list of fonts from one run to the next, apart from the user's own settings.
        "MPLCONFIGDIR": os.path.join(cache, "linreg-grader", "matplotlib"),
    }
