"""Marks for tests that need more than Python. Without it such a test skips, and in CI it fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parent.parent.parent / "shared"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
RUNSC = shutil.which("runsc")
# Goes before a command. There is no overlay, so what it writes reaches the real folders.
UNDER_GVISOR = (RUNSC, "--network=none", "--ignore-cgroups", "do", "--force-overlay=false")


def need(present, what):
    """A mark for a test, a parameter or `pytestmark`; conftest.py acts on it."""
    return pytest.mark.has.with_args(what) if present else pytest.mark.lacks.with_args(what)


_is_root = sys.platform == "linux" and os.geteuid() == 0

root = need(_is_root, "root on Linux")
browser = need(CHROMIUM, "Chromium on PATH")
gvisor = need(_is_root and RUNSC, "root and gVisor's runsc on PATH")
shared = need(SHARED.is_dir(), f"the outside data in {SHARED}")


def python(version):
    """A parameter whose value is that Python: the one in $PYTHON_3_10 and the like, or else on PATH."""
    path = os.environ.get(f"PYTHON_{version.replace('.', '_')}") or shutil.which(f"python{version}")
    # pyenv leaves a shim on PATH even for a version that is not active.
    works = path and subprocess.run([path, "-V"], capture_output=True).returncode == 0
    return pytest.param(path, id=version, marks=need(works, f"Python {version}"))
