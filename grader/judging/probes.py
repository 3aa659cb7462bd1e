"""Small cases made to tell mistakes apart. Short runs show more than converged ones."""

from typing import Any

import numpy as np
from msgspec import structs

from grader.judging.cases import Case, generator, make_case
from grader.judging.expected import model
from grader.judging.matching import shuffle_rows
from grader.rubric.model import DataSet, Task
from grader.rubric.tasks import DRAWN
from reference.datasets import generate
from reference.descent import stopping_measure
from reference.fitting import DESCENTS
from reference.model import gradient
from reference.recipe import Recipe

# Rows and iterations. The first runs are short enough to list every order of their rows.
_PASSES = ((4, 1), (5, 1), (5, 2), (4, 3), (7, 5))
_UPDATES = ((4, 2), (5, 1), (5, 3), (4, 5), (7, 4))
_STEPS = ((4, 2), (5, 1), (7, 5))
_FITS = ((7, 0), (9, 0), (11, 0))
_FOLDS = ((12, 0), (20, 0))
# Targets this large make a step change even the whole-number part of a weight.
_TARGET_SIZE = 37.3
# λ as a share of the strongest pull on a weight. The last is enough for any use of λ to show.
_LASSO_PULLS = (0.2, 0.2, 1.5)
_ALPHAS = (0.11, 0.07, 0.13, 0.09, 0.05)


def probes(task: Task, like: list[Case]) -> list[Case]:
    """Probes for a task, with no more features than the checks' cases `like` have."""
    sizes: tuple[tuple[int, int], ...] = _FOLDS if task.method == "cross_validation" else _FITS
    if task.method in DESCENTS:
        sizes = (
            _STEPS if task.method != "sgd" else _PASSES if task.readings[0].iteration == "pass" else _UPDATES
        )
    found = [probe(task, like, index, rows, iterations) for index, (rows, iterations) in enumerate(sizes)]
    if "epsilon" in task.forms and "iterations" in task.forms and task.readings[0].order == "fixed":
        found += [_stopping(probe(task, like, index, rows, 60)) for index, rows in ((3, 6), (4, 9))]
    if task.method == "lasso":
        return [_sparse(each, like[0], share) for each, share in zip(found, _LASSO_PULLS, strict=True)]
    return found


def shuffle_probes(task: Task, like: list[Case]) -> list[Case]:
    """So many rows that a real shuffle all but never leaves both sets in a plain order."""
    iterations = 1 if task.readings[0].iteration == "pass" else 5
    sizes = min(map(shuffle_rows, task.readings))
    return [probe(task, like, index, rows, iterations) for index, rows in enumerate(sizes)]


def probe(task: Task, like: list[Case], index: int, rows: int, iterations: int) -> Case:
    widest = max(like, key=lambda case: case.inputs["X"].shape[1])
    features = widest.inputs["X"].shape[1]
    # A vector that the call does not pass fixes the number of features.
    if not any(name in task.values and name not in task.forms for name in DRAWN):
        features = 1 if {"degree", "degrees"} & widest.inputs.keys() else min(features, 2 if rows < 7 else 3)
    X, y, X_test, y_test = generate("linear", rows, features, noise=1, seed=index, test_rows=5)
    arrays = {
        "X": 1.2 * X + 0.2,
        "y": _TARGET_SIZE * y,
        "X_test": X_test - 0.1,
        "y_test": _TARGET_SIZE * y_test,
    }
    chosen: dict[str, Any] = {
        "alpha": _ALPHAS[index],
        "iterations": iterations,
        "epsilon": 0.0,
        "lam": 0.7 + 0.6 * index,
        "degree": 2 if rows < 5 else 2 + index % 2,
        "batch_size": 2,
        "folds": 3 + index,
        "degrees": [1, 2, 4],
        "lams": [0.1, 1.0, 7.0],
    }
    setting = {
        name: value for name, value in widest.inputs.items() if name in task.values and name not in task.forms
    }
    setting |= {name: value for name, value in chosen.items() if name in task.forms}
    columns = widest.data.columns[:features] if widest.data else ()
    case = make_case(task, DataSet("probe", arrays, columns), setting, generator(index, "probe"))
    return structs.replace(case, is_probe=True)


def _stopping(case: Case) -> Case:
    """The case with a threshold that the lab's rule meets after about a dozen iterations."""
    fitted = model(case, Recipe(case.task.readings[0]))
    path = fitted.run.path if fitted.run else np.zeros((0, 0))
    measures = [stopping_measure(fitted.problem, path[k], path[k + 1]) for k in (11, 12)]
    return case.varied(epsilon=float(f"{np.sqrt(np.prod(measures)):.3g}"))


def _sparse(case: Case, like: Case, share: float) -> Case:
    """A lasso probe: judged by its objective as the checks are, with a penalty large enough to matter."""
    problem = model(case, Recipe(case.task.readings[0])).problem
    pull = np.abs(gradient(problem, np.zeros(problem.A.shape[1])) * problem.penalized).max()
    lam = share * pull * problem.lam / problem.penalties.max() if "lam" in case.task.forms else problem.lam
    return structs.replace(case.varied(lam=float(f"{lam:.3g}")), within=like.within)
