"""A student's descent beside the reference's, iteration by iteration."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.debug.trials import Bench, Trial
from grader.judging import expected, latitude, trace
from grader.judging.answers import agrees, answer_of
from grader.judging.cases import Case
from reference.fitting import DESCENTS, updates_per_iteration
from reference.model import Problem, cost

# Each point is a run of its own, so a long descent gets fewer.
_DENSE, _SPARSE, _LONG_UPDATES = 16, 7, 5000
_FIRST_FEW = 5


class Step(NamedTuple):
    """Both runs after so many iterations. `actual` is None if the student's gave nothing of that shape."""

    iteration: int
    actual: Any
    expected: Any
    cost: float | None
    expected_cost: float
    # The quantity that is wrong, or why there is no answer.
    fault: str = ""


class Course(NamedTuple):
    """`quantity` is what the steps hold: the weights, led by any separate bias, if the call gives them."""

    case: Case
    quantity: str
    steps: list[Step]
    # The first iteration that differs.
    parting: int | None
    # The numbers of iterations that the check itself asks for.
    marks: Collection[int] = ()
    # The run of no iterations, if even that one is wrong.
    start: Step | None = None
    # False for a run with too many orders of its rows to try, where no iteration can be called wrong.
    is_judged: bool = True


def follow(bench: Bench, trial: Trial, also: Sequence[int] = ()) -> Course | None:
    """Call the student's code with ever more iterations, among them those in `also`."""
    case, recipe = trial.case, bench.recipe
    if case.task.method not in DESCENTS or trial.was_stopped:
        return None
    if "iterations" not in case.task.forms:
        return _recorded(bench, trial)
    marks = {case.inputs["iterations"], *also}
    case = trace.shortened(case, max(marks))
    last = trace.length(case, recipe)
    updates = last * updates_per_iteration(case.task.method, case.inputs, recipe)
    spaced = trace.spaced(last, _DENSE if updates < _LONG_UPDATES else _SPARSE)
    follower = _Follower(bench, case)
    points = follower.points(sorted({*range(1, min(last, _FIRST_FEW) + 1), *spaced, *marks}))
    parting = None
    if not follower.undecided or any(each.wrong for each in points):
        parting = trace.first_difference(points, lambda iteration: follower.points([iteration])[0])
    start = None
    if parting and parting.iteration == 1 and follower.points([0])[0].wrong:
        start = follower.steps[0]
    steps = [step for iteration, step in sorted(follower.steps.items()) if iteration or 0 in marks]
    if all(step.actual is None for step in steps):
        return None
    is_judged = bool(parting) or not follower.undecided
    return Course(
        case, follower.quantity, steps, parting.iteration if parting else None, marks, start, is_judged
    )


class _Follower:
    def __init__(self, bench: Bench, case: Case) -> None:
        self.bench, self.case = bench, case
        outputs = case.task.script.outputs
        self.quantity = "weights" if "weights" in outputs else next(iter(outputs))
        self.steps: dict[int, Step] = {}
        self.undecided = False

    def points(self, iterations: Sequence[int]) -> list[trace.Point]:
        cases = [trace.shortened(self.case, each) for each in iterations]
        points = []
        for case, outcome in zip(cases, self.bench.attempt.run(cases), strict=False):
            answer = answer_of(case.task.script, outcome) if outcome.status == "returned" else None
            try:
                point = trace.point(case, answer, self.bench.recipe)
            except expected.Undecidable:
                point, self.undecided = (
                    trace.point(case, None, self.bench.recipe)._replace(answer=answer),
                    True,
                )
            fault = point.wrong.quantity if point.wrong else "" if answer else outcome.name or outcome.status
            self.steps[point.iteration] = self.step(case, point, fault)
            points.append(point)
        return points

    def step(self, case: Case, point: trace.Point, fault: str) -> Step:
        recipe, answer = self.bench.recipe, point.answer or {}
        if self.quantity != "weights":
            actual, right = answer.get(self.quantity), expected.plain(case, recipe).values[self.quantity]
            fits = isinstance(actual, np.ndarray) and actual.shape == right.shape
            return Step(point.iteration, actual if fits else None, right, None, point.expected_cost, fault)
        fitted = expected.model(case, recipe)
        w = latitude.weights_of(answer, fitted)
        # A shuffled run that some order of the rows gives is its own reference.
        is_own = w is not None and not fault and not self.undecided and latitude.is_random(case, recipe)
        return _weighed(fitted.problem, point.iteration, w, w if is_own else fitted.w, fault)


def _weighed(problem: Problem, iteration: int, w: Any, right: Any, fault: str) -> Step:
    own_cost = None if w is None else float(cost(problem, w))
    return Step(iteration, w, right, own_cost, float(cost(problem, right)), fault)


def _recorded(bench: Bench, trial: Trial) -> Course | None:
    """A call with no number of iterations can still be followed if it returns its weights along the way."""
    case, recipe, name = trial.case, bench.recipe, "weight_history"
    if not trial.answer or name not in trial.answer or latitude.is_random(case, recipe):
        return None
    problem, right, history = (
        expected.model(case, recipe).problem,
        expected.plain(case, recipe),
        trial.answer[name],
    )
    shape = right.values[name].shape
    if not isinstance(history, np.ndarray) or not history.shape[1:] == shape[1:] == problem.A.shape[1:]:
        return None
    rows = zip(history, right.values[name], right.allowed[name], strict=False)
    steps = [
        _weighed(problem, iteration, w, wanted, "" if agrees(w, wanted, allowed) else "weights")
        for iteration, (w, wanted, allowed) in enumerate(
            rows, int(recipe.conventions.history == "after_step")
        )
    ]
    return Course(case, "weights", steps, next((step.iteration for step in steps if step.fault), None))
