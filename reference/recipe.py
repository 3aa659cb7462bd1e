"""How a solution works: a course's conventions, and any departures from them.

The defaults are the right way. Every departure alters the inputs or one small part of the same solver.
"""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from .conventions import LECTURE, Array, Conventions, multiplier
from .descent import Step, Update, step_down
from .model import Problem, Rows, gradient, gradient_multiplier, penalty_gradient, residuals, squared_error
from .optimum import ridge


class Factor(NamedTuple):
    """A constant times powers of the numbers of rows, of rows less one, of weights and of features."""

    constant: float = 1
    n: int = 0
    n_less_one: int = 0
    d: int = 0
    p: int = 0

    def of(self, A: Array) -> float:
        n, d = A.shape
        return self.constant * float(
            n**self.n * max(n - 1, 1) ** self.n_less_one * d**self.d * max(d - 1, 1) ** self.p
        )


ONE = Factor()
# Which folds take the rows that are left over: one each of the first, or all the last, or the folds end at
# i·n/k rounded.
SpareRows = Literal["first", "last", "down", "nearest", "up"]


class Recipe(NamedTuple):
    conventions: Conventions = LECTURE

    # Other ways to be right.
    solver: Literal["svd", "inv", "pinv", "solve", "lstsq", "qr"] = "svd"
    loops: bool = False
    spare_rows: SpareRows = "first"

    cost_factor: Factor = ONE
    loss: Literal["squares", "absolute", "signed", "negated", "squared_sum", "outer"] = "squares"
    total: Literal["sum", "each", "last"] = "sum"
    root: Literal["", "cost", "sum", "rmse", "missing"] = ""
    cost_lags: bool = False
    cost_of_step: bool = False
    # The penalty in a reported cost. None means as in the fit.
    cost_lam: Factor | None = None
    cost_penalizes_intercept: bool | None = None
    scored_on_training: bool = False
    folds_summed: bool = False

    step_factor: Factor = ONE
    # Scales the data's part of a step and leaves the penalty's.
    data_factor: Factor = ONE
    # These scale the step of the intercept alone, and that of the other weights.
    intercept_factor: Factor = ONE
    slope_factor: Factor = ONE
    # In the factors of a step and its penalty, n is the number of the step's own rows.
    n_of_batch: bool = False
    step_sign: int = 1
    extra_iterations: int = 0
    iterations: int | None = None
    iterations_for_each_row: bool = False
    # Replaces the start: one number for all weights, or a vector for each number of weights.
    start: float | tuple[tuple[float, ...], ...] | None = None
    reversed_rows: bool = False
    # The rows used. "features" and "weights" are as many as there are of those.
    rows: Literal["all", "not_last", "not_first", "first", "last", "alternate", "features", "weights"] = "all"
    whole_batches: bool = False
    unpaired: bool = False
    batch: Literal["", "all", "one"] = ""
    sequential: Literal["", "each", "each_then_intercept", "intercept_then_rest", "rest_then_intercept"] = ""
    stale: Literal["", "start", "accumulated", "accumulated_in_pass"] = ""
    integer: bool = False
    integer_start: bool = False
    # The bias takes the weight's gradient, and the weight the bias's.
    crossed: bool = False
    closed_form: bool = False
    stop_factor: Factor = ONE
    # Stops by some rule of its own. No one result follows, so only a judge can use this.
    stops_anywhere: bool = False

    intercept_dropped: bool = False
    bias_unused: bool = False
    # The powers run from the highest to the lowest.
    descending: bool = False
    extra_degree: int = 0
    degree: int | None = None
    test_scaling: Literal["training", "own", "none"] = "training"

    penalty_factor: Factor = ONE
    penalty_sign: int = 1
    # Spares this weight the penalty, wherever the intercept is.
    exempt: Literal["", "first", "last"] = ""

    aliased: bool = False
    # Pairs of a quantity and the quantity in whose place it is returned.
    swapped: tuple[tuple[str, str], ...] = ()


def kept_rows(recipe: Recipe, A: Array) -> slice:
    d = A.shape[1]
    features = d - (recipe.conventions.intercept != "none")
    first = {"not_first": 1, "last": -1}.get(recipe.rows)
    stop = {"not_last": -1, "first": 1, "features": features, "weights": d}.get(recipe.rows)
    return slice(first, stop, 2 if recipe.rows == "alternate" else 1)


def is_affine(recipe: Recipe, lam: float) -> bool:
    """Whether an update is the same affine function of the weights whenever it meets the same rows."""
    conventions = recipe.conventions
    is_linear = conventions.penalty_norm == "l2" or not lam
    return (
        is_linear and conventions.step == "constant" and not (recipe.stale or recipe.integer or recipe.loops)
    )


