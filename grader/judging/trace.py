"""Follow a student's descent by calling it with fewer iterations. It needs nothing from their code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from grader.judging import expected, latitude, matching
from grader.judging.answers import Answer
from grader.judging.cases import Case
from reference.fitting import DESCENTS
from reference.model import cost
from reference.recipe import Recipe


class Point(NamedTuple):
    """The student's run after so many iterations. `cost` is that of their weights, if they gave any."""

    iteration: int
    answer: Answer | None
    wrong: matching.Mismatch | None
    cost: float | None
    expected_cost: float

    @property
    def differs(self) -> bool:
        return self.answer is None or self.wrong is not None


def can_follow(case: Case, recipe: Recipe) -> bool:
    """Whether the call takes a number of iterations and gives weights that only one run can have."""
    task = case.task
    return (
        task.method in DESCENTS
        and "iterations" in task.forms
        and "weights" in task.script.outputs
        and not latitude.is_random(case, recipe)
    )


def length(case: Case, recipe: Recipe) -> int:
    """How far there is anything to see: a little past the lab's own stop."""
    run = expected.model(case, recipe).run
    return min(int(case.inputs["iterations"]), 2 * run.iterations + 2) if run else 0


def shortened(case: Case, iterations: int) -> Case:
    """The case with fewer iterations, judged exactly."""
    return expected.remembered(
        case, ("shortened", iterations), lambda: case.varied(iterations=iterations).exact()
    )


def point(case: Case, answer: Answer | None, recipe: Recipe) -> Point:
    fitted = expected.model(case, recipe)
    w = latitude.weights_of(answer, fitted) if answer else None
    with np.errstate(all="ignore"):
        actual = None if w is None else float(cost(fitted.problem, w))
    wrong = matching.mismatch(case, answer, recipe) if answer else None
    right = expected.remembered(case, ("cost", recipe), lambda: float(cost(fitted.problem, fitted.w)))
    return Point(case.inputs["iterations"], answer, wrong, actual, right)


def spaced(last: int, count: int) -> list[int]:
    """About `count` iterations from 1 to `last`, closer together at the start."""
    return sorted({round(last ** (index / (count - 1))) for index in range(count)}) if last else []


def first_difference(points: list[Point], at: Callable[[int], Point]) -> Point | None:
    """The first iteration that differs, found by halving the gap between the known `points`."""
    differing = min((each for each in points if each.differs), key=lambda each: each.iteration, default=None)
    if differing is None:
        return None
    agreeing = max((each.iteration for each in points if each.iteration < differing.iteration), default=0)
    while differing.iteration - agreeing > 1:
        middle = at((agreeing + differing.iteration) // 2)
        if middle.differs:
            differing = middle
        else:
            agreeing = middle.iteration
    return differing
