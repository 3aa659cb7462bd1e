"""The methods that a task can name: which inputs each takes, and the quantities that it yields."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .conventions import Array, multiplier
from .descent import Indices, Run, descent_is_cheaper, safe_step
from .features import scaling
from .fitting import Inputs, Model, fit, matrix, pose, step_factor
from .model import Problem, cost_penalty, gradient, norm, predict, residuals
from .optimum import has_one_solution
from .recipe import Recipe, data_cost, kept_rows

Quantities = dict[str, Any]


class Method(NamedTuple):
    """A rubric must give the `required` inputs, and may use the `optional` ones."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    quantities: tuple[str, ...]


_DATA = ("X", "y", "X_test", "y_test", "degree")
_MEASURES = ("predictions", "cost", "rmse", "squared_errors")
_FITTED = ("weights", "bias", *_MEASURES)
_DESCENT = (*_DATA, "start", "start_bias", "epsilon", "lam")
_DESCENDED = (*_FITTED, "history", "rmse_history", "weight_history", "iterations_run")
_CHOICES = ("lam", "degrees", "lams")

METHODS = {
    "evaluate": Method((), (*_DATA, "w", "b", "y_hat", "lam"), (*_MEASURES, "gradient", "bias_gradient")),
    "least_squares": Method((), _DATA, _FITTED),
    "ridge": Method(("lam",), _DATA, _FITTED),
    "lasso": Method(("lam",), _DATA, _FITTED),
    "gradient_descent": Method(("alpha", "iterations"), _DESCENT, _DESCENDED),
    "sgd": Method(("alpha", "iterations"), (*_DESCENT, "batch_size", "x_row", "y_row"), _DESCENDED),
    "features": Method((), ("X", "X_test", "degree"), ("features",)),
    "standardize": Method((), ("X", "X_test"), ("features", "mean", "std")),
    "norms": Method((), ("w",), ("l0", "l1", "l2")),
    "uniqueness": Method((), ("X", "y", "degree"), ("unique",)),
    "step_size": Method(("iterations",), ("X", "y"), ("alpha",)),
    "solver_choice": Method(("n", "p", "iterations"), (), ("choice",)),
    "holdout": Method((), (*_DATA, *_CHOICES), ("train_errors", "test_errors", "best")),
    "cross_validation": Method(("folds",), ("X", "y", "degree", *_CHOICES), ("test_errors", "best")),
    "learning_curve": Method((), (*_DATA, "lam"), ("train_errors", "test_errors")),
}

# These make a fit for each entry of their answer. With the input LAST, only for so many at its end.
SERIES = ("holdout", "cross_validation", "learning_curve")
LAST = "last entries"


def solve(
    method: str,
    inputs: Inputs,
    wanted: Sequence[str],
    recipe: Recipe,
    visits: Iterable[Indices] | None = None,
) -> Quantities:
    """The wanted quantities. One measured on the test rows is asked for as "test:" and its name."""
    if method in ("holdout", "cross_validation"):
        found = _selection(inputs, recipe)
    elif method == "learning_curve":
        found = _learning_curve(inputs, recipe)
    elif method in _DIRECT:
        found = _DIRECT[method](inputs, recipe)
    else:
        return measure(
            fit(method, inputs, recipe, visits) if "y_hat" not in inputs else _given(inputs, recipe),
            inputs,
            wanted,
            recipe,
        )
    return {name: found[name] for name in wanted}


def _given(inputs: Inputs, recipe: Recipe) -> Model:
    """Ready predictions, as a model of one feature with the weight 1."""
    return Model(Problem(inputs["y_hat"][:, None], inputs["y"], recipe.conventions), np.ones(1))


def measure(model: Model, inputs: Inputs, wanted: Sequence[str], recipe: Recipe) -> Quantities:
    """The wanted quantities of a fitted model."""
    found = {}
    for name in wanted:
        rows, _, quantity = name.rpartition(":")
        problem = pose(inputs, recipe, test=True) if rows else model.problem
        if quantity in ("cost", "history"):
            problem = _as_reported(problem, inputs, recipe)
        if name == "cost" and recipe.cost_of_step and model.run:
            problem = _of_last_step(problem, model.run)
        found[name] = _quantity(quantity, problem, model, recipe)
    return found


def _as_reported(problem: Problem, inputs: Inputs, recipe: Recipe) -> Problem:
    """The problem with the penalty that a reported cost has, which need not be the fit's."""
    A, conventions = problem.A, problem.conventions
    if not conventions.cost_penalty:
        return problem
    lam = (
        recipe.cost_lam.of(A) * inputs.get("lam", 0)
        if recipe.cost_lam
        else problem.lam * recipe.data_factor.of(A)
    )
    if recipe.cost_penalizes_intercept is not None:
        conventions = replace(conventions, penalize_intercept=recipe.cost_penalizes_intercept)
    return Problem(A, problem.y, conventions, lam)


def _of_last_step(problem: Problem, run: Run) -> Problem:
    A, y = run.problem.A[run.last_rows], run.problem.y[run.last_rows]
    if y.ndim > 1:
        raise ValueError("runs side by side end on different rows")
    return replace(problem, A=A, y=y)


