"""Where things are under $AUTOGRADER_ROOT. run_autograder and setup.sh name the same places."""

import os
from pathlib import Path
from typing import NamedTuple

# In the bundle, and so in source/: the rubric with its files, and one folder for all that is ours.
RUBRIC = "rubric.yaml"
OURS = "linreg-grader"
FAILED = f"{OURS}/failed.json"


class Layout(NamedTuple):
    source: Path
    submission: Path
    metadata: Path
    results: Path

    @property
    def secrets(self) -> tuple[Path, ...]:
        """Closed to student code. The metadata holds earlier results, hidden checks included."""
        return tuple(path for path in (self.source, self.metadata, self.results.parent) if path.exists())


def layout() -> Layout:
    root = Path(os.environ.get("AUTOGRADER_ROOT") or "/autograder")
    return Layout(
        root / "source", root / "submission", root / "submission_metadata.json", root / "results/results.json"
    )
