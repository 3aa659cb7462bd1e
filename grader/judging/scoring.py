"""Points for each finding. A slip is charged once, in the first task where it shows."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from grader.judging.findings import Finding
from grader.rubric.model import Check


class Score(NamedTuple):
    points: float
    # The checks, in other tasks, at which this one's slips were paid for.
    paid_at: tuple[Check, ...] = ()
    # The prerequisite for whose sake the check is skipped.
    blocked_by: Check | None = None


def is_forgivable(finding: Finding, credits: Mapping[str, float]) -> bool:
    """Whether all that is wrong is slips, in their usual forms."""
    return finding.explained and all(
        each.usual and each.id in credits for each in (*finding.mistakes, *finding.rival)
    )


def score(findings: Iterable[Finding], credits: Mapping[str, float]) -> dict[str, Score]:
    """`findings` run from the least secret to the most, so no score depends on a more secret check."""
    charged: dict[tuple[str, str], Check] = {}
    unmet: dict[str, Check] = {}
    scores = {}
    for finding in findings:
        check = finding.check
        if blocker := next((unmet[other] for other in check.requires if other in unmet), None):
            scores[check.id], unmet[check.id] = Score(0, blocked_by=blocker), blocker
            continue
        # A check that is worth nothing cannot be where a slip is paid for.
        first = {
            each.key: (charged.setdefault if check.points else charged.get)(each.key, check)
            for each in finding.mistakes
        }
        if finding.verdict == "passed":
            scores[check.id] = Score(check.points)
        elif is_forgivable(finding, credits):
            share = math.prod(credits[id] for (id, _), at in first.items() if at.task is check.task)
            elsewhere = {at.id: at for at in first.values() if at.task is not check.task}
            scores[check.id] = Score(
                check.points if share == 1 else round(check.points * share, 10), tuple(elsewhere.values())
            )
        else:
            scores[check.id], unmet[check.id] = Score(0), check
    return scores
