import numpy as np


def knn_predict(X, y, X_test, k):
    out = []
    for q in X_test:
        order = np.argsort(np.abs(X - q).sum(axis=1))
        out.append(np.mean(y[order[:k]]))
    return np.array(out)


def sse(values):
    return np.sum((values - values.mean()) ** 2)


def best_split(X, y):
    best, lowest = None, np.inf
    for j in range(X.shape[1]):
        values = sorted(set(X[:, j]))
        for a, b in zip(values, values[1:]):
            left = X[:, j] <= (a + b) / 2
            error = sse(y[left]) + sse(y[~left])
            if error < lowest:
                best, lowest = (j, (a + b) / 2), error
    return best


class RegressionTree:
    def __init__(self, max_depth=3):
        self.max_depth = max_depth

    def grow(self, X, y, depth):
        if depth == self.max_depth or len(y) < 2:
            return {"value": y.mean()}
        j, t = best_split(X, y)
        left = X[:, j] <= t
        return {"j": j, "t": t, "left": self.grow(X[left], y[left], depth + 1),
                "right": self.grow(X[~left], y[~left], depth + 1)}

    def fit(self, X, y):
        self.root = self.grow(X, y, 0)

    def predict(self, X):
        out = []
        for row in X:
            node = self.root
            while "value" not in node:
                node = node["left"] if row[node["j"]] <= node["t"] else node["right"]
            out.append(node["value"])
        return out
