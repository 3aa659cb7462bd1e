"""Turns an upload into the program that is graded."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from grader.results import Verdict
from grader.sandbox.program import Program, Skipped
from grader.submission.names import is_code, is_named
from grader.submission.upload import Upload


class Submission(Struct, frozen=True):
    program: Program
    notes: tuple[str, ...] = ()
    ambiguous: bool = False
    absent: dict[str, tuple[Verdict, str]] = {}
    unparsed: tuple[Skipped, ...] = ()
    blank: frozenset[str] = frozenset()
    sources: dict[str, str] = {}

    def locate(self, file: str, line: int) -> tuple[str, str]:
        lines = self.sources.get(file, "").split("\n")
        return f"{file}, line {line}", lines[line - 1].strip() if 0 < line <= len(lines) else ""


def prepare(
    upload: Upload, wanted: Mapping[str, Sequence[tuple[str, ...]]], provided: Mapping[str, bytes]
) -> Submission:
    files: dict[str, bytes] = {}
    absent: dict[str, tuple[Verdict, str]] = {}
    for name in wanted:
        found = [path for path in upload.files if is_code(path) and is_named(path, name)]
        if found:
            files[name] = upload.files[found[0]]
        else:
            absent[name] = upload.refusal or ("missing", f"The submission has no {name}.")
    sources = {name: data.decode(errors="replace") for name, data in files.items()}
    program = Program({**files, **provided}, frozenset(files), frozenset())
    return Submission(program, upload.notes, absent=absent, sources=sources)
