"""A departure is one form of a mistake, as a change to the recipe. Departures compose."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from grader.judging.cases import Case
from grader.judging.expected import remembered
from grader.judging.matching import Evidence
from reference.conventions import Conventions
from reference.recipe import Factor, Recipe

_CONVENTIONS = frozenset(field.name for field in fields(Conventions))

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

# Told alike in a step and in a cost, so that it is charged once.
_LAM_TIMES = ("penalty_scale", "a λ that is {} times the lab's")

# For each free factor of a recipe: its mistake, and how a value of it is told.
FACTORS = {
    "cost_factor": ("cost_scale", "a cost that is {} times the lab's"),
    "step_factor": ("gradient_scale", "a gradient, and so a step, that is {} times the lab's"),
    "penalty_factor": _LAM_TIMES,
    "cost_lam": _LAM_TIMES,
    "data_factor": ("gradient_scale", "a gradient whose data term is {} times the lab's"),
    "stop_factor": ("stopping_rule", "a stopping test on a quantity that is {} times the lab's"),
}


class Departure(NamedTuple):
    """One form of a mistake. `detail` completes "Your numbers match ...", and names the form across tasks."""

    id: str
    detail: str
    changes: tuple[tuple[str, Any], ...] = ()
    # Only a usual form can be forgiven as a slip.
    usual: bool = True
    # Among explanations of one size the lowest ranks win: a looser departure includes the tighter ones.
    rank: int = 0
    # It is only tried in explanations of at most this many departures.
    company: int = 3
    # The detail of the form that the same code takes in a simpler task.
    same_as: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.same_as or self.detail


def form(
    id: str,
    detail: str,
    *,
    usual: bool = True,
    rank: int = 0,
    company: int = 3,
    same_as: str = "",
    **changes: Any,
) -> Departure:
    """A departure whose further keywords are fields of `Recipe` or of `Conventions`."""
    return Departure(id, detail, tuple(changes.items()), usual, rank, company, same_as)


def step_times(name: str) -> str:
    return FACTORS["step_factor"][1].format(name)


def scaled(field: str, name: str, factor: Factor, usual: bool = False, company: int = 1) -> Departure:
    id, detail = FACTORS[field]
    # Without a penalty, the data's term is the whole gradient.
    same_as = step_times(name) if field == "data_factor" else ""
    return Departure(id, detail.format(name), ((field, factor),), usual, 0 if usual else 1, company, same_as)


def scales(field: str, odd: bool = True) -> Iterator[Departure]:
    for index, (name, factor) in enumerate(USUAL_FACTORS.items()):
        yield scaled(field, name, factor, usual=True, company=3 if index < 4 else 2)
    if odd:
        yield from (scaled(field, name, factor) for name, factor in _ODD_FACTORS.items())


@lru_cache(maxsize=4096)
def recipe_of(conventions: Conventions, departures: tuple[Departure, ...]) -> Recipe:
    changes = dict(change for departure in departures for change in departure.changes)
    if own := {name: changes.pop(name) for name in _CONVENTIONS & changes.keys()}:
        conventions = replace(conventions, **own)
    return Recipe(conventions, **changes)


def swapped(evidence: Evidence, combination: Sequence[Departure]) -> Evidence:
    """The answers as they would be had the values been returned in the right order."""
    for departure in combination:
        if places := dict(departure.changes).get("swapped"):
            return [
                (case, answer and answer | {name: answer[at] for name, at in places})
                for case, answer in evidence
            ]
    return evidence


def fitted_to(case: Case, departures: Sequence[Departure]) -> Case:
    """The case with as many given weights as a model of the wrong degree has."""
    extra = sum(dict(each.changes).get("extra_degree", 0) for each in departures)
    given = [name for name in ("w", "start") if extra and name in case.task.forms]
    if not given:
        return case
    count = len(case.inputs[given[0]]) + extra * case.inputs["X"].shape[1]
    return remembered(
        case,
        ("weights", count),
        lambda: case.varied(**{name: np.resize(case.inputs[name], count) for name in given}),
    )
