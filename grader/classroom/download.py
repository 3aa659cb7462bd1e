"""Opens what the instructor downloaded, and recognises which platform laid it out."""

import io
import os
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.exports import blackboard, canvas, gradescope, moodle, plain
from grader.classroom.handin import Export, File, Handin, is_zip, spelled
from grader.errors import UserError
from grader.submission.listing import LITTER_FOLDERS, in_zip
from grader.submission.upload import entries

# Those that say in a file's name whose it is. Each has `claims(path)`, and `read(files, wanted)`, which may
# give None if the layout is not its own after all.
PLATFORMS = {"Moodle": moodle, "Blackboard": blackboard, "Canvas": canvas}
PLAIN = "plain"
LITTER_FILES = frozenset({"Thumbs.db", "desktop.ini", ".DS_Store"})
ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".rar", ".7z")


class Download(Struct, frozen=True):
    layout: str
    handins: list[Handin]
    # The files that belong to nobody.
    strays: list[str]


@contextmanager
def open_download(path: Path, wanted: Collection[str], out: Path, force_plain: bool) -> Iterator[Download]:
    """The hand-ins in `path`, readable inside the block. `wanted` holds the names of the lab's files."""
    if not path.is_dir() and not (path.is_file() and path.suffix.lower() == ".zip"):
        raise UserError(f"{path} is not a folder or a zip. Give the class's download.")
    # An output folder inside the class's folder is not a student.
    ours = f"{os.path.relpath(out.resolve(), path.resolve())}/"
    with entries(path) as found:
        files = [(name, each) for each in found if not _is_ignored(name := spelled(each), ours)]
        levels = list(_levels(files))
        for prefix in [] if force_plain else levels:
            if recognised := _recognise(_inside(files, prefix), wanted, path):
                layout, export = recognised
                break
        else:
            prefix = _plain_level(files, levels, wanted, zipped=path.is_file())
            folders = [
                name for name in sorted(_folders(path, prefix)) if not _is_ignored(f"{prefix}{name}/", ours)
            ]
            layout, export = PLAIN, plain.read(_inside(files, prefix), wanted, folders)
            if not force_plain and len(export.handins) == 1:
                _refuse_inner_download(export.handins[0], wanted, path)
        if not export.handins:
            raise UserError(
                f"{path} holds no submissions. It should be a download from Gradescope, Canvas, Moodle or "
                "Blackboard, or hold one folder, zip or file for each student."
            )
        outside = [name for name, _ in files if not name.startswith(prefix)]
        yield Download(
            layout,
            list(map(_openable, export.handins)),
            sorted([*outside, *(spelled(each) for _, each in export.strays)]),
        )


def _openable(handin: Handin) -> Handin:
    """Work inside an archive of another kind may be good work, and so it is not a zero."""
    paths = [path for path, _ in handin.files]
    archives = [path for path in paths if path.lower().endswith(ARCHIVES)]
    if handin.doubt or not archives or any(map(plain.is_work, paths)):
        return handin
    return replace(handin, doubt=f"{archives[0]} is not a zip. Unpack it in the download and run again.")


def _refuse_inner_download(only: Handin, wanted: Collection[str], source: Path) -> None:
    """A class's zip inside a folder or another zip must not pass for the work of one student."""
    zips = [entry for _, entry in only.files if is_zip(entry)]
    names = []
    if len(zips) == 1:
        with suppress(OSError):
            names = [each.name.rpartition("/")[2] for each in in_zip(io.BytesIO(zips[0].read()))]
    owned = [
        name
        for name in names
        if plain.is_lab_file(name, wanted) or any(each.claims(name) for each in PLATFORMS.values())
    ]
    if len(owned) > 2:
        raise UserError(
            f"{source} holds only {spelled(zips[0])}, which looks like a whole class. "
            "Give that zip itself, or add --plain if it is one student's work."
        )


def _is_ignored(path: str, ours: str) -> bool:
    *folders, name = path.split("/")
    litter = name in LITTER_FILES or name.startswith("._") or not LITTER_FOLDERS.isdisjoint(folders)
    return litter or path.startswith(ours)


def _inside(files: list[File], prefix: str) -> list[File]:
    return [(path.removeprefix(prefix), entry) for path, entry in files if path.startswith(prefix)]


def _tops(files: list[File]) -> set[str]:
    """The folders, with a slash, and the files that could be somebody's work."""
    paths = (path for path, _ in files if not path.startswith("."))
    return {"".join(path.partition("/")[:2]) for path in paths if "/" in path or plain.is_work(path)}


def _levels(files: list[File]) -> Iterator[str]:
    """The top, and then each folder that wraps everything."""
    prefix = ""
    for _ in range(8):
        yield prefix
        tops = list(_tops(_inside(files, prefix)))
        if len(tops) != 1 or not tops[0].endswith("/"):
            return
        prefix += tops[0]


def _recognise(files: list[File], wanted: Collection[str], source: Path) -> tuple[str, Export] | None:
    if export := gradescope.read(files, source):
        return "Gradescope", export
    tops = _tops(files)
    for name, platform in PLATFORMS.items():
        claimed = {path.partition("/")[0] for path, _ in files if platform.claims(path)}
        others = sum(top.rstrip("/") not in claimed for top in tops)
        if claimed and len(claimed) >= others and (export := platform.read(files, wanted)):
            return name, export
    return None


def _plain_level(files: list[File], levels: list[str], wanted: Collection[str], *, zipped: bool) -> str:
    """The folder that holds the students. The innermost wrapper may be the work of a class of one."""
    if len(levels) == 1:
        return ""
    inner = [path for path, _ in _inside(files, levels[-1]) if plain.is_work(path)]
    workers = {path.partition("/")[0] for path in inner}
    labs = {path.partition("/")[0] for path in inner if plain.is_lab_file(path, wanted)}
    if len(workers) > 1 and (len(labs) > 2 or labs.isdisjoint(inner)):
        return levels[-1]
    return levels[1] if zipped and len(levels) > 2 else ""


def _folders(path: Path, prefix: str) -> set[str]:
    """The folders directly under `prefix`: an empty one has no entry, yet it is a student."""
    if path.is_dir():
        names = [f"{each.name}/" for each in os.scandir(path / prefix) if each.is_dir(follow_symlinks=False)]
    else:
        with zipfile.ZipFile(path) as archive:
            names = [name.removeprefix(prefix) for name in archive.namelist() if name.startswith(prefix)]
    return {name[:-1] for name in names if name.find("/") == len(name) - 1 > 0 and name.isprintable()}
