"""A gradebook from Canvas, Moodle or Blackboard: who is in it, and the same file with one column filled."""

import io
import re
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.roster import listed_students, read_sheet
from grader.classroom.students import Student
from grader.errors import UserError
from grader.report.text import points
from grader.tables import Table, fold

# An assignment's title is followed by its number: "Lab 1 (55012)" on Canvas, and on Blackboard
# "Lab 1 [Total Pts: 10 Score] |55012", where a computed column says "up to 10".
ASSIGNMENT = re.compile(r"(?P<title>.*?) *(?:\(\d+\)|(?:\[(?P<worth>[^\[\]]*)\] *)?\| *\d+)", re.DOTALL)
AMOUNT = re.compile(r"\d+(?:[.,]\d+)?")
# Moodle's "Participant 4021", in any language.
PARTICIPANT = re.compile(r"\D+(\d+)")
EXCUSED = ("ex", "excused", "exempt")


class Gradebook(Struct, frozen=True):
    table: Table
    students: dict[int, Student]
    column: int
    # What the assignment is worth there, as written; empty if the file does not say.
    worth: str
    # The rows that Moodle says are late.
    late: frozenset[int] = frozenset()

    @property
    def title(self) -> str:
        return self.table.header[self.column]

    @property
    def maximum(self) -> float | None:
        try:
            return float(self.worth.replace(",", ".")) if self.worth else None
        except ValueError:
            raise UserError(
                f"{self.table.name}: the column to fill is worth {self.worth!r}, which is not a number of "
                "points. Grade the assignment by points, or add --no-scale."
            ) from None


def read_gradebook(path: Path, title: str, lab: str) -> Gradebook:
    """`title` names the column to fill. If empty, that is the only assignment, or the one called `lab`."""
    table = read_sheet(path, ("section", "grade", "maximum grade", "status"))
    assignments = {i: found for i, each in enumerate(table.header) if (found := ASSIGNMENT.fullmatch(each))}
    identifier = table.find("identifier") or 0
    if not assignments and any(PARTICIPANT.fullmatch(row[identifier]) for row in table.rows):
        return _worksheet(table, identifier, title)
    assignments = {i: found for i, found in assignments.items() if "up to" not in (found["worth"] or "")}
    column = _assignment(table, assignments, title, lab)
    stated = AMOUNT.search(assignments[column]["worth"] or "") if column in assignments else None
    possible = (row[column] for row in table.rows[:3] if "pointspossible" in map(fold, row))
    if any("|" in each for each in table.header) and table.find("username", "student id", "id") is None:
        table = _titled(table, {0: "Last Name", 1: "First Name", 2: "Username"})
    return Gradebook(table, listed_students(table), column, stated[0] if stated else next(possible, ""))


def _assignment(table: Table, assignments: dict[int, re.Match[str]], title: str, lab: str) -> int:
    if title and (exact := table.find(title)) is not None:
        return exact
    named = [i for i, found in assignments.items() if fold(found["title"]) == fold(title or lab)]
    if len(named) == 1:
        return named[0]
    if len(assignments) == 1 and not title:
        return next(iter(assignments))
    titles = "".join(f"\n  {table.header[i]}" for i in assignments or range(len(table.header)))
    raise UserError(f"{table.name}: name the column to fill with --column. It is one of:{titles}")


def _worksheet(table: Table, identifier: int, title: str) -> Gradebook:
    """Moodle translates the titles, but keeps the order: identifier, name, ..., grade, maximum."""
    ids = {
        i: found[1] for i, row in enumerate(table.rows) if (found := PARTICIPANT.fullmatch(row[identifier]))
    }
    columns = list(zip(*(table.rows[i] for i in ids), strict=True))
    constant = [i for i, cells in enumerate(columns) if len(set(cells)) == 1 and AMOUNT.fullmatch(cells[0])]
    maximum = table.find("maximum grade") or (constant[-1] if constant else None)
    column = table.column(title) if title else table.find("grade")
    if column is None:
        column = maximum - 1 if maximum else _assignment(table, {}, title, "")
    titles = {identifier: "Identifier"}
    emails = [i for i, cells in enumerate(columns[:5]) if all("@" in cell for cell in cells)]
    # With blind marking there is neither a name nor an email.
    if emails and table.find("identifier") is None:
        titles |= {1: "Full name", emails[0]: "Email"}
    listed = listed_students(_titled(table, titles))
    students = {i: replace(student, id=ids[i]) for i, student in listed.items() if i in ids}
    status = table.find("status")
    late = frozenset(i for i in ids if status is not None and "late" in table.rows[i][status].split())
    scale = table.find("scale")
    worth = scale if scale and columns[scale][0] else maximum
    return Gradebook(table, students, column, columns[worth][0] if worth else "", late)


def _titled(table: Table, titles: Mapping[int, str]) -> Table:
    return replace(table, header=[titles.get(i, each) for i, each in enumerate(table.header)])


def scale_factor(book: Gradebook, max_score: float, scale: bool | None) -> float:
    """What turns the rubric's points into the gradebook's. Where they differ, the instructor must choose."""
    if scale is False or not book.maximum or not max_score or book.maximum == max_score:
        return 1.0
    if scale is None:
        raise UserError(
            f"{book.table.name}: {book.title!r} is out of {points(book.maximum)}, but "
            f"the rubric is out of {points(max_score)}. Add --scale to convert the scores, or --no-scale to "
            "write them as they are."
        )
    return book.maximum / max_score


def overwriting(book: Gradebook, rows: Iterable[int | None]) -> list[str]:
    """A notice if these rows hold grades already, as they do when the column is another assignment's."""
    cells = (book.table.rows[row][book.column] for row in rows if row is not None)
    count = sum(bool(AMOUNT.fullmatch(cell)) for cell in cells)
    where = f"The column {book.title!r} of {book.table.name}"
    return [f"{where} has a grade for {count:,} who submitted. The filled copy replaces these."] * bool(count)


def filled(book: Gradebook, scores: Mapping[int, float]) -> bytes:
    """The file with these rows' grades written in, and every other character as it was."""
    table, text = book.table, book.table.text
    starts = [0, *accumulate(map(len, io.StringIO(text, newline="")))]
    separator = re.escape(table.separator)
    field = rf'(?: *"(?:[^"]|"")*"|(?! *")[^{separator}\r\n]*)'
    position = table.fields[book.column]
    before, cell = re.compile(rf"(?:{field}{separator}){{0,{position}}}"), re.compile(field)
    counted = re.compile(field + separator)
    pieces, done = [], 0
    for row in sorted(scores):
        if table.rows[row][book.column].casefold() in EXCUSED:
            continue
        skipped = before.match(text, starts[table.lines[row] - 1])
        assert skipped is not None  # Both patterns fit whatever the csv module has read.
        old = cell.match(text, skipped.end())
        assert old is not None
        value = points(scores[row]).replace(".", "," if "," in book.worth else ".")
        value = f'"{value}"' if old[0].startswith('"') or table.separator in value else value
        # A row may stop short of the column.
        lacking = position - len(counted.findall(skipped[0]))
        pieces += [text[done : old.start()], old[0] + table.separator * lacking if lacking else "", value]
        done = old.end()
    return "".join([*pieces, text[done:]]).encode(table.encoding)
