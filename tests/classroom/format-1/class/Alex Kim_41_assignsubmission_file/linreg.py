def predict(X, w):
    return w[0] + X @ w[1:]


def cost(X, y, w):
    return ((w[0] + X @ w[1:] - y) ** 2).sum()
