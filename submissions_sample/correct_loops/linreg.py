def h(row, w):
    total = w[0]
    for j in range(len(row)):
        total += w[j + 1] * row[j]
    return total


def predict(X, w):
    return [h(row, w) for row in X]


def cost(X, y, w):
    J = 0
    for i in range(len(X)):
        J += (h(X[i], w) - y[i]) ** 2
    return J / 2


def fit(X, y, alpha, iterations):
    p = len(X[0])
    w = [0] * (p + 1)
    t = 0
    while t < iterations:
        for i in range(len(X)):
            diff = h(X[i], w) - y[i]
            w[0] -= alpha * diff
            for j in range(p):
                w[j + 1] -= alpha * diff * X[i][j]
        t += 1
    return w


def solve(M, v):
    n = len(v)
    for c in range(n):
        for r in range(c + 1, n):
            factor = M[r][c] / M[c][c]
            v[r] -= factor * v[c]
            for k in range(c, n):
                M[r][k] -= factor * M[c][k]
    w = [0] * n
    for r in reversed(range(n)):
        w[r] = (v[r] - sum(M[r][k] * w[k] for k in range(r + 1, n))) / M[r][r]
    return w


def fit_ridge(X, y, lam):
    rows = [[1] + list(r) for r in X]
    d = len(rows[0])
    M = [[sum(r[a] * r[b] for r in rows) for b in range(d)] for a in range(d)]
    for j in range(1, d):
        M[j][j] += lam
    return solve(M, [sum(r[a] * t for r, t in zip(rows, y)) for a in range(d)])


def fit_normal(X, y):
    return fit_ridge(X, y, 0)
