"""Cases with more than one right answer: a shuffle, many minimisers, any weights near the least cost.

The student's own answer picks the one that the rest of it is compared with.
"""

from typing import Any, get_args

import numpy as np

from grader.judging.answers import Answer, agrees
from grader.judging.cases import Case
from grader.judging.expected import (
    Expected,
    Undecidable,
    allowance,
    computed,
    fitted_model,
    is_standard,
    model,
    plain,
    remembered,
    solved,
)
from grader.rubric.model import Tolerance
from reference import fitting
from reference.conventions import Array
from reference.descent import Indices
from reference.optimum import has_one_solution
from reference.recipe import Recipe, SpareRows

# Five rows and two passes make 14,400 orders; six draws with replacement from six rows, 46,656.
MAX_ORDERS = 50_000

# Quantities by which a random run can be recognised.
TRACES = ("weights", "predictions", "test:predictions", "cost", "weight_history")

_OF_THE_RUN = ("history", "rmse_history", "weight_history", "iterations_run")


def is_random(case: Case, recipe: Recipe) -> bool:
    return fitting.is_random(case.task.method, case.inputs, recipe)


def trace(case: Case) -> str:
    name = next((name for name in TRACES if name in case.task.script.outputs), None)
    if name is None:
        raise Undecidable(
            "a run in random order can only be judged by its `weights`, `predictions` or `cost`"
        )
    return name


def candidates(case: Case, answer: Answer, recipe: Recipe) -> list[Expected]:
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
    if method == "cross_validation" and len(case.inputs["y"]) % case.inputs["folds"]:
        return [plain(case, recipe._replace(spare_rows=each)) for each in get_args(SpareRows)]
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
    w = np.concatenate([part.ravel() for part in parts])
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
        accepted = agrees(fitted.problem.A @ w, best, allowance(best, case))
        standard = "Many weights reach the least cost on this data, and any of them would do. Yours do not."
    if not accepted:
        return Expected(own.values, own.allowed | {"weights": -1}, standard)
    values, allowed, _ = solved(case, recipe, fitted._replace(w=w))
    return Expected({name: value for name, value in values.items() if name not in _OF_THE_RUN}, allowed)


def _near_least(case: Case, recipe: Recipe, w: Array) -> tuple[bool, str]:
    method, within = case.task.method, case.within or 0
    least = remembered(case, ("least", recipe), lambda: fitting.objective(method, case.inputs, recipe))
    reached = fitting.objective(method, case.inputs, recipe, w)
    slack = case.tolerance.absolute * fitting.cost_of_zero(case.inputs["y"], recipe.conventions)
    standard = f"The objective is {reached:.6g}. It must be within {100 * within:g}% of {least:.6g}."
    most = least * (1 + within) + slack
    if method in fitting.DESCENTS and not is_standard(case, recipe):
        # A slip may slow the descent down. Work that is right given the slip gets about as far as it does.
        own = fitting.objective(method, case.inputs, recipe, model(case, recipe).w)
        return reached <= most or (own > most and 0.5 < (reached - least) / (own - least) < 2), standard
    return reached <= most, standard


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
        if name == "weight_history" and case.inputs.get("epsilon"):
            raise Undecidable("a run in random order that may stop early needs its `weights` to be judged")
        visits = fitting.possible_visits(case.task.method, case.inputs, recipe, MAX_ORDERS)
        if visits is None:
            raise Undecidable(
                f"the rows can come in more than {MAX_ORDERS:,} orders, too many to try. Use fewer rows and "
                "iterations (4 rows allow 3 passes), or ask only for a low cost with `within`"
            )
        traces = computed(case, recipe, [name], fitted_model(case, recipe, visits))[name]
        if name == "weight_history":
            traces = np.moveaxis(traces, 0, 1)
        return visits, np.ascontiguousarray(traces.reshape(len(visits[0]), -1).T)

    return remembered(case, ("orders", recipe), compute)


def is_plain_order(case: Case, answer: Answer, recipe: Recipe) -> bool:
    """Whether the answer comes from going through the rows forwards or backwards, or staying at one."""

    def compute() -> Array:
        visits, traces = reachable(case, recipe)
        n = len(case.inputs["X"])
        strides = np.diff(np.hstack(visits)) % n
        is_plain = np.any([(strides == stride).all(axis=1) for stride in (0, 1, n - 1)], axis=0)
        # Under some mistakes all orders give the same, and then none can be told from a shuffle.
        return traces[:, is_plain & (not np.allclose(traces, traces[:, :1], atol=0))]

    plain_traces = remembered(case, ("plain orders", recipe), compute)
    return bool(len(_nearby(plain_traces, answer[trace(case)], case.tolerance)))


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
        return solved(case, recipe, fitted_model(case, recipe, [rows[index] for rows in visits]))

    found = [of_order(index) for index in _nearby(traces, answer[trace(case)], case.tolerance)]
    standard = "The rows may come in any order that the lab allows, but no such order gives this."
    return found or [plain(case, recipe)._replace(standard=standard)]


def _some_length(case: Case, answer: Answer, recipe: Recipe) -> list[Expected]:
    """The recipe's run, cut off wherever the student's own rule may have stopped it."""
    recipe = recipe._replace(stops_anywhere=False)
    run = model(case, recipe).run
    # A probe with no threshold is too short for any rule to stop it. Fewer iterations there are miscounted.
    if case.is_probe and not case.inputs.get("epsilon"):
        return [plain(case, recipe)]
    if run is None or recipe.conventions.history_per == "update" or trace(case) == "weight_history":
        return [plain(case, recipe)]
    longest = min(case.inputs["iterations"], 5 * run.iterations + 200)
    endless = remembered(case, ("endless", longest), lambda: case.varied(iterations=longest, epsilon=0))
    fitted, name = model(endless, recipe), trace(case)
    path = fitted.run.path if fitted.run else run.path
    if len(path) < 2:
        return [plain(case, recipe)]
    traces = computed(case, recipe, [name], fitted._replace(w=path[1:]))[name].reshape(len(path) - 1, -1).T
    runs = [
        run._replace(path=path[: k + 2], iterations=k + 1)
        for k in _nearby(traces, answer[name], case.tolerance)[:3]
    ]
    return [solved(case, recipe, fitting.Model(fitted.problem, each.weights, each)) for each in runs] or [
        plain(case, recipe)
    ]
