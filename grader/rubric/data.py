"""Make a rubric's data sets: inline, generated or read from a CSV file."""

import math
from typing import Any

import numpy as np
from msgspec import structs

from grader.errors import UserError
from grader.rubric import document
from grader.rubric.errors import Errors
from grader.rubric.files import Folder
from grader.rubric.model import DataSet
from grader.tables import MAX_CELLS, numbers, read_table
from reference.conventions import Array
from reference.datasets import generate

# For each source, the keys that it needs and those that it allows.
_SOURCES = {
    "generate": (("rows",), ("features", "noise", "scale", "seed", "test_rows")),
    "csv": (("target",), ("columns", "test_rows")),
    "X": ((), ("y", "X_test", "y_test")),
}
DEFAULT_TEST_ROWS = 8


def build(name: str, entry: document.Data, seed: int, folder: Folder, errors: Errors) -> DataSet | None:
    path = ("data", name)
    given = {key: value for key, value in structs.asdict(entry).items() if value is not None}
    source = next((key for key in _SOURCES if key in given), None)
    if errors.under(path):
        return None
    if source is None:
        errors.add(path, f"the data set {name!r} needs `X` and `y`, or `generate`, or `csv`.")
        return None
    needed, allowed = _SOURCES[source]
    for key in given.keys() - {source, *needed, *allowed}:
        errors.add((*path, key), f"`{key}` does not go with `{source}`.")
    if missing := [key for key in needed if key not in given]:
        errors.add(path, f"`{source}` needs `{missing[0]}` beside it.")
        return None
    try:
        if source == "csv":
            return _from_csv(name, given, folder)
        return DataSet(name, _inline(given) if source == "X" else _generated(given, seed))
    except UserError as error:
        errors.add((*path, source), str(error))
        return None


def _count(test_rows: float, rows: int) -> int:
    """Below 1, `test_rows` is a share of the rows."""
    return math.ceil(round(test_rows * rows, 9) if test_rows < 1 else test_rows)


def _generated(given: dict[str, Any], seed: int) -> dict[str, Array]:
    rows, features = given["rows"], given.get("features", 1)
    test_rows = _count(given.get("test_rows", DEFAULT_TEST_ROWS), rows)
    if (rows + test_rows) * features > MAX_CELLS:
        raise UserError(f"a data set may hold {MAX_CELLS:,} numbers at most.")
    noise, scale = given.get("noise", 0.3), given.get("scale", 1)
    X, y, X_test, y_test = generate(
        given["generate"], rows, features, noise, given.get("seed", seed), test_rows
    )
    return {"X": X, "y": scale * y, "X_test": X_test, "y_test": scale * y_test}


def _inline(given: dict[str, Any]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for features, target in (("X", "y"), ("X_test", "y_test")):
        if features not in given:
            continue
        rows = [row if isinstance(row, list) else [row] for row in given[features]]
        widths = {len(row) for row in rows} | ({arrays["X"].shape[1]} if arrays else set())
        if not rows or len(widths) > 1 or 0 in widths:
            raise UserError(f"{features} needs rows that all have the same number of features.")
        arrays[features] = np.array(rows, dtype=float)
        if target in given:
            if len(given[target]) != len(rows):
                raise UserError(
                    f"{features} has {len(rows)} rows, but {target} has {len(given[target])} values."
                )
            arrays[target] = np.array(given[target], dtype=float)
    return arrays


def _from_csv(name: str, given: dict[str, Any], folder: Folder) -> DataSet:
    titles = given.get("columns", [])
    table = read_table(folder.read(given["csv"]), given["csv"], wanted=[given["target"], *titles])
    target = table.column(given["target"])
    # A column without a title is the index that pandas and R write.
    columns = [table.column(title) for title in titles] or [
        index for index, title in enumerate(table.header) if index != target and title
    ]
    held_out = _count(given.get("test_rows", 0), len(table.rows))
    if not columns or target in columns:
        raise UserError(f"{table.name} needs at least one column of features, apart from the target.")
    if len(table.rows) <= held_out:
        raise UserError(f"{table.name} has {len(table.rows)} rows, which leaves none to train on.")
    try:
        values = np.array(numbers(table, [*columns, target]))
    except UserError as error:
        advice = "" if titles else " To leave a column out, list the others under `columns`."
        raise UserError(f"{error}{advice}") from None
    split = len(values) - held_out
    arrays = {"X": values[:split, :-1].copy(), "y": values[:split, -1].copy()}
    if held_out:
        arrays |= {"X_test": values[split:, :-1].copy(), "y_test": values[split:, -1].copy()}
    return DataSet(name, arrays, tuple(table.header[index] for index in columns))
