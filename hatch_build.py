"""Puts run_autograder into the wheel. In pyproject.toml, that would leave a copy in editable installs too."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeScript(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            build_data["force_include"]["run_autograder"] = "grader/run_autograder"
