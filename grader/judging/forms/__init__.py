"""The forms in which students make each mistake, and the tasks in which each can occur."""

import itertools
from collections.abc import Iterator

from grader.judging.departures import Departure, form
from grader.judging.forms import cost, descent, model
from grader.rubric.model import Task
from reference.conventions import Conventions
from reference.fitting import DESCENTS


def has_departures(task: Task) -> bool:
    """A choice among a few values would fit some departure by chance, so it cannot be diagnosed."""
    return task.method not in ("solution", "norms", "step_size") and not is_choice(task)


def is_choice(task: Task) -> bool:
    return task.method != "solution" and task.script.outputs.keys() <= {
        "unique",
        "choice",
        "best",
        "iterations_run",
    }


def of_model(task: Task, lab: Conventions) -> list[Departure]:
    """The departures that change a task's features, weights or gradient."""
    return [*(descent.forms(task, lab) if task.method in DESCENTS else ()), *model.forms(task, lab)]


def of_cost(task: Task, lab: Conventions) -> list[Departure]:
    """The departures that change only how a model's cost is reported."""
    return list(cost.forms(task, lab))


def swaps(task: Task) -> Iterator[Departure]:
    """Each other order of the first few values that one call returns."""
    for result in task.script.unpacked:
        right = tuple(name for name, ref in task.script.outputs.items() if ref.name == result)[:3]
        for order in list(itertools.permutations(right))[1:]:
            places = tuple(zip(order, right, strict=True))
            yield form("swapped_returns", descent.RETURNED.format(", ".join(order)), swapped=places)
