"""Validate the values under `with`, and expand their lists into one setting for each combination."""

import itertools
import math
from typing import Any

import numpy as np

from grader.rubric.errors import Errors, Path, unknown
from grader.rubric.model import Task
from grader.rubric.tasks import DATA_INPUTS, DRAWN
from reference.methods import METHODS

MAX_SETTINGS = 200
VECTORS = ("w", "start", "y_hat", "degrees", "lams")
ROW_INPUTS = ("x_row", "y_row")
# Whole numbers, each with its least and greatest value.
_COUNTS = {
    "iterations": (0, 10**9),
    "degree": (0, 50),
    "degrees": (0, 50),
    "batch_size": (1, 10**9),
    "folds": (2, 1000),
    "n": (1, 10**15),
    "p": (1, 10**15),
}
_NOT_NEGATIVE = ("alpha", "lam", "lams", "epsilon")


def settings(task: Task, values: dict[str, Any], path: Path, errors: Errors) -> tuple[dict[str, Any], ...]:
    """Every combination of the task's values and the check's. Empty if any is wrong."""
    method = METHODS.get(task.method)
    settable = [name for name in task.script.inputs if name not in (*DATA_INPUTS, *ROW_INPUTS)]
    implied = (
        [name for name in (*method.required, *method.optional) if name not in DATA_INPUTS] if method else []
    )
    own = ("tasks", task.id)
    options, sound = {}, not (errors.under((*path, "with")) or errors.under((*own, "with")))
    for name, value in (task.values | values).items():
        place = (*(path if name in values else own), "with", name)
        try:
            if name in DATA_INPUTS:
                raise ValueError(f"{name} comes from a data set: put it under `data`.")
            if name not in settable and name in values and name in implied:
                raise ValueError(
                    f"the call of task {task.id!r} does not pass {name!r}. "
                    "Pass it, or if it is the function's default, give it under the task's own `with`."
                )
            if name not in settable and name not in implied:
                raise ValueError(unknown("input", name, settable))
            options[name] = [
                _checked(name, each) if method else _plain(name, each) for each in _several(name, value)
            ]
            if len(options[name]) > 1 and name not in settable:
                raise ValueError(f"the call does not pass {name!r}, so it can have one value only.")
        except ValueError as error:
            errors.add(place, str(error))
            sound = False
    needed = [*(method.required if method else ()), *settable]
    missing = [name for name in dict.fromkeys(needed) if name not in options and name not in DRAWN]
    if missing and sound:
        errors.add((*path, "with"), f"task {task.id!r} needs a value for {', '.join(missing)}, under `with`.")
    if math.prod(map(len, options.values())) > MAX_SETTINGS:
        errors.add((*path, "with"), f"these lists make more than {MAX_SETTINGS} combinations.")
        return ()
    combinations = itertools.product(*options.values()) if sound and not missing else ()
    return tuple(dict(zip(options, combination, strict=True)) for combination in combinations)


def weight_count(task: Task, features: int, setting: dict[str, Any]) -> int:
    """The length of `w` and `start`, which leave out a separate bias."""
    count: int = features * setting.get("degree", 1)
    return count + (task.readings[0].intercept not in ("none", "separate"))


def _several(name: str, value: Any) -> list[Any]:
    """A list holds several values, except that a list of numbers is one value of a vector."""
    if value == []:
        raise ValueError(f"{name}: the list is empty.")
    if not isinstance(value, list) or (name in VECTORS and not isinstance(value[0], list)):
        return [value]
    return value


def _checked(name: str, value: Any) -> Any:
    if name in VECTORS:
        numbers = [_number(name, each) for each in (value if isinstance(value, list) else [value])]
        return numbers if name in ("degrees", "lams") else np.array(numbers, dtype=float)
    return _number(name, value)


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) > 1e300:
        advice = " Write a decimal point." if "," in str(value) and isinstance(value, str) else ""
        raise ValueError(f"{name}: expected a number, not {str(value)[:60]!r}.{advice}")
    if name in _COUNTS:
        least, most = _COUNTS[name]
        if value != int(value) or not least <= value <= most:
            raise ValueError(f"{name}: expected a whole number from {least} to {most:,}, not {value:g}.")
        return int(value)
    if name in _NOT_NEGATIVE and value < 0:
        raise ValueError(f"{name} cannot be negative.")
    return float(value)


def _plain(name: str, value: Any) -> Any:
    """For the instructor's own solution, a list of numbers is an array and the rest is passed as written."""
    if name in VECTORS:
        return _checked(name, value)
    try:
        array = np.array(value)
    except ValueError:
        return value
    return array if array.ndim and array.dtype.kind in "if" else value