def _quantity(name: str, problem: Problem, model: Model, recipe: Recipe) -> Any:
    w, conventions = model.w, recipe.conventions
    path = model.run.path if model.run else w[None]
    reported = path[-2:][0] if recipe.cost_lags else w
    first = int(conventions.intercept == "separate")
    match name:
        case "weights":
            return w[..., first:]
        case "bias":
            return w[..., 0]
        case "predictions":
            return predict(problem.A, w)
        case "squared_errors":
            return residuals(problem, w) ** 2
        case "cost":
            return _cost(problem, reported, recipe)
        case "rmse":
            return _rmse(problem, reported, recipe)
        case "gradient" | "bias_gradient":
            slope = step_factor(problem, recipe, len(problem.y)) * gradient(
                problem, w, kept_rows(recipe, problem.A)
            )
            return slope[first:] if name == "gradient" else slope[0]
        case "iterations_run":
            return model.run.iterations if model.run else 0
    timing = "before_step" if recipe.cost_lags and name != "weight_history" else conventions.history
    recorded = {"after_step": path[1:], "before_step": path[:-1], "with_start": path}[timing]
    if name != "weight_history":
        return (_cost if name == "history" else _rmse)(problem, recorded, recipe)
    return (np.broadcast_to(w, recorded.shape) if recipe.aliased else recorded)[..., first:]


def _cost(problem: Problem, w: Array, recipe: Recipe) -> Array:
    data = data_cost(problem, w, recipe)
    return data + cost_penalty(problem, w) if problem.conventions.cost_penalty else data


def _rmse(problem: Problem, w: Array, recipe: Recipe) -> Array:
    """By way of the cost, as students reach it, so that a slip there shows here too."""
    n = len(problem.y)
    mean = data_cost(problem, w, recipe) / multiplier(recipe.conventions.cost, n) / n
    return mean if recipe.root == "missing" else np.sqrt(mean)


def _errors(inputs: Inputs, recipe: Recipe) -> tuple[Array, Array]:
    """The training and the test cost of the closed form."""
    found = solve("ridge", inputs, ("cost", "test:cost"), recipe)
    return found["cost"], found["cost" if recipe.scored_on_training else "test:cost"]


def _selection(inputs: Inputs, recipe: Recipe) -> Quantities:
    """Errors for each of the `degrees` or `lams`, on the test rows or averaged over consecutive folds."""
    splits: list[Inputs] = [inputs]
    if "folds" in inputs:
        X, y = inputs["X"], inputs["y"]
        splits = [
            {
                **inputs,
                "X": np.delete(X, fold, 0),
                "y": np.delete(y, fold),
                "X_test": X[fold],
                "y_test": y[fold],
            }
            for fold in _folds(len(y), int(inputs["folds"]), recipe)
        ]
    varied = "degree" if "degrees" in inputs else "lam"
    choices = inputs.get(varied + "s", [inputs.get("lam", 0)])[-inputs.get(LAST, 0) :]
    errors = [[_errors({**split, varied: choice}, recipe) for split in splits] for choice in choices]
    train, test = np.moveaxis((np.sum if recipe.folds_summed else np.mean)(errors, axis=1), 1, 0)
    return {"train_errors": train, "test_errors": test, "best": choices[int(np.argmin(test))]}


def _folds(n: int, k: int, recipe: Recipe) -> list[Indices]:
    i = np.arange(1, k)
    ends = {
        "first": i * (n // k) + np.minimum(i, n % k),
        "last": i * (n // k),
        "down": np.floor(i * n / k),
        "nearest": np.round(i * n / k),
        "up": np.ceil(i * n / k),
    }
    return np.split(np.arange(n), ends[recipe.spare_rows].astype(int))


def _learning_curve(inputs: Inputs, recipe: Recipe) -> Quantities:
    """Entry i is for the first i + 1 rows. It is NaN for under three rows, or too few for one model."""
    errors = np.full((2, len(inputs["y"])), np.nan)
    for count in range(3, len(inputs["y"]) + 1)[-inputs.get(LAST, 0) :]:
        first = {**inputs, "X": inputs["X"][:count], "y": inputs["y"][:count]}
        if inputs.get("lam") or has_one_solution(matrix(first, recipe)):
            errors[:, count - 1] = _errors(first, recipe)
    return {"train_errors": errors[0], "test_errors": errors[1]}


def _features(inputs: Inputs, recipe: Recipe) -> Quantities:
    found = {"features": matrix(inputs, recipe)}
    return found | ({"test:features": matrix(inputs, recipe, test=True)} if "X_test" in inputs else {})


def _standardized(inputs: Inputs, recipe: Recipe) -> Quantities:
    X, X_test = inputs["X"], inputs.get("X_test", inputs["X"])
    measured = scaling(X, recipe.conventions)
    reused = scaling(X_test, recipe.conventions) if recipe.test_scaling == "own" else measured
    return {"features": measured.apply(X), "test:features": reused.apply(X_test), **measured._asdict()}


_DIRECT: dict[str, Callable[[Inputs, Recipe], Quantities]] = {
    "features": _features,
    "standardize": _standardized,
    "norms": lambda inputs, _: {f"l{order}": norm(inputs["w"], order) for order in range(3)},
    "uniqueness": lambda inputs, recipe: {"unique": has_one_solution(matrix(inputs, recipe))},
    "step_size": lambda inputs, recipe: {"alpha": safe_step(pose(inputs, recipe))},
    "solver_choice": lambda inputs, _: {
        "choice": "descent"
        if descent_is_cheaper(inputs["n"], inputs["p"], inputs["iterations"])
        else "closed_form"
    },
}
