"""The reference against values that courses and NIST have published."""

import doctest
import json

import needs
import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference as ref
from reference import Conventions

NIST = needs.SHARED / "data" / "nist"
TOY = ref.regression([[1], [0]], [0, 1])
EPFL = ref.regression(
    [[2.3, 3.2], [1, 0.1], [1.4, 2.3]], [0.1, 0.3, 0.5], Conventions("half_mean", intercept="none")
)


def test_the_package_docstring_runs():
    assert doctest.testmod(ref) == (0, 2)


def test_toy_costs_are_the_lectures():
    run = ref.descend(TOY, 0.1, 100, batch_size=1)
    assert [f"{run.costs[k]:.6f}" for k in (1, 2, 12, 40, 100)] == [
        "0.410000", "0.350001", "0.138047", "0.014064", "0.000105"
    ]  # fmt: skip
    assert_allclose(run.path[1:3], [[0.1, 0], [0.181, -0.01]], atol=1e-15)


def test_toy_under_other_descents():
    assert ref.descend(TOY, 0.1, 2).costs[1:].round(6).tolist() == [0.41, 0.35065]
    assert ref.descend(TOY, 0.1, 1, batch_size=1, visits=[np.array([1, 0])]).costs[1].round(6) == 0.41725


def test_the_lectures_line_through_the_origin():
    assert ref.cost(ref.regression([1, 2, 3], [1, 2, 3], Conventions(intercept="none")), [0.5]) == 1.75


def test_cs360_single_point():
    line, parabola = (ref.regression(ref.polynomial([2], degree), [3]) for degree in (1, 2))
    assert ref.predict(line.A, [4, 5]) == [14]
    assert ref.cost(line, [4, 5]) == 60.5
    assert ref.rmse(parabola, [4, 5, 6]) == 35
    assert_allclose(ref.ridge(ref.regression(ref.polynomial([2], 2), [3], lam=1e-5)), [3, 0, 0], atol=1e-9)


def epfl_ridge():
    conventions = Conventions("half_mean", intercept="none", penalty="2*n*lam")
    return ref.ridge(ref.regression(EPFL.A, EPFL.y, conventions, lam=1))


@pytest.mark.parametrize(
    ("fit", "weights", "loss"),
    [
        (lambda: ref.descend(EPFL, 0.1, 2, start=[0.5, 1]).weights, [-0.050586, 0.203718], 0.051534),
        (lambda: ref.least_squares(EPFL), [0.218786, -0.053837], 0.026942),
        (epfl_ridge, [0.054303, 0.042713], 0.03175),
        (
            lambda: ref.descend(EPFL, 0.1, 0, start=[0.413044, 0.875757]).weights,
            [0.413044, 0.875757],
            2.959836,
        ),
    ],
)
def test_epfl(fit, weights, loss):
    assert_allclose(fit(), weights, rtol=1e-4)
    assert_allclose(ref.cost(EPFL, fit()), loss, rtol=1e-4)


def test_epfl_sgd_on_the_first_row():
    first = ref.regression(EPFL.A[:1], EPFL.y[:1], EPFL.conventions)
    run = ref.descend(first, 0.1, 2, batch_size=1, start=[0.5, 1])
    assert_allclose([*run.weights, run.costs[-1]], [0.063058, 0.39208, 0.844595], rtol=1e-4)


@needs.shared
@pytest.mark.parametrize(
    ("name", "degree", "digits"),
    [("norris", 1, 9), ("longley", None, 9), ("wampler1", 5, 9), ("wampler2", 5, 9), ("filip", 10, 6.5)],
)
def test_nist_certified_coefficients(name, degree, digits):
    table = np.loadtxt(NIST / f"{name}.csv", delimiter=",", skiprows=1, encoding="utf-8-sig")
    X = ref.polynomial(table[:, 1], degree) if degree else table[:, 1:]
    certified = json.loads((NIST / "certified.json").read_text())[name]
    assert_allclose(ref.least_squares(ref.regression(X, table[:, 0])), certified, rtol=10**-digits)
