"""The part of a reproduction script that is the same for every check. Its source is copied into each."""

import ast
import contextlib
import copy
import io
import json
import os
import random
import sys
import tokenize
import types
from pathlib import Path
from typing import Any

import numpy as np


def load(path: Path) -> types.ModuleType:
    """Run your file one statement at a time, and skip those that fail, as the grader does."""
    if path.suffix.lower() == ".ipynb":
        cells = json.loads(path.read_bytes())["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    else:
        with tokenize.open(path) as file:
            texts = [file.read()]
    os.environ["MPLBACKEND"] = "Agg"
    sys.path.insert(0, str(path.resolve().parent))
    module = sys.modules["student"] = types.ModuleType("student")
    module.__file__ = str(path)
    for number, text in enumerate(texts, 1):
        place = f"{path}, cell {number}" if len(texts) > 1 else str(path)
        lines = ["" if line.startswith(("%", "!")) else line for line in text.split("\n")]
        try:
            statements = ast.parse("\n".join(lines), place).body
        except SyntaxError as error:
            print(f"Skipped {place}: line {error.lineno}: {error.msg}")
            continue
        for statement in statements:
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(compile(ast.Module([statement], []), place, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                print(f"Skipped {place}, line {statement.lineno}: {error!r}")
    return module


def agrees(actual: Any, expected: Any, allowed: Any) -> bool:
    """An expected NaN stands for any number. Axes of length 1 do not count."""
    if isinstance(expected, dict):
        found = {str(key): value for key, value in actual.items()} if isinstance(actual, dict) else {}
        values = [found.get(key) for key in expected]
        return found.keys() == expected.keys() and agrees(values, [*expected.values()], allowed)
    if isinstance(expected, list):
        is_as_long = isinstance(actual, list | tuple) and len(actual) == len(expected)
        return is_as_long and all(map(agrees, actual, expected, allowed))
    if expected is None or isinstance(expected, str):
        words = [
            str(each).strip().casefold().replace(" ", "_").replace("-", "_") for each in (actual, expected)
        ]
        return words[0] == words[1]
    try:
        numbers = np.asarray(actual, dtype=float).squeeze()
    except (TypeError, ValueError):
        return False
    if numbers.shape != np.shape(expected):
        return False
    return bool(np.all((np.abs(numbers - expected) <= allowed) | np.isnan(expected)))


def passes(student: types.ModuleType, run: Any, case: dict[str, Any]) -> bool:
    """Make one call, and show its results beside the expected ones."""
    print(f"\n{case['title']}")
    np.random.seed(0)
    random.seed(0)
    inputs = copy.deepcopy(case["inputs"])
    faults = 0
    for name, actual in run(student, **inputs).items():
        label = name.replace(":", " ")
        print(f"  your {label}: {actual}")
        if name in case["expected"]:
            is_right = agrees(actual, case["expected"][name], case["allowed"][name])
            print(f"  expected {label}: {case['expected'][name]}  <- {'agrees' if is_right else 'DIFFERS'}")
            faults += not is_right
    for name in case["unchanged"]:
        if not np.array_equal(inputs[name], case["inputs"][name]):
            print(f"  The call CHANGED its argument {name}.")
            faults += 1
    if case["note"]:
        print(f"  {case['note']}")
    return not faults


def main(file: str, run: Any, cases: list[dict[str, Any]]) -> None:
    places = sys.argv[1:] or [file, Path(file).name, str(Path(__file__).with_name(Path(file).name))]
    path = next((Path(each) for each in places if Path(each).is_file()), None)
    if path is None:
        sys.exit(f"{places[0]} is not here. Run this script beside it, or give its path.")
    student = load(path)
    verdicts = [passes(student, run, case) for case in cases]
    sys.exit(0 if all(verdicts) else 1)
