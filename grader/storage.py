"""The grader's own files: finding those that come with it, and writing results whole or not at all."""

import os
from pathlib import Path


def shipped_path(relative: str | Path) -> Path:
    """Where something from the checkout's top level is. A wheel carries it inside the package."""
    package = Path(__file__).parent
    return (package.parent if (package.parent / "run_autograder").exists() else package) / relative


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the content of `path`, whose folder exists. An OSError names `path` and leaves it as it was."""
    target = os.fspath(path)
    if os.path.lexists(target):
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/stdout must be written to, not replaced.
            path.write_bytes(data)
            return
        target = os.path.realpath(target)
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            stream.write(data)
        os.replace(draft, target)
    except BaseException as error:
        if os.path.lexists(draft):
            os.unlink(draft)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
