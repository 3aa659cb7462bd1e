"""The forms in which students make each mistake, and the tasks in which each can occur."""

import itertools
from collections.abc import Iterator
from typing import Any, get_args

from grader.judging.departures import Departure, scaled
from grader.judging.expected import COSTS
from grader.judging.matching import must_shuffle
from grader.rubric.model import Task
from reference.conventions import Conventions, Penalty
from reference.fitting import DESCENTS
from reference.recipe import Factor

# Quantities that only report on a model, and so are explained after the model itself.
REPORTS = ("cost", "rmse", "test:cost", "test:rmse", "history", "rmse_history")

_ORDER = "results in the order {}"

_ROOTS = {"rmse", "rmse_history"}

USUAL_FACTORS = {
    "2": Factor(2),
    "1/n": Factor(1, n=-1),
    "1/2": Factor(0.5),
    "n": Factor(1, n=1),
    "2/n": Factor(2, n=-1),
    "1/(2n)": Factor(0.5, n=-1),
    "2n": Factor(2, n=1),
    "n/2": Factor(0.5, n=1),
}

_ODD_FACTORS = {
    "1/(n − 1)": Factor(n_less_one=-1),
    "n/(n − 1)": Factor(n=1, n_less_one=-1),
    "2/(n − 1)": Factor(2, n_less_one=-1),
    "1/(number of weights)": Factor(d=-1),
    "n/(number of weights)": Factor(n=1, d=-1),
    "1/(number of features)": Factor(p=-1),
    "n/(number of features)": Factor(n=1, p=-1),
}


def _departure(
    id: str, detail: str, usual: bool = True, rank: int = 0, company: int = 3, **changes: Any
) -> Departure:
    return Departure(id, detail, tuple(changes.items()), usual, rank, company)


def _scales(field: str, odd: bool = True) -> Iterator[Departure]:
    for index, (name, factor) in enumerate(USUAL_FACTORS.items()):
        yield scaled(field, name, factor, usual=True, company=3 if index < 4 else 2)
    if odd:
        yield from (scaled(field, name, factor) for name, factor in _ODD_FACTORS.items())


def has_departures(task: Task) -> bool:
    return task.method not in ("solution", "norms", "uniqueness", "step_size", "solver_choice")


def of_model(task: Task, conventions: Conventions) -> list[Departure]:
    """The departures that change a task's features, weights or gradient."""
    inputs, outputs = {*task.script.inputs, *task.values}, task.script.outputs
    found = list(_of_features(task, conventions, inputs))
    if task.method in DESCENTS:
        found += _of_descent(task, conventions, inputs)
    if task.method in DESCENTS or {"gradient", "bias_gradient"} & outputs.keys():
        found += _scales("step_factor")
        found += _scales("data_factor", odd=False) if "lam" in inputs else ()
        found.append(_departure("gradient_sign", "a gradient of the opposite sign", step_sign=-1))
    whole_passes = task.method in DESCENTS and conventions.iteration == "pass" and "x_row" not in inputs
    if whole_passes or (task.method == "evaluate" and {"gradient", "cost", "rmse"} & outputs.keys()):
        found.append(_departure("rows_skipped", "leaving out the last row", rows="not_last"))
        found.append(_departure("rows_skipped", "leaving out the first row", company=2, rows="not_first"))
        found.append(_departure("rows_skipped", "using the first row alone", False, 0, 1, rows="first"))
        found.append(_departure("rows_skipped", "using every second row", False, 0, 1, rows="alternate"))
        for count in ("features", "weights"):
            found.append(
                _departure("rows_skipped", f"using only as many rows as {count}", False, 0, 2, rows=count)
            )
        if task.method in DESCENTS or "gradient" in outputs:
            found.append(_departure("rows_skipped", "using the last row alone", False, 0, 1, rows="last"))
    if {"lam", "lams"} & inputs:
        found += (
            each for each in _of_penalty(conventions) if task.method != "lasso" or each.id != "penalty_sign"
        )
    if "test_errors" in outputs:
        found.append(_departure("scored_on_training", "errors on the training rows", scored_on_training=True))
    if "weight_history" in outputs:
        found.append(
            _departure("history_aliased", "a history whose entries are all the last weights", aliased=True)
        )
    return found


