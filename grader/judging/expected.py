"""What a recipe gives on a case, and how far from that an answer may be. Each is worked out once."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from grader.judging.answers import simplified
from grader.judging.cases import Case
from reference import fitting
from reference.conventions import Array
from reference.descent import Indices
from reference.methods import LAST, SERIES, Quantities, measure, solve
from reference.recipe import Recipe

T = TypeVar("T")

MAX_UPDATES = 2_000_000
_TOO_LONG = f"descent takes more than {MAX_UPDATES:,} steps"
_MAX_FIXED_UPDATES = 6000
# With the usual tolerance this allows 1e-12 of the terms that cancel.
_CANCELLED = 1e-4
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


def glimpse(case: Case, recipe: Recipe, name: str) -> Array:
    """As much of one quantity of the recipe's answer as is quick to compute. It is not kept."""
    if case.task.method in SERIES:
        case = structs.replace(case, inputs=case.inputs | {LAST: 1})
    with np.errstate(all="ignore"):
        fitted = fitted_model(case, recipe) if case.task.method in fitting.DESCENTS else None
        return glimpsed(case, computed(case, recipe, [name], fitted)[name])


def glimpsed(case: Case, value: ArrayLike) -> Array:
    """The numbers of a quantity that `glimpse` gives: of a series of fits the last one's, and else all."""
    return np.ravel(np.atleast_1d(value)[-1:] if case.task.method in SERIES else value)


def model(case: Case, recipe: Recipe) -> fitting.Model:
    return remembered(case, ("model", recipe), lambda: fitted_model(case, recipe))


def is_standard(case: Case, recipe: Recipe) -> bool:
    """Whether the recipe is one of the lab's own, with no departure."""
    return recipe in map(Recipe, case.task.readings)


def fitted_model(case: Case, recipe: Recipe, visits: list[Indices] | None = None) -> fitting.Model:
    inputs = case.inputs
    descends = case.task.method in fitting.DESCENTS
    limit = _most_iterations(case, recipe) if descends else 0
    is_cut = descends and inputs["iterations"] > limit
    # A run that is cut short counts only if its stopping rule ends it first.
    if is_cut and not inputs.get("epsilon"):
        raise Undecidable(_TOO_LONG)
    inputs = inputs | {"iterations": limit} if is_cut else inputs
    # What a check expects is computed as a student would compute it.
    quick = case.is_probe or not is_standard(case, recipe)
    try:
        fitted = fitting.fit(case.task.method, inputs, recipe, visits, quick)
    except (ValueError, LookupError) as error:
        raise Undecidable(str(error)) from None
    if is_cut and fitted.run and fitted.run.iterations >= limit:
        raise Undecidable(_TOO_LONG)
    return fitted


def _most_iterations(case: Case, recipe: Recipe) -> int:
    """How far a descent is followed."""
    updates = fitting.updates_per_iteration(case.task.method, case.inputs, recipe)
    if (recipe.iterations or 0) > max(_MAX_FIXED_UPDATES // updates if case.is_probe else 0, 20):
        raise Undecidable("a large fixed number of iterations is followed on small probes only")
    right = Recipe(case.task.readings[0])
    if case.inputs.get("epsilon") and recipe != right and (run := model(case, right).run):
        # A departure may never meet the stopping rule.
        return min(MAX_UPDATES // updates, 5 * run.iterations + 200)
    return MAX_UPDATES // updates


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
    """For a cost, that of zero weights; else the largest magnitude in the value's vector."""
    rows, _, quantity = name.rpartition(":")
    if case.task.method == "solution" or not isinstance(values[name], np.ndarray):
        return None
    if quantity in COSTS:
        y = case.inputs["y_test" if rows else "y"]
        return float(
            np.sqrt(np.mean(y**2)) if "rmse" in quantity else fitting.cost_of_zero(y, recipe.conventions)
        )
    whole = values.get({"bias": "weights", "bias_gradient": "gradient"}.get(name, name), ())
    largest = np.abs(np.append(values[name], whole)).max(initial=0)
    return float(max(largest, _CANCELLED * _size_of_terms(quantity, case)))


def _size_of_terms(quantity: str, case: Case) -> float:
    """How large the numbers are that may cancel to zero in a quantity, and leave their rounding in it."""
    x, y = (float(np.abs(case.inputs.get(name, 0)).max(initial=0)) for name in ("X", "y"))
    if quantity in ("gradient", "bias_gradient"):
        return len(case.inputs["y"]) * max(x, 1) * y
    if quantity == "weights":
        return y * math.pow(max(x, 1), -case.inputs.get("degree", 1))
    return {"mean": x, "std": x, "squared_errors": y * y, "bias": y, "predictions": y}.get(quantity, 0)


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
