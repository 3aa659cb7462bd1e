import numpy as np


def add_ones(X):
    return np.hstack([np.ones((X.shape[0], 1)), X])


def predict(X, w):
    return add_ones(X) @ w


def cost(X, y, w):
    err = predict(X, w) - y
    return 0.5 * np.sum(err ** 2)


def fit(X, y, alpha, iterations):
    A = add_ones(X)
    w = np.zeros(A.shape[1])
    for _ in range(iterations):
        w -= alpha * A.T @ (A @ w - y)
    return w


def fit_normal(X, y):
    A = add_ones(X)
    return np.linalg.inv(A.T @ A) @ A.T @ y


def fit_ridge(X, y, lam):
    A = add_ones(X)
    I = np.eye(A.shape[1])
    I[0, 0] = 0
    return np.linalg.inv(A.T @ A + lam * I) @ A.T @ y
