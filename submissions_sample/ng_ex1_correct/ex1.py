import numpy as np


def computeCost(X, y, theta):
    m = y.size
    return np.sum((X @ theta - y) ** 2) / (2 * m)


def gradientDescent(X, y, theta, alpha, num_iters):
    m = y.shape[0]
    theta = theta.copy()
    J_history = []
    for i in range(num_iters):
        h = X @ theta
        theta = theta - alpha / m * (X.T @ (h - y))
        J_history.append(computeCost(X, y, theta))
    return theta, J_history


def featureNormalize(X):
    mu = np.mean(X, axis=0)
    sigma = np.std(X, axis=0)
    return (X - mu) / sigma, mu, sigma


def computeCostMulti(X, y, theta):
    e = X @ theta - y
    return e @ e / (2 * len(y))


def gradientDescentMulti(X, y, theta, alpha, num_iters):
    m, n = X.shape
    theta = np.array(theta, dtype=float)
    J_history = np.zeros(num_iters)
    for it in range(num_iters):
        temp = theta.copy()
        for j in range(n):
            temp[j] = theta[j] - alpha * np.mean((X @ theta - y) * X[:, j])
        theta = temp
        J_history[it] = computeCostMulti(X, y, theta)
    return theta, J_history


def normalEqn(X, y):
    return np.linalg.pinv(X.T @ X) @ X.T @ y
