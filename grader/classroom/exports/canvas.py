"""Canvas's download: one flat list of files, named `familygiven_[LATE_]USER_FILE_name.py`."""

import re
from collections import defaultdict
from collections.abc import Collection

from grader.classroom.handin import Export, File, Handin
from grader.classroom.students import Student
from grader.submission.names import is_named

NAME = re.compile(
    r"(?:(?P<late_anonymous>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>[^/]*?)_(?P<late>LATE_|late_)?(?P<user>\d+))"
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
    # Files such as kim_2027_01_lab.py only look the part: they would make one user of many people.
    if len({found["name"] for each in users.values() for found, _ in each}) >= 2 * len(users):
        return None
    handins = []
    for user, each in users.items():
        each.sort(key=lambda pair: int(pair[0]["file"] or 0))
        last = each[-1][0]
        student = Student(user, last["name"] or "Anonymous")
        late = bool(last["late"] or last["late_anonymous"])
        handins.append(Handin((student,), _latest([file for _, file in each], wanted), marked_late=late))
    return Export(handins, strays)


def _latest(files: list[File], wanted: Collection[str]) -> list[File]:
    """Of the versions of each file, given oldest first, the newest; a module gets its own name back."""
    versions: defaultdict[str, list[File]] = defaultdict(list)
    for path, entry in files:
        versions[path if path in wanted or "/" in path else NUMBERED.sub("", path)].append((path, entry))
    kept = []
    for name, each in versions.items():
        paths = dict(each)
        if len(paths) == 1 or name in paths or any(is_named(name, file) for file in wanted):
            path, entry = each[-1]
            kept.append((name if name.endswith(".py") else path, entry))
        else:  # The student's own numbers, as in part-1.py and part-2.py.
            kept += paths.items()
    return kept
