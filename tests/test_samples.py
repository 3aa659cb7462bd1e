"""Every sample submission gets the grade that its expected.yaml states."""

import json
from pathlib import Path

import pytest
import yaml

from grader.rubric.load import shipped

SAMPLES = Path(__file__).parents[1] / "submissions_sample"
EXPECTED = {
    folder.name: yaml.safe_load((folder / "expected.yaml").read_bytes())
    for folder in sorted(SAMPLES.iterdir())
    if folder.is_dir()
}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_gets_its_grade(grader, tmp_path, name):
    expected = EXPECTED[name]
    done = grader("grade", expected["rubric"], SAMPLES / name, "--json", tmp_path / "results.json")
    assert done.returncode == 0, done.stderr

    results = json.loads((tmp_path / "results.json").read_bytes())
    checks = [test["extra_data"] for test in results["tests"]]
    not_passed = {check["check"]: check["verdict"] for check in checks if check["verdict"] != "passed"}
    assert not_passed == expected["verdicts"]
    assert {mistake for check in checks for mistake in check["mistakes"]} == set(expected["mistakes"])
    assert results["score"] == expected["score"]
    full_marks = results["score"] == sum(test["max_score"] for test in results["tests"])
    assert full_marks == (not not_passed)


@pytest.mark.parametrize("rubric", shipped())
def test_rubric_has_a_right_and_a_wrong_sample(rubric):
    verdicts = [expected["verdicts"] for expected in EXPECTED.values() if expected["rubric"] == rubric]
    assert {} in verdicts
    assert any(verdicts)
