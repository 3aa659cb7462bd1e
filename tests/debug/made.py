"""Submissions to debug, each the right solution with one function replaced."""

import re
import textwrap
from pathlib import Path

SAMPLES = Path(__file__).parents[2] / "submissions_sample"
RIGHT = (SAMPLES / "correct" / "linreg.py").read_text()

RUBRIC = """\
format: 1
title: A lab
file: linreg.py
limits: {cpu_seconds: 0.5}
data:
  toy: {X: [[1], [0]], y: [0, 1]}
  plane: {generate: linear, rows: 9, features: 3, seed: 2}
  secret: {X: [[7.125], [3.625], [5.875]], y: [1, 4, 2]}
tasks:
  cost: {method: evaluate, call: "cost = cost(X, y, w)"}
  sgd: {method: sgd, call: "weights = fit(X, y, alpha, iterations)"}
checks:
  cost: {title: The cost, task: cost, data: plane, points: 2}
  toy: {title: The toy set, task: sgd, data: toy, with: {alpha: 0.1, iterations: [1, 2, 40]}, points: 4}
  plane: {title: A plane, task: sgd, data: plane, with: {alpha: 0.05, iterations: 3}, points: 2}
  secret: {title: Secret, task: cost, data: secret, points: 2, visibility: hidden}
"""
# The cost that this asks for is 0.5, which is easy to hard-code.
AT_ZERO = RUBRIC.replace("task: cost, data: plane", "task: cost, data: toy, with: {w: [0, 0]}")


def fit(step="w = w - alpha * (w @ x - target) * x", start="np.zeros(A.shape[1])"):
    return f"""
    def fit(X, y, alpha, iterations):
        A = with_ones(X)
        w = {start}
        for k in range(iterations):
            for x, target in zip(A, y):
                {step}
        return w
    """


BATCH = """
    def fit(X, y, alpha, iterations):
        A = with_ones(X)
        w = np.zeros(A.shape[1])
        for _ in range(iterations):
            w = w - alpha * A.T @ (A @ w - y)
        return w
"""
DOUBLED = """
    def cost(X, y, w):
        return np.sum((predict(X, w) - y) ** 2)
"""
MISFIT = """
    def cost(X, y, w):
        A = with_ones(X)
        print("about to fail")
        return A.T @ w
"""


def lay_out(folder, *changes, rubric=RUBRIC):
    """Write rubric.yaml and work/linreg.py, and return the arguments that name them."""
    (folder / "work").mkdir(exist_ok=True)
    (folder / "rubric.yaml").write_text(rubric)
    (folder / "work/linreg.py").write_text("\n".join([RIGHT, *map(textwrap.dedent, changes)]))
    return folder / "rubric.yaml", folder / "work"


def section(output, title):
    """The text under the first heading that starts like this."""
    return re.search(rf"(?ms)^  {title}[^\n]*\n(.*?)\n\n", output)[1]
