"""What a case should give under a recipe. Only what the mathematics determines is fixed in advance.

Where several answers are right, the student's own answer picks among them: the order of a shuffle, one of
many minimisers, any weights near the least cost.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from grader.judging.answers import Answer, agrees, simplified
from grader.judging.cases import Case
from grader.rubric.model import Tolerance
from reference import fitting
from reference.conventions import Array, Conventions
from reference.descent import Indices
from reference.methods import Quantities, measure, solve
from reference.optimum import has_one_solution
from reference.recipe import Recipe

T = TypeVar("T")
Evidence = Sequence[tuple[Case, Answer]]

# Five rows and two passes make 14,400 orders; six draws with replacement from six rows, 46,656.
MAX_ORDERS = 50_000
MAX_UPDATES = 2_000_000
SHUFFLE_ROWS = 7
_MAX_REMEMBERED = 200
# Quantities by which a random run can be recognised.
TRACES = ("weights", "predictions", "test:predictions", "cost")
COSTS = ("cost", "rmse", "history", "rmse_history", "train_errors", "test_errors")
_OF_THE_RUN = ("history", "rmse_history", "weight_history", "iterations_run")
# The key in a case's memo under which the instructor's own solution has left its answer.
SOLUTION = "solution"


class Undecidable(Exception):
    """The recipe gives no answer that could be compared on this case. The text says why."""


class Expected(NamedTuple):
    """Values by quantity, and how far from each an answer may be. `standard` words a looser test."""

    values: Quantities
    allowed: dict[str, Any]
    standard: str = ""


class Mismatch(NamedTuple):
    case: Case
    quantity: str
    actual: Any
    expected: Expected


def remembered(case: Case, key: Any, compute: Callable[[], T]) -> T:
    if key not in case.memo:
        # Numbers fitted to one student's answers would otherwise pile up over a large class.
        if len(case.memo) > _MAX_REMEMBERED:
            case.memo.popitem()
        try:
            with np.errstate(all="ignore"):
                case.memo[key] = compute()
        except Undecidable as error:
            case.memo[key] = error.with_traceback(None)
    if isinstance(case.memo[key], Undecidable):
        raise Undecidable(*case.memo[key].args)
    found: T = case.memo[key]
    return found


def mismatch(case: Case, answer: Answer, recipe: Recipe, quantities: Sequence[str] = ()) -> Mismatch | None:
    """The first quantity on which an answer departs from the recipe's."""
    first = None
    with np.errstate(all="ignore"):
        for expected in _candidates(case, answer, recipe):
            wrong = (
                name
                for name in quantities or expected.values
                if name in expected.values
                and not agrees(answer[name], expected.values[name], expected.allowed[name])
            )
            if (name := next(wrong, None)) is None:
                return None
            first = first or Mismatch(case, name, answer[name], expected)
    return first


def first_mismatch(evidence: Evidence, recipe: Recipe, quantities: Sequence[str] = ()) -> Mismatch | None:
    return next(filter(None, (mismatch(case, answer, recipe, quantities) for case, answer in evidence)), None)


def must_shuffle(conventions: Conventions) -> bool:
    return conventions.order in ("shuffled", "replacement")


def is_unshuffled(evidence: Evidence, recipe: Recipe) -> bool:
    """Whether a random order is required, yet all runs went forwards, backwards or stuck to one row."""
    if not must_shuffle(recipe.conventions):
        return False
    runs = [(case, answer) for case, answer in evidence if is_random(case, recipe) and not case.within]
    # On few rows a real shuffle may well leave them in order.
    if not any(len(case.inputs["X"]) >= SHUFFLE_ROWS for case, _ in runs) and len(runs) < 4:
        return False
    fixed = recipe._replace(conventions=replace(recipe.conventions, order="fixed"))
    stuck = fixed._replace(conventions=replace(fixed.conventions, iteration="pass"), rows=(0, 1))
    orders = (fixed, fixed._replace(reversed_rows=True), stuck)
    if all(first_mismatch(runs, each, [trace(runs[0][0])]) for each in orders):
        return False
    # Under some mistakes all orders give the same.
    traces = reachable(runs[-1][0], recipe)[1]
    return not np.allclose(traces, traces[:, :1])


def confirmed(recipe: Recipe, evidence: Evidence, quantities: Sequence[str] = ()) -> Evidence | None:
    """The answers that the recipe is seen to give. None if it is seen not to give one."""
    decided = []
    for case, answer in evidence:
        try:
            wrong = mismatch(case, answer, recipe, quantities) if answer else None
        except Undecidable:
            continue
        if wrong and not _both_diverged(wrong):
            return None
        decided += [(case, answer)] if answer and not wrong else []
    return None if is_unshuffled(decided, recipe) else decided


