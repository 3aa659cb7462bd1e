"""From a task's named inputs to a fitted model, following a recipe."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .conventions import Array, Conventions, multiplier
from .descent import Indices, Run, Step, descend, every_visit, row_visits, step_down
from .features import polynomial, scaling
from .model import Problem, Rows, design_matrix, gradient_multiplier, squared_error, weight_size
from .optimum import lasso, ridge
from .recipe import Recipe, closed_form, is_affine, kept_rows, update_rule
from .shortcut import descend_by_doubling

# X never holds the column of ones here, whatever the student is given.
Inputs = Mapping[str, Any]

DESCENTS = ("gradient_descent", "sgd")
# Up to so many iterations, the shortcut saves nothing.
_FEW = 3


class Model(NamedTuple):
    problem: Problem
    w: Array
    run: Run | None = None


def matrix(inputs: Inputs, recipe: Recipe, test: bool = False) -> Array:
    """The design matrix of the training or the test rows: expanded, standardised, with its ones."""
    conventions = recipe.conventions
    training, X = inputs["X"], inputs["X_test" if test else "X"]
    if "degree" in inputs:
        degree = int(inputs["degree"]) + recipe.extra_degree if recipe.degree is None else recipe.degree
        training, X = polynomial(training, degree), polynomial(X, degree)
        if recipe.descending:
            training, X = training[:, ::-1], X[:, ::-1]
    if conventions.standardize and not (test and recipe.test_scaling == "none"):
        X = scaling(X if recipe.test_scaling == "own" else training, conventions).apply(X)
    A = design_matrix(X) if conventions.intercept == "in_x" else design_matrix(X, conventions)
    if recipe.intercept_dropped:
        A[:, conventions.intercept_index] = 0
    return A


def pose(inputs: Inputs, recipe: Recipe, test: bool = False) -> Problem:
    """The problem that the inputs set."""
    A = matrix(inputs, recipe, test)
    scale = recipe.penalty_sign * recipe.penalty_factor.of(A) / recipe.data_factor.of(A)
    y = inputs.get("y_test" if test else "y", np.zeros(len(A)))
    conventions = (
        replace(recipe.conventions, intercept=recipe.exempt) if recipe.exempt else recipe.conventions
    )
    return Problem(A, y, conventions, scale * inputs.get("lam", 0))


def joined(values: Inputs, weights: str, bias: str) -> Array:
    """One vector of weights, led by the bias where that is given apart."""
    return np.append(values.get(bias, []), values[weights])


def _step_scale(A: Array, recipe: Recipe) -> Step:
    """The recipe's factors on a step, for a design matrix of this shape."""
    factor = recipe.step_sign * recipe.step_factor.of(A) * recipe.data_factor.of(A)
    if recipe.intercept_factor == recipe.slope_factor:
        return factor
    by_weight: Array = np.full(A.shape[1], recipe.slope_factor.of(A))
    by_weight[recipe.conventions.intercept_index or 0] = recipe.intercept_factor.of(A)
    return factor * by_weight


def step_factor(problem: Problem, recipe: Recipe, batch_size: int) -> Step:
    """What the recipe multiplies the lab's gradient by."""
    factor = _step_scale(problem.A, recipe)
    n = len(problem.y)
    if batch_size < n or recipe.rows == "all":
        return factor
    kept = max(len(problem.y[kept_rows(recipe, problem.A)]), 1)
    # Whoever leaves out a row by accident still divides by n.
    return factor * gradient_multiplier(recipe.conventions, n) / gradient_multiplier(recipe.conventions, kept)


