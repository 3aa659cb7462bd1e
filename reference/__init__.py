"""The mathematics of linear regression, on NumPy alone.

>>> toy = regression(X=[[1], [0]], y=[0, 1])
>>> descend(toy, alpha=0.1, iterations=2, batch_size=1).costs.round(6).tolist()
[0.5, 0.41, 0.350001]
"""

from .conventions import Conventions
from .datasets import generate
from .descent import Run, descend
from .features import polynomial, scaling
from .model import Problem, cost, design_matrix, gradient, norm, predict, regression, rmse
from .optimum import has_one_solution, lasso, least_squares, line, ridge

__all__ = [
    "Conventions",
    "Problem",
    "Run",
    "cost",
    "descend",
    "design_matrix",
    "generate",
    "gradient",
    "has_one_solution",
    "lasso",
    "least_squares",
    "line",
    "norm",
    "polynomial",
    "predict",
    "regression",
    "ridge",
    "rmse",
    "scaling",
]