def _of_features(task: Task, conventions: Conventions, inputs: set[str]) -> Iterator[Departure]:
    if conventions.standardize or task.method == "standardize":
        other = "sample" if conventions.std == "population" else "population"
        yield _departure("std_divisor", f"the {other} standard deviation", std=other)
        if "X_test" in inputs or "folds" in inputs:
            yield _departure(
                "scaling_not_reused", "scaling new rows by their own statistics", test_scaling="own"
            )
            yield _departure("scaling_not_reused", "leaving new rows unscaled", test_scaling="none")
    if task.method == "standardize" or "y_hat" in inputs:
        return
    missing = "a model with no intercept"
    if conventions.intercept in ("first", "last"):
        other = "last" if conventions.intercept == "first" else "first"
        yield _departure("intercept_position", f"the intercept coming {other}", intercept=other)
        yield _departure("intercept_missing", missing, intercept="none")
        if {"lam", "lams"} & inputs:
            yield _departure("intercept_missing", missing, company=2, intercept="none", exempt="first")
        if "w" in inputs:
            yield _departure("intercept_missing", missing, company=2, intercept=other, intercept_dropped=True)
    if conventions.intercept in ("first", "last", "separate"):
        yield _departure("intercept_missing", missing, company=2, intercept_dropped=True)
    if conventions.intercept == "in_x":
        yield _departure("intercept_missing", missing, company=2, intercept="none")
    if "b" in inputs:
        yield _departure("intercept_missing", missing, company=2, bias_unused=True)
    if {"degree", "degrees"} & inputs:
        yield _departure("degree_off_by_one", "a polynomial one degree too low", extra_degree=-1)
        yield _departure("degree_off_by_one", "a polynomial one degree too high", extra_degree=1)
        yield _departure("degree_ignored", "a straight line, whatever the degree", degree=1)
        if conventions.intercept == "none":
            yield _departure(
                "degree_off_by_one", "a polynomial one degree too low", extra_degree=-1, intercept="first"
            )
            yield _departure("degree_off_by_one", "powers that start at 0", intercept="first")


def _of_descent(task: Task, conventions: Conventions, inputs: set[str]) -> Iterator[Departure]:
    if "x_row" not in inputs:
        counted = "iterations" in task.forms
        yield from (
            each
            for each in _of_iterations(task, conventions, inputs)
            if counted or each.id != "iteration_count"
        )
        yield from _of_rows(task, conventions)
    if "start" in task.script.inputs:
        yield _departure("wrong_start", "starting from zero instead of the given weights", start=0.0)
    handed_a_gradient = any(step.action == "read" and not step.owner for step in task.script.steps)
    if handed_a_gradient and conventions.intercept == "separate":
        yield _departure("swapped_returns", _ORDER.format("bias_gradient, gradient"), crossed=True)
    yield _departure("wrong_start", "starting from weights of one", start=1.0)
    sequential = "updating the weights one at a time, each with the new values of those before"
    yield _departure("sequential_update", sequential, sequential="each")
    if conventions.intercept != "none":
        for order in ("each_then_intercept", "intercept_then_rest", "rest_then_intercept"):
            yield _departure("sequential_update", sequential, company=2, sequential=order)
    whole = "weights that lose their fractions at every step"
    yield _departure("integer_weights", whole, company=2, integer=True)
    if "start" in inputs:
        yield _departure("integer_weights", whole, company=2, integer=True, integer_start=True)


