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
    w = initial_w
    for n_iter in range(max_iters):
        i = np.random.randint(len(y))
        w = w - gamma * compute_gradient(y[i:i + 1], tx[i:i + 1], w)
    return w, compute_loss(y, tx, w)


def least_squares(y, tx):
    w = np.linalg.solve(tx.T.dot(tx), tx.T.dot(y))
    return w, compute_loss(y, tx, w)


def ridge_regression(y, tx, lambda_):
    aI = lambda_ * np.identity(tx.shape[1])
    w = np.linalg.solve(tx.T.dot(tx) + aI, tx.T.dot(y))
    return w, compute_loss(y, tx, w)
