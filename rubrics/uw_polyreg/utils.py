"""Stands in for the course package that the starter file imports."""


class problem:
    """The course marks each graded function with `@problem.tag(...)`, which changes nothing about it."""

    @staticmethod
    def tag(*labels, **options):
        return lambda function: function


def load_dataset(name):
    raise FileNotFoundError(f"The course's data set {name!r} is not available during grading.")
