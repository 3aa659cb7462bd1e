"""What there is to tell a TA about one check, in the order in which it helps."""

from collections.abc import Iterator

from msgspec import structs

from grader.debug import tables
from grader.debug.course import Course
from grader.debug.evidence import evidence
from grader.debug.inquiry import Inquiry, Study, is_on_more_rows
from grader.debug.parts import Code, Headline, Part, Section, Table
from grader.debug.trials import Trial, hangs_on_luck, has_one_answer
from grader.judging import exceptions, expected, latitude, wording
from grader.rubric.mistakes import CATALOGUE
from grader.submission.prepare import Submission

# The most numbers of an input that are shown where there is room, and where there is little.
IN_FULL, IN_BRIEF = 1000, 40
_MOST_TRIALS = 6


def sections(study: Study, inquiry: Inquiry, most_numbers: int) -> list[Section]:
    """An input with more than `most_numbers` numbers is shown by its ends."""
    if not study.trials:
        skipped = inquiry.examination.attempt.skipped if not study.finding.check.task else ()
        told = [study.finding.reason or study.result.feedback or "The files load without an error."]
        told += [exceptions.skipped_text(each, inquiry.submission) for each in skipped]
        return [Section("", told)]
    found = [Section("Diagnosis", list(_diagnosis(study, inquiry)))]
    for trial in study.trials[:_MOST_TRIALS]:
        found += [
            Section(_call_title(study, trial, inquiry), [tables.call(trial.case, most_numbers)]),
            Section("Result", [*_result(study, trial, inquiry.submission), *_tolerance(trial)]),
            Section("Printed", [Code(text)] if (text := trial.outcome.printed.strip("\n")) else []),
        ]
    if study.course:
        found.append(Section("By iteration", list(_descent(study, study.course))))
    found.append(Section("Evidence", evidence(study)))
    if (small := study.smallest) and small is not study.trials[-1]:
        parts = [tables.call(small.case, most_numbers), *_result(study, small, inquiry.submission)]
        found.append(Section("Smallest failing input", parts))
    elif small:
        found.append(Section("Smallest failing input", ["The call above: no simpler one was found."]))
    return [each for each in found if each.parts]


def _call_title(study: Study, trial: Trial, inquiry: Inquiry) -> str:
    if study.on_twin:
        return "Call, on similar data that students never see"
    cases = inquiry.examination.lab.plans[study.result.id].cases
    place = (
        f" {cases.index(trial.case) + 1} of {len(cases)}" if len(cases) > 1 and trial.case in cases else ""
    )
    return f"Call{place}" + (f", on the data set {trial.case.data.name}" if trial.case.data else "")


def _diagnosis(study: Study, inquiry: Inquiry) -> Iterator[Part]:
    finding, trial = study.finding, study.trials[-1]
    if study.result.verdict == "skipped":
        yield f"{study.result.feedback} It was run here all the same."
    if finding.reason:
        yield finding.reason
    for departure in finding.mistakes:
        mistake = CATALOGUE[departure.id]
        yield Headline(f"{mistake.title} ({departure.id})")
        matches = f"The numbers match {departure.detail}. " if departure.detail else ""
        yield matches + inquiry.rubric.hints.get(departure.id, mistake.hint)
    if finding.rival:
        yield f"The same numbers would come from {' together with '.join(d.detail for d in finding.rival)}."
    if finding.mistakes and study.result.score:
        is_charged = study.result.score < study.result.max_score
        yield "The rest is right, and " + (
            "this costs part of the points." if is_charged else "this costs nothing here."
        )
    if is_on_more_rows(finding):
        yield "The call below gave an answer. It failed when its rows were repeated, to count the work."
    if trial.wrong and not finding.explained and not wording.form_fault(trial.wrong) and not finding.reason:
        if not finding.mistakes:
            yield "No known mistake gives these numbers."
        elif study.probes and not hangs_on_luck(trial.case, study.recipe):
            yield "Something more is wrong."
    if not finding.mistakes and (meaning := exceptions.meaning(trial.outcome, inquiry.submission)):
        yield meaning
    if trial.failed and not finding.mistakes and finding.check.hint:
        yield finding.check.hint


def _result(study: Study, trial: Trial, submission: Submission) -> Iterator[Part]:
    if trial.answer is None:
        yield from _stopped(trial, submission)
        return
    if trial.changed:
        yield Headline(f"The call changed its argument {' and '.join(trial.changed)}.")
    if trial.wrong and (fault := wording.form_fault(trial.wrong)):
        yield Headline(fault)
    right = trial.wrong.expected if trial.wrong else expected.plain(trial.case, study.recipe)
    table = tables.comparison(trial, right)
    if has_one_answer(trial.case, study.recipe) or (trial.wrong and not right.standard):
        yield table
    else:
        yield Table(("", "student", "one right answer"), [row[:3] for row in table.rows])
        yield right.standard or "Several answers are right here, and the student's is one of them."


def _tolerance(trial: Trial) -> Iterator[Part]:
    tolerance, within = trial.case.tolerance, trial.case.within
    if trial.answer is not None and within:
        yield f"Tolerance: the objective may be {100 * within:g}% above its least value."
    elif trial.answer is not None:
        allowed = f"{tolerance.relative:g}·|expected| + {tolerance.absolute:g}·scale"
        yield f"Tolerance: |student − expected| ≤ {allowed}"


def _stopped(trial: Trial, submission: Submission) -> Iterator[Part]:
    """The exception or limit, and the student's frames with their variables."""
    outcome = trial.outcome
    yield Headline(exceptions.what_happened(structs.replace(outcome, frames=()), submission))
    frames = {(each.file, each.line, each.function): each for each in outcome.frames}
    for frame in frames.values():
        place, source = submission.locate(frame.file, frame.line)
        width = max(map(len, frame.variables), default=0)
        variables = [f"  {name:{width}} = {value}" for name, value in frame.variables.items()]
        yield Code("\n".join([f"{place}, in {frame.function}", f"> {source}", *variables]))


def _descent(study: Study, course: Course) -> Iterator[Part]:
    if course.parting is not None:
        yield Headline(f"first differs at iteration {course.parting}")
    elif course.is_judged:
        yield "Every iteration that was tried agrees."
    if start := course.start:
        yield (
            f"Even a run of no iterations is wrong in its {wording.quantity_text(start.fault)}"
            + (f": {wording.value_text(start.actual)}." if start.fault == course.quantity else ".")
        )
    if latitude.is_random(course.case, study.recipe):
        yield "The rows may come in any order. " + (
            "An iteration differs if no order gives it, and the expected run then takes one of its own."
            if course.is_judged
            else "There are too many orders to try, so compare only the trend of the two runs."
        )
    elif study.trials[-1].case.within:
        yield "The check asks only for a low cost at the end, so a run may differ and still pass."
    yield tables.descent(course)
