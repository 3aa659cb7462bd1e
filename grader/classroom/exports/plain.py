"""A plain folder: one folder, zip, Python file or notebook for each student, who goes by its name."""

from collections.abc import Collection, Iterable

from grader.classroom.handin import Export, File, Handin
from grader.classroom.students import Student
from grader.submission.names import is_code, is_named, stem


def is_work(path: str) -> bool:
    return is_code(path) or path.lower().endswith(".zip")


def is_lab_file(path: str, wanted: Collection[str]) -> bool:
    return is_code(path) and any(is_named(path, name) for name in wanted)


def _owner(path: str) -> str:
    return stem(path) if is_code(path) else path[:-4]


def read(files: list[File], wanted: Collection[str], folders: Iterable[str] = ()) -> Export:
    """`folders` names students' folders that may hold no file at all."""
    owned: dict[str, list[File]] = {folder: [] for folder in folders if not folder.startswith(".")}
    loose = []
    beside = {_owner(path) for path, _ in files if "/" not in path and is_work(path)}
    for path, entry in files:
        folder, _, inside = path.partition("/")
        if path.startswith("."):
            loose.append((path, entry))
        elif inside:
            # With a zip or a file of the same name, neither comes first.
            owned.setdefault(folder, []).append((path if folder in beside else inside, entry))
        # The lab's own file name, as on the starter, says nothing of whose it is.
        elif is_work(path) and not is_lab_file(path, wanted):
            owned.setdefault(_owner(path), []).append((path, entry))
        else:
            loose.append((path, entry))
    strays: list[File] = []
    for path, entry in loose:
        owned.get(path.rpartition(".")[0], strays).append((path, entry))
    return Export([Handin((Student(name),), each) for name, each in owned.items()], strays)