def explains(recipe: Recipe, evidence: Evidence, quantities: Sequence[str] = (), needed: int = 0) -> bool:
    """Whether the recipe gives these answers wherever that can be told, which must be in `needed` cases."""
    decided = confirmed(recipe, evidence, quantities)
    return decided is not None and len(decided) >= needed


def _both_diverged(wrong: Mismatch) -> bool:
    """Past this size, rounding decides the digits of a descent."""
    return wrong.case.task.method in fitting.DESCENTS and all(
        isinstance(value, np.ndarray) and not (np.abs(value) < 1e100).all()
        for value in (wrong.actual, wrong.expected.values[wrong.quantity])
    )


def is_random(case: Case, recipe: Recipe) -> bool:
    return fitting.is_random(case.task.method, case.inputs, recipe)


def trace(case: Case) -> str:
    name = next((name for name in TRACES if name in case.task.script.outputs), None)
    if name is None:
        raise Undecidable(
            "a run in random order can only be judged by its `weights`, `predictions` or `cost`"
        )
    return name


def plain(case: Case, recipe: Recipe) -> Expected:
    """The recipe's own answer: for a random descent, that of one order."""
    return remembered(case, recipe, lambda: _solved(case, recipe))


def quantity(case: Case, recipe: Recipe, name: str) -> Any:
    """One quantity of the recipe's answer, computed afresh and not kept."""
    with np.errstate(all="ignore"):
        return _values(
            case, recipe, [name], _fit(case, recipe) if case.task.method in fitting.DESCENTS else None
        )[name]


def model(case: Case, recipe: Recipe) -> fitting.Model:
    return remembered(case, ("model", recipe), lambda: _fit(case, recipe))


def _fit(case: Case, recipe: Recipe, visits: list[Indices] | None = None) -> fitting.Model:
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


def _values(case: Case, recipe: Recipe, wanted: Sequence[str], fitted: fitting.Model | None) -> Quantities:
    try:
        if fitted or case.task.method in fitting.DESCENTS:
            return measure(fitted or model(case, recipe), case.inputs, wanted, recipe)
        return case.memo.get(SOLUTION) or solve(case.task.method, case.inputs, wanted, recipe)
    except (ValueError, LookupError) as error:
        raise Undecidable(str(error)) from None