def _of_iterations(task: Task, conventions: Conventions, inputs: set[str]) -> Iterator[Departure]:
    yield _departure("iteration_count", "one iteration too few", extra_iterations=-1)
    yield _departure("iteration_count", "one iteration too many", extra_iterations=1)
    yield _departure("iteration_count", "two iterations too few", False, 0, 1, extra_iterations=-2)
    yield _departure(
        "iteration_count", "a single iteration, however many are asked for", False, 0, 2, iterations=1
    )
    if task.method == "sgd":
        yield _departure(
            "iteration_count", "n times as many iterations", False, 0, 1, iterations_for_each_row=True
        )
        yield _departure(
            "stale_gradient",
            "a gradient that is not set back to zero after each row",
            company=2,
            stale="accumulated_in_pass",
        )
        other = "update" if conventions.iteration == "pass" else "pass"
        yield _departure(
            "iteration_count", f"counting each {other} as an iteration", False, 0, 2, iteration=other
        )
    yield _departure(
        "stale_gradient", "errors that are always those of the starting weights", company=2, stale="start"
    )
    yield _departure(
        "stale_gradient", "a gradient that is never set back to zero", company=2, stale="accumulated"
    )
    yield _departure("closed_form_instead_of_descent", "the closed form", company=2, closed_form=True)
    yield _departure(
        "stopping_rule", "stopping by a rule that is not the lab's", True, 2, 2, stops_anywhere=True
    )
    if "epsilon" in inputs:
        yield from (each._replace(company=2) for each in _scales("stop_factor", odd=False))
        yield _departure("stopping_rule", "never stopping early", company=2, stop_factor=Factor(float("inf")))
        for stop in sorted({"cost_change", "weight_change", "gradient_norm"} - {conventions.stop}):
            yield _departure(
                "stopping_rule", f"stopping on the {stop.replace('_', ' ')}", company=1, stop=stop
            )
        # A wrongly scaled cost moves the stop too. That explanation wins only where the slip is known.
        for each in _scales("cost_factor", odd=False):
            yield each._replace(changes=(("stop_factor", each.changes[0][1]),), rank=1, company=2)


def _of_rows(task: Task, conventions: Conventions) -> Iterator[Departure]:
    if task.method == "gradient_descent":
        one_by_one = "SGD: an update after every row"
        yield _departure("sgd_instead_of_batch", one_by_one, batch="one")
        if (conventions.gradient or conventions.cost).endswith("mean"):
            yield _departure(
                "sgd_instead_of_batch", one_by_one, batch="one", step_factor=USUAL_FACTORS["1/n"]
            )
        return
    yield _departure(
        "batch_instead_of_sgd", "batch gradient descent: one update from all rows together", batch="all"
    )
    if (conventions.gradient or conventions.cost).endswith("sum") and conventions.iteration == "pass":
        # Mathematically the same as the batch, so feedback offers it as the other explanation.
        yield _departure(
            "stale_gradient", "errors that are worked out only once a pass", company=2, batch="all"
        )
    if conventions.order == "fixed":
        yield _departure("row_order", "shuffling the rows", True, 1, 2, order="any")
    if must_shuffle(conventions):
        yield _departure("row_order", "taking the rows as they come, unshuffled", order="fixed")
    if conventions.order != "any" and conventions.iteration == "pass":
        yield _departure("row_order", "taking the rows from last to first", order="fixed", reversed_rows=True)
    if conventions.order != "replacement":
        yield _departure("row_order", "drawing rows with replacement", True, 2, 1, order="replacement")
    order = "replacement" if conventions.order == "replacement" else "any"
    yield _departure(
        "rows_unpaired", "rows paired with other rows' targets", True, 3, 2, order=order, unpaired=True
    )


