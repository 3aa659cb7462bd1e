"""Mistakes in the loop of a descent: its start, its updates, its rows and its end."""

import math
from collections.abc import Iterator
from functools import partial

from grader.judging.departures import USUAL_FACTORS, Departure, form, scales, step_times
from grader.judging.matching import must_shuffle
from grader.rubric.model import Task
from reference.conventions import Conventions
from reference.recipe import Factor

RETURNED = "results in the order {}"
NEVER_STOPPING = form(
    "stopping_rule", "never stopping early", usual=False, company=2, stop_factor=Factor(math.inf)
)


def forms(task: Task, lab: Conventions) -> Iterator[Departure]:
    if "start" in task.forms:
        yield form("wrong_start", "starting from zero instead of the given weights", start=0.0)
    yield form("wrong_start", "starting from weights of one", start=1.0)
    yield from _update(task, lab)
    # A single update on a single row has no loop to get wrong.
    if not task.takes("x_row"):
        yield from _stale(task)
        yield from _rows_of_sgd(lab) if task.method == "sgd" else _rows_of_batch(lab)
        yield from _mini_batches(lab) if task.takes("batch_size") else ()
        yield from _iterations(task, lab) if "iterations" in task.forms else ()
        yield from _stopping(task, lab)
        yield form("closed_form_instead_of_descent", "the closed form", company=2, closed_form=True)
    if "weight_history" in task.script.outputs:
        yield form("history_aliased", "a history whose entries are all the last weights", aliased=True)


def _update(task: Task, lab: Conventions) -> Iterator[Departure]:
    in_turn = "updating the weights one at a time, each with the new values of those before"
    yield form("sequential_update", in_turn, sequential="each")
    if lab.intercept != "none":
        for order in ("each_then_intercept", "intercept_then_rest", "rest_then_intercept"):
            yield form("sequential_update", in_turn, company=2, sequential=order)
    whole = partial(form, "integer_weights", "weights that lose their fractions at every step", company=2)
    yield whole(integer=True)
    if task.takes("start"):
        yield whole(integer=True, integer_start=True)
    handed_a_gradient = any(step.action == "read" and not step.owner for step in task.script.steps)
    if handed_a_gradient and lab.intercept == "separate":
        yield form("swapped_returns", RETURNED.format("bias_gradient, gradient"), crossed=True)


def _stale(task: Task) -> Iterator[Departure]:
    stale = partial(form, "stale_gradient", company=2)
    yield stale("errors that are always those of the starting weights", stale="start")
    yield stale("a gradient that is never set back to zero", stale="accumulated")
    if task.method == "sgd":
        yield stale("a gradient that is not set back to zero after each row", stale="accumulated_in_pass")


def _averages(lab: Conventions) -> bool:
    return (lab.gradient or lab.cost).endswith("mean")


def _rows_of_batch(lab: Conventions) -> Iterator[Departure]:
    one_by_one = partial(form, "sgd_instead_of_batch", "SGD: an update after every row", batch="one")
    yield one_by_one()
    if _averages(lab):
        yield one_by_one(step_factor=USUAL_FACTORS["1/n"])


def _rows_of_sgd(lab: Conventions) -> Iterator[Departure]:
    together = "batch gradient descent: one update from all rows together"
    yield form("batch_instead_of_sgd", together, batch="all")
    if not _averages(lab) and lab.iteration == "pass":
        # Mathematically the same, so feedback offers it as the other explanation.
        yield form("stale_gradient", "errors that are worked out only once a pass", company=2, batch="all")
    order = partial(form, "row_order")
    if lab.order == "fixed":
        yield order("shuffling the rows", rank=1, company=2, order="any")
    if must_shuffle(lab):
        yield order("taking the rows as they come, unshuffled", order="fixed")
    if lab.order != "any" and lab.iteration == "pass":
        yield order("taking the rows from last to first", order="fixed", reversed_rows=True)
    if lab.order != "replacement":
        # Only single passes can be checked, which is too little to say that the rest is right.
        yield order("drawing rows with replacement", usual=False, rank=2, company=1, order="replacement")
    unpaired = partial(form, "rows_unpaired", "rows paired with other rows' targets", rank=3, company=2)
    yield unpaired(order="replacement" if lab.order == "replacement" else "any", unpaired=True)


def _mini_batches(lab: Conventions) -> Iterator[Departure]:
    yield form("rows_skipped", "leaving out the last batch when it is short", company=2, whole_batches=True)
    summed, averaged = ("half_sum", "half_mean") if "half" in (lab.gradient or lab.cost) else ("sum", "mean")
    scale = partial(form, "gradient_scale", company=2)
    if _averages(lab):
        detail = "a gradient that is summed over the batch, not averaged"
        yield scale(detail, same_as=step_times("n"), gradient=summed)
        yield scale(
            "dividing by all n rows, not the batch's", gradient=summed, step_factor=USUAL_FACTORS["1/n"]
        )
    else:
        detail = "a gradient that is averaged over the batch, not summed"
        yield scale(detail, same_as=step_times("1/n"), gradient=averaged)


def _iterations(task: Task, lab: Conventions) -> Iterator[Departure]:
    yield form("iteration_count", "one iteration too few", extra_iterations=-1)
    yield form("iteration_count", "one iteration too many", extra_iterations=1)
    odd = partial(form, "iteration_count", usual=False, company=1)
    yield odd("two iterations too few", extra_iterations=-2)
    yield odd("a single iteration, however many are asked for", company=2, iterations=1)
    if task.method == "sgd":
        other = "update" if lab.iteration == "pass" else "pass"
        yield odd(f"counting each {other} as an iteration", company=2, iteration=other)
        yield odd("n times as many iterations", iterations_for_each_row=True)


def _stopping(task: Task, lab: Conventions) -> Iterator[Departure]:
    rule = partial(form, "stopping_rule", company=2)
    yield rule("stopping by a rule that is not the lab's", rank=2, stops_anywhere=True)
    if not task.takes("epsilon"):
        return
    yield from (each._replace(company=2) for each in scales("stop_factor", odd=False))
    yield NEVER_STOPPING
    for stop in sorted({"cost_change", "weight_change", "gradient_norm"} - {lab.stop}):
        yield rule(f"stopping on the {stop.replace('_', ' ')}", company=1, stop=stop)
    # A wrongly scaled cost moves the stop too. That explanation wins only where the slip is known.
    for each in scales("cost_factor", odd=False):
        yield each._replace(changes=(("stop_factor", each.changes[0][1]),), rank=1, company=2)
