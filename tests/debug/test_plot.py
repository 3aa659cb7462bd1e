"""The cost plot in Gradescope's results."""

import base64
import html
import io
import json
import re
import subprocess
import sys

import pytest
from debug.made import BATCH, RUBRIC, lay_out
from PIL import Image

from grader.report.gradescope import results
from grader.results import CheckResult, CostCurve, Report


def picture(output):
    (data,) = re.findall(r'<img [^>]*src="data:image/png;base64,([^"]+)"', output)
    return Image.open(io.BytesIO(base64.b64decode(data)))


def graded(grader, folder, rubric):
    assert (
        grader("grade", *lay_out(folder, BATCH, rubric=rubric), "--json", folder / "out.json").returncode == 0
    )
    return {
        test["extra_data"]["check"]: test for test in json.loads((folder / "out.json").read_text())["tests"]
    }


def test_one_failed_descent_carries_the_plot(grader, tmp_path):
    tests = graded(grader, tmp_path, RUBRIC)
    assert [name for name, test in tests.items() if test["output_format"] == "html"] == ["toy"]
    assert len(picture(tests["toy"]["output"]).getcolors()) == 4
    assert "0.350650" in tests["toy"]["output"]
    assert len(tests["toy"]["output"]) < 10_000


def test_there_is_no_plot_where_numbers_are_withheld(grader, tmp_path):
    tests = graded(grader, tmp_path, f"{RUBRIC}feedback: hint\n")
    assert not any("<img" in test["output"] for test in tests.values())


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ((None, None, None), (3, 2, 1)),
        ((1e10, 1.7e308, None), (3, 2, 1)),
        ((0, 0, 0), (0, 0, 0)),
        ((5e-324, -1, 1e-300), (1e-320, 0, 5e-324)),
        ((1, 1, 1), (1e305, 1.7e308, None)),
    ],
)
def test_any_curve_is_drawn_and_the_text_stays_text(actual, expected):
    text = '</pre><script>"' + "'" * 50_000
    curve = CostCurve((1, 2, 10**9), actual, expected)
    check = CheckResult("toy", "Toy", "visible", "wrong", 0, 1, text, curve=curve)
    output = results(Report("Lab", (check,)))["tests"][0]["output"]
    assert picture(output).size == (640, 320)
    assert html.unescape(re.match("<pre>([^<]*)</pre>", output)[1]).startswith(text[:100])
    assert len(output) < 30_000


def test_nothing_is_imported_for_a_plot_that_is_not_needed():
    code = "import sys, grader.report.gradescope; print({'PIL', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
