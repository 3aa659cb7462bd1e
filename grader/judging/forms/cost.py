"""Mistakes in how a model's cost is worked out and reported."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

from grader.judging.departures import USUAL_FACTORS, Departure, form, scales
from grader.judging.expected import COSTS
from grader.rubric.model import Task
from reference.conventions import Conventions, Penalty
from reference.fitting import DESCENTS

# Quantities that only report on a model, and so are explained after the model itself.
REPORTS = ("cost", "rmse", "test:cost", "test:rmse", "history", "rmse_history")
_ROOTS = {"rmse", "rmse_history"}


def forms(task: Task, lab: Conventions) -> Iterator[Departure]:
    costs = {name.rpartition(":")[2] for name in task.script.outputs} & {*COSTS}
    if not costs:
        return
    yield from scales("cost_factor")
    if costs & _ROOTS:
        yield form("cost_root", "an error that lacks its square root", root="missing")
    if costs - _ROOTS:
        yield form("cost_root", "the square root of the cost", root="cost")
        yield form("cost_root", "the root mean squared error", company=2, root="rmse")
        yield form("cost_root", "the errors' norm in place of its square", company=2, root="sum")
    if task.takes("folds"):
        yield form("cost_scale", "the sum of the folds' errors, not their mean", folds_summed=True)
    yield from _sum()
    if task.method == "sgd" and "cost" in task.script.outputs:
        yield form("cost_not_summed", "the cost of the last step's rows alone", cost_of_step=True)
    early = partial(form, "cost_before_step")
    if task.method in DESCENTS:
        yield early("the cost of the weights before each step", cost_lags=True)
    timings = {"after_step": "costs taken after each step", "with_start": "a history that includes the start"}
    if costs & {"history", "rmse_history"}:
        yield from (early(detail, history=when) for when, detail in timings.items() if when != lab.history)
    if task.takes("lam", "lams") and lab.cost_penalty:
        yield form("cost_omits_penalty", "a cost without the penalty", cost_penalty=None)
        yield from (each._replace(company=2) for each in scales("cost_lam", odd=False))
        if lab.intercept != "none" and not lab.penalize_intercept:
            too = "a cost that penalises the intercept too"
            yield form("intercept_penalized", too, company=2, cost_penalizes_intercept=True)
    elif task.takes("lam", "lams"):
        for scale in get_args(Penalty):
            yield form(
                "cost_includes_penalty", "a cost with the penalty added", company=2, cost_penalty=scale
            )


def _sum() -> Iterator[Departure]:
    twice, mean = USUAL_FACTORS["2"], USUAL_FACTORS["1/n"]
    unsquared = partial(form, "cost_not_squared")
    for loss, company in (("signed", 3), ("negated", 2)):
        yield unsquared("a sum of the errors themselves", company=company, loss=loss)
        yield unsquared("errors that are doubled, not squared", company=1, loss=loss, cost_factor=twice)
    yield unsquared("a sum of absolute errors", loss="absolute")
    yield unsquared("the square of the errors' sum", company=2, loss="squared_sum")
    yield unsquared("the square of the errors' mean", company=1, loss="squared_sum", cost_factor=mean)
    yield form("cost_not_summed", "one cost for each row", total="each")
    yield form("cost_not_summed", "the last row's cost alone", company=2, total="last")
    outer = partial(form, "broadcast_shape", "comparing each prediction with every target", loss="outer")
    yield outer(company=2)
    yield outer(company=1, cost_factor=mean)
