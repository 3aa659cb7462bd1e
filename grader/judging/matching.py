"""Whether a student's answers are those of a recipe."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.judging.answers import Answer, agrees
from grader.judging.cases import Case
from grader.judging.expected import Expected, Undecidable
from grader.judging.latitude import candidates, is_plain_order, is_random
from reference import fitting
from reference.conventions import Conventions
from reference.recipe import Recipe

Evidence = Sequence[tuple[Case, Answer]]


class Mismatch(NamedTuple):
    case: Case
    quantity: str
    actual: Any
    expected: Expected


@np.errstate(all="ignore")
def mismatch(case: Case, answer: Answer, recipe: Recipe, quantities: Sequence[str] = ()) -> Mismatch | None:
    """The first quantity on which an answer departs from the recipe's."""
    first = None
    for expected in candidates(case, answer, recipe):
        values, allowed, _ = expected
        for name in quantities or values:
            if name in values and not agrees(answer[name], values[name], allowed[name]):
                first = first or Mismatch(case, name, answer[name], expected)
                break
        else:
            return None
    return first


def first_mismatch(evidence: Evidence, recipe: Recipe, quantities: Sequence[str] = ()) -> Mismatch | None:
    return next(filter(None, (mismatch(case, answer, recipe, quantities) for case, answer in evidence)), None)


def must_shuffle(conventions: Conventions) -> bool:
    return conventions.order in ("shuffled", "replacement")


def shuffle_rows(conventions: Conventions) -> tuple[int, int]:
    """The rows of the further cases that tell a shuffle from a plain order: as many as can be tried."""
    return (6, 5) if (conventions.order, conventions.iteration) == ("replacement", "pass") else (7, 6)


def is_unshuffled(evidence: Evidence, recipe: Recipe) -> bool:
    """Whether a random order is required, yet every run took its rows in a plain one."""
    if not must_shuffle(recipe.conventions):
        return False
    runs = [(case, answer) for case, answer in evidence if is_random(case, recipe) and not case.within]
    # On few rows a real shuffle may well leave them in order.
    enough = shuffle_rows(recipe.conventions)[0]
    telling = len(runs) >= 4 or any(len(case.inputs["X"]) >= enough for case, _ in runs)
    return telling and all(is_plain_order(case, answer, recipe) for case, answer in runs)


def confirmed(recipe: Recipe, evidence: Evidence, quantities: Sequence[str] = ()) -> Evidence | None:
    """The answers that the recipe is seen to give. None if it is seen not to give one."""
    decided = []
    for case, answer in evidence:
        try:
            wrong = mismatch(case, answer, recipe, quantities) if answer else None
        except Undecidable:
            if not _could_be_right(case, answer, recipe):
                return None
            continue
        if wrong and not _both_diverged(wrong, answer):
            return None
        decided += [(case, answer)] if answer and not wrong else []
    return None if is_unshuffled(decided, recipe) else decided


def explains(recipe: Recipe, evidence: Evidence, quantities: Sequence[str] = (), needed: int = 0) -> bool:
    """Whether the recipe gives these answers wherever that can be told, which must be in `needed` cases."""
    decided = confirmed(recipe, evidence, quantities)
    return decided is not None and len(decided) >= needed


def varies(evidence: Evidence) -> bool:
    """A constant answer follows from no departure, whichever happens to give it."""
    seen = {
        frozenset(value.ravel()[:100].tolist())
        for _, answer in evidence
        for value in answer.values()
        if isinstance(value, np.ndarray)
    }
    return len(seen) > 1


def _could_be_right(case: Case, answer: Answer, recipe: Recipe) -> bool:
    """Numbers that cannot be checked must at least be finite, and the weights as many as they should."""
    if not all(isinstance(value, np.ndarray) and np.isfinite(value).all() for value in answer.values()):
        return False
    return "weights" not in answer or bool(
        answer["weights"].size
        == fitting.matrix(case.inputs, recipe).shape[1] - (recipe.conventions.intercept == "separate")
    )


def _both_diverged(wrong: Mismatch, answer: Answer) -> bool:
    """Once any number of a descent is this large, rounding decides the digits of the others."""
    return wrong.case.task.method in fitting.DESCENTS and all(
        isinstance(side[wrong.quantity], np.ndarray)
        and any(isinstance(value, np.ndarray) and not (np.abs(value) < 1e30).all() for value in side.values())
        for side in (answer, wrong.expected.values)
    )
