import numpy as np


def pad(X):
    return np.c_[np.ones(len(X)), X]


def cost(X, y, w):
    r = pad(X) @ w - y
    return r @ r / (2 * len(y))


def gradient(X, y, w):
    A = pad(X)
    return A.T @ (A @ w - y)


def gradient_descent(X, y, w0, alpha, iterations):
    w = np.array(w0, dtype=float)
    history = []
    for _ in range(iterations):
        w -= alpha * gradient(X, y, w)
        history.append(cost(X, y, w))
    return w, history


def choose_step(X, y):
    A = pad(X)
    return 1 / np.linalg.eigvalsh(A.T @ A).max()


def online_update(w, x, target, alpha):
    x = np.append(1, x)
    return w - alpha * (w @ x - target) * x


def fit_online(X, y, alpha):
    w = np.zeros(X.shape[1] + 1)
    trail = []
    for i in range(len(y)):
        w[:] = online_update(w, X[i], y[i], alpha)
        trail.append(w)
    return trail


def least_squares(X, y):
    A = pad(X)
    return np.linalg.pinv(A) @ y


def has_unique_solution(X):
    A = pad(X)
    return np.linalg.matrix_rank(A) == A.shape[1]


def choose_solver(n, p, iterations):
    if iterations * n * p < n * p ** 2 + p ** 3:
        return "descent"
    return "closed_form"
