"""A stand-in for Gradescope's container, laid out and run as its documentation says."""

import compileall
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from grader.gradescope.bundle import build
from grader.rubric.load import load_rubric

LAB = """\
format: 1
title: Least squares
file: lab.py
data:
  plane: {generate: linear, rows: 12, features: 2, noise: 0.3, seed: 1}
  houses: {csv: data/houses.csv, target: price}
  split: {X: [[0], [1], [2]], y: [1, 3, 5], X_test: [[3], [4]], y_test: [9, 11]}
tasks:
  fit: {method: least_squares, call: "weights = fit(X, y)"}
  forecast: {method: least_squares, call: "predictions = forecast(X, y, X_test)"}
checks:
  shown: {task: fit, data: plane, points: 6}
  secret: {task: fit, data: houses, points: 4, visibility: after_published}
"""

RIGHT = """\
import numpy as np

def fit(X, y):
    return np.linalg.lstsq(np.c_[np.ones(len(X)), X], y, rcond=None)[0]

def forecast(X, y, X_test):
    return np.c_[np.ones(len(X_test)), X_test] @ fit(X, y)
"""


class Container:
    def __init__(self, root):
        self.root = root
        self.source = root / "source"

    def unpack(self, bundle):
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            archive.extractall(self.source)
        shutil.copy(self.source / "run_autograder", self.root)
        (self.root / "run_autograder").chmod(0o755)

    def call(self, *command, **env):
        return subprocess.run(
            command,
            cwd=self.root,
            env={**os.environ, "AUTOGRADER_ROOT": str(self.root), **env},
            capture_output=True,
            text=True,
            timeout=900,
        )

    def submit(self, code=RIGHT, metadata=None, name="lab.py"):
        for folder in ("submission", "results"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
            (self.root / folder).mkdir()
        (self.root / "submission" / name).write_text(code)
        metadata = {"created_at": "2027-02-03T10:00:00.000000-08:00", **(metadata or {})}
        (self.root / "submission_metadata.json").write_text(json.dumps(metadata))

    def run(self, *command, status=0, **env):
        """The results. What only staff would see is left in `log`."""
        done = self.call(*command or ["./run_autograder"], **env)
        self.log = done.stdout + done.stderr
        assert done.returncode == status, self.log
        return json.loads((self.root / "results/results.json").read_bytes(), parse_constant=pytest.fail)

    def grade(self, code=RIGHT, metadata=None, **options):
        self.submit(code, metadata)
        return self.run(**options)


@pytest.fixture
def right():
    return RIGHT


@pytest.fixture
def lab(tmp_path):
    """Write the small lab's rubric, with further lines, and give its path."""

    def write(more=""):
        (tmp_path / "lab/data").mkdir(parents=True, exist_ok=True)
        (tmp_path / "lab/data/houses.csv").write_text("area,price\n1,3.1\n2,4.9\n3,7.2\n4,8.8\n5,11.3\n")
        (tmp_path / "lab/week3.yaml").write_text(LAB + more)
        return tmp_path / "lab/week3.yaml"

    return write


@pytest.fixture
def container(tmp_path):
    (tmp_path / "autograder").mkdir()
    return Container(tmp_path / "autograder")


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """The bundle's code with its bytecode, which takes longer to make than a grade."""
    template = Container(tmp_path_factory.mktemp("template"))
    template.unpack(build(load_rubric("sgd_lab")))
    compileall.compile_dir(template.source, quiet=1)
    return template.source / "linreg-grader/grader"


@pytest.fixture
def image(container, lab, compiled):
    """Unpack the small lab's bundle, with the tests' own environment in place of the one setup.sh makes."""

    def prepare(more=""):
        container.unpack(build(load_rubric(str(lab(more)))))
        shutil.copytree(compiled, container.source / "linreg-grader/grader", dirs_exist_ok=True)
        (container.root / "venv").symlink_to(sys.prefix)
        return container

    return prepare
