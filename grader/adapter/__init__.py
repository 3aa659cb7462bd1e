"""Solutions and starter files generated from a rubric's calls."""

from grader.adapter.solutions import solution

__all__ = ["solution"]
