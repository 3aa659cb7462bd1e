"""What the code imports, what the project declares and what the bundle pins stay in step."""

import ast
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CHECKOUT = Path(__file__).parents[2]
ON_GRADESCOPE = {"python_version": "3.10", "sys_platform": "linux"}
NOT_ON_GRADESCOPE = ("cli", "debug", "classroom", "terminal.py")


def imported(paths):
    """The installed distributions that these files import."""
    modules = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    owners = packages_distributions()
    tops = {module.partition(".")[0] for module in modules} - {"grader", "reference"}
    return {canonicalize_name(owner) for top in tops for owner in owners.get(top, ())}


def test_every_import_is_declared_and_on_gradescope_pinned_within_the_declared_range():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = map(Requirement, project["dependencies"])
    declared = {
        each.name: each for each in requirements if not each.marker or each.marker.evaluate(ON_GRADESCOPE)
    }
    _, *lines = (CHECKOUT / "grader/gradescope/requirements.txt").read_text().lower().splitlines()
    pins = dict(line.split("==") for line in lines)

    code = [path for name in ("grader", "reference") for path in (CHECKOUT / name).rglob("*.py")]
    bundled = [path for path in code if {*path.relative_to(CHECKOUT).parts}.isdisjoint(NOT_ON_GRADESCOPE)]
    assert imported(code) <= declared.keys()
    assert {"msgspec", "pyyaml"} <= imported(bundled) <= pins.keys()
    assert [name for name in pins.keys() & declared if pins[name] not in declared[name].specifier] == []
