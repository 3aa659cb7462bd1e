"""Arguments and options that several commands share."""

from pathlib import Path

import click

import grader

trusted = click.option(
    "--trusted",
    is_flag=True,
    help="Do not confine the code: only for code that you trust. Time limits still apply.",
)


def local_or_sample(path: Path) -> Path:
    """`path`, unless it does not exist and names one of the samples that come with the grader."""
    if path.parts[:1] != ("submissions_sample",) or path.exists():
        return path
    package = Path(grader.__file__).parent
    return next((home / path for home in (package, package.parent) if (home / path).exists()), path)
