"""A bad rubric gets all its errors at once, each with its place and a way out."""

import pytest

from grader.errors import UserError
from grader.rubric.load import load_rubric

GOOD = """\
format: 1
title: A lab
file: lab.py
data:
  toy: {X: [[1], [0]], y: [0, 1]}
tasks:
  sgd:
    method: sgd
    call: weights = fit(X, y, alpha, iterations)
checks:
  toy:
    task: sgd
    data: toy
    with: {alpha: 0.1, iterations: [1, 2]}
    points: 10
"""
SECOND = "  next: {task: sgd, data: toy, with: {alpha: 1, iterations: 1}, points: 1, requires: toy}\n"


def test_all_errors_come_at_once_through_the_command(grader, tmp_path):
    text = (
        GOOD.replace("points", "ponts")
        .replace("task: sgd", "task: sdg")
        .replace("method: sgd", "method: sgb")
    )
    (tmp_path / "r.yaml").write_text(text + "title: Again\n")
    done = grader("grade", "r.yaml", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert [line[line.index("r.yaml") :] for line in done.stderr.splitlines()] == [
        "r.yaml:8:13: method: unknown value 'sgb'. Did you mean 'sgd'?",
        "r.yaml:12:11: unknown task 'sdg'. Did you mean 'sgd'?",
        "r.yaml:15:5: unknown key 'ponts'. Did you mean 'points'?",
        "r.yaml:16:1: repeated key 'title'; it is also on line 2.",
    ]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("format: 1", "format: 2", ":1:9: format 2 needs a newer grader"),
        ("format: 1\n", "", ":1:1: the key 'format' is missing"),
        ("points: 10", "points: ten", ":15:13: points: expected a number, not 'ten'"),
        ("points: 10", "points: 2,5", "Write a decimal point"),
        ("points: 10", "points: -1", "must be at least 0"),
        ("points: 10", "points: .nan", "expected a number"),
        ("points: 10", "points: [1]", "expected a number"),
        ("    points", "\tpoints", "indent with spaces"),
        ("title: ", "title:\xa0", "a no-break space"),
        ("A lab", "Lab 1: SGD", "put quotes around text"),
        ("lab.py", "src/lab.py", "with no folder"),
        ("data: toy", "data: tyo", "unknown data set 'tyo'. Did you mean 'toy'?"),
        ("    data: toy\n", "", "needs a data set"),
        ("y: [0, 1]", "y: [0]", "X has 2 rows, but y has 1"),
        ("[[1], [0]]", "[[1], [0, 2]]", "the same number of features"),
        ("y: [0, 1]", "y: [0, 1], rows: 3", "`rows` does not go with `X`"),
        ("X: [[1], [0]], y: [0, 1]", "csv: absent.csv, target: y", "unknown file 'absent.csv'"),
        ("alpha, iterations)", "alpha, iteratons)", "unknown input 'iteratons'. Did you mean 'iterations'?"),
        ("weights =", "wieghts =", "unknown quantity 'wieghts'. Did you mean 'weights'?"),
        ("weights = fit(X,", "cost = fit(X, X_test,", "`train_cost` or `test_cost`"),
        ("weights = ", "", "keeps nothing to judge"),
        ("fit(X, y, alpha, iterations)", "fit(X, y", "not valid Python"),
        ("alpha, iterations)", "alpha * 2, iterations)", "cannot pass `alpha * 2`"),
        ("fit(X,", "fit(np.ones(3),", "cannot compute with 'np'"),
        ("weights =", "weights, bias =", "needs the convention `intercept: separate`"),
        ("alpha: 0.1, ", "", "needs a value for alpha"),
        ("alpha: 0.1", "alpha: 0.1, lam: 1", "does not pass 'lam'"),
        ("alpha: 0.1", "alpha: no", "expected a number, not 'no'"),
        ("[1, 2]}", "1.5}", "expected a whole number"),
        ("[1, 2]}", "[]}", "the list is empty"),
        ("data:\n", "conventions: {cost: halfsum}\ndata:\n", "Did you mean 'half_sum'?"),
        ("data:\n", "conventions: {intercept: [first, none]}\ndata:\n", "only `first` and `last`"),
        ("data:\n", "mistakes: {cost_scal: {credit: 0.5}}\ndata:\n", "Did you mean 'cost_scale'?"),
        ("data:\n", "slip_credit: 1\ndata:\n", "must be less than 1"),
        ("data:\n", "provide: [rubric.yaml]\ndata:\n", "student code could read it"),
        ("data:\n", "provide: [.]\ndata:\n", "student code could read it"),
        ("data:\n", 'solution: "a\\0.py"\ndata:\n', "NUL"),
        (", y: [0, 1]", "", "needs y"),
        ("data:\n", "packages: [--index-url x]\ndata:\n", "packages: expected a name"),
        ("points: 10\n", "points: 10\n    requires: toy\n", "only require one that stands above it"),
        ("points: 10\n", "points: 10\n    visibility: hidden\n" + SECOND, "it would give that result away"),
        ("title: A lab", "title: " + "[" * 100, "nested more than 20 deep"),
        ("alpha: 0.1", "alpha: &self [*self]", "an alias contains itself"),
        (GOOD, "just words", "this is not a rubric"),
        (GOOD, "", "this is not a rubric"),
    ],
    ids=lambda value: value[:30],
)
def test_one_fault_gives_one_error(tmp_path, old, new, error):
    (tmp_path / "rubric.yaml").write_text(GOOD.replace(old, new, 1))
    with pytest.raises(UserError) as raised:
        load_rubric(str(tmp_path))
    assert error in str(raised.value)
    assert len(str(raised.value).splitlines()) == 1


def test_aliases_cannot_expand_without_end(tmp_path):
    laughs = "a0: &a0 [1], " + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}], " for i in range(1, 12))
    (tmp_path / "rubric.yaml").write_text(GOOD.replace("alpha: 0.1", laughs + "alpha: 0.1"))
    with pytest.raises(UserError, match="more than 300,000 values"):
        load_rubric(str(tmp_path))


def test_a_step_that_overflows_is_the_rubrics_error(grader, tmp_path):
    (tmp_path / "r.yaml").write_text(GOOD.replace("0.1, iterations: [1, 2]", "50, iterations: 900"))
    done = grader("grade", "r.yaml", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert "r.yaml:11:3: check 'toy' cannot be judged: the right answer overflows" in done.stderr


def test_an_unknown_rubric_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'sgd_lab'"):
        load_rubric("sgdlab")
