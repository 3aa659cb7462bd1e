"""What the staff decided for single students: extensions and adjustments, each in a file of their own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.roster import EMAILS, IDS, NAMES, read_sheet
from grader.classroom.students import Directory
from grader.errors import UserError
from grader.report.score import Adjustment
from grader.rubric.policy import Late, read_time
from grader.submission.names import listed
from grader.tables import Table, fold, numbers

# A sheet may show the usual date beside the new one.
DUE = (
    *(f"{new} {title}" for new in ("new", "extended") for title in ("due", "due date", "date", "deadline")),
    *("extended to", "extended until", "until", "due", "due date", "deadline", "extension"),
)
ASSIGNMENT = ("assignment", "assessment", "lab", "homework")
DAYS = ("days", "extra days", "extension days")
HOURS = ("hours", "extra hours", "extension hours")
POINTS = ("points", "adjustment")
REASON = ("reason", "comment", "note")
MAX_HOURS = 24 * 3650


def read_adjustments(path: Path, lab: str, directory: Directory) -> dict[int, list[Adjustment]]:
    """By the student's position in the directory."""
    table = _read(path, lab, (*POINTS, *REASON))
    reason = table.find(*REASON)
    adjustments = defaultdict(list)
    for row, (who, [amount]) in enumerate(
        zip(_who(table), numbers(table, [table.column(*POINTS)]), strict=True)
    ):
        why = "" if reason is None else table.rows[row][reason]
        said = "Adjusted by the course staff" + (f": {why}" if why else ".")
        adjustments[directory.one(*who, place=table.place(row))].append(Adjustment(amount, said))
    return dict(adjustments)


def read_extensions(
    path: Path, lab: str, directory: Directory, late: Late | None, *, whole_class: bool
) -> tuple[dict[int, datetime], list[str]]:
    """The due dates by the student's position in the directory, and a notice for each that is not used.

    Unless the directory holds the whole class, one that fits nobody may be for somebody who submits later.
    """
    if late is None or late.due is None:
        raise UserError(
            f"{path} holds extensions, but the rubric has no due date. Set policy.late.due in it."
        )
    table = _read(path, lab, (*DUE, *DAYS, *HOURS))
    dates: dict[int, datetime] = {}
    notices = []
    for row, (who, due) in enumerate(zip(_who(table), _due_dates(table, late.due), strict=True)):
        if due <= late.due:
            notices.append(
                f"{table.place(row)}: {due:%d %B %Y, %H:%M} is not after the due date, so it was ignored."
            )
        elif whole_class or directory.find(who[0]):
            position = directory.one(*who, place=table.place(row))
            dates[position] = max(due, dates.get(position, due))
        else:
            notices.append(f"{table.place(row)}: {who[0]!r} has an extension, but no submission.")
    return dates, notices


def _read(path: Path, lab: str, titles: Sequence[str]) -> Table:
    """Of a sheet for the whole course, only the rows for the lab with this title."""
    table = read_sheet(path, (*titles, *ASSIGNMENT))
    column = table.find(*ASSIGNMENT)
    if column is None:
        return table
    named = {fold(row[column]): row[column] for row in table.rows if row[column]}
    if len(named) < 2:
        return table
    # "Lab 1 (regrade)" is this lab too, and "Lab 10" is not.
    ours = {key for key in named if re.match(rf"{re.escape(fold(lab))}(?!\d)", key)}
    if not ours:
        labs = listed(list(map(repr, named.values())))
        raise UserError(
            f"{path} has rows for {labs}, and the rubric's title is {lab!r}. "
            "Keep only this lab's rows, or call it by that title."
        )
    kept = [i for i, row in enumerate(table.rows) if not row[column] or fold(row[column]) in ours]
    return replace(table, rows=[table.rows[i] for i in kept], lines=[table.lines[i] for i in kept])


def _who(table: Table) -> list[list[str]]:
    """For each row, what it says of the student, from the surest: an id, an email and a name."""
    kinds = [table.find_each(*titles) for titles in (IDS, EMAILS, NAMES)]
    kinds = kinds if any(kinds) else [[table.column("student")]]
    found = [[each for kind in kinds for each in [row[i] for i in kind if row[i]][:1]] for row in table.rows]
    if [] in found:
        raise UserError(f"{table.place(found.index([]))}: the student is missing. Give an id, email or name.")
    return found


def _due_dates(table: Table, usual: datetime) -> list[datetime]:
    """Each row's date, or else the usual one moved by its days and hours."""
    units = {
        column: hours
        for column, hours in ((table.find(*DAYS), 24), (table.find(*HOURS), 1))
        if column is not None
    }
    dues = table.find_each(*DUE)
    if not dues and not units:
        dues = [table.column("due")]
    zeroed = replace(table, rows=[[cell or "0" for cell in cells] for cells in table.rows])
    dates = []
    for row, (cells, amounts) in enumerate(zip(table.rows, numbers(zeroed, list(units)), strict=True)):
        hours = sum(amount * unit for amount, unit in zip(amounts, units.values(), strict=True))
        try:
            if written := next((cells[column] for column in dues if cells[column]), ""):
                stated = read_time(written, usual.tzinfo)
                if not hours or stated.date() != usual.date():
                    dates.append(stated)
                    continue
            if not any(cells[column] for column in units):
                raise ValueError("the extension is missing. Give a date, or a number of days or hours.")
            if not 0 <= hours <= MAX_HOURS:
                raise ValueError(f"{hours / 24:g} days is not a possible extension.")
            dates.append(usual + timedelta(hours=hours))
        except ValueError as error:
            raise UserError(f"{table.place(row)}: {error}") from None
    return dates
