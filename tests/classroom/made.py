"""A small lab, solutions to it, and downloads laid out as the platforms lay them out."""

import csv
import zipfile

RUBRIC = """\
format: 1
title: Lab 1
file: linreg.py
limits: {cpu_seconds: 0.3}
data:
  plane: {generate: linear, rows: 8, features: 2, noise: 0.3, seed: 1}
tasks:
  predict: {method: evaluate, call: "predictions = predict(X, w)"}
  cost: {method: evaluate, call: "cost = cost(X, y, w)"}
checks:
  predict: {title: Predictions, task: predict, data: plane, points: 6}
  cost: {title: The secret cost, task: cost, data: plane, points: 4, visibility: after_published}
"""
POLICY = "policy:\n  late: {percent: 10, due: 2026-02-03 23:59 America/New_York}\n"

RIGHT = """\
def predict(X, w):
    return w[0] + X @ w[1:]


def cost(X, y, w):
    return ((w[0] + X @ w[1:] - y) ** 2).sum() / 2
"""
# Scores 8 of 10, for the slip cost_scale.
SLIP = RIGHT.replace(" / 2", "")
# Scores 6, for a reason that no known mistake explains.
ODD = RIGHT.replace(" / 2", " / 2 + abs(X).max() ** 1.7")
LOOP = RIGHT + "\ndef cost(X, y, w):\n    while True:\n        pass\n"


def lay_out(path, files):
    """Write files, given by name, as a folder or as a zip."""
    files = {name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()}
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).mkdir() if name.endswith("/") else (path / name).write_bytes(data)
    return path


def gradescope(*submissions):
    """From (time, source, submitters), each submitter being (name, sid, email)."""
    files, lines = {}, ["---"]
    for number, (time, source, submitters) in enumerate(submissions, 900001):
        files[f"assignment_1_export/submission_{number}/linreg.py"] = source
        lines += [f"submission_{number}:", "  :submitters:"]
        for name, sid, email in submitters:
            lines += [f"  - :name: {name}", f"    :sid: {sid}", f"    :email: {email}"]
        lines += [f"  :created_at: {time}", "  :results:", "    tests: []", "  :history: []"]
    return files | {"assignment_1_export/submission_metadata.yml": "\n".join(lines) + "\n"}


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8", newline="") as stream:
        return {row["id"]: row for row in csv.DictReader(stream)}


def scores(out):
    return {key: (row["score"], row["status"]) for key, row in grades(out).items()}


def contents(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}
