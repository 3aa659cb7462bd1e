"""The course's rules on lateness and attempts, as a rubric states them."""

from msgspec import Struct


class Policy(Struct, frozen=True):
    """No rule applies unless it is stated."""