def _solved(case: Case, recipe: Recipe, fitted: fitting.Model | None = None) -> Expected:
    values = _values(case, recipe, tuple(case.task.script.outputs), fitted)
    values = {name: simplified(value) for name, value in values.items()}
    return Expected(
        values,
        {
            name: _allowed(value, case.tolerance, _scale(name, values, case, recipe))
            for name, value in values.items()
        },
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


def _allowed(value: Any, tolerance: Tolerance, scale: float | None) -> Any:
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return [_allowed(simplified(part), tolerance, None) for part in parts]
    if not isinstance(value, np.ndarray):
        return None
    size = np.abs(value)
    return tolerance.relative * size + tolerance.absolute * (
        np.fmax.reduce(size, axis=None, initial=0) if scale is None else scale
    )


def _candidates(case: Case, answer: Answer, recipe: Recipe) -> list[Expected]:
    """The right answers that lie nearest to the student's."""
    method = case.task.method
    if method == "step_size":
        return [_converging_step(case, answer, recipe)]
    if "weights" in answer and (case.within or has_many_solutions(case, recipe)):
        return [_good_enough(case, answer, recipe)]
    if is_random(case, recipe):
        return _some_order(case, answer, recipe)
    if recipe.stops_anywhere:
        return _some_length(case, answer, recipe)
    return [plain(case, recipe)]


def has_many_solutions(case: Case, recipe: Recipe) -> bool:
    def compute() -> bool:
        problem = model(case, recipe).problem
        return not problem.lam and not has_one_solution(problem.A)

    return case.task.method in ("least_squares", "ridge") and remembered(case, ("many", recipe), compute)


def weights_of(answer: Answer, fitted: fitting.Model) -> Array | None:
    """The student's weights as one vector like the model's, if they have that shape."""
    parts = [answer[name] for name in ("bias", "weights") if name in answer]
    if not all(isinstance(part, np.ndarray) and part.ndim <= 1 for part in parts) or "weights" not in answer:
        return None
    w = np.hstack(parts)
    return w if w.shape == fitted.w.shape else None


def _good_enough(case: Case, answer: Answer, recipe: Recipe) -> Expected:
    fitted, own = model(case, recipe), plain(case, recipe)
    w = weights_of(answer, fitted)
    if w is None:
        return own
    if case.within:
        accepted, standard = _near_least(case, recipe, w)
    else:
        best = fitted.problem.A @ fitted.w
        accepted = agrees(fitted.problem.A @ w, best, _allowed(best, case.tolerance, None))
        standard = "Many weights reach the least cost on this data, and any of them would do. Yours do not."
    if not accepted:
        return Expected(own.values, own.allowed | {"weights": -1}, standard)
    values, allowed, _ = _solved(case, recipe, fitted._replace(w=w))
    return Expected({name: value for name, value in values.items() if name not in _OF_THE_RUN}, allowed)


def _near_least(case: Case, recipe: Recipe, w: Array) -> tuple[bool, str]:
    method, within = case.task.method, case.within or 0
    least = remembered(case, ("least", recipe), lambda: fitting.objective(method, case.inputs, recipe))
    reached = fitting.objective(method, case.inputs, recipe, w)
    slack = case.tolerance.absolute * fitting.cost_of_zero(case.inputs["y"], recipe.conventions)
    standard = f"The objective is {reached:.6g}. It must be within {100 * within:g}% of {least:.6g}."
    return reached <= least * (1 + within) + slack, standard


def _converging_step(case: Case, answer: Answer, recipe: Recipe) -> Expected:
    alpha, own = answer["alpha"], plain(case, recipe)
    if not isinstance(alpha, np.ndarray) or alpha.ndim:
        return own
    run = fitting.fit("gradient_descent", case.inputs | {"alpha": float(alpha)}, recipe)
    accepted, standard = _near_least(case, recipe, run.w)
    if accepted:
        return Expected({}, {})
    # No step up to twice the safe one can diverge.
    size = (
        "small, so descent is too slow"
        if alpha <= own.values["alpha"]
        else "large, so descent does not settle"
    )
    return Expected(own.values, {"alpha": -1}, f"This step is too {size}. {standard}")


def reachable(case: Case, recipe: Recipe) -> tuple[list[Indices], Array]:
    """Every order that the rows can come in, and the trace that each leaves, one order a column."""

    def compute() -> tuple[list[Indices], Array]:
        name = trace(case)
        visits = fitting.possible_visits(case.task.method, case.inputs, recipe, MAX_ORDERS)
        if visits is None:
            raise Undecidable(
                f"the rows can come in more than {MAX_ORDERS:,} orders, too many to try. Use fewer rows and "
                "iterations (4 rows allow 3 passes), or ask only for a low cost with `within`"
            )
        traces = _values(case, recipe, [name], _fit(case, recipe, visits))[name]
        return visits, np.ascontiguousarray(traces.reshape(len(visits[0]), -1).T)

    return remembered(case, ("orders", recipe), compute)


def _nearby(traces: Array, actual: Any, tolerance: Tolerance) -> Indices:
    """The columns that could agree with the answer, nearest first."""
    if not isinstance(actual, np.ndarray) or actual.size != len(traces) or not actual.size:
        return np.zeros(0, dtype=np.intp)
    flat = actual.ravel()
    reach = 2 * (tolerance.relative + tolerance.absolute) * np.abs(flat).max()
    near = np.flatnonzero(np.abs(traces[0] - flat[0]) <= reach)
    distances = np.abs(traces[:, near].T - flat).max(axis=1)
    return near[np.argsort(distances, kind="stable")[: min(20, int((distances <= reach).sum()))]]


def _some_order(case: Case, answer: Answer, recipe: Recipe) -> list[Expected]:
    visits, traces = reachable(case, recipe)

    def of_order(index: int) -> Expected:
        return _solved(case, recipe, _fit(case, recipe, [rows[index] for rows in visits]))

    found = [of_order(index) for index in _nearby(traces, answer[trace(case)], case.tolerance)]
    standard = "The rows may come in any order that the lab allows, but no such order gives this."
    return found or [plain(case, recipe)._replace(standard=standard)]


def _some_length(case: Case, answer: Answer, recipe: Recipe) -> list[Expected]:
    """The recipe's run, cut off wherever the student's own rule may have stopped it."""
    recipe = recipe._replace(stops_anywhere=False)
    run = model(case, recipe).run
    if run is None or recipe.conventions.history_per == "update":
        return [plain(case, recipe)]
    longest = min(case.inputs["iterations"], 5 * run.iterations + 200)
    endless = remembered(case, ("endless", longest), lambda: case.varied(iterations=longest, epsilon=0))
    fitted, name = model(endless, recipe), trace(case)
    path = fitted.run.path if fitted.run else run.path
    if len(path) < 2:
        return [plain(case, recipe)]
    traces = _values(case, recipe, [name], fitted._replace(w=path[1:]))[name].reshape(len(path) - 1, -1).T
    runs = [
        run._replace(path=path[: k + 2], iterations=k + 1)
        for k in _nearby(traces, answer[name], case.tolerance)[:3]
    ]
    return [_solved(case, recipe, fitting.Model(fitted.problem, each.weights, each)) for each in runs] or [
        plain(case, recipe)
    ]
