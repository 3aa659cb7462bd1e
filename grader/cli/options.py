"""Arguments and options that several commands share."""

from collections.abc import Iterable
from pathlib import Path

import click

from grader.errors import UserError
from grader.storage import shipped_path

trusted = click.option(
    "--trusted",
    is_flag=True,
    help="Do not confine the code: only for code that you trust. Time limits still apply.",
)


def local_or_sample(path: Path) -> Path:
    """`path`, unless it does not exist and names one of the samples that come with the grader."""
    is_sample = path.parts[:1] == ("submissions_sample",) and shipped_path(path).exists()
    return shipped_path(path) if is_sample and not path.exists() else path


def spare_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that the command reads."""
    if output.exists() and any(map(output.samefile, inputs)):
        raise UserError(f"{output} is one of this command's inputs. Choose another file to write.")
