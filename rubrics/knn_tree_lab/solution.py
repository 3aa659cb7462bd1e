"""The instructor's solution to knn_tree_lab."""

import numpy as np


def knn_predict(X, y, X_test, k):
    """For each test row, the mean target of the k training rows nearest by Euclidean distance."""
    distances = np.linalg.norm(X_test[:, None] - X, axis=2)
    return y[np.argsort(distances, axis=1)[:, :k]].mean(axis=1)


def best_split(X, y):
    """The (feature, threshold) that leaves the least squared error about the two sides' means.

    Thresholds lie halfway between neighbouring values. None if all rows are alike.
    """

    def error(split):
        left = X[:, split[0]] <= split[1]
        return sum(side.var() * len(side) for side in (y[left], y[~left]))

    columns = (np.unique(column) for column in X.T)
    splits = [(j, each) for j, values in enumerate(columns) for each in (values[:-1] + values[1:]) / 2]
    return min(splits, key=error, default=None)


class RegressionTree:
    """Splits by `best_split` down to `max_depth`. A leaf predicts the mean of its rows."""

    def __init__(self, max_depth):
        self.max_depth = max_depth

    def fit(self, X, y):
        self.mean = y.mean()
        self.split = best_split(X, y) if self.max_depth else None
        if self.split:
            left = X[:, self.split[0]] <= self.split[1]
            self.sides = [RegressionTree(self.max_depth - 1).fit(X[rows], y[rows]) for rows in (left, ~left)]
        return self

    def predict(self, X):
        if not self.split:
            return np.full(len(X), self.mean)
        left, right = (side.predict(X) for side in self.sides)
        return np.where(X[:, self.split[0]] <= self.split[1], left, right)
