"""Polynomial features and standardisation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .conventions import LECTURE, Array, Conventions
from .model import columns


def polynomial(X: ArrayLike, degree: int) -> Array:
    """The columns x, x², …, x^degree, with no ones and no products of different features."""
    features = columns(X)
    return np.concatenate([features[:, :0], *(features**power for power in range(1, degree + 1))], axis=1)


class Scaling(NamedTuple):
    """Each column's mean and standard deviation on the training rows."""

    mean: Array
    std: Array

    def apply(self, X: Array) -> Array:
        """(x − μ) / σ. A constant column becomes zero."""
        scaled: Array = (X - self.mean) / np.where(self.std == 0, 1, self.std)
        return scaled


def scaling(X: Array, conventions: Conventions = LECTURE) -> Scaling:
    """Measure the training rows, to standardise them and any later rows alike."""
    return Scaling(X.mean(axis=0), X.std(axis=0, ddof=int(conventions.std == "sample" and len(X) > 1)))
