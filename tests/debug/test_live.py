"""--pdb and --watch, on a terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import needs
import pytest
from debug.made import BATCH, DOUBLED, MISFIT, SAMPLES, lay_out


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self.descriptor, self.unread = process, descriptor, b""

    def until(self, text):
        """What appears up to and with `text`."""
        deadline = time.monotonic() + 60
        while text.encode() not in self.unread:
            assert time.monotonic() < deadline, self.unread.decode()
            if select.select([self.descriptor], [], [], 1)[0]:
                self.unread += os.read(self.descriptor, 1 << 16)
        seen, _, self.unread = self.unread.partition(text.encode())
        return seen.decode() + text

    def type(self, line, until="(Pdb) "):
        os.write(self.descriptor, f"{line}\n".encode())
        return self.until(until).partition("\n")[2]


@contextmanager
def terminal(*args):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "grader", "debug", *map(str, args)]
    environment = os.environ | {"TERM": "dumb"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_pdb_stops_at_the_start_with_the_failing_inputs(tmp_path):
    with terminal(*lay_out(tmp_path, BATCH), "--pdb") as ta:
        assert "fit()\r\n-> A = with_ones(X)" in ta.until("(Pdb) ")
        assert "(2, [0.0, 1.0])" in ta.type("p iterations, y.tolist()")
        assert "with_ones()" in ta.type("s")
        assert "grader" not in ta.type("where")
        # Thinking is not the student's time, which is half a second here.
        time.sleep(1.6)
        assert "--Return--" in ta.type("r")
        ta.type("c", until="The call gave weights = [0.18, -0.01]")
        assert ta.process.wait(30) == 0


def test_pdb_stops_again_where_an_exception_is_raised(tmp_path):
    with terminal(*lay_out(tmp_path, MISFIT), "--pdb") as ta:
        ta.until("(Pdb) ")
        shown = ta.type("c")
        assert shown.index("about to fail") < shown.index("ValueError") < shown.index("-> return A.T @ w")
        assert "(9, 4)" in ta.type("A.shape")
        os.write(ta.descriptor, b"q\n")
        assert ta.process.wait(30) == 0


def test_pdb_is_confined_and_its_text_stays_text(tmp_path):
    planted = tmp_path / "planted.txt"
    planted.write_text("for staff")
    with terminal(*lay_out(tmp_path, BATCH), "--pdb") as ta:
        ta.until("(Pdb) ")
        assert "Error" in ta.type(f"p open({str(planted)!r}).read()")
        assert "Error" in ta.type(f"p open({str(planted)!r}, 'w')")
        assert "ModuleNotFoundError" in ta.type("import reference")
        assert r"\x1b[31m" in ta.type("print(chr(27) + '[31m')")
        ta.type("while True: pass", until="0.5 s")
        assert ta.process.wait(30) == 0
    assert planted.read_text() == "for staff"


@pytest.mark.parametrize(
    ("lab", "sample", "function"),
    [("polynomial_lab", "stopping_rule", "fit_SGD()"), ("ng_c1w2", "cost_not_summed", "compute_cost()")],
)
def test_pdb_finds_a_method_and_a_notebooks_function(lab, sample, function):
    with terminal(lab, SAMPLES / f"{lab}_{sample}", "--pdb") as ta:
        assert f"{function}\r\n-> " in ta.until("(Pdb) ")
        os.write(ta.descriptor, b"\x04")
        assert ta.process.wait(30) == 0


@needs.gvisor
def test_pdb_works_without_landlock(tmp_path):
    command = [
        *needs.UNDER_GVISOR,
        sys.executable,
        "-m",
        "grader",
        "debug",
        *lay_out(tmp_path, BATCH),
        "--pdb",
    ]
    done = subprocess.run(command, input="n\np A.shape\nc\n", capture_output=True, text=True, timeout=120)
    assert "-> A = with_ones(X)" in done.stdout, done.stderr
    assert "(Pdb) (2, 2)" in done.stdout


def test_watch_grades_each_save(tmp_path):
    rubric, work = lay_out(tmp_path, BATCH)
    with terminal(rubric, work, "--watch", "--script", work / "again.py") as ta:
        assert "batch_instead_of_sgd" in ta.until("Watching")
        (work / "linreg.py").unlink()
        lay_out(tmp_path, DOUBLED)
        assert "cost_scale" in ta.until("Watching")
        lay_out(tmp_path)
        assert "Score: 10 / 10" in ta.until("Watching")
        ta.process.send_signal(signal.SIGINT)
        assert ta.process.wait(30) == 0


def test_watch_and_pdb_exclude_each_other(debug):
    assert "--watch cannot be used with --pdb" in debug("", "--watch", "--pdb", status=2)
