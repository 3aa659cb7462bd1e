"""What the script for a student may and may not hold."""

import ast
import subprocess
import sys

import pytest
from debug.made import AT_ZERO, BATCH, DOUBLED, MISFIT, RIGHT, RUBRIC


def run(folder, *args):
    command = [sys.executable, "again.py", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def test_it_needs_only_numpy_and_passes_once_the_code_is_mended(debug, tmp_path):
    assert "repeats 'toy'" in debug(BATCH + "\n    np.loadtxt('gone.csv')", "--script", "again.py")
    nodes = ast.walk(ast.parse((tmp_path / "again.py").read_text()))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules - sys.stdlib_module_names == {"numpy"}
    assert "linreg.py is not here" in run(tmp_path).stderr
    done = run(tmp_path, "work/linreg.py")
    assert done.returncode == 1
    assert "0.181" in done.stdout
    (tmp_path / "linreg.py").write_text(RIGHT)
    assert run(tmp_path).returncode == 0


def test_an_exception_is_repeated_at_the_students_line(debug, tmp_path):
    debug(MISFIT, "--script", "again.py")
    assert "return A.T @ w" in run(tmp_path, "work/linreg.py").stderr


def test_hidden_data_stays_out(debug, tmp_path):
    assert "hidden check" in debug(DOUBLED, "--check", "secret", "--script", "again.py", status=2)
    only_hidden = DOUBLED.replace("** 2)", "** 2) / (2 if len(y) != 3 else 1)")
    assert "no visible check fails" in debug(only_hidden, "--script", "again.py", status=2)
    assert not (tmp_path / "again.py").exists()
    debug(DOUBLED, "--script", "again.py")
    assert "7.125" not in (tmp_path / "again.py").read_text()


def test_a_twin_stays_out(debug, tmp_path):
    said = debug("def cost(X, y, w):\n    return 0.5", "--script", "again.py", rubric=AT_ZERO, status=2)
    assert "similar data" in said
    assert not (tmp_path / "again.py").exists()


@pytest.mark.parametrize("level", ["hint", "verdict"])
def test_numbers_are_withheld_where_the_check_withholds_them(debug, tmp_path, level):
    debug(BATCH, "--check", "plane", "--script", "again.py", rubric=f"{RUBRIC}feedback: {level}\n")
    script = (tmp_path / "again.py").read_text()
    assert script.count("'expected': {}") == script.count("'expected':") > 0
    assert ("The check's own input" in script) == (level == "hint")
    assert "your weights" in run(tmp_path, "work/linreg.py").stdout


def test_a_changed_argument_is_noticed(debug, tmp_path):
    rubric = RUBRIC.replace("data: plane, points", "data: plane, demands: inputs_unchanged, points")
    debug(
        "def cost(X, y, w):\n    y -= predict(X, w)\n    return y @ y / 2",
        "--script",
        "again.py",
        rubric=rubric,
    )
    assert "CHANGED its argument y" in run(tmp_path, "work/linreg.py").stdout
