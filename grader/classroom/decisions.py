"""What the staff decided for single students: extensions and adjustments, each in a file of their own."""

from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.roster import EMAILS, IDS, NAMES, read_sheet
from grader.classroom.students import Directory
from grader.errors import UserError
from grader.report.score import Adjustment
from grader.rubric.policy import Late, read_time
from grader.tables import Table, numbers

DUE = ("due", "due date", "new due date", "deadline", "new deadline", "until", "extension")
DAYS = ("days", "extra days", "extension days")
HOURS = ("hours", "extra hours", "extension hours")
POINTS = ("points", "adjustment")
REASON = ("reason", "comment", "note")
MAX_HOURS = 24 * 3650


def read_adjustments(path: Path, directory: Directory) -> dict[int, list[Adjustment]]:
    """By the student's position in the directory."""
    table = read_sheet(path, (*POINTS, *REASON))
    reason = table.find(*REASON)
    adjustments = defaultdict(list)
    for row, (who, [amount]) in enumerate(
        zip(_who(table), numbers(table, [table.column(*POINTS)]), strict=True)
    ):
        why = "" if reason is None else table.rows[row][reason]
        said = "Adjusted by the course staff" + (f": {why}" if why else ".")
        adjustments[directory.one(who, table.place(row))].append(Adjustment(amount, said))
    return dict(adjustments)


def read_extensions(
    path: Path, directory: Directory, late: Late | None, *, whole_class: bool
) -> tuple[dict[int, datetime], list[str]]:
    """The due dates by the student's position in the directory, and a notice for each that is not used.

    Unless the directory holds the whole class, one that fits nobody may be for somebody who submits later.
    """
    if late is None or late.due is None:
        raise UserError(
            f"{path} holds extensions, but the rubric has no due date. Set policy.late.due in it."
        )
    table = read_sheet(path, (*DUE, *DAYS, *HOURS))
    dates: dict[int, datetime] = {}
    notices = []
    for row, (who, due) in enumerate(zip(_who(table), _due_dates(table, late.due), strict=True)):
        if due < late.due:
            notices.append(
                f"{table.place(row)}: {due:%d %B %Y, %H:%M} is before the due date, so it was ignored."
            )
        elif whole_class or directory.find(who):
            position = directory.one(who, table.place(row))
            dates[position] = max(due, dates.get(position, due))
        else:
            notices.append(f"{table.place(row)}: {who!r} has an extension, but no submission.")
    return dates, notices


def _who(table: Table) -> list[str]:
    """For each row, the surest thing that it says of the student."""
    columns = [column for title in (*IDS, *EMAILS, *NAMES) if (column := table.find(title)) is not None]
    columns = columns or [table.column("student")]
    found = [next(filter(None, (row[column] for column in columns)), "") for row in table.rows]
    if "" in found:
        raise UserError(f"{table.place(found.index(''))}: the student is missing. Give an id, email or name.")
    return found


def _due_dates(table: Table, usual: datetime) -> list[datetime]:
    """Each row's date, or else the usual one moved by its days and hours."""
    units = {
        column: hours
        for column, hours in ((table.find(*DAYS), 24), (table.find(*HOURS), 1))
        if column is not None
    }
    due = table.find(*DUE) if units else table.column(*DUE)
    zeroed = replace(table, rows=[[cell or "0" for cell in cells] for cells in table.rows])
    dates = []
    for row, (cells, amounts) in enumerate(zip(table.rows, numbers(zeroed, list(units)), strict=True)):
        hours = sum(amount * unit for amount, unit in zip(amounts, units.values(), strict=True))
        try:
            if due is not None and cells[due]:
                dates.append(read_time(cells[due], usual.tzinfo))
            elif not any(cells[column] for column in units):
                raise ValueError("the extension is missing. Give a date, or a number of days or hours.")
            elif 0 <= hours <= MAX_HOURS:
                dates.append(usual + timedelta(hours=hours))
            else:
                raise ValueError(f"{hours / 24:g} days is not a possible extension.")
        except ValueError as error:
            raise UserError(f"{table.place(row)}: {error}") from None
    return dates
