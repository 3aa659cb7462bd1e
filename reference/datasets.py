"""Seeded, well-conditioned data sets."""

from typing import Literal, NamedTuple

import numpy as np

from .conventions import Array

Kind = Literal["linear", "sparse", "curve", "dependent"]


class Dataset(NamedTuple):
    """Training rows, and rows held out from the same source."""

    X: Array
    y: Array
    X_test: Array
    y_test: Array


def generate(
    kind: Kind, rows: int, features: int = 1, noise: float = 0.3, seed: int = 0, test_rows: int = 0
) -> Dataset:
    """Features in [−1, 1] and a noisy target, rounded to be readable in feedback.

    "linear" is a plane, and "sparse" one that ignores every second feature. "curve" is a sum of sine waves.
    "dependent" is a plane with infinitely many solutions: its second column is twice its first, and its
    last is all zeros, because on merely dependent columns the textbook inverse often survives by luck.
    """
    rng = np.random.default_rng(seed)
    X = np.vstack([_spread(rng, rows, features), _spread(rng, test_rows, features)]).round(3)
    w = rng.uniform(1, 3, features + 1) * rng.choice([-1, 1], features + 1)
    if kind == "sparse":
        w[2::2] = 0
    if kind == "dependent":
        X[:, 1:2] = 2 * X[:, :1]
        X[:, -1] = 0
    signal = np.sin(3 * X + rng.uniform(-1, 1, features)) if kind == "curve" else X
    y = (w[0] + signal @ w[1:] + noise * rng.standard_normal(len(X))).round(3 if noise else 12)
    return Dataset(X[:rows], y[:rows], X[rows:], y[rows:])


def _spread(rng: np.random.Generator, rows: int, features: int) -> Array:
    """A Latin hypercube, so that no column bunches up. Of a few, the one with the least alike columns."""
    if not rows:
        return np.zeros((0, features))
    slots = np.tile(np.arange(rows)[:, None], (8 if features < rows < 30 else 1, 1, features))
    tries = 2 * (rng.permuted(slots, axis=1) + rng.uniform(0.1, 0.9, slots.shape)) / rows - 1
    if len(tries) > 1:
        tries = tries[np.argsort(np.linalg.cond(np.insert(tries, 0, 1, axis=2)), kind="stable")]
    best: Array = tries[0]
    return best
