"""Read Gradescope's submission_metadata.json. Imports only the standard library, as the fallback needs it."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


class Earlier(NamedTuple):
    """An earlier submission of the same student or group."""

    time: datetime
    score: float | None
    # None where Gradescope left out the results.
    leaderboard: list[Json] | None


class Metadata(NamedTuple):
    submitted: datetime
    due: datetime | None
    # Oldest first, and without those that are known to have gone ungraded.
    earlier: list[Earlier]


def ungraded(path: Path) -> list[str]:
    """The times of the earlier submissions that got no grade of their own, and so are not attempts.

    Gradescope promises the results of the latest submission only, so each run's results hand this list on.
    """
    return _ungraded(json.loads(path.read_bytes()))


def read_metadata(path: Path) -> Metadata:
    raw = json.loads(path.read_bytes())
    submitted = _time(raw["created_at"])
    skipped = set(map(_time, _ungraded(raw)))
    history = sorted(map(_earlier, raw.get("previous_submissions") or ()), key=lambda each: each.time)
    # On a regrade, later submissions may exist.
    earlier = [each for each in history if each.time < submitted and each.time not in skipped]
    return Metadata(submitted, _due(raw), earlier)


def _ungraded(raw: Json) -> list[str]:
    times: set[str] = set()
    for previous in raw.get("previous_submissions") or ():
        ours = (previous.get("results") or {}).get("extra_data") or {}
        times.update(ours.get("ungraded", ()))
        if previous.get("autograder_error") or ours.get("grader_error") or ours.get("over_limit"):
            times.add(previous["submission_time"])
    return sorted(times)


def _earlier(previous: Json) -> Earlier:
    results = previous.get("results") or {}
    score = results.get("score", previous.get("score"))
    return Earlier(
        _time(previous["submission_time"]),
        None if score in (None, "") else float(score),
        results.get("leaderboard"),
    )


def _due(raw: Json) -> datetime | None:
    """A group shares one score, so the latest of its members' dates holds: no extension is ever lost."""
    general = (raw.get("assignment") or {}).get("due_date")
    dates = [(user.get("assignment") or {}).get("due_date") or general for user in raw.get("users") or [{}]]
    return max(map(_time, filter(None, dates)), default=None)


def _time(text: str) -> datetime:
    moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if moment.tzinfo is None:
        raise ValueError(f"The time {text!r} in the submission's metadata has no offset.")
    return moment
