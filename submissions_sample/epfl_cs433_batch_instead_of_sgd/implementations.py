import numpy as np


def compute_loss(y, tx, w):
    e = y - tx.dot(w)
    return np.mean(e ** 2) / 2


def compute_gradient(y, tx, w):
    e = y - tx.dot(w)
    return -tx.T.dot(e) / len(e)


def mean_squared_error_gd(y, tx, initial_w, max_iters, gamma):
    w = initial_w
    for n_iter in range(max_iters):
        w = w - gamma * compute_gradient(y, tx, w)
    return w, compute_loss(y, tx, w)


def mean_squared_error_sgd(y, tx, initial_w, max_iters, gamma):
    np.random.seed(1)
    w = initial_w.copy()
    for n in range(max_iters):
        for yb, xb in batches(y, tx, 1):
            w -= gamma * compute_gradient(y, tx, w)
        print(f"SGD iter. {n}/{max_iters - 1}")
    return w, compute_loss(y, tx, w)


def least_squares(y, tx):
    w = np.linalg.solve(tx.T.dot(tx), tx.T.dot(y))
    return w, compute_loss(y, tx, w)


def ridge_regression(y, tx, lambda_):
    aI = 2 * tx.shape[0] * lambda_ * np.identity(tx.shape[1])
    w = np.linalg.solve(tx.T.dot(tx) + aI, tx.T.dot(y))
    return w, compute_loss(y, tx, w)


def batches(y, tx, size):
    order = np.random.permutation(len(y))[:size]
    yield y[order], tx[order]
