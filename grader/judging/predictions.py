"""What many recipes predict on one probe, tabled so that a student's answer can be looked up."""

from collections.abc import Sequence

import numpy as np

from grader.judging import expected, latitude
from grader.judging.cases import Case
from reference import fitting
from reference.conventions import Array
from reference.methods import SERIES
from reference.recipe import Recipe

# The most steps of descent, or their like, to spend on one table.
_BUDGET = 60_000


def tabled(probe: Case, name: str, recipes: Sequence[Recipe], right: Recipe) -> Array:
    """A signature of each value that the quantity can take, ascending, above its recipe's position."""
    is_affordable = len(recipes) * _effort(probe, right) <= _BUDGET
    # A case of its own, so that what is worked out for the table is not kept beside it.
    scratch = probe.varied()
    groups = [_possible(scratch, name, recipe) for recipe in recipes] if is_affordable else []
    signatures = np.concatenate([np.zeros(0), *groups])
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return np.array([signatures, owners])[:, np.argsort(signatures, kind="stable")]


def looked_up(table: Array, probe: Case, value: Array) -> list[int]:
    """The positions of the recipes that may give this value."""
    signatures, owners = table
    column = expected.glimpsed(probe, value)[:, None]
    signature, reach = _signatures(column)[0], 1e-5 * _signatures(np.abs(column))[0]
    low, high = np.searchsorted(signatures, [signature - reach, signature + reach + 1e-300])
    return sorted(set(map(int, owners[low:high])))


def _possible(probe: Case, name: str, recipe: Recipe) -> Array:
    try:
        if latitude.is_random(probe, recipe):
            return _signatures(latitude.reachable(probe, recipe)[1])
        return _signatures(expected.glimpse(probe, recipe, name)[:, None])
    except expected.Undecidable:
        return np.zeros(0)


def _signatures(columns: Array) -> Array:
    """A weighted sum of each column, so that answers can be sorted and searched."""
    finite = np.where(np.isfinite(columns), columns, 0)
    with np.errstate(all="ignore"):
        signatures: Array = np.sqrt(np.arange(2, len(columns) + 2)) @ finite
    return signatures


def _effort(probe: Case, recipe: Recipe) -> int:
    """What one prediction costs, in steps of descent."""
    inputs, method = probe.inputs, probe.task.method
    if method in fitting.DESCENTS:
        run = expected.model(probe, recipe).run
        return 15 + (run.iterations if run else 0) * fitting.updates_per_iteration(method, inputs, recipe)
    return int(40 * inputs.get("folds", 1)) if method in SERIES else 20
