"""A long descent in a few operations, where every iteration is the same affine map w ← wM + c.

Twice that map is w ← wM² + (cM + c), so each round doubles the path.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from .conventions import Array
from .descent import Indices, Run, Step, Update, descend, stopping_measure
from .model import Problem


def descend_by_doubling(
    problem: Problem,
    alpha: Step,
    iterations: int,
    *,
    batch_size: int,
    start: Array,
    epsilon: float,
    visits: Iterable[Indices],
    update: Update,
) -> Run:
    """`descend`, where all `visits` are alike, the step is constant and the update is affine in w."""
    rows = next(iter(visits))

    once = partial(descend, alpha=alpha, iterations=1, batch_size=batch_size, visits=[rows], update=update)
    from_zero = once(problem)
    M = once(replace(problem, y=np.zeros_like(problem.y)), start=np.eye(len(start))).weights
    c = from_zero.weights
    path = start[None]
    while (known := len(path)) <= iterations:
        path = np.concatenate([path, path[: iterations + 1 - known] @ M + c])
        M, c = M @ M, c @ M + c
        if epsilon:
            goes_on = stopping_measure(problem, path[known - 1 : -1], path[known:]) >= epsilon
            if not goes_on.all():
                path = path[: known + goes_on.argmin() + 1]
                break
    return from_zero._replace(path=path, iterations=len(path) - 1)
