"""The `grader` command itself, and `grader grade`."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from grader import __version__

SAMPLE = "submissions_sample/correct"


def test_help_and_version(grader):
    assert grader("--version").stdout == f"linreg-grader {__version__}\n"
    listed = grader("--help").stdout.partition("Commands:")[2]
    assert {"grade", "batch", "bundle"} <= {line.split()[0] for line in listed.strip().splitlines()}


def test_a_right_solution_in_the_terminal_and_as_json(grader, tmp_path):
    done = grader("grade", "sgd_lab", SAMPLE, "--json", tmp_path / "new/results.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Score: 100 / 100" in done.stdout
    assert "0.410000" in done.stdout and "hidden" in done.stdout
    assert "\x1b" not in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert json.loads((tmp_path / "new/results.json").read_bytes())["score"] == 100


def test_a_zero_is_a_grade_and_the_students_text_does_not_drive_the_terminal(grader, tmp_path):
    (tmp_path / "linreg.py").write_text("def predict(X, w):\n    raise ValueError('\\x1b[2J[red]\\ud800é')\n")
    done = grader("grade", "sgd_lab", tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "Score: 0 / 100" in done.stdout
    assert "[red]" in done.stdout and "\x1b" not in done.stdout


def test_from_a_folder_with_modules_named_like_ours(grader, tmp_path):
    for name in ("reference", "yaml", "numpy", "click", "random"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    assert "Score: 100 / 100" in grader("grade", "sgd_lab", SAMPLE, cwd=tmp_path).stdout


def test_a_local_folder_wins_over_the_shipped_sample(grader, tmp_path):
    (tmp_path / SAMPLE).mkdir(parents=True)
    assert "Score: 0 / 100" in grader("grade", "sgd_lab", SAMPLE, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["grdae"], "No such command"),
        (["options"], "No such command"),
        (["grade", "sgd_lab"], "SUBMISSION"),
        (["grade", "sgd_lba", SAMPLE], "sgd_lab"),
        (["grade", "sgd_lab", "nowhere\x1b[2J"], "nowhere"),
        (["grade", "sgd_lab", SAMPLE, "--json", "."], "is a directory"),
        (["grade", "sgd_lab", "a_file", "--json", "./a_file"], "one of this command's inputs"),
        (
            ["grade", "sgd_lab", SAMPLE, "--json", "a_file/deeper/results.json"],
            "a_file/deeper: Not a directory",
        ),
    ],
)
def test_a_wrong_call_is_a_message_and_status_2(grader, tmp_path, args, said):
    (tmp_path / "a_file").touch()
    done = grader(*args, cwd=tmp_path)
    assert done.returncode == 2
    assert said in done.stderr
    assert "Traceback" not in done.stderr and "\x1b" not in done.stderr


def test_ctrl_c_ends_it_quietly_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "linreg.py").write_text("import time\ndef predict(X, w):\n    time.sleep(20)\n")
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "grader", "grade", "sgd_lab", tmp_path / "linreg.py"],
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with this signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any("linreg.py" in files for _, _, files in os.walk(scratch)):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == "Interrupted."
    assert process.returncode == 130
    assert not list(scratch.iterdir())
