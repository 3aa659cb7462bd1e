import numpy as np


def design(X):
    return np.matrix(np.insert(X, 0, 1, axis=1))


def predict(X, w):
    return design(X) * np.matrix(w).T


def cost(X, y, w):
    r = predict(X, w) - np.matrix(y).T
    return (r.T * r)[0, 0] / 2


def fit(X, y, alpha, iterations):
    Xm = design(X)
    theta = np.matrix(np.zeros((Xm.shape[1], 1)))
    for k in range(iterations):
        for i in range(len(y)):
            e = (Xm[i] * theta)[0, 0] - y[i]
            theta -= alpha * e * Xm[i].T
        print("iteration", k, "theta", theta.T)
    return theta


def fit_normal(X, y):
    Xm = design(X)
    return (Xm.T * Xm).I * Xm.T * np.matrix(y).T


def fit_ridge(X, y, lam):
    Xm = design(X)
    L = np.diag([0] + [lam] * X.shape[1])
    return (Xm.T * Xm + L).I * Xm.T * np.matrix(y).T
