"""Find a small input on which the submission fails in the same way, and a right solution would not."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain

import numpy as np

from grader.debug import simpler
from grader.debug.trials import Bench, Trial, hangs_on_luck
from grader.judging import expected, matching, trace, wording
from grader.judging.answers import Answer
from grader.judging.cases import Case
from grader.judging.departures import Departure, recipe_of, swapped
from reference import fitting
from reference.conventions import Array
from reference.model import cost
from reference.optimum import has_one_solution
from reference.recipe import Recipe

# Effort is counted and not timed, so that the same submission always gets the same input.
_BUDGET = 300
_UPDATES_PER_UNIT = 250
_NEED_NO_RANK = ("evaluate", "features", "standardize", "solution")


def smallest(bench: Bench, trial: Trial, mistakes: tuple[Departure, ...], parting: int | None) -> Trial:
    """`mistakes` must go on explaining the numbers. `parting` is the first iteration that differs."""
    search, case, conventions = _Search(bench, trial, mistakes), trial.case, bench.recipe.conventions
    can_cut = "iterations" in case.task.forms
    if hangs_on_luck(case, bench.recipe):
        # On few rows a right shuffle can miss the cost by luck, so look for the mistake in an exact run.
        cut = trace.shortened(case, 1) if can_cut else case.exact()
        if not mistakes or not search.improve(simpler.shorter(cut, conventions)):
            return trial
    elif can_cut and parting and parting < case.inputs["iterations"]:
        cut = case.varied(iterations=parting)
        search.improve(chain(simpler.shorter(cut, conventions), [cut]))
    before = None
    while search.best is not before:
        before = search.best
        for way in simpler.WAYS:
            while search.improve(way(search.best.case, conventions)):
                pass
    return search.best


def manner(trial: Trial) -> tuple[object, ...]:
    """What two failures must share to count as the same."""
    outcome, wrong = trial.outcome, trial.wrong
    if wrong:
        is_misshapen = bool(wording.form_fault(wrong))
        return wrong.quantity, is_misshapen, type(wrong.actual), getattr(wrong.actual, "ndim", 0) > 1
    return (
        outcome.status,
        outcome.name,
        *[(each.file, each.line) for each in outcome.frames[-1:]],
        *trial.changed,
    )


class _Search:
    def __init__(self, bench: Bench, trial: Trial, mistakes: tuple[Departure, ...]) -> None:
        self.bench, self.first, self.best, self.mistakes = bench, trial, trial, mistakes
        self.budget = float(_BUDGET)
        self.virtues = _virtues(trial.case, bench.recipe)

    @cached_property
    def was_steady(self) -> bool:
        return self.is_steady(self.first.case)

    def improve(self, cases: Iterator[Case]) -> bool:
        """Take the first of these cases that will do."""
        for case in cases:
            if self.budget <= 0:
                break
            with suppress(expected.Undecidable):
                if trial := self.failure_on(case):
                    self.best = trial
                    return True
        return False

    def failure_on(self, case: Case) -> Trial | None:
        recipe = self.bench.recipe
        self.budget -= _effort(case, recipe)
        if not _virtues(case, recipe) >= self.virtues:
            return None
        self.budget -= 1
        right = self.bench.right_answer(case)
        if matching.mismatch(case, right, recipe) or _is_wild(
            right, self.bench.right_answer(self.first.case)
        ):
            return None
        (trial,) = self.bench.run([case])
        if trial.was_stopped:
            self.budget = 0
        is_alike = (
            manner(trial) == manner(self.first)
            and (_is_finite(trial) or not _is_finite(self.first))
            and self.shows_each_mistake(trial)
        )
        return trial if is_alike and (self.is_steady(case) or not self.was_steady) else None

    def shows_each_mistake(self, trial: Trial) -> bool:
        if not self.mistakes or not trial.answer:
            return True
        evidence, conventions = [(trial.case, trial.answer)], self.bench.recipe.conventions
        fewer = [tuple(each for each in self.mistakes if each is not left) for left in self.mistakes]
        together, *apart = (
            matching.explains(recipe_of(conventions, some), swapped(evidence, some), needed=1)
            for some in (self.mistakes, *fewer)
        )
        return together and not any(apart)

    def is_steady(self, case: Case) -> bool:
        """Whether the right answer survives a nudge to the data. Round numbers make ties, which do not."""
        nudges = {
            name: 1e-11 * np.random.default_rng(index).normal(size=case.inputs[name].shape)
            for index, name in enumerate(("X", "y", "X_test"))
            if case.data and name in case.inputs
        }
        for sign in (1, -1):
            nudged = case.varied(**{name: case.inputs[name] + sign * each for name, each in nudges.items()})
            try:
                if matching.mismatch(case, self.bench.right_answer(nudged), self.bench.recipe):
                    return False
            except expected.Undecidable:
                return False
        return True


def _effort(case: Case, recipe: Recipe) -> float:
    """What a descent adds to the price of a trial."""
    if case.task.method not in fitting.DESCENTS or not (run := expected.model(case, recipe).run):
        return 0
    updates = run.iterations * fitting.updates_per_iteration(case.task.method, case.inputs, recipe)
    return updates / _UPDATES_PER_UNIT


def _virtues(case: Case, recipe: Recipe) -> set[str]:
    """What keeps a case well-posed. A simpler case may lose none that the check's own has."""
    if not case.data:
        return set()
    inputs, method = case.inputs, case.task.method
    X, counts = inputs["X"], simpler.counts(case)
    has = {
        "varied features": np.ptp(X, axis=0).all(),
        "varied targets": np.ptp(inputs.get("y", 0)),
        "distinct rows": len(np.unique(X, axis=0)) == len(X),
        "even batches": len(X) % inputs.get("batch_size", 1) == 0 if method == "sgd" else True,
        "even folds": len(X) % inputs["folds"] == 0 if method == "cross_validation" else True,
        "enough rows": all(count <= len(X) for name, count in counts.items() if name != "iterations"),
    }
    if method in fitting.DESCENTS and (run := expected.model(case, recipe).run):
        first, last = cost(run.problem, run.path[[0, -1]])
        has["downhill"] = last < first
        # Right solutions differ on whether the first iteration can already be the last.
        has["no stop at once"] = run.iterations >= min(inputs["iterations"], 2)
    elif method not in _NEED_NO_RANK:
        highest = {"degree": max(inputs["degrees"])} if "degrees" in inputs else {}
        A = fitting.matrix(inputs | highest, recipe)
        folds = np.array_split(np.arange(len(A)), inputs["folds"]) if "folds" in inputs else []
        is_unique = all(has_one_solution(each) for each in (A, *(np.delete(A, fold, 0) for fold in folds)))
        has["one solution" if is_unique else "many solutions"] = True
    return {name for name, holds in has.items() if holds}


def _is_wild(right: Answer, before: Answer) -> bool:
    """Whether the right answer has grown out of hand, as when larger numbers make a descent diverge."""
    now, then = (
        max((np.nan_to_num(np.abs(each)).max(initial=0) for each in _arrays(answer)), default=0)
        for answer in (right, before)
    )
    is_lost = any(np.isnan(each).all() and each.size for each in _arrays(right))
    return bool(is_lost or now > max(1000, then))


def _arrays(answer: Answer) -> list[Array]:
    return [each for each in answer.values() if isinstance(each, np.ndarray)]


def _is_finite(trial: Trial) -> bool:
    return all(np.isfinite(each).all() for each in _arrays(trial.answer or {}))
