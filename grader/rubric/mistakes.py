"""The mistakes that the grader can name. Ids are stable, so a class's mistakes can be counted."""

from typing import NamedTuple


class Mistake(NamedTuple):
    """A slip is a convention got wrong; the other mistakes miss the point of the exercise."""

    slip: bool
    title: str
    # Where to look. Never the solution.
    hint: str


def _slip(title: str, hint: str) -> Mistake:
    return Mistake(True, title, hint)


def _other(title: str, hint: str) -> Mistake:
    return Mistake(False, title, hint)


CATALOGUE = {
    "cost_scale": _slip(
        "Cost scaled differently", "Compare the factor before your sum with the one in the handout's formula."
    ),
    "cost_root": _slip("Square root misplaced", "Check whether the handout asks for a square root here."),
    "cost_before_step": _slip(
        "Cost taken at another point of the step",
        "Check whether the handout wants the cost before or after each update, and if it counts the start.",
    ),
    "cost_includes_penalty": _slip(
        "Penalty included in the cost",
        "The penalty shapes the weights, but this lab reports the cost without it.",
    ),
    "cost_omits_penalty": _slip("Penalty left out of the cost", "This lab's cost includes the penalty term."),
    "cost_not_squared": _other(
        "Errors not squared", "Each row's error has to be squared on its own, before the rows are added up."
    ),
    "cost_not_summed": _other(
        "Errors not added up", "The cost is one number, to which every row contributes."
    ),
    "gradient_scale": _slip(
        "Gradient scaled differently",
        "Compare your update with the handout's: look for a factor that one has and the other lacks.",
    ),
    "iteration_count": _slip(
        "Wrong number of iterations", "Check the bounds of your outer loop, and what counts as one iteration."
    ),
    "wrong_start": _slip("Wrong starting weights", "Look at how the weights are set before the first step."),
    "row_order": _slip("Rows in the wrong order", "Check in which order the handout wants the rows visited."),
    "rows_skipped": _slip(
        "Rows left out", "Check the bounds and the indentation of your loop over the rows."
    ),
    "stopping_rule": _slip(
        "Wrong stopping rule", "Check which quantity the handout compares with the threshold, and when."
    ),
    "batch_instead_of_sgd": _other(
        "Batch descent instead of SGD",
        "This lab asks for SGD, where the weights change after every row and the next row sees that change.",
    ),
    "sgd_instead_of_batch": _other(
        "SGD instead of batch descent",
        "This lab asks for batch descent, where one step uses all rows together.",
    ),
    "gradient_sign": _other(
        "Step goes uphill", "Check the sign of the update, and which way round you subtract to get the error."
    ),
    "sequential_update": _other(
        "Weights updated one after another",
        "All weights move at once: finish working out the gradient before you change any of them.",
    ),
    "stale_gradient": _other(
        "Gradient not recomputed",
        "Every step needs a new gradient, worked out from the current weights alone.",
    ),
    "integer_weights": _other(
        "Weights stored as integers",
        "An array made from whole numbers holds only whole numbers. Check its dtype.",
    ),
    "closed_form_instead_of_descent": _other(
        "Closed form instead of descent",
        "This part is about the steps of the descent, not about where it ends.",
    ),
    "rows_unpaired": _other(
        "Rows parted from their targets",
        "X and y have to be shuffled in the same way, so that each row keeps its target.",
    ),
    "intercept_position": _slip(
        "Intercept at the other end", "Check on which side the column of ones goes, in every function."
    ),
    "degree_off_by_one": _slip(
        "Degree off by one", "Check the first and the last power that your loop makes."
    ),
    "intercept_missing": _other(
        "Intercept missing", "The model needs a constant term. Check how X gets its column of ones."
    ),
    "degree_ignored": _other(
        "Degree ignored", "Check that the features are expanded, and with the degree given."
    ),
    "scaling_not_reused": _other(
        "Training scale not reused",
        "New rows must be scaled with the mean and deviation of the training rows.",
    ),
    "std_divisor": _slip("Other standard deviation", "Check whether the handout divides by n or by n − 1."),
    "scored_on_training": _other(
        "Scored on the training rows",
        "The test error has to come from rows that the model was not fitted on.",
    ),
    "penalty_scale": _slip(
        "Penalty scaled differently", "Compare the factor beside λ with the one in the handout's formula."
    ),
    "intercept_exempt": _slip("Intercept not penalised", "In this lab the penalty applies to every weight."),
    "intercept_penalized": _other(
        "Intercept penalised",
        "The penalty should shrink the features' weights and leave the intercept alone.",
    ),
    "penalty_ignored": _other("Penalty ignored", "Check that λ reaches your formula."),
    "penalty_sign": _other("Penalty has the wrong sign", "A penalty should pull the weights towards zero."),
    "swapped_returns": _slip("Results in the wrong order", "Check the order of the values that you return."),
    "mutates_inputs": _slip(
        "Inputs changed", "`-=` and assigning to an element change the caller's array. Work on a copy."
    ),
    "history_aliased": _slip(
        "History holds one array", "A list keeps the array itself, not its values at the time. Append a copy."
    ),
    "broadcast_shape": _other(
        "Shapes broadcast into a matrix",
        "A column (n, 1) with a flat array (n,) makes an n×n matrix. Print the shapes on both sides.",
    ),
    "singular_inverse": _other(
        "Inverse of a singular matrix",
        "With dependent columns there is no inverse, yet best weights exist. Use a method that needs none.",
    ),
    "not_implemented": _other("Not written yet", "Replace the starter's placeholder with your own code."),
}
