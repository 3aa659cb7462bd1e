"""Find the smallest set of departures from the lab's conventions that reproduces a student's numbers.

What each set predicts on the first probe is tabled once for a rubric. A student's answer is looked up there,
and the few sets that fit are then tried on the other probes and on the failed check itself.
"""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grader.judging import expected, forms, free_numbers, latitude, matching, predictions
from grader.judging.answers import Answer
from grader.judging.cases import Case
from grader.judging.departures import Departure, recipe_of, swapped
from grader.judging.expected import Undecidable
from grader.judging.forms.cost import REPORTS
from grader.judging.matching import Evidence, explains
from grader.judging.shelf import shelved
from grader.rubric.model import Task
from reference.conventions import Array, Conventions
from reference.recipe import Recipe

Combination = tuple[Departure, ...]


class Diagnosis(NamedTuple):
    """`complete` says that the departures account for all of the check's numbers, and not only for some."""

    departures: Combination
    complete: bool = True
    # Another set that gives the same numbers.
    rival: Combination = ()


class Probed(NamedTuple):
    """One student's answers to a task's probes."""

    answers: Evidence
    # Asks for their own starting weights, which takes further calls.
    start: Callable[[], Departure | None]
    # The explanations that fit them, kept for the task's next failed check.
    fitting: dict[object, list[Combination]]


class Diagnoser:
    """All that is known in advance of one task under one reading of the conventions."""

    def __init__(self, task: Task, conventions: Conventions, probes: Sequence[Case], shelf: Path) -> None:
        self._shelf = shelf
        self.task, self.conventions, self.probes = task, conventions, probes
        of_model, of_cost = forms.of_model(task, conventions), forms.of_cost(task, conventions)
        quantities = tuple(task.script.outputs)
        model = tuple(name for name in quantities if name not in REPORTS)
        reports = tuple(name for name in quantities if name in REPORTS)
        # The model first and its cost after, which keeps both searches small.
        self.stages = (
            [(model, of_model), (reports, of_cost)]
            if model and reports
            else [(quantities, of_model + of_cost)]
        )
        self._tables: dict[tuple[object, ...], tuple[list[Combination], Array]] = {}

    def diagnose(
        self, probed: Probed, failed: Evidence, known: Collection[tuple[str, str]]
    ) -> Diagnosis | None:
        """Explain the answers to the probes, and if possible the `failed` ones. `known` slips win ties."""
        if len(probed.answers) < min(len(self.probes), 2) or not matching.varies(probed.answers):
            return None
        partial = None
        for swap in [(), *((each,) for each in forms.swaps(self.task))]:
            search = _Search(self, swap, swapped(probed.answers, swap), swapped(failed, swap), known, probed)
            found = search.run()
            if found and found.complete:
                return found
            partial = partial or found
        return partial

    def recipe(self, combination: Combination) -> Recipe:
        return recipe_of(self.conventions, combination)

    def lookup(
        self, probe: Case, answer: Answer, stage: int, base: Combination, size: int
    ) -> list[Combination]:
        """The ways to add `size` departures to `base` that may give this answer."""
        quantities, pool = self.stages[stage]
        name = _most_telling(quantities)
        if not isinstance(answer[name], np.ndarray):
            return []
        # Neither a nearly best answer can be tabled, nor the reports of a run whose order is unknown.
        if not size or probe.within or (stage and latitude.is_random(probe, self.recipe(base))):
            return _combinations(pool, size, base) if size < 2 else []
        key = (self.probes.index(probe), stage, base, size)
        if key not in self._tables:
            combinations = _combinations(pool, size, base)
            table = shelved(
                self._shelf,
                (self.task.id, self.conventions, key),
                lambda: predictions.tabled(probe, name, [*map(self.recipe, combinations)], self.recipe(())),
            )
            self._tables[key] = combinations, table.reshape(2, -1)
        combinations, table = self._tables[key]
        return [combinations[each] for each in predictions.looked_up(table, probe, answer[name])]


