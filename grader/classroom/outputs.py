"""Writes grades out: each student's results and feedback, grades.csv, and the filled gradebook."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from grader.classroom.course import Course
from grader.classroom.folder import write
from grader.classroom.gradebook import filled
from grader.classroom.grades import Grade
from grader.report.gradescope import encode, results
from grader.report.text import feedback, points, printable
from grader.results import total
from grader.rubric.model import Rubric

COLUMNS = ("id", "name", "email", "score", "max_score", "status", "mistakes")


def write_student(out: Path, name: str, grade: Grade, *, hidden: bool) -> list[str]:
    if grade.report is None:
        return []
    text = feedback(grade.report, grade.adjustments, hidden=hidden)
    return [
        write(out, f"results/{name}.json", encode(results(grade.report, grade.adjustments))),
        write(out, f"feedback/{name}.txt", text.encode()),
    ]


def write_grades(out: Path, rubric: Rubric, grades: Sequence[Grade]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    titles = (f"check:{check.id}" if check.id in COLUMNS else _inert(check.id) for check in rubric.checks)
    writer.writerow([*COLUMNS, *titles])
    maximum = points(total(check.points for check in rubric.checks))
    for grade in grades:
        student = grade.seat.student
        score, mistakes, checks = "", "", [""] * len(rubric.checks)
        if grade.report and grade.score is not None:
            score, mistakes = points(grade.score), ";".join(grade.report.mistakes)
            checks = [points(check.score) for check in grade.report.checks]
        who = map(_inert, (student.id, student.name, student.email))
        writer.writerow([*who, score, maximum, grade.status, mistakes, *checks])
    return write(out, "grades.csv", sheet.getvalue().encode())


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def write_gradebook(out: Path, course: Course, grades: Sequence[Grade]) -> list[str]:
    if course.gradebook is None:
        return []
    scores = {
        grade.seat.row: grade.score * course.scale
        for grade in grades
        if grade.seat.row is not None and grade.score is not None
    }
    # Blackboard calls its tab-separated text .xls, and expects the same back.
    suffix = Path(course.gradebook.table.name).suffix
    return [write(out, f"gradebook-filled{suffix}", filled(course.gradebook, scores))]
