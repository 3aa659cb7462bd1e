"""Has the Linux kernel confine a worker: its files, its identity and its system calls."""

import ctypes
import os
import resource
import signal
import stat
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import landlock
from landlock import FSAccess

from grader.sandbox import syscalls
from grader.sandbox.library import Library
from grader.sandbox.meter import MAX_THREADS

_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 8, 22, 38
_SECCOMP_MODE_FILTER = 2
_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1 << 1, 1 << 2
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
# Ids that systems leave unused, and that still exist in a container which maps only 65,536 of them.
_USER_IDS = range(40_000, 60_000)
_SYSTEM_FILES = ("/dev/urandom", "/etc/ld.so.cache")

_READ = FSAccess.READ_FILE | FSAccess.READ_DIR
_CHANGE = FSAccess.WRITE_FILE | FSAccess.MAKE_REG | FSAccess.MAKE_DIR | FSAccess.REMOVE_FILE
_LIBC = ctypes.CDLL(None, use_errno=True)
_PRCTL, _CAPGET, _CAPSET = _LIBC.prctl, _LIBC.capget, _LIBC.capset
_PRCTL.argtypes = (ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong)


class Confinement:
    """Prepared once in a warm process, so that each of its workers has little left to do."""

    def __init__(self, library: Library, home: str) -> None:
        self._library = library
        self._home = home
        self._filter = syscalls.compile_filter()
        self.jailed = not _has_landlock()
        self._bypass = 0
        if self.jailed and os.geteuid() != 0:
            raise OSError("this kernel has no Landlock (Linux 5.13 or newer), and the grader is not root")
        if not self.jailed:
            self._handled = FSAccess.all()
            self._writable = (_READ | _CHANGE | FSAccess.REMOVE_DIR | FSAccess.TRUNCATE | FSAccess.REFER) & (
                self._handled
            )
            # Python may live under a private home folder. Landlock binds whoever holds these capabilities.
            held = _capabilities()
            self._bypass = held & _CAP_DAC_READ_SEARCH
            if not self._bypass and not all(map(_is_public, (home, *library.python))):
                self._bypass = held & _CAP_DAC_OVERRIDE
        self._cutouts: landlock.Ruleset | None = None

    def hide(self, hidden: Collection[str]) -> None:
        """Cut paths out of the library. That takes many rules, so workers share them as a second layer."""
        if self._cutouts:
            os.close(self._cutouts._fd)
            self._cutouts = None
        if hidden and not self.jailed:
            ctypes.set_errno(0)
            self._cutouts = landlock.Ruleset(FSAccess.READ_FILE)
            readable = self._library.readable(hidden)
            self._cutouts.allow(self._home, os.devnull, *filter(os.path.exists, _SYSTEM_FILES), *readable)

    def enter(self, scratch: str, jail: str) -> None:
        """Confine this process for good. Its working directory must be `scratch`."""
        parent = os.getppid()
        if self.jailed:
            os.chroot(jail)
            _change_user()
        else:
            self._restrict_files(scratch)
            if os.geteuid() == 0:
                _prctl(_PR_SET_KEEPCAPS, 1)
                # A container may have no other user. Root without capabilities is then an ordinary one.
                with suppress(OSError):
                    _change_user()
        _keep_only(self._bypass)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            raise OSError("the warm process has ended")
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        program = ctypes.create_string_buffer(syscalls.for_this_process(self._filter), len(self._filter))
        header = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(program))
        _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header)

    def _restrict_files(self, scratch: str) -> None:
        # The landlock package takes any earlier errno for its own failure.
        ctypes.set_errno(0)
        own = landlock.Ruleset(self._handled)
        own.allow(*self._library.python, *self._library.shared, rules=_READ)
        own.allow(scratch, rules=self._writable)
        own.allow(*filter(os.path.exists, _SYSTEM_FILES), rules=FSAccess.READ_FILE)
        own.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
        for ruleset in filter(None, (own, self._cutouts)):
            ruleset.apply()
            os.close(ruleset._fd)


def _has_landlock() -> bool:
    ctypes.set_errno(0)
    try:
        return bool(landlock.landlock_abi_version() > 0)
    except (OSError, ValueError):  # The second from its reading of an unusual kernel version.
        return False


def _is_public(folder: str) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (Path(folder), *Path(folder).parents))


def _change_user() -> None:
    """Become a user of this worker's own, since the limit on threads is counted by user and spares root."""
    user = _USER_IDS[os.getpid() % len(_USER_IDS)]
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    resource.setrlimit(resource.RLIMIT_NPROC, (2 * MAX_THREADS, 2 * MAX_THREADS))


def _capabilities() -> int:
    sets = ctypes.create_string_buffer(24)
    _check(_CAPGET(ctypes.create_string_buffer(_CAPABILITY_HEADER), sets))
    return int(struct.unpack("6I", sets.raw)[0])


def _keep_only(capabilities: int) -> None:
    _check(_CAPSET(_CAPABILITY_HEADER, struct.pack("6I", capabilities, capabilities, 0, 0, 0, 0)))


def _prctl(option: int, value: int, pointer: bytes | None = None) -> None:
    _check(_PRCTL(option, value, pointer, 0, 0))


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
