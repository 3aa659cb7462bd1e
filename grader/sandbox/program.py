"""A submission in the form that a worker loads, and what loading it reports."""

from msgspec import Struct


class Program(Struct, frozen=True):
    """Everything that a worker is given of a submission."""

    # By relative path: the student's files and those the lab provides. Student code reads them by that path.
    files: dict[str, bytes]
    # The paths that hold the student's own code, as they appear in code objects and in `Frame.file`.
    own: frozenset[str]
    # Dotted names of the installed modules that the code imports, so that heavy ones can be loaded ahead.
    imports: frozenset[str]


class Skipped(Struct, frozen=True):
    """A top-level statement that did not run to its end, and why."""

    file: str
    line: int
    cause: str
