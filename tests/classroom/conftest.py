import pytest
from classroom.made import RUBRIC


@pytest.fixture
def batch(grader, tmp_path):
    """Run `grader batch` in the test's folder, on its rubric.yaml and `class`, into `out`."""
    (tmp_path / "rubric.yaml").write_text(RUBRIC)

    def run(*options, download="class", out="out", status=0):
        done = grader("batch", "rubric.yaml", download, "--out", out, *options, cwd=tmp_path)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