def fit(
    method: str, inputs: Inputs, recipe: Recipe, visits: Iterable[Indices] | None = None, quick: bool = False
) -> Model:
    """The model that a method arrives at. Without `visits`, a random descent draws its own.

    `quick` allows a shortcut through a long descent, which rounds differently from a student's loop.
    """
    problem = pose(inputs, recipe)
    if method == "evaluate":
        return Model(problem, joined({**inputs, "b": 0} if recipe.bias_unused else inputs, "w", "b"))
    if method == "lasso":
        return Model(problem, lasso(problem))
    if method not in DESCENTS or recipe.closed_form:
        return Model(problem, closed_form(problem, recipe))

    n, size = len(problem.y), _batch_size(method, inputs, recipe)
    iterations = _iterations(inputs, recipe)
    quick = quick and iterations > _FEW and visits is None and _repeats(problem, recipe, size)
    if visits is None:
        visits = _draw(problem, size, recipe)
    visited = problem
    if recipe.unpaired:
        # Row i·n + j pairs the features of row i with the target of row j.
        visited = replace(problem, A=np.repeat(problem.A, n, axis=0), y=np.tile(problem.y, n))
    if recipe.rows != "all" or recipe.reversed_rows:
        direction = -1 if recipe.reversed_rows else 1
        visits = (rows[..., kept_rows(recipe, problem.A)][..., ::direction] for rows in visits)
    if recipe.whole_batches:
        visits = (rows[..., : rows.shape[-1] // size * size] for rows in visits)
    start = _start(inputs, recipe, problem.A.shape[1])
    run = (descend_by_doubling if quick else descend)(
        visited,
        inputs["alpha"] * step_factor(problem, recipe, size),
        iterations,
        batch_size=size,
        start=start,
        epsilon=inputs.get("epsilon", 0) / recipe.stop_factor.of(problem.A),
        visits=visits,
        update=partial(_update_by_batch, recipe) if recipe.n_of_batch else update_rule(recipe, start),
    )
    return Model(problem, run.weights, run)


def _update_by_batch(recipe: Recipe, problem: Problem, w: Array, alpha: Step, rows: Rows) -> Array:
    """A step whose factors are worked out anew for its own number of rows."""
    batch = problem.A[: problem.y[rows].shape[-1]]
    lam = problem.lam * recipe.penalty_factor.of(batch) / recipe.penalty_factor.of(problem.A)
    alpha = alpha * _step_scale(batch, recipe) / _step_scale(problem.A, recipe)
    return step_down(replace(problem, lam=lam), w, alpha, rows)


def _repeats(problem: Problem, recipe: Recipe, size: int) -> bool:
    """Whether all iterations are one affine map, and nothing is recorded within them."""
    conventions = recipe.conventions
    in_order = conventions.order == "fixed" and conventions.iteration == "pass"
    same_rows = size >= len(problem.y) or in_order
    return same_rows and conventions.history_per == "iteration" and is_affine(recipe, problem.lam)


def _batch_size(method: str, inputs: Inputs, recipe: Recipe) -> int:
    n = len(inputs["X"])
    usual = min(int(inputs.get("batch_size", 1)), n) if method == "sgd" else n
    return {"": usual, "all": n, "one": 1}[recipe.batch]


def updates_per_iteration(method: str, inputs: Inputs, recipe: Recipe) -> int:
    if recipe.conventions.iteration == "update":
        return 1
    return -(-len(inputs["X"]) // _batch_size(method, inputs, recipe))


def _iterations(inputs: Inputs, recipe: Recipe) -> int:
    if recipe.iterations is not None:
        return recipe.iterations
    times = len(inputs["X"]) if recipe.iterations_for_each_row else 1
    return max(times * int(inputs["iterations"]) + recipe.extra_iterations, 0)


def _start(inputs: Inputs, recipe: Recipe, d: int) -> Array:
    if isinstance(recipe.start, tuple):
        return np.array({len(vector): vector for vector in recipe.start}[d])
    if recipe.start is None and "start" in inputs:
        given = joined(inputs, "start", "start_bias")
        return np.trunc(given) if recipe.integer_start else given
    return np.full(d, float(recipe.start or 0))


def _draw(problem: Problem, size: int, recipe: Recipe) -> Iterable[Indices]:
    visits = row_visits(problem, size)
    if not recipe.unpaired:
        return visits
    others = row_visits(problem, size, seed=1)
    return (rows * len(problem.y) + targets for rows, targets in zip(visits, others, strict=True))


def is_random(method: str, inputs: Inputs, recipe: Recipe) -> bool:
    """Whether the result depends on an order of rows that is the student's to choose."""
    return (
        method in DESCENTS
        and recipe.conventions.order != "fixed"
        and not recipe.closed_form
        and _batch_size(method, inputs, recipe) < len(inputs["X"])
        and _iterations(inputs, recipe) > 0
    )


def possible_visits(method: str, inputs: Inputs, recipe: Recipe, limit: int) -> list[Indices] | None:
    """Every order that a random descent can take. None if they cannot be listed within `limit`."""
    problem, size = pose(inputs, recipe), _batch_size(method, inputs, recipe)
    visits = every_visit(
        problem, size, _iterations(inputs, recipe), int(limit**0.5) if recipe.unpaired else limit
    )
    if visits is None or not recipe.unpaired:
        return visits
    n = len(problem.y)
    return [(rows[:, None] * n + rows[None, :]).reshape(-1, rows.shape[1]) for rows in visits]


def cost_of_zero(y: Array, conventions: Conventions) -> float:
    return multiplier(conventions.cost, len(y)) * float(y @ y)


def objective(method: str, inputs: Inputs, recipe: Recipe, w: Array | None = None) -> float:
    """What a method minimises, at w or else at its least."""
    problem, conventions = pose(inputs, recipe), recipe.conventions
    n, l1 = len(problem.y), method == "lasso" or conventions.penalty_norm == "l1"
    # The weight of the data against the penalty's, in the equation that the optimum satisfies.
    data_weight = 2 * multiplier(conventions.cost, n) if method == "lasso" else 1
    if method in DESCENTS:
        # λ applies at every step of a pass, so SGD tends to the closed form with nλ.
        size = _batch_size(method, inputs, recipe)
        data_weight = gradient_multiplier(conventions, size) / -(-n // size)
    plain = replace(conventions, cost="half_sum", penalty_norm="l1" if l1 else "l2")
    problem = replace(problem, conventions=plain, lam=problem.lam / data_weight)
    if w is None:
        w = lasso(problem) if l1 else ridge(problem)
    penalty = multiplier(conventions.penalty, n) * problem.lam * weight_size(problem, w) / (1 if l1 else 2)
    return float(2 * multiplier(conventions.cost, n) * (squared_error(problem, w) + penalty))
