"""What a recipe gives on a case, and how far from that an answer may be. Each is worked out once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from grader.judging.answers import simplified
from grader.judging.cases import Case
from reference import fitting
from reference.descent import Indices
from reference.methods import Quantities, measure, solve
from reference.recipe import Recipe

T = TypeVar("T")

MAX_UPDATES = 2_000_000
_MAX_REMEMBERED = 200
COSTS = ("cost", "rmse", "history", "rmse_history", "train_errors", "test_errors")
# The key in a case's memo under which the instructor's own solution has left its answer.
SOLUTION = "solution"


class Undecidable(Exception):
    """The recipe gives no answer that could be compared on this case. The text says why."""


class Expected(NamedTuple):
    """Values by quantity, and how far from each an answer may be. `standard` words a looser test."""

    values: Quantities
    allowed: dict[str, Any]
    standard: str = ""


def remembered(case: Case, key: Any, compute: Callable[[], T]) -> T:
    found: T | Undecidable | None = case.memo.get(key)
    if found is None:
        try:
            with np.errstate(all="ignore"):
                found = compute()
        except Undecidable as error:
            found = Undecidable(*error.args)
        # Numbers fitted to one student's answers would otherwise pile up over a large class.
        if len(case.memo) > _MAX_REMEMBERED:
            case.memo.popitem()
        case.memo[key] = found
    if isinstance(found, Undecidable):
        raise Undecidable(*found.args)
    return found


def plain(case: Case, recipe: Recipe) -> Expected:
    """The recipe's own answer: for a random descent, that of one order."""
    return remembered(case, recipe, lambda: solved(case, recipe))


def quantity(case: Case, recipe: Recipe, name: str) -> Any:
    """One quantity of the recipe's answer, computed afresh and not kept."""
    with np.errstate(all="ignore"):
        return computed(
            case, recipe, [name], fitted_model(case, recipe) if case.task.method in fitting.DESCENTS else None
        )[name]


def model(case: Case, recipe: Recipe) -> fitting.Model:
    return remembered(case, ("model", recipe), lambda: fitted_model(case, recipe))


def fitted_model(case: Case, recipe: Recipe, visits: list[Indices] | None = None) -> fitting.Model:
    inputs, limit = case.inputs, None
    if case.task.method in fitting.DESCENTS:
        right = Recipe(case.task.readings[0])
        limit = MAX_UPDATES // fitting.updates_per_iteration(case.task.method, inputs, recipe)
        if inputs.get("epsilon") and recipe != right and (run := model(case, right).run):
            # A departure may never meet the stopping rule.
            limit = min(limit, 5 * run.iterations + 200)
        if inputs["iterations"] > limit:
            inputs = inputs | {"iterations": limit}
    too_long = Undecidable(f"descent takes more than {MAX_UPDATES:,} steps")
    if inputs is not case.inputs and not inputs.get("epsilon"):
        raise too_long
    try:
        fitted = fitting.fit(case.task.method, inputs, recipe, visits)
    except (ValueError, LookupError) as error:
        raise Undecidable(str(error)) from None
    if inputs is not case.inputs and fitted.run and fitted.run.iterations >= inputs["iterations"]:
        raise too_long
    return fitted


def computed(case: Case, recipe: Recipe, wanted: Sequence[str], fitted: fitting.Model | None) -> Quantities:
    try:
        if fitted or case.task.method in fitting.DESCENTS:
            return measure(fitted or model(case, recipe), case.inputs, wanted, recipe)
        return case.memo.get(SOLUTION) or solve(case.task.method, case.inputs, wanted, recipe)
    except (ValueError, LookupError) as error:
        raise Undecidable(str(error)) from None


def solved(case: Case, recipe: Recipe, fitted: fitting.Model | None = None) -> Expected:
    values = computed(case, recipe, tuple(case.task.script.outputs), fitted)
    values = {name: simplified(value) for name, value in values.items()}
    return Expected(
        values,
        {name: allowance(value, case, _scale(name, values, case, recipe)) for name, value in values.items()},
    )


def _scale(name: str, values: Quantities, case: Case, recipe: Recipe) -> float | None:
    """For a cost, that of zero weights. None stands for the value's own largest magnitude."""
    rows, _, quantity = name.rpartition(":")
    if case.task.method == "solution":
        return None
    if quantity in COSTS:
        y = case.inputs["y_test" if rows else "y"]
        return float(
            np.sqrt(np.mean(y**2)) if "rmse" in quantity else fitting.cost_of_zero(y, recipe.conventions)
        )
    whole = {"bias": "weights", "bias_gradient": "gradient"}.get(name)
    return float(np.abs(np.append(values[name], values[whole])).max()) if whole in values else None


def allowance(value: Any, case: Case, scale: float | None = None) -> Any:
    if isinstance(value, list | dict):
        return [
            allowance(simplified(part), case)
            for part in (value.values() if isinstance(value, dict) else value)
        ]
    if not isinstance(value, np.ndarray):
        return None
    size = np.abs(value)
    largest = np.fmax.reduce(size, axis=None, initial=0) if scale is None else scale
    allowed = case.tolerance.relative * size + case.tolerance.absolute * largest
    # Nothing matches an overflow. Only two methods mean "any answer" by a NaN.
    open_ended = np.isnan(value) & (case.task.method in ("learning_curve", "solution"))
    return np.where(open_ended, np.inf, np.where(np.isfinite(allowed), allowed, np.nan))
