"""A Report as Gradescope's results.json, made by replaying its checks through gradescope-utils."""

import io
import json
import math
import unittest
from collections.abc import Callable, Sequence
from typing import Any

from gradescope_utils.autograder_utils.decorators import leaderboard, partial_credit, visibility
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

from grader.report.score import Adjustment, final_score
from grader.report.text import printable, summary
from grader.report.versions import versions
from grader.results import CheckResult, Report, Standing

# Gradescope cuts an output at 100,000 characters; nobody reads a tenth of that.
MAX_OUTPUT = 10_000


class _Replay(unittest.TestCase):
    """A test that only tells the runner a result which is already known, and so can neither fail nor skip."""

    def __init__(self, title: str, tell: Callable[..., None]) -> None:
        self.title = title
        self.tell = tell
        super().__init__("tell")

    def shortDescription(self) -> str:
        return self.title


def _check(check: CheckResult) -> _Replay:
    def tell(set_score: Callable[[float], None]) -> None:
        set_score(float(check.score))

    scored = partial_credit(float(check.max_score))(tell)
    return _Replay(printable(check.title) or check.id, visibility(check.visibility)(scored))


def _standing(standing: Standing) -> _Replay:
    def tell(set_leaderboard_value: Callable[[float | None], None]) -> None:
        set_leaderboard_value(standing.value)

    return _Replay(standing.name, leaderboard(standing.name, "asc")(tell))


def results(report: Report, adjustments: Sequence[Adjustment] = ()) -> dict[str, Any]:
    """Every check as a test, in the rubric's order. `Report.error` is for staff, so its text is left out."""
    replays = [_check(check) for check in report.checks]
    if report.standing and report.standing.value is not None and math.isfinite(report.standing.value):
        replays.append(_standing(report.standing))
    runner = JSONTestRunner(stream=io.StringIO(), buffer=False, stdout_visibility="hidden")
    runner.run(unittest.TestSuite(replays))
    replayed: dict[str, Any] = runner.json_data

    for test, check in zip(replayed["tests"], report.checks, strict=True):
        # The runner goes by points, and would pass a failed check that is worth none.
        test["status"] = "passed" if check.verdict == "passed" else "failed"
        test["output"] = _clip(printable(check.feedback))
        test["output_format"] = "text"
        if check.curve:
            from grader.report.plot import illustrated

            test |= {"output": illustrated(test["output"], check.curve), "output_format": "html"}
        test["extra_data"] = {"check": check.id, "verdict": check.verdict, "mistakes": list(check.mistakes)}
    # It timed the replay, not the grading.
    del replayed["execution_time"]
    return replayed | {
        "score": final_score(report, adjustments),
        "output": _clip(summary(report, adjustments)),
        # The default at the top level is HTML.
        "output_format": "text",
        "test_name_format": "text",
        "extra_data": {"grader_error": bool(report.error), "versions": dict(versions())},
    }


def encode(results: dict[str, Any]) -> bytes:
    """Strict JSON: a NaN is a ValueError here rather than a lost grade on Gradescope."""
    return json.dumps(results, allow_nan=False).encode() + b"\n"


def _clip(text: str) -> str:
    if len(text) <= MAX_OUTPUT:
        return text
    half = MAX_OUTPUT // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
