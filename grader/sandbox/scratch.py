"""The folder of one worker process: the submitted files, a working directory and a log."""

import os
import shutil
import subprocess
from collections.abc import Mapping

FILES, SCRATCH, LOG = "files", "scratch", "log"

MAX_FILE_MB = 16
MAX_TOTAL_MB = 64
MAX_ENTRIES = 1000
TOO_MANY_FILES = f"Your code wrote more than {MAX_ENTRIES} files or {MAX_TOTAL_MB} MB and was stopped."


def create(folder: str, files: Mapping[str, bytes]) -> None:
    """Lay out a run. Code is linked into the working directory, where it can be read but not changed.

    Other files are copied there instead, because a student who hands in cost.png also saves it again.
    """
    scratch = f"{folder}/{SCRATCH}"
    _make_folder(folder, 0o711)
    _make_folder(f"{folder}/{FILES}", 0o755)
    _make_folder(scratch, 0o777)
    for parent in sorted(_parents(files)):
        _make_folder(f"{folder}/{FILES}/{parent}", 0o755)
        _make_folder(f"{scratch}/{parent}", 0o777)
    for name, content in files.items():
        if name.endswith((".py", ".ipynb")):
            _write(f"{folder}/{FILES}/{name}", content, 0o444)
            os.symlink("../" * (name.count("/") + 1) + f"{FILES}/{name}", f"{scratch}/{name}")
        else:
            _write(f"{scratch}/{name}", content, 0o666)
            # For code that looks beside its own resolved path.
            os.link(f"{scratch}/{name}", f"{folder}/{FILES}/{name}")


def _parents(files: Mapping[str, bytes]) -> set[str]:
    parents = set()
    for name in files:
        parts = name.split("/")
        if {"", ".", ".."}.intersection(parts):
            raise ValueError(f"{name!r} is not a plain relative path")
        parents.update("/".join(parts[:length]) for length in range(1, len(parts)))
    return parents


def _make_folder(path: str, mode: int) -> None:
    os.mkdir(path)
    os.chmod(path, mode)


def _write(path: str, content: bytes, mode: int) -> None:
    with open(path, "xb") as file:
        file.write(content)
        os.fchmod(file.fileno(), mode)


def overfull(scratch: str, files: Mapping[str, bytes]) -> bool:
    """Whether the working directory holds more than its quota on top of the submitted files."""
    entries = MAX_ENTRIES + len(files) + len(_parents(files))
    room = (MAX_TOTAL_MB << 20) + sum(map(len, files.values()))
    folders = [scratch]
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    entries -= 1
                    room -= entry.stat(follow_symlinks=False).st_size
                    if entries < 0 or room < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            # A folder too deep or too private to be measured could hold anything.
            return True
    return False


def remove(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # Student code can make folders without permissions, and nest them deeper than shutil can follow.
        if os.path.exists(folder):
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], check=False, capture_output=True)
