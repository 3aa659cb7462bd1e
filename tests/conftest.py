"""Fixtures for every area."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def grader():
    """Run the real command, in the checkout unless `cwd` is given. `env` adds to our own environment."""

    def run(*args, cwd=None, env=None):
        return subprocess.run(
            [sys.executable, "-m", "grader", *map(str, args)],
            cwd=cwd or CHECKOUT,
            env={**os.environ, "COLUMNS": "80", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run


def pytest_runtest_setup(item):
    for mark in item.iter_markers("lacks"):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {mark.args[0]}")
