"""Runs Python with less than this machine offers: `enter.py RESTRICTION[,...] ARGUMENT...`."""

import ctypes
import errno
import os
import sys

import pyseccomp

PR_CAPBSET_DROP = 24
DOCKER_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}
NOBODY = 65534


def answer(code, *calls):
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in calls:
        rules.add_rule(pyseccomp.ERRNO(code), name)
    rules.load()


restrictions = sys.argv[1].split(",")
if "docker" in restrictions:
    for capability in set(range(64)) - DOCKER_CAPABILITIES:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)
if "no-landlock" in restrictions:
    answer(errno.ENOSYS, "landlock_create_ruleset")
if "no-chroot" in restrictions:
    answer(errno.EPERM, "chroot")
if "hollow-chroot" in restrictions:
    # It reports success and does nothing.
    answer(0, "chroot")
if "user" in restrictions:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
os.execv(sys.executable, [sys.executable, *sys.argv[2:]])
