"""Read the files that a rubric names, and keep them under paths that can travel with it."""

import os
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from grader.errors import UserError
from grader.rubric.errors import unknown
from grader.tables import MAX_BYTES

MAX_FILES = 1000


class Folder:
    """The rubric's folder. `files` grows with every file read, and `sources` with where each came from."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, bytes] = {}
        self.sources: list[Path] = []

    def key(self, name: str) -> str:
        """A path inside the folder: the name, or for a file elsewhere the place that a bundle gives it."""
        path = PurePosixPath(os.path.normpath(name.replace("\\", "/")))
        if path.is_absolute() or ".." in path.parts:
            return f"elsewhere/{zlib.crc32(str(path.parent).encode()):08x}/{path.name}"
        return str(path)

    def _path(self, name: str) -> Path:
        travelled = self.root / self.key(name)
        return travelled if travelled.exists() else self.root / name.replace("\\", "/")

    def read(self, name: str) -> bytes:
        path = self._path(name)
        if not path.is_file():
            beside = [each.name for each in path.parent.iterdir()][:30] if path.parent.is_dir() else []
            raise UserError(f"{unknown('file', name, sorted(beside))} Paths start at the rubric's folder.")
        if path.stat().st_size > MAX_BYTES:
            raise UserError(
                f"{name} is larger than {MAX_BYTES >> 20} MB, the most that a rubric's file may be."
            )
        self.sources.append(path.resolve())
        return self.files.setdefault(self.key(name), path.read_bytes())

    def contents(self, name: str) -> list[str]:
        """The files below a folder, as suffixes of its name; for a file, just the empty suffix."""
        path = self._path(name)
        if not path.is_dir():
            return [""]
        found = list(islice(_walk(path), MAX_FILES + 1))
        if len(found) > MAX_FILES or sum(each.stat().st_size for each in found if each.is_file()) > MAX_BYTES:
            raise UserError(f"{name} holds more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MB.")
        return sorted(f"/{each.relative_to(path).as_posix()}" for each in found if each.is_file())


def _walk(folder: Path) -> Iterator[Path]:
    for each in folder.iterdir():
        if not each.name.startswith((".", "__pycache__")):
            yield each
            yield from _walk(each) if each.is_dir() and not each.is_symlink() else ()
