"""An axis of a plot: its range, its ticks, and where a number falls on it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Beyond this a run has simply diverged, and showing more of it would flatten the reference's.
_MOST_DECADES = 6


class Axis(NamedTuple):
    """On a logarithmic axis, `low` and `high` are exponents of ten."""

    low: float
    high: float
    is_log: bool = False

    def share(self, value: float) -> float:
        """0 at the low end and 1 at the high end."""
        if self.is_log:
            value = max(math.log10(value), self.low) if value > 0 else self.low
        return (value - self.low) / (self.high - self.low)

    def ticks(self, most: int = 5, whole: bool = False) -> list[float]:
        """Round numbers on the axis."""
        rough = (self.high - self.low) / most
        unit = 10.0 ** math.floor(math.log10(rough))
        step = max(next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough), whole or self.is_log)
        marks = [step * each for each in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return [10.0**each for each in marks] if self.is_log else marks


def linear(values: Iterable[float], margin: float = 0.06) -> Axis:
    """An axis that holds the finite values, with some room at each end."""
    finite = [float(each) for each in values if abs(each) < 1e300] or [0]
    low, high = min(finite), max(finite)
    room = margin * (high - low) if high - low > 1e-9 * max(abs(high), 1e-100) else 0.5 * abs(high) or 1
    return Axis(low - room, high + room)


def of_costs(actual: Sequence[float | None], expected: Sequence[float | None]) -> Axis:
    """From zero, or logarithmic if the costs span several powers of ten."""
    right, theirs = ([each for each in costs if each and 0 < each < 1e300] for costs in (expected, actual))
    scale, both = max(right, default=1), [*right, *theirs]
    if not both or max(both) < 200 * min(both):
        return Axis(0, 1.06 * max(both, default=1))
    low = max(math.log10(min(both)), math.log10(scale) - 2 * _MOST_DECADES)
    high = max(min(math.log10(max(both)), math.log10(scale) + _MOST_DECADES), low + 2)
    return Axis(low - 0.04 * (high - low), high + 0.04 * (high - low), is_log=True)


def label(tick: float) -> str:
    mantissa, _, exponent = f"{tick + 0:.5g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa
