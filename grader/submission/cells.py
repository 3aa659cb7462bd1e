"""The Python text of a file or a notebook, as cells. A Python file is one cell."""

import io
import json
import tokenize

import msgspec
from msgspec import Struct

from grader.results import Verdict
from grader.submission.magics import RUNS_BODY, uncommented
from grader.submission.names import is_notebook

MAX_CHARACTERS = 1 << 20
# Bounds the memory that decoding takes, which a size in bytes does not.
MAX_JSON_VALUES = 3_000_000


class Unreadable(Exception):
    """A file from which no code can be had. The reason continues a sentence that starts with its name."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict, self.reason = verdict, reason


class Cell(Struct, frozen=True):
    """`code` has as many lines as `text`, which is what the student sees."""

    text: str
    code: str
    # Among all of a notebook's cells, from 1. Zero for a Python file.
    position: int = 0
    # The module that the cell saves with %%writefile.
    writes: str = ""


class _SavedCell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(Struct):
    cells: list[_SavedCell]


def read_cells(path: str, data: bytes) -> list[Cell]:
    # Renaming a notebook to .py is a common way to "convert" it.
    if is_notebook(path) or (data.startswith(b"{") and b'"cell_type"' in data):
        return _notebook_cells(data)
    text = _tidy(_decode(data))
    return [Cell(text, uncommented(text))]


def _decode(data: bytes) -> str:
    if 10 * data.count(b"\0") > len(data):
        raise Unreadable("raised", "is not plain UTF-8 text. Save it from a code editor, as UTF-8.")
    try:
        # An import accepts any bytes in a comment, so stray ones must not stop this either.
        start = io.BytesIO(data[:4096].decode(errors="replace").encode())
        encoding, _ = tokenize.detect_encoding(start.readline)
        if b"a = 1".decode(encoding) != "a = 1":
            raise LookupError(encoding)
        return data.decode(encoding, errors="replace")
    except (SyntaxError, LookupError, UnicodeError) as error:
        reason = "has a coding line that Python cannot use. Remove that line and save the file as UTF-8."
        raise Unreadable("raised", reason) from error


def _tidy(text: str) -> str:
    """One kind of line end, and nothing that the compiler or a message could not hold."""
    text = text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")


def _notebook_cells(data: bytes) -> list[Cell]:
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
        raise Unreadable("memory_limit", "holds too much saved output. Clear its outputs and resubmit.")
    try:
        # Jupyter writes with this module, so saved output may hold NaN or half of a surrogate pair.
        saved = msgspec.convert(json.loads(data.decode("utf-8-sig", errors="replace")), _Notebook).cells
    except RecursionError as error:
        raise Unreadable("memory_limit", "is nested too deeply to be a notebook.") from error
    except (ValueError, msgspec.ValidationError) as error:
        reason = f"is not a complete notebook ({error}). Save it again from Jupyter or Colab, and resubmit."
        raise Unreadable("raised", reason) from error
    cells = []
    size = 0
    for position, cell in enumerate(saved, 1):
        if cell.cell_type == "code" and cell.source:
            text = _tidy("".join(cell.source) if isinstance(cell.source, list) else cell.source)
            size += len(text) + 16
            if size > MAX_CHARACTERS:
                raise Unreadable("memory_limit", "holds more than 1 MB of code, which is the limit.")
            cells.append(_as_ipython_reads(text, position))
    return cells


def _as_ipython_reads(text: str, position: int) -> Cell:
    lines = text.split("\n")
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    indent = first[: len(first) - len(first.lstrip())]
    lines = [line.removeprefix(indent) for line in lines]
    if not first.lstrip().startswith("%%"):
        return Cell(text, "\n".join(lines), position)
    magic = RUNS_BODY.match(first.lstrip()[:200])
    if magic is None:
        return Cell(text, "\n" * (len(lines) - 1), position)
    lines[lines.index(first.removeprefix(indent))] = ""
    return Cell(text, "\n".join(lines), position, magic["module"] or "")
