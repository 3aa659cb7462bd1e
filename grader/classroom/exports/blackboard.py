"""Blackboard's download: `Title_USER_attempt_TIME_name.py`, and a receipt for each attempt."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from grader.classroom.exports.plain import is_work
from grader.classroom.handin import Export, File, Handin, read_files
from grader.classroom.students import Student
from grader.errors import GraderError
from grader.rubric.policy import read_time

# The word "attempt" follows the course's language.
NAME = re.compile(
    r"(?P<owner>[^/]+?_[^/]+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<path>.+))", re.DOTALL
)
RECEIPT_NAME = re.compile(r"[^:\n]*: *(?P<name>.*) \((?P<user>[^()\n]+)\)")
RECEIPT_ZONE = re.compile(r"^Date Submitted:.* ([A-Z]{3,5}(?:[+-][\d:]+)?)\s*$", re.MULTILINE)
RECEIPT = ""


def claims(path: str) -> bool:
    return NAME.fullmatch(path) is not None


def read(files: list[File], wanted: Collection[str]) -> Export:
    attempts: defaultdict[str, defaultdict[datetime, list[File]]] = defaultdict(lambda: defaultdict(list))
    strays = []
    for path, entry in files:
        found = NAME.fullmatch(path)
        if found and (time := _time(found["time"])):
            attempts[found["owner"]][time].append((found["path"] or RECEIPT, entry))
        else:
            strays.append((path, entry))

    receipts = {owner: _receipt(each[max(each)]) for owner, each in attempts.items()}
    signed = {
        owner: Student(found["user"], found["name"].strip())
        for owner, receipt in receipts.items()
        if (found := RECEIPT_NAME.match(receipt)) and owner.endswith(f"_{found['user']}")
    }
    # Both the title and a user's name may hold underscores. Without any receipt, the title is what all share.
    shared = os.path.commonprefix(list(attempts))  # noqa: RUF071 (these are not paths)
    title = next(
        (owner.removesuffix(student.id) for owner, student in signed.items()), shared[: shared.rfind("_") + 1]
    )
    handins = []
    for owner, each in attempts.items():
        time = max(each)
        student = signed.get(owner) or Student(owner.removeprefix(title))
        sent = [file for file in each[time] if file[0] != RECEIPT]
        worked = [when for when, files in each.items() if any(is_work(path) for path, _ in files)]
        doubt = "The latest attempt has no code, and an earlier one has." * bool(
            worked and time not in worked
        )
        submitted, zone = _zoned(time, receipts[owner])
        handins.append(Handin((student,), sent, submitted, doubt=doubt, zone=zone))
    return Export(handins, strays)


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{stamp[:10]} {stamp[11:].replace('-', ':')}")
    except ValueError:
        return None


def _receipt(attempt: list[File]) -> str:
    with suppress(GraderError):
        found = read_files([("receipt", entry) for path, entry in attempt if path == RECEIPT])
        return found.files.get("receipt", b"")[:2000].decode("utf-8-sig", "replace")
    return ""


def _zoned(time: datetime, receipt: str) -> tuple[datetime, str]:
    """The time in the zone that the receipt names. If that is not one zone for certain, its name too."""
    zone = RECEIPT_ZONE.search(receipt)
    if not zone:
        return time, ""
    try:
        return read_time(f"{time} {zone[1]}"), ""
    except ValueError:
        return time, zone[1]
