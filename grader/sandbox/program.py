"""A submission in the form that a worker loads, and what loading it reports."""

from typing import Literal

from msgspec import Struct


class Statement(Struct, frozen=True):
    """A top-level statement, compiled on its own so that the rest can run if it fails."""

    line: int
    # A marshalled code object; empty when the statement has a syntax error.
    code: bytes
    # "plain" cannot take long, "setup" seldom does, and "driver" has a loop or calls the student's own code.
    kind: Literal["plain", "import", "setup", "driver"] = "driver"
    # The names that it sets, which must not keep an earlier value if it is skipped. "*" is a star import.
    binds: tuple[str, ...] = ()
    # Those of `binds` that it is meant to define, rather than use as a variable of the driver code.
    defines: tuple[str, ...] = ()
    # The items and attributes that it sets, as (name, "item" or "attribute", key). A key of None is unknown.
    parts: tuple[tuple[str, str, str | None], ...] = ()
    # The syntax error.
    error: str = ""
    # A definition compiled without its annotations, to fall back on if they name something that is missing.
    unannotated: bytes = b""


class Module(Struct, frozen=True):
    """One of the student's Python files or notebooks."""

    statements: tuple[Statement, ...]
    # Names that only the block under `if __name__ == "__main__"` sets, with the line that sets each.
    main_only: dict[str, int] = {}
    # It has relative imports, so it must be loaded as part of a package.
    relative: bool = False


class Program(Struct, frozen=True):
    """Everything that a worker is given of a submission."""

    # By relative path: the student's files and those the lab provides. Student code reads them by that path.
    files: dict[str, bytes]
    # The paths that hold the student's own code, as they appear in code objects and in `Frame.file`.
    own: frozenset[str]
    # Dotted names of the installed modules that the code imports, so that heavy ones can be loaded ahead.
    imports: frozenset[str]
    # By path. An own file that is not here is loaded in one piece.
    modules: dict[str, Module] = {}
    # The path that stands for each of the rubric's file names. If None, each own file stands for itself.
    entries: dict[str, str] | None = None
    # The folders in which imports are looked for, in order.
    search: tuple[str, ...] = ("",)


class Skipped(Struct, frozen=True):
    """A top-level statement that did not run to its end, and why."""

    file: str
    line: int
    cause: str
    # The module whose import failed.
    module: str = ""
