"""Departures with a number that has to be read off the student's answers."""

from collections.abc import Sequence

import numpy as np

from grader.judging import expected, latitude, trace
from grader.judging.answers import Answer, agrees
from grader.judging.cases import Case
from grader.judging.departures import Departure, form, recipe_of, scaled
from reference.conventions import Array, Conventions
from reference.recipe import Factor, Recipe

# Outside this range a factor is no scale that anyone meant: a constant answer is not a step of zero.
_LEAST, _MOST = 1e-4, 1e4
_POWERS = {"{:.4g}": 0, "{:.4g}/n": -1, "{:.4g}·n": 1, "{:.4g}/n²": -2, "{:.4g}·n²": 2}
# What students write in place of the argument.
_FIXED_ITERATIONS = (2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 1500)


def start(answers: Sequence[Answer]) -> Departure | None:
    """The weights that a student starts from, given their answers for no iterations."""
    parts = [[answer.get(name, np.zeros(0)) for name in ("bias", "weights")] for answer in answers]
    if not all(isinstance(part, np.ndarray) and part.ndim <= 1 for pair in parts for part in pair):
        return None
    vectors = tuple(tuple(np.hstack(pair).tolist()) for pair in parts)
    if not 0 < np.abs(np.hstack([(0,), *vectors])).max() < _MOST:
        return None
    return Departure(
        "wrong_start", "starting from other weights than the lab's", (("start", vectors),), rank=1
    )


def iterations(probe: Case, answer: Answer, recipe: Recipe) -> list[Departure]:
    """Numbers of iterations that reproduce an answer, for code that ignores the number it is given."""
    if latitude.is_random(probe, recipe) or recipe.conventions.history_per == "update":
        return []
    fitted = expected.model(trace.shortened(probe, _FIXED_ITERATIONS[-1]), recipe)
    w = latitude.weights_of(answer, fitted)
    if w is None or not fitted.run:
        return []
    path = fitted.run.path
    counts = [k for k in _FIXED_ITERATIONS if k < len(path) and agrees(w, path[k], 1e-6 * np.abs(path[k]))]
    detail = "a fixed number of iterations, however many are asked for"
    return [form("iteration_count", detail, usual=False, iterations=count) for count in counts]


def factors(
    evidence: Sequence[tuple[Case, Answer]],
    conventions: Conventions,
    base: tuple[Departure, ...],
    pool: Sequence[Departure],
    quantities: Sequence[str],
) -> list[Departure]:
    """For each scale that could be off, the value that reproduces the first answer, if there is one."""
    (probe, answer), name = evidence[0], quantities[0]
    recipe, found = recipe_of(conventions, base), []
    if not isinstance(answer[name], np.ndarray) or latitude.is_random(probe, recipe):
        return []
    for field in ("cost_factor", "step_factor", "penalty_factor"):
        if any(each.changes[0][0] == field for each in pool):
            value = _fitted(probe, name, answer, recipe, field)
            for label, power in _POWERS.items() if value else ():
                constant = float(f"{value / len(probe.inputs['X']) ** power:.9g}")
                # A product of usual factors, as when `/ 2 * n` is written for `/ (2 * n)`.
                usual = constant in (0.25, 0.5, 1, 2, 4)
                name_of = label.format(constant).removeprefix("1·")
                found.append(scaled(field, name_of, Factor(constant, n=power), usual))
    return found


def _fitted(probe: Case, name: str, answer: Answer, recipe: Recipe, field: str) -> float:
    """The secant method on the factor, in the least-squares sense. Zero if no value fits."""
    actual = expected.glimpsed(probe, answer[name])

    def predicted(value: float) -> Array:
        return expected.glimpse(probe, recipe._replace(**{field: Factor(value)}), name)  # type: ignore[arg-type]

    try:
        with np.errstate(all="ignore"):
            old, new = 0.5, 1.0
            before, after = expected.remembered(
                probe, (field, recipe, name), lambda: (predicted(old), predicted(new))
            )
            for _ in range(12) if after.shape == actual.shape else ():
                slope = (after - before) / (new - old)
                step = float(slope @ (actual - after) / (slope @ slope))
                if not abs(step) > 1e-7 * new:
                    fits = np.abs(actual - after).max() <= 1e-6 * np.abs(actual).max()
                    return new + step if fits and abs(new - 1) > 1e-3 else 0
                old, new, before = new, max(new + step, new / 10), after
                if not _LEAST < new < _MOST:
                    break
                after = predicted(new)
    except expected.Undecidable:
        pass
    return 0
