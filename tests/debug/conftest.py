import pytest
from debug.made import RUBRIC, lay_out


@pytest.fixture
def debug(grader, tmp_path):
    """Run `grader debug` in a fresh folder, on the right solution with some functions replaced."""

    def run(change, *options, rubric=RUBRIC, status=0):
        paths = lay_out(tmp_path, change, rubric=rubric)
        done = grader("debug", *paths, *options, cwd=tmp_path, env={"COLUMNS": "140"})
        assert done.returncode == status, done.stderr
        assert status or not done.stderr
        return done.stderr if status else done.stdout

    return run
