"""The zip to upload to Gradescope: the rubric, its files, the grader and the two scripts."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import grader
import reference
from grader.engine import failed
from grader.errors import UserError
from grader.gradescope.layout import FAILED, OURS
from grader.report.gradescope import encode, results
from grader.report.versions import versions
from grader.rubric.model import Rubric
from grader.storage import shipped_path

_HERE = Path(__file__).parent
_PINS = _HERE / "requirements.txt"
_SCRIPTS = {"setup.sh": _HERE / "setup.sh", "run_autograder": shipped_path("run_autograder")}
# Only a wheel has these inside the package, and its bundle should equal a checkout's.
_WHEEL_ONLY = ("rubrics", "submissions_sample", "run_autograder")
# The libraries whose version can change what student code computes.
_NUMERICAL = ("numpy", "pandas")


def build(rubric: Rubric) -> bytes:
    """The same rubric and grader give the same bytes, wherever and whenever they are bundled."""
    for name in rubric.files:
        if name.split("/")[0] in (OURS, *_SCRIPTS):
            raise UserError(
                f"The bundle needs the name of the rubric's file {name}. Please rename that file."
            )
    failure = results(failed(rubric, "The grader did not start."))
    # They are this machine's, not Gradescope's.
    del failure["extra_data"]["versions"]
    files = {
        **rubric.files,
        **dict(_code()),
        **{name: _text(path) for name, path in _SCRIPTS.items()},
        f"{OURS}/requirements.txt": _text(_PINS) + "".join(f"{each}\n" for each in rubric.packages).encode(),
        FAILED: encode(failure),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # Dated 1980.
            entry.create_system = 3  # Unix, so that the mode counts.
            entry.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            # Stored as it is: compressed bytes differ between builds of zlib.
            archive.writestr(entry, files[name], zipfile.ZIP_STORED)
    return buffer.getvalue()


def differences(rubric: Rubric) -> list[str]:
    """Why a grade on Gradescope might not be the grade here."""
    pins = dict(re.findall(r"^(\S+)==(\S+)", _PINS.read_text("utf-8"), re.MULTILINE))
    said = [
        f"Gradescope will have {name} {pins[name]}, but {local} is installed here, so grades may differ."
        for name, local in versions()
        if name in _NUMERICAL and local.split(".")[:2] != pins[name].split(".")[:2]
    ]
    if loose := [each for each in rubric.packages if "==" not in each and each not in pins]:
        said.append(f"Gradescope will have the newest {', '.join(loose)} for Python 3.10, whatever is here.")
    return said


def _code() -> Iterator[tuple[str, bytes]]:
    for package in (grader, reference):
        folder = Path(package.__path__[0])
        for path in filter(Path.is_file, folder.rglob("*")):
            parts = path.relative_to(folder).parts
            if parts[0] not in _WHEEL_ONLY and not any(
                part.startswith((".", "__pycache__")) for part in parts
            ):
                yield "/".join((OURS, package.__name__, *parts)), path.read_bytes()


def _text(path: Path) -> bytes:
    """With line feeds, even from a checkout made on Windows."""
    return path.read_text("utf-8").encode()
