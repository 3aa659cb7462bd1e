"""Canvas's download: one flat list of files, named `familygiven_[LATE_]USER_FILE_name.py`."""

import re
from collections import defaultdict
from collections.abc import Collection

from grader.classroom.exports.plain import is_work
from grader.classroom.handin import Export, File, Handin
from grader.classroom.students import Student
from grader.submission.names import is_named

NAME = re.compile(
    r"(?:(?P<late_anonymous>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    # A small number before the two ids ends a group's name.
    r"|(?P<name>[^/]*?(?:_\d\d?(?=_\d{3,}_(?:\d{3,}_|(?:text|link)\.html)))?)"
    r"_(?P<late>LATE_|late_)?(?P<user>\d+))"
    r"_(?:(?P<file>\d+)_(?P<path>.+)|(?P<entry>(?:text|link)\.html))",
    re.DOTALL,
)
# Canvas numbers a file whose name the student has used before.
NUMBERED = re.compile(r"(?:-\d+)+(?=\.\w+$)")


def claims(path: str) -> bool:
    return NAME.fullmatch(path) is not None


def read(files: list[File], wanted: Collection[str]) -> Export | None:
    users: defaultdict[str, list[tuple[re.Match[str], File]]] = defaultdict(list)
    strays = []
    for path, entry in files:
        if found := NAME.fullmatch(path):
            users[found["user"] or found["anonymous"]].append(
                (found, (found["path"] or found["entry"], entry))
            )
        else:
            strays.append((path, entry))
    if _only_looks_the_part([found for each in users.values() for found, _ in each], list(users)):
        return None
    handins = []
    for user, each in users.items():
        each.sort(key=lambda pair: int(pair[0]["file"] or 0))
        last = each[-1][0]
        student = Student(user, last["name"] or "Anonymous")
        late = bool(last["late"] or last["late_anonymous"])
        handins.append(Handin((student,), _latest([file for _, file in each], wanted), marked_late=late))
    return Export(handins, strays)


def _only_looks_the_part(names: list[re.Match[str]], users: list[str]) -> bool:
    """Files such as kim_2027_01_lab.py or lab_1_0012345_linreg.py would make one user of many people."""
    if len({found["name"] for found in names}) >= 2 * len(users):
        return True
    repeats = len({found["path"] for found in names}) < len(names)
    return len(users) == 1 < len(names) and (repeats or len(users[0]) < 3)


def _latest(files: list[File], wanted: Collection[str]) -> list[File]:
    """Of the versions of each file, given oldest first, the newest; a module or data gets its name back."""
    versions: defaultdict[str, list[File]] = defaultdict(list)
    for path, entry in files:
        versions[path if path in wanted or "/" in path else NUMBERED.sub("", path)].append((path, entry))
    kept = []
    for name, each in versions.items():
        paths = dict(each)
        if len(paths) == 1 or name in paths or any(is_named(name, file) for file in wanted):
            path, entry = each[-1]
            # Code may open a data file by either name.
            names = [name] if name.endswith(".py") else [path] if is_work(path) else sorted({name, path})
            kept += [(each, entry) for each in names]
        else:  # The student's own numbers, as in part-1.py and part-2.py.
            kept += paths.items()
    return kept
