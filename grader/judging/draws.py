"""Where any draw of rows is right, find a row that can never be drawn, as with `randint(0, n - 1)`."""

from functools import partial

import numpy as np

from grader.judging import probes
from grader.judging.attempt import Attempt
from grader.judging.cases import Case
from grader.judging.departures import Departure
from grader.judging.expected import remembered

# Fair draws miss a given row once in 10¹² such runs.
_ROWS, _DRAWS = 4, 96
_ENDS = {"first": 0, "last": -1}
UNDRAWN = (
    f"Fair draws could give each of these answers. But in a further run of {_DRAWS} draws from {_ROWS} rows, "
    "changing one row's target left the weights exactly as they were."
)


def undrawn_row(case: Case, attempt: Attempt) -> Departure | None:
    """The weights of a long run must depend on the target of the row at either end."""
    cases = remembered(case, "draws", partial(_runs, case))
    weights = [answer["weights"] for _, answer in attempt.answers(cases)]
    if len(weights) < len(cases) or not all(isinstance(each, np.ndarray) for each in weights):
        return None
    ends = [end for end, other in zip(_ENDS, weights[1:], strict=True) if np.array_equal(weights[0], other)]
    return (
        Departure("rows_skipped", f"draws that never reach the {' or the '.join(ends)} row") if ends else None
    )


def is_drawn_freely(case: Case) -> bool:
    task = case.task
    is_free = all(reading.order == "replacement" for reading in task.readings)
    return (
        is_free and task.method == "sgd" and "iterations" in task.forms and "weights" in task.script.outputs
    )


def _runs(case: Case) -> list[Case]:
    iterations = _DRAWS // (_ROWS if case.task.readings[0].iteration == "pass" else 1)
    # With so small a step, no draw is forgotten by the end of the run.
    plain = probes.probe(case.task, [case], 0, _ROWS, iterations).varied(alpha=0.01)
    return [plain, *(plain.varied(y=plain.inputs["y"] + np.eye(_ROWS)[row]) for row in _ENDS.values())]
