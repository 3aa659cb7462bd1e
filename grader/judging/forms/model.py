"""Mistakes in a model's features, intercept, penalty and gradient, however it is fitted."""

from collections.abc import Iterator
from functools import partial

from grader.judging.departures import USUAL_FACTORS, Departure, form, scales
from grader.judging.matching import must_shuffle
from grader.rubric.model import Task
from reference.conventions import Conventions
from reference.fitting import DESCENTS
from reference.recipe import ONE, Factor

_BY_BATCH = ("penalty_factor", "intercept_factor", "slope_factor")


def forms(task: Task, lab: Conventions) -> Iterator[Departure]:
    for each in _forms(task, lab):
        yield each
        # A gradient that is handed a mini-batch counts that batch's rows.
        factors = [value for name, value in each.changes if name in _BY_BATCH]
        if task.takes("batch_size") and each.usual and any(factor.n for factor in factors):
            yield each._replace(changes=(*each.changes, ("n_of_batch", True)), company=1)


def _forms(task: Task, lab: Conventions) -> Iterator[Departure]:
    outputs, descends = task.script.outputs.keys(), task.method in DESCENTS
    if lab.standardize or task.method == "standardize":
        yield from _scaling(task, lab)
    if task.method != "standardize" and not task.takes("y_hat"):
        yield from _intercept(task, lab)
    if task.takes("degree", "degrees"):
        yield from _degree(lab)
    if task.takes("lam", "lams"):
        yield from _penalty(task, lab)
    if descends or outputs & {"gradient", "bias_gradient"}:
        yield from scales("step_factor")
        yield from scales("data_factor", odd=False) if task.takes("lam") else ()
        yield from _one_part_scaled(task) if lab.intercept == "separate" else ()
        yield form("gradient_sign", "a gradient of the opposite sign", step_sign=-1)
    whole_passes = descends and lab.iteration == "pass" and not task.takes("x_row")
    if whole_passes or (task.method == "evaluate" and outputs & {"gradient", "cost", "rmse"}):
        yield from _rows_skipped(
            of_gradient=descends or "gradient" in outputs,
            in_order=task.method != "sgd" or not must_shuffle(lab),
        )
    if "test_errors" in outputs:
        yield form("scored_on_training", "errors on the training rows", scored_on_training=True)


def _one_part_scaled(task: Task) -> Iterator[Departure]:
    """Where the bias has a gradient of its own, a factor is easily given to only one of the two."""
    for name in ("n", "1/n", "2", "1/2"):
        factor = USUAL_FACTORS[name]
        scale = partial(form, "gradient_scale", company=2)
        yield scale(f"a gradient for the bias alone that is {name} times the lab's", intercept_factor=factor)
        slopes = f"a gradient for the weights alone that is {name} times the lab's"
        yield scale(slopes, slope_factor=factor)
        if task.takes("lam"):
            detail, undone = f"{slopes}, but for its penalty", Factor(1 / factor.constant, n=-factor.n)
            yield scale(detail, same_as=slopes, slope_factor=factor, penalty_factor=undone, cost_lam=ONE)


def _scaling(task: Task, lab: Conventions) -> Iterator[Departure]:
    other = "sample" if lab.std == "population" else "population"
    yield form("std_divisor", f"the {other} standard deviation", std=other)
    if task.takes("X_test", "folds"):
        yield form("scaling_not_reused", "scaling new rows by their own statistics", test_scaling="own")
        yield form("scaling_not_reused", "leaving new rows unscaled", test_scaling="none")


def _intercept(task: Task, lab: Conventions) -> Iterator[Departure]:
    missing = partial(form, "intercept_missing", "a model with no intercept", company=2)
    if lab.intercept in ("first", "last"):
        other = "last" if lab.intercept == "first" else "first"
        yield form("intercept_position", f"the intercept coming {other}", intercept=other)
        yield missing(company=3, intercept="none")
        if task.takes("lam", "lams"):
            yield missing(intercept="none", exempt="first")
        if task.takes("w"):
            yield missing(intercept=other, intercept_dropped=True)
    if lab.intercept != "none":
        yield missing(intercept="none") if lab.intercept == "in_x" else missing(intercept_dropped=True)
    if task.takes("b"):
        yield missing(bias_unused=True)


def _degree(lab: Conventions) -> Iterator[Departure]:
    off = partial(form, "degree_off_by_one")
    yield off("a polynomial one degree too low", extra_degree=-1)
    yield off("a polynomial one degree too high", extra_degree=1)
    yield form("degree_ignored", "a straight line, whatever the degree", degree=1)
    if lab.intercept == "first":
        detail = "powers from the highest down, with the intercept last"
        yield form("intercept_position", detail, company=2, descending=True, intercept="last")
    if lab.intercept == "none":
        yield off("a polynomial one degree too low", extra_degree=-1, intercept="first")
        yield off("powers that start at 0", intercept="first")


def _penalty(task: Task, lab: Conventions) -> Iterator[Departure]:
    yield from scales("penalty_factor")
    if lab.cost_penalty:
        # The reported cost has a formula of its own, which may be right.
        for each in scales("penalty_factor", odd=False):
            yield each._replace(changes=(*each.changes, ("cost_lam", ONE)), company=2)
    if task.method != "evaluate" or "gradient" in task.script.outputs:
        yield form("penalty_ignored", "a fit without any penalty", penalty_factor=Factor(0))
    if task.method != "lasso":
        yield form("penalty_sign", "a penalty that is subtracted where it should be added", penalty_sign=-1)
    if lab.intercept == "none":
        yield form("intercept_exempt", "no penalty on the first weight", exempt="first")
    elif lab.penalize_intercept:
        yield form("intercept_exempt", "no penalty on the intercept", penalize_intercept=False)
    else:
        too = partial(form, "intercept_penalized", "a penalty on the intercept too", penalize_intercept=True)
        yield too()
        if lab.cost_penalty:
            yield too(company=2, cost_penalizes_intercept=False)
        for end in ("first", "last"):
            yield form("intercept_penalized", "sparing the wrong weight the penalty", company=2, exempt=end)


def _rows_skipped(of_gradient: bool, in_order: bool) -> Iterator[Departure]:
    yield form("rows_skipped", "leaving out the last row", rows="not_last")
    yield form("rows_skipped", "leaving out the first row", company=2, rows="not_first")
    odd = partial(form, "rows_skipped", usual=False, company=1)
    # The first of a random order is any row, and one update a pass is a matter of counting.
    if in_order:
        yield odd("using the first row alone", rows="first")
    yield odd("using every second row", rows="alternate")
    for count in ("features", "weights"):
        yield odd(f"using only as many rows as {count}", company=2, rows=count)
    # In a cost, that is the mistake of not adding up.
    if of_gradient and in_order:
        yield odd("using the last row alone", rows="last")
