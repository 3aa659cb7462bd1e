import numpy as np
from utils import problem


class PolynomialRegression:
    @problem.tag("hw1-A", start_line=5)
    def __init__(self, degree=1, reg_lambda=1e-8):
        self.degree = degree
        self.reg_lambda = reg_lambda
        self.weight = None

    @staticmethod
    @problem.tag("hw1-A")
    def polyfeatures(X, degree):
        return np.hstack([X ** d for d in range(1, degree + 1)])

    def fit(self, X, y):
        P = self.polyfeatures(X, self.degree)
        self.mean = P.mean(axis=0)
        self.std = P.std(axis=0)
        Z = np.c_[np.ones(len(X)), (P - self.mean) / self.std]
        reg = self.reg_lambda * np.eye(Z.shape[1])
        reg[0, 0] = 0
        self.weight = np.linalg.solve(Z.T @ Z + reg, Z.T @ y)

    def predict(self, X):
        P = self.polyfeatures(X, self.degree)
        Z = np.c_[np.ones(len(X)), (P - P.mean(axis=0)) / P.std(axis=0)]
        return Z @ self.weight


def mean_squared_error(a, b):
    return np.mean((a - b) ** 2)


def learningCurve(Xtrain, Ytrain, Xtest, Ytest, reg_lambda, degree):
    n = len(Xtrain)
    errorTrain, errorTest = np.zeros(n), np.zeros(n)
    for i in range(1, n):
        model = PolynomialRegression(degree, reg_lambda)
        model.fit(Xtrain[:i + 1], Ytrain[:i + 1])
        errorTrain[i] = mean_squared_error(model.predict(Xtrain[:i + 1]), Ytrain[:i + 1])
        errorTest[i] = mean_squared_error(model.predict(Xtest), Ytest)
    return errorTrain, errorTest
