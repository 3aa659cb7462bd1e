"""Linear regression by SGD

Submit this file as linreg.py.
"""

import numpy as np


def predict(X, w):
    """Return predictions.

    X has no column of ones; the intercept comes first.
    """
    raise NotImplementedError


def cost(X, y, w):
    """Return cost.

    X has no column of ones; the intercept comes first.
    The cost is (1/2) sum of squared errors.
    """
    raise NotImplementedError


def fit(X, y, alpha, iterations):
    """Fit by stochastic gradient descent: the weights change after every row, or mini-batch of rows.

    Return weights.
    X has no column of ones; the intercept comes first.
    Rows are taken in the order given.
    An iteration is one pass over the rows.
    The gradient over m rows is sum of (prediction - y) * x.
    Weights start at zero.
    """
    raise NotImplementedError


def fit_normal(X, y):
    """Fit by least squares, in closed form.

    Return weights.
    X has no column of ones; the intercept comes first.
    """
    raise NotImplementedError


def fit_ridge(X, y, lam):
    """Fit ridge regression, in closed form.

    Return weights.
    X has no column of ones; the intercept comes first.
    The penalty: lam is added to the normal equations' diagonal, except for the intercept.
    """
    raise NotImplementedError
