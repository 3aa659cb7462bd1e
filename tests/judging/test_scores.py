"""Mistakes by name, and what they cost."""

import pytest
from labs import CORRECT, checks, failed

LAST = "def with_ones(X):\n    return np.c_[X, np.ones(len(X))]"
FIT = "right = fit\ndef fit(X, y, alpha, iterations):\n    return right(X, y, %s, %s)"
TWO_TASKS = """
tasks:
  cost: {method: evaluate, call: "cost = cost(X, y, w)"}
  normal: {method: least_squares, call: "weights = fit_normal(X, y)"}
checks:
  cost: {task: cost, data: plane, points: 4%s}
  normal: {task: normal, data: plane, points: 6%s}
"""


def test_a_slip_is_charged_once(sgd_lab):
    report = sgd_lab.grade(CORRECT.replace("penalty[0, 0]", "penalty[-1, -1]"), LAST)
    assert (report.score, report.mistakes) == (94, ("intercept_position",))
    assert [check.id for check in report.checks if check.score < check.max_score] == [
        "predict",
        "predict_hidden",
    ]
    assert "was charged in" in checks(report)["toy"].feedback
    assert sum("which side the column of ones" in check.feedback for check in report.checks) == 1
    assert "predict" in report.advice


def test_a_slip_does_not_excuse_a_further_mistake(sgd_lab):
    report = sgd_lab.grade(CORRECT, LAST, "def fit_ridge(X, y, lam):\n    return fit_normal(X, y) + 0 * lam")
    assert checks(report)["ridge"].mistakes == ("intercept_position", "penalty_ignored")
    assert (checks(report)["ridge"].score, checks(report)["normal"].score) == (0, 12)


@pytest.mark.parametrize(
    ("alpha", "iterations", "says", "score"),
    [
        ("alpha / len(y)", "iterations", "1/n times the lab's", 80),
        ("alpha * 2 / len(y)", "iterations", "2/n times the lab's", 86),
        ("alpha", "iterations - 1", "one iteration too few", 80),
        ("alpha * 2", "iterations + 1", "one iteration too many", 70),
        ("alpha * 0.3", "iterations", "0.3 times the lab's", 60),
        ("alpha / X.shape[1]", "iterations", "number of features", 80),
        ("alpha", "(iterations + 1) // 2", "first differs at iteration 2", 60),
        ("alpha", "min(iterations, 15)", "stopping by a rule", 92),
    ],
)
def test_the_free_number_is_fitted_and_only_usual_values_are_slips(sgd_lab, alpha, iterations, says, score):
    report = sgd_lab.grade(CORRECT, FIT % (alpha, iterations))
    assert says in "".join(check.feedback for check in report.visible)
    assert report.score == score


@pytest.mark.parametrize(
    "constant", ["0 * X.sum(axis=0) @ np.ones((X.shape[1], X.shape[1] + 1))", "y[:2] * 0 + 1"]
)
def test_a_constant_answer_is_no_step_of_zero(sgd_lab, constant):
    report = sgd_lab.grade(CORRECT, f"def fit(X, y, alpha, iterations):\n    return {constant}")
    assert (report.score, report.mistakes) == (60, ())


def test_a_slip_that_fails_its_twin_earns_nothing(sgd_lab):
    report = sgd_lab.grade(CORRECT, FIT % ("2 * alpha", "iterations if len(y) > 2 or y[0] == 0 else 0"))
    assert (checks(report)["toy"].score, checks(report)["first_passes"].score) == (0, 6)


def test_explanations_that_cannot_be_told_apart_are_both_given(lab):
    bench = lab("""
    conventions: {intercept: none}
    tasks: {fit: {method: ridge, call: "weights = fit(X, y, lam)"}}
    checks: {fit: {task: fit, data: line, with: {lam: 2}, points: 1}}
    """)
    (check,) = bench.grade("def fit(X, y, lam):\n    return X.T @ y / (X.T @ X)").checks
    assert (check.mistakes, check.score) == (("penalty_ignored",), 0)
    assert "no penalty on the first weight; we cannot tell" in check.feedback


@pytest.mark.parametrize(
    ("setting", "score"),
    [
        ("", 8),
        ("slip_credit: 0.25", 7),
        ("mistakes: {intercept_position: {credit: 0}}", 6),
        ("fair_scores: false", 0),
    ],
)
def test_the_rubric_sets_the_credit(lab, setting, score):
    assert lab(TWO_TASKS % ("", "") + setting).grade(CORRECT, LAST).score == score


def test_a_slip_is_paid_for_where_it_is_visible_and_worth_something(lab):
    hidden_first = lab(TWO_TASKS % (", visibility: hidden", "")).grade(CORRECT, LAST)
    assert [check.score for check in hidden_first.checks] == [4, 3]
    assert "cost" not in hidden_first.checks[1].feedback
    assert lab(TWO_TASKS.replace("points: 4", "points: 0") % ("", "")).grade(CORRECT, LAST).score == 3


def test_a_failed_prerequisite_skips_a_check_but_a_slip_does_not(lab):
    bench = lab(TWO_TASKS % ("", ", requires: cost"))
    for broken in ("return 0 * X.sum() + 1", "return 1 / 0"):
        report = bench.grade(CORRECT, f"def cost(X, y, w):\n    {broken}")
        assert (failed(report)["normal"], report.score) == ("skipped", 0)
    assert bench.grade(CORRECT.replace("0.5 *", "")).score == 8


def test_tenths_add_up_to_one(lab):
    tenths = "".join(f"  c{i}: {{task: fit, data: line, points: 0.1}}\n" for i in range(10))
    bench = lab(
        'tasks: {fit: {method: least_squares, call: "weights = fit_normal(X, y)"}}\nchecks:\n' + tenths
    )
    assert bench.grade(CORRECT).score == 1


def test_a_start_of_nan_explains_nothing(sgd_lab):
    nan_at_first = "def fit(X, y, alpha, iterations):\n    return np.r_[y[0], X[0]] * (iterations or np.nan)"
    report = sgd_lab.grade(CORRECT, nan_at_first)
    assert (report.score, report.mistakes) == (60, ())
