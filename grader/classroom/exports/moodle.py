"""Moodle's download: folders or file names that start with `Full Name_ID_assignsubmission_file`."""

import re
from collections import defaultdict
from collections.abc import Collection

from grader.classroom.handin import Export, File, Handin
from grader.classroom.students import Student

NAME = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_?/|_)(?P<path>.+)", re.DOTALL
)


def claims(path: str) -> bool:
    return NAME.fullmatch(path) is not None


def read(files: list[File], wanted: Collection[str]) -> Export:
    owned: defaultdict[Student, list[File]] = defaultdict(list)
    strays = []
    for path, entry in files:
        if found := NAME.fullmatch(path):
            owned[Student(found["id"] or found["name"], found["name"])].append((found["path"], entry))
        else:
            strays.append((path, entry))
    return Export([Handin((student,), each) for student, each in owned.items()], strays)
