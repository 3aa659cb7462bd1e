import numpy as np


class PolynomialRegression:
    def __init__(self, m=1, reg_param=0):
        self.coef_ = None
        self.m_ = m
        self.lambda_ = 0

    def generate_polynomial_features(self, X):
        n, d = X.shape
        Phi = np.ones((n, 1))
        for k in range(1, self.m_ + 1):
            Phi = np.hstack((Phi, X ** k))
        return Phi

    def fit_SGD(self, X, y, alpha, eps=1e-10, tmax=1000000, verbose=False):
        Phi = self.generate_polynomial_features(X)
        n, d = Phi.shape
        self.coef_ = np.zeros(d)
        errors = []
        for t in range(tmax):
            for i in range(n):
                self.coef_ -= alpha * (Phi[i] @ self.coef_ - y[i]) * Phi[i]
            errors.append(np.sum((Phi @ self.coef_ - y) ** 2) / n)
            if t > 0 and abs(errors[-1] - errors[-2]) < eps:
                break
        return self

    def fit(self, X, y):
        Phi = self.generate_polynomial_features(X)
        L = np.eye(Phi.shape[1])
        L[0, 0] = 0
        self.coef_ = np.linalg.pinv(Phi.T @ Phi + self.lambda_ * L) @ Phi.T @ y
        return self

    def predict(self, X):
        if self.coef_ is None:
            raise Exception("Model not initialized. Perform a fit first.")
        return self.generate_polynomial_features(X) @ self.coef_

    def cost(self, X, y):
        return 0.5 * np.sum((self.predict(X) - y) ** 2)

    def rms_error(self, X, y):
        return np.sqrt(2 * self.cost(X, y) / len(y))
