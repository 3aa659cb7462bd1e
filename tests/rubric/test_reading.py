"""Rubrics and their data as people save them."""

import json

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.rubric.load import load_rubric, shipped

RUBRIC = """\
format: 1
title: no
file: lab.py
tolerance: {relative: 1e-6}
data:
  houses: {csv: houses.csv, target: price}
tasks:
  sgd: {method: sgd, call: "weights = fit(X, y, alpha, iterations)"}
checks:
  010: &first {task: sgd, data: houses, with: {alpha: 1e-3, iterations: 010}, points: 010}
  no: {<<: *first, points: 2.50, visibility: hidden}
"""
HOUSES = "size,price\n1.5,3\n2,4.25\n"


def load(folder, rubric=RUBRIC, houses=HOUSES, encoding="utf-8"):
    (folder / "rubric.yaml").write_bytes(rubric.encode(encoding))
    (folder / "houses.csv").write_bytes(houses.encode(encoding))
    return load_rubric(str(folder / "rubric.yaml"))


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {
            "rubric": RUBRIC.replace("\n", "\r\n"),
            "houses": HOUSES.replace("\n", "\r\n"),
            "encoding": "utf-8-sig",
        },
        {"encoding": "utf-16"},
        {"rubric": RUBRIC.replace("method: sgd", "Method: SGD").replace("hidden", "Hidden")},
        {"houses": "House prices\n\nSize; Price \n1,5;3\n;\n2;4,25\n"},
        {"houses": 'size,price\n1.5,$3.00 \n2,"$4.25"\n'},
        {"houses": "size;price\n1,5;3 €\n2;4,25 €\n"},
        {"houses": ",size,price\n0,1.5,3\n1,2,4.25\n"},
    ],
)
def test_values_mean_what_they_say(tmp_path, saved):
    rubric = load(tmp_path, **saved)
    first, second = rubric.checks
    assert (rubric.title, first.id, second.id) == ("no", "010", "no")
    assert (first.points, second.points, second.visibility) == (10, 2.5, "hidden")
    assert (first.settings, first.tolerance.relative) == (({"alpha": 0.001, "iterations": 10},), 1e-6)
    assert {name: array.tolist() for name, array in first.data[0].arrays.items()} == {
        "X": [[1.5], [2]],
        "y": [3, 4.25],
    }


def test_a_bad_cell_is_named(tmp_path):
    with pytest.raises(UserError, match=r"rubric.yaml:6:17: houses.csv, line 3, column 'price': 'n/a'"):
        load(tmp_path, houses="size,price\n1,3\n2,n/a\n")


def test_a_file_from_elsewhere_travels_with_the_rubric(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "shared.csv").write_text(HOUSES)
    rubric = load(tmp_path / "lab", RUBRIC.replace("houses.csv", "../shared.csv"))
    for name, data in rubric.files.items():
        (tmp_path / "a" / "b" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "a" / "b" / name).write_bytes(data)
    assert load_rubric(str(tmp_path / "a" / "b")).checks[0].data[0].arrays["y"].tolist() == [3, 4.25]


@settings(
    max_examples=300, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_any_damage_gives_a_rubric_or_a_placed_error(tmp_path, data):
    lines = (load_rubric(data.draw(st.sampled_from(shipped()))).files["rubric.yaml"]).decode().splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    junk = data.draw(
        st.sampled_from(["", " []", " {}", " 0", " x", " [[]]", " {a: b}", " [1, x]", " -1", " a.b = ()"])
    )
    lines[at] = lines[at].rpartition(":")[0] + ":" + junk + "}" * ("{" in lines[at].rpartition(":")[0])
    try:
        assert load(tmp_path, "\n".join(lines)).checks
    except UserError as error:
        assert str(error).startswith(f"{tmp_path}/rubric.yaml:")


def test_the_schema_accepts_shipped_rubrics_and_no_typos(grader):
    validator = jsonschema.Draft202012Validator(json.loads(grader("schema").stdout))
    for name in shipped():
        rubric = yaml.safe_load(load_rubric(name).files["rubric.yaml"])
        validator.validate(rubric)
    assert not validator.is_valid(rubric | {"conventions": {"cost": "halfsum"}})
    assert not validator.is_valid(rubric | {"titel": "x"})


@pytest.mark.parametrize("name", shipped())
def test_shipped_rubrics_are_worth_100_with_some_hidden(name):
    checks = load_rubric(name).checks
    assert sum(check.points for check in checks) == 100
    assert {check.visibility for check in checks} == {"visible", "after_published"}
