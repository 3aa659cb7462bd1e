import numpy as np


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def predict(X, w):
    return with_ones(X) @ w


def cost(X, y, w):
    return 0.5 * np.sum((predict(X, w) - y) ** 2)


def fit(X, y, alpha, iterations):
    A = with_ones(X)
    w = np.zeros(A.shape[1])
    for _ in range(iterations):
        for x, target in zip(A, y):
            w = w - alpha * (w @ x - target) * x
    return w


def fit_normal(X, y):
    A = with_ones(X)
    return np.linalg.solve(A.T @ A, A.T @ y)


def fit_ridge(X, y, lam):
    A = with_ones(X)
    penalty = lam * np.eye(A.shape[1])
    penalty[0, 0] = 0
    return np.linalg.solve(A.T @ A + penalty, A.T @ y)
