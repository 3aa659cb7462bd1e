"""From a hand-in's report to each of its students' grades: lateness, adjustments and status."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from grader.classroom.course import Course
from grader.classroom.folder import Record
from grader.classroom.grading import Graded, has_failed
from grader.classroom.handin import spelled
from grader.classroom.roster import Seat
from grader.report.score import Adjustment, deduction, final_score
from grader.results import Report, total

Status = Literal["graded", "late", "late_flagged", "missing", "ambiguous", "grader_error"]


class Grade(Struct, frozen=True):
    seat: Seat
    status: Status
    # None is no grade at all, which is not a zero.
    score: float | None = None
    report: Report | None = None
    # The late penalty, then the staff's own.
    adjustments: tuple[Adjustment, ...] = ()
    # Why a person should look at it.
    attention: tuple[str, ...] = ()
    penalty: float = 0


def decide(course: Course, position: int, members: Sequence[int], report: Report | None) -> Grade:
    """The grade of the seat at `position`. `members` are all the seats of its hand-in."""
    seat, given = course.seats[position], course.adjustments.get(position, [])
    unused = ("An adjustment was not applied, as there is no score.",) if given else ()
    if seat.handin is None:
        return Grade(seat, "missing", attention=unused)
    handin = course.handins[seat.handin]
    if report is None:
        return Grade(seat, "ambiguous", attention=(handin.doubt, *unused))
    if has_failed(report):
        return Grade(
            seat, "grader_error", None, report, attention=(report.error or "A check failed.", *unused)
        )
    if report.ambiguous:
        why = report.advice or "Several files could be the submission."
        return Grade(seat, "ambiguous", None, report, attention=(why, *unused))

    attention = (report.advice,) if report.incomplete else ()
    if course.late and course.late.due and handin.submitted:
        # A group shares one score, so the latest of its members' dates holds, as on Gradescope.
        due = max(course.extensions.get(member, course.late.due) for member in members)
        submitted = handin.submitted.replace(tzinfo=handin.submitted.tzinfo or course.late.due.tzinfo)
        if penalty := course.late.penalty(submitted, due):
            adjustments = (deduction(report, *penalty), *given)
            return Grade(
                seat, "late", final_score(report, adjustments), report, adjustments, attention, penalty[0]
            )
    elif handin.marked_late or (course.gradebook and seat.row in course.gradebook.late):
        why = "Marked late, but the download does not say by how much. No penalty was applied."
        return Grade(
            seat, "late_flagged", final_score(report, given), report, tuple(given), (why, *attention)
        )
    return Grade(seat, "graded", final_score(report, given), report, tuple(given), attention)


def record(course: Course, grade: Grade, graded: Graded | None) -> Record:
    """What the output folder keeps of a grade."""
    if graded is None:
        return Record(grade.seat.student, grade.status)
    return Record(
        grade.seat.student,
        grade.status,
        grade.score,
        graded.upload,
        tuple((path, spelled(entry)) for path, entry in course.handins[graded.position].files),
        {check.id: check.score for check in grade.report.checks} if grade.report else {},
        grade.penalty,
        total(each.points for each in grade.adjustments[bool(grade.penalty) :]),
    )