def update_rule(recipe: Recipe, start: Array) -> Update:
    """One step of descent, as the recipe takes it."""
    if not (recipe.sequential or recipe.stale or recipe.integer or recipe.crossed or recipe.loops):
        return step_down
    slope_at = _gradient_in_loops if recipe.loops else gradient
    groups = list(_weight_groups(recipe.sequential, recipe.conventions.intercept_index, len(start)))
    accumulated, visited = np.zeros_like(start), 0

    def update(problem: Problem, w: Array, alpha: Step, rows: Rows) -> Array:
        nonlocal accumulated, visited
        if recipe.stale == "accumulated_in_pass":
            accumulated = accumulated * bool(visited % len(problem.y))
            visited += problem.y[rows].shape[-1]
        for group in groups:
            slope = slope_at(problem, start if recipe.stale == "start" else w, rows)
            slope = group * (slope[..., ::-1] if recipe.crossed else slope)
            if recipe.stale.startswith("accumulated"):
                accumulated = accumulated + slope
                slope = group * accumulated
            w = np.trunc(w - alpha * slope) if recipe.integer else w - alpha * slope
        return w

    return update


@functools.cache
def _weight_groups(sequential: str, position: int | None, d: int) -> Array:
    """Masks of the weights that move together, in turn. `position` is the intercept's."""
    each = np.eye(d)
    intercept = each[position or 0]
    return {
        "": np.ones((1, d)),
        "each": each,
        "each_then_intercept": np.roll(each, -1, axis=0),
        "intercept_then_rest": np.array([intercept, 1 - intercept]),
        "rest_then_intercept": np.array([1 - intercept, intercept]),
    }[sequential]


def _gradient_in_loops(problem: Problem, w: Array, rows: Rows) -> Array:
    """The gradient at a beginner's speed, one number at a time."""
    A, slope = problem.A[rows], np.zeros(len(w))
    for x, target in zip(A, problem.y[rows], strict=True):
        error = sum(x[j] * w[j] for j in range(len(w))) - target
        for j in range(len(w)):
            slope[j] += error * x[j]
    return gradient_multiplier(problem.conventions, len(A)) * slope + penalty_gradient(problem, w)


def closed_form(problem: Problem, recipe: Recipe) -> Array:
    """The normal equations (AᵀA + λI*)w = Aᵀy, solved in the recipe's way."""
    # With a negative λ they minimise nothing, so only solving them as written will do.
    solver = "solve" if problem.lam < 0 else recipe.solver
    if solver == "svd":
        return ridge(problem)
    A, y = problem.A, problem.y
    if solver in ("lstsq", "qr") and not problem.lam:
        left, right = A, y
    else:
        left, right = A.T @ A + np.diag(problem.penalties), A.T @ y
    return _SOLVERS[solver](left, right)


def _by_qr(left: Array, right: Array) -> Array:
    Q, R = np.linalg.qr(left)
    return np.asarray(np.linalg.solve(R, Q.T @ right), dtype=float)


_SOLVERS: dict[str, Callable[..., Array]] = {
    "inv": lambda left, right: np.linalg.inv(left) @ right,
    "pinv": lambda left, right: np.linalg.pinv(left) @ right,
    "solve": lambda left, right: np.linalg.solve(left, right),
    "lstsq": lambda left, right: np.linalg.lstsq(left, right)[0],
    "qr": _by_qr,
}


def data_cost(problem: Problem, w: Array, recipe: Recipe) -> Array:
    """The cost without its penalty, as the recipe adds it up."""
    factor = recipe.cost_factor.of(problem.A)
    if (recipe.loss, recipe.total, recipe.root, recipe.rows) == ("squares", "sum", "", "all"):
        return factor * squared_error(problem, w)
    kept = kept_rows(recipe, problem.A)
    n, r = len(problem.y), residuals(problem, w)[..., kept]
    losses: dict[str, Callable[[], Array]] = {
        "squares": lambda: r**2,
        "absolute": lambda: np.abs(r),
        "signed": lambda: r,
        "negated": lambda: -r,
        "squared_sum": lambda: r * r.sum(axis=-1, keepdims=True),
        # Each prediction against every target, Σⱼ (ŷᵢ − yⱼ)², without the n×n matrix.
        "outer": lambda: n * ((r + problem.y[kept] - problem.y.mean()) ** 2 + problem.y.var()),
    }
    terms = losses[recipe.loss]()
    total = {"sum": terms.sum(axis=-1), "each": terms, "last": terms[..., -1]}[recipe.total]
    c = multiplier(problem.conventions.cost, n)
    if recipe.root in ("", "missing"):
        return np.asarray(factor * c * total)
    return np.asarray(
        {
            "cost": np.sqrt(factor * c * total),
            "sum": factor * c * np.sqrt(total),
            "rmse": factor * np.sqrt(total / n),
        }[recipe.root]
    )