def _of_penalty(conventions: Conventions) -> Iterator[Departure]:
    yield from _scales("penalty_factor")
    yield _departure("penalty_ignored", "a fit without any penalty", penalty_factor=Factor(0))
    yield _departure("penalty_sign", "a penalty that is subtracted where it should be added", penalty_sign=-1)
    if conventions.intercept != "none" and not conventions.penalize_intercept:
        yield _departure("intercept_penalized", "a penalty on the intercept too", penalize_intercept=True)
        for end in ("first", "last"):
            yield _departure(
                "intercept_penalized", "sparing the wrong weight the penalty", company=2, exempt=end
            )
    elif conventions.intercept != "none":
        yield _departure("intercept_exempt", "no penalty on the intercept", penalize_intercept=False)
    else:
        yield _departure("intercept_exempt", "no penalty on the first weight", exempt="first")


def of_cost(task: Task, conventions: Conventions) -> list[Departure]:
    """The departures that change only how a model's cost is reported."""
    outputs = {name.rpartition(":")[2] for name in task.script.outputs}
    if not outputs & {*COSTS}:
        return []
    found = list(_scales("cost_factor"))
    if outputs & _ROOTS:
        found.append(_departure("cost_root", "a mean squared error, without its square root", root="missing"))
    if outputs & {*COSTS} - _ROOTS:
        found.append(_departure("cost_root", "the square root of the cost", root="cost"))
        found.append(_departure("cost_root", "the root mean squared error", company=2, root="rmse"))
        found.append(
            _departure("cost_root", "the errors' norm in place of its square", company=2, root="sum")
        )
    found += [
        _departure("cost_not_squared", "a sum of the errors themselves", loss="signed"),
        _departure("cost_not_squared", "a sum of the errors themselves", company=2, loss="negated"),
        _departure("cost_not_squared", "a sum of absolute errors", loss="absolute"),
        _departure("cost_not_squared", "the square of the errors' sum", company=2, loss="squared_sum"),
        _departure(
            "cost_not_squared",
            "errors that are doubled, not squared",
            company=1,
            loss="signed",
            cost_factor=Factor(2),
        ),
        _departure(
            "cost_not_squared",
            "errors that are doubled, not squared",
            company=1,
            loss="negated",
            cost_factor=Factor(2),
        ),
        _departure(
            "cost_not_squared",
            "the square of the errors' mean",
            company=1,
            loss="squared_sum",
            cost_factor=USUAL_FACTORS["1/n"],
        ),
        _departure("cost_not_summed", "one cost for each row", total="each"),
        _departure("cost_not_summed", "the last row's cost alone", company=2, total="last"),
        _departure("broadcast_shape", "comparing each prediction with every target", company=2, loss="outer"),
        _departure(
            "broadcast_shape",
            "comparing each prediction with every target",
            company=1,
            loss="outer",
            cost_factor=USUAL_FACTORS["1/n"],
        ),
    ]
    if task.method in DESCENTS:
        found.append(
            _departure("cost_before_step", "the cost of the weights before each step", cost_lags=True)
        )
    if outputs & {"history", "rmse_history"}:
        for timing in sorted({"after_step", "with_start"} - {conventions.history}):
            detail = (
                "costs taken after each step"
                if timing == "after_step"
                else "a history that includes the start"
            )
            found.append(_departure("cost_before_step", detail, history=timing))
    if {"lam", "lams"} & {*task.script.inputs, *task.values}:
        if conventions.cost_penalty:
            found.append(_departure("cost_omits_penalty", "a cost without the penalty", cost_penalty=None))
        else:
            included = "a cost with the penalty added"
            found += [
                _departure("cost_includes_penalty", included, company=2, cost_penalty=each)
                for each in get_args(Penalty)
            ]
    return found


def swaps(task: Task) -> Iterator[Departure]:
    """Each other order of the first few values that one call returns."""
    for result in task.script.unpacked:
        right = tuple(name for name, ref in task.script.outputs.items() if ref.name == result)[:3]
        for order in list(itertools.permutations(right))[1:]:
            detail = _ORDER.format(", ".join(order))
            yield _departure("swapped_returns", detail, swapped=tuple(zip(order, right, strict=True)))
