"""An axis of a plot: its range, its ticks, and where a number falls on it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# A cost so many times the reference's has simply diverged, and showing it would flatten the rest.
_MOST_TIMES = 1e6
# So far below the first cost, a descent has converged and only rounding is left.
_MOST_DECADES = 12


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
    scale = max((each for each in expected if each and 1e-290 < each < 1e290), default=1)
    shown = [each for each in (*expected, *actual) if each and 1e-290 < each <= scale * _MOST_TIMES]
    if not shown or max(shown) < 200 * min(shown):
        return Axis(0, 1.06 * max(shown, default=1))
    high = math.log10(max(shown))
    low = max(math.log10(min(shown)), math.log10(scale) - _MOST_DECADES)
    return Axis(low - 0.04 * (high - low), high + 0.04 * (high - low), is_log=True)


def label(tick: float) -> str:
    mantissa, _, exponent = f"{tick + 0:.5g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa
