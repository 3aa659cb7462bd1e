"""Tries the confinement from inside a worker, and words the refusal when it does not hold."""

import importlib
import os
import shlex
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from grader.errors import UserError
from grader.sandbox.library import PRIVATE


def probe(planted: str) -> list[str]:
    """What a confined worker can do and should not, or should and cannot. Each attempt is harmless."""
    reference = Path(__file__).parents[2] / "reference" / "__init__.py"
    escapes: dict[str, Callable[[], object]] = {
        "read a file outside its folder": lambda: os.close(os.open(planted, os.O_RDONLY)),
        "write a file outside its folder": lambda: os.close(os.open(planted, os.O_WRONLY)),
        "change a file's mode": lambda: os.chmod(planted, 0o666),
        "read the grader's own code": lambda: os.close(os.open(__file__, os.O_RDONLY)),
        "read the reference solution": lambda: os.close(os.open(reference, os.O_RDONLY)),
        "look into other processes": lambda: os.close(os.open(f"/proc/{os.getppid()}/stat", os.O_RDONLY)),
        "signal other processes": lambda: os.kill(os.getppid(), 0),
        "open a socket": lambda: socket.socket().close(),
        "start a process": lambda: os.fork() or os._exit(0),
    }
    needs: dict[str, Callable[[], object]] = {
        "write in its own folder": lambda: os.close(os.open("probe", os.O_WRONLY | os.O_CREAT)),
        "import the standard library": lambda: importlib.import_module("colorsys"),
        "import installed packages": lambda: importlib.import_module("numpy.lib.user_array"),
    }
    return [f"a confined process could still {what}" for what, act in escapes.items() if _works(act)] + [
        f"a confined process could not {what}" for what, act in needs.items() if not _works(act)
    ]


def _works(act: Callable[[], object]) -> bool:
    try:
        act()
    except (OSError, ImportError):
        return False
    return True


def refusal(cause: str) -> UserError:
    return UserError(
        f"This machine cannot confine student code: {cause}.\n"
        f"Run the same command in a container:\n\n    {_container_command()}\n\n"
        "Or, only for code that you trust, add --trusted. It keeps the separate process and the time\n"
        "limits, but lets the code read and change your files."
    )


def _container_command() -> str:
    from importlib import metadata

    here = Path.cwd()
    source = Path(__file__).parents[2]
    # The folders of files that the command names outside the working directory.
    named = {Path(word).resolve().parent for word in sys.argv[1:] if os.path.exists(word)}
    outside = {folder for folder in named if not folder.is_relative_to(here) and folder != folder.parent}
    mounts = [f"{folder}:{folder}" for folder in (here, *sorted(outside))]
    if (source / "pyproject.toml").exists():
        mounts.append(f"{source}:/opt/grader:ro")
        packages = ["/opt/grader"]
    else:
        mounts += [f"{source / name}:/opt/grader/{name}:ro" for name in PRIVATE if (source / name).exists()]
        packages = [each for each in metadata.requires("linreg-grader") or () if "extra ==" not in each]
    script = f"pip install -q {shlex.join(packages)} && python -m grader {shlex.join(sys.argv[1:])}"
    options = [word for mount in mounts for word in ("-v", mount)] + ["-w", str(here)]
    return shlex.join(
        ["docker", "run", "--rm", *options, "-e", "PYTHONPATH=/opt/grader", "python:3.12", "sh", "-c", script]
    )
