import numpy as np


def ones(X):
    return np.c_[np.ones(len(X)), X]


def fit_sgd(X, y, alpha, iterations):
    A = ones(X)
    w = np.zeros(A.shape[1])
    for _ in range(iterations):
        for i in np.random.permutation(len(y)):
            w -= alpha * (A[i] @ w - y[i]) * A[i]
    return w


def fit_ridge_sgd(X, y, alpha, iterations, lam):
    A = ones(X)
    w = np.zeros(A.shape[1])
    rng = np.random.default_rng(0)
    for _ in range(iterations):
        for i in rng.permutation(len(y)):
            shrink = lam * w
            shrink[0] = 0
            w = w - alpha * ((A[i] @ w - y[i]) * A[i] + shrink)
    return w


def fit_ridge(X, y, lam):
    A = ones(X)
    D = np.eye(A.shape[1])
    D[0, 0] = 0
    return np.linalg.solve(A.T @ A + lam * D, A.T @ y)


def l0_norm(w):
    return np.count_nonzero(w)


def l1_norm(w):
    return np.abs(w).sum()


def l2_norm(w):
    return np.sqrt(np.sum(np.square(w)))


def fit_lasso(X, y, lam):
    A = ones(X)
    w = np.zeros(A.shape[1])
    for sweep in range(300):
        for j in range(len(w)):
            rho = A[:, j] @ (y - A @ w + A[:, j] * w[j])
            cut = lam if j > 0 else 0
            w[j] = np.sign(rho) * max(abs(rho) - cut, 0) / (A[:, j] @ A[:, j])
    return w


def powers(X, degree):
    return np.hstack([X ** k for k in range(1, degree + 1)])


def mse(X, y, w, degree):
    return np.mean((ones(powers(X, degree)) @ w - y) ** 2)


def poly_fit(X, y, degree, lam):
    A = ones(powers(X, degree))
    return np.linalg.solve(A.T @ A + np.diag([0] + [lam] * (A.shape[1] - 1)), A.T @ y)


def choose_degree(X, y, X_test, y_test, degrees):
    train, test = [], []
    for d in degrees:
        w = poly_fit(X, y, d, 0)
        train.append(mse(X, y, w, d))
        test.append(mse(X_test, y_test, w, d))
    return train, test, degrees[np.argmin(test)]


def choose_lambda(X, y, X_test, y_test, degree, lams):
    fits = [poly_fit(X, y, degree, lam) for lam in lams]
    train = [mse(X, y, w, degree) for w in fits]
    test = [mse(X_test, y_test, w, degree) for w in fits]
    return train, test, lams[test.index(min(test))]


def cross_validate(X, y, degree, lams, folds):
    scores = []
    for lam in lams:
        total = 0
        for held in np.array_split(np.arange(len(y)), folds):
            kept = np.setdiff1d(np.arange(len(y)), held)
            w = poly_fit(X[kept], y[kept], degree, lam)
            total += mse(X[held], y[held], w, degree)
        scores.append(total / folds)
    return scores
