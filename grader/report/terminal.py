"""A Report in the terminal, hidden checks included and marked."""

import re
import textwrap

from rich.console import Console
from rich.text import Text

from grader.report import GRADER_FAILED
from grader.report.text import out_of, printable, remarks, totals
from grader.results import CheckResult, Report

_MAX_WIDTH = 100


def show(report: Report, console: Console) -> None:
    width = max(40, min(console.width, _MAX_WIDTH))
    if report.error:
        blocks = [[_wrap(GRADER_FAILED, width, "bold red")], [Text(printable(report.error))]]
    else:
        blocks = [
            [_wrap(note, width, "dim") for note in report.notes],
            [line for check in report.checks for line in _check(check, width)],
            [_wrap(line, width, "bold") for line in totals(report, hidden=True)],
            [_wrap(report.advice, width, "yellow")] if report.advice else [],
        ]
    lines = [_wrap(report.title, width, "bold")]
    for block in filter(None, blocks):
        lines += [Text(), *block]
    console.print(Text("\n").join(lines), soft_wrap=True)


def _check(check: CheckResult, width: int) -> list[Text]:
    mark, colour = ("✓", "green") if check.verdict == "passed" else ("✗", "red")
    heading = Text.assemble((f"{mark} ", colour), printable(check.title), (f"  {remarks(check)}", "dim"))
    score = out_of(check.score, check.max_score)
    heading.append(" " * max(2, width - heading.cell_len - len(score)) + score, colour)
    return [heading, _wrap(check.feedback, width, indent="    ")] if check.feedback else [heading]


def _wrap(text: str, width: int, style: str = "", indent: str = "") -> Text:
    """Fold long lines under their own indentation. Short ones, and so tables, stay as they are."""
    lines = []
    for line in printable(text).splitlines():
        margin = indent + re.split(r"\S", line)[0][: width // 2]
        lines.append(textwrap.fill(line, width, initial_indent=indent, subsequent_indent=margin))
    return Text("\n".join(lines), style)