class _Search(NamedTuple):
    """One student's evidence against a diagnoser's candidates."""

    diagnoser: Diagnoser
    swap: Combination
    probed: Evidence
    failed: Evidence
    known: Collection[tuple[str, str]]
    source: Probed

    def run(self) -> Diagnosis | None:
        swap = self.swap
        found: list[Combination] = [()]
        complete = True
        for stage in range(len(self.diagnoser.stages)):
            extended, fits_check = self.stage(stage, found)
            if not extended and not stage:
                return None
            found, complete = extended or found, complete and fits_check
        best = min(map(self.rank, found))
        first, *others = [each for each in found if self.rank(each) == best]
        rival = next((each for each in others if _ids(each) != _ids(first)), ())
        complete = complete and all(answer for _, answer in self.failed)
        if not complete and not swap and not self.would_fail(first):
            return None
        return Diagnosis(swap + first, complete, rival and swap + rival) if swap + first else None

    def stage(self, stage: int, bases: list[Combination]) -> tuple[list[Combination], bool]:
        """The smallest extensions that fit the probes, and whether they fit the failed check as well."""
        (quantities, pool), recipe = self.diagnoser.stages[stage], self.diagnoser.recipe
        key = (self.diagnoser, self.swap, stage, tuple(bases))
        if key not in self.source.fitting:
            groups = (
                [each for each in group if self.fits_probes(each, quantities)]
                for group in self.candidates(stage, bases)
            )
            self.source.fitting[key] = next(filter(None, groups), [])
        on_probes = self.source.fitting[key]
        on_check = [each for each in on_probes if explains(recipe(each), self.failed, quantities)]
        if not on_check:
            # An early stop is the one departure that short probes miss. The check has to show it.
            stops = [each for each in pool if each.id == "stopping_rule" and (each.rank or not each.usual)]
            stopping = (each for base in on_probes for each in _combinations(stops, 1, base))
            on_check = [
                each for each in stopping if explains(recipe(each), self.failed, quantities, len(self.failed))
            ]
        return on_check or on_probes, bool(on_check)

    def candidates(self, stage: int, bases: list[Combination]) -> Iterator[list[Combination]]:
        """Ever larger explanations, in groups that are equally good."""
        diagnoser, (probe, answer) = self.diagnoser, self.probed[0]
        quantities, pool = diagnoser.stages[stage]
        can_start = "iterations" in probe.task.forms and "weights" in quantities
        for size in range(4):
            yield [each for base in bases for each in diagnoser.lookup(probe, answer, stage, base, size)]
            if size == 1:
                free = (
                    (base, free_numbers.factors(self.probed, diagnoser.conventions, base, pool, quantities))
                    for base in bases
                )
                yield [(*base, each) for base, found in free for each in found]
                # A mistake from an earlier task is likely here too, and its table is small.
                with_known = [(*base, each) for base in bases for each in pool if each.key in self.known]
                yield [
                    each for base in with_known for each in diagnoser.lookup(probe, answer, stage, base, 1)
                ]
            if size in (1, 2) and not stage and can_start and (start := self.source.start()):
                yield _combinations([each for each in pool if each.company >= size], size - 1, (start,))
            if size == 2 and not stage and can_start:
                for count in free_numbers.iterations(probe, answer, diagnoser.recipe(())):
                    yield [(count,)]

    def fits_probes(self, combination: Combination, quantities: Sequence[str]) -> bool:
        recipe = self.diagnoser.recipe
        decided = matching.confirmed(recipe(combination), self.probed, quantities)
        if not decided or len(decided) == len(self.probed):
            return bool(decided)
        # A loose departure, such as a shuffle, cannot be tested on the longer probes. It must not pass
        # just for that: the short ones have to call for it.
        without = (
            tuple(other for other in combination if other is not each) for each in combination if each.rank
        )
        return not any(explains(recipe(rest), decided, quantities) for rest in without)

    def would_fail(self, combination: Combination) -> bool:
        """Whether these departures alone would fail the check, so that naming them there is to the point."""
        right, recipe = self.diagnoser.recipe(()), self.diagnoser.recipe(combination)
        try:
            return any(
                matching.mismatch(case, expected.plain(case, recipe).values, right) for case, _ in self.failed
            )
        except Undecidable:
            return True

    def rank(self, combination: Combination) -> tuple[int, int]:
        return len(_ids(combination)), sum(
            -1 if each.key in self.known else each.rank for each in combination
        )


def _most_telling(quantities: Sequence[str]) -> str:
    return next((each for each in (*latitude.TRACES, *expected.COSTS) if each in quantities), quantities[0])


def _ids(combination: Combination) -> set[str]:
    return {each.id for each in combination}


def _combinations(pool: Sequence[Departure], size: int, base: Combination) -> list[Combination]:
    """`base` with `size` further mistakes, which all change different things."""
    found = []
    for added in itertools.combinations([each for each in pool if each.company >= size], size):
        changed = [name for each in base + added for name, _ in each.changes]
        # A wrongly scaled cost may show in both stages: in the stop, and in the cost.
        if (
            len(_ids(added)) == size
            and _ids(added) & _ids(base) <= {"cost_scale"}
            and len(set(changed)) == len(changed)
        ):
            found.append(base + added)
    return found
