"""Lays lines and dots out on a pair of axes, for the page to draw as SVG."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from grader.report.plot_axis import Axis, label

# The plotting area, in the picture's own units.
WIDTH, HEIGHT = 310, 220
# How many plotting areas away a point may lie. Browsers give up on lines that are very much longer.
_FARTHEST = 50


class Mark(Struct, frozen=True):
    """An SVG path. `kind` is its CSS classes."""

    kind: str
    path: str
    opacity: float = 1


class Chart(Struct, frozen=True):
    title: str
    x_name: str
    y_name: str
    across: Axis
    up: Axis
    x_is_whole: bool = False
    marks: list[Mark] = []
    notes: list[str] = []

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        ticks = self.across.ticks(whole=self.x_is_whole)
        return [(round(WIDTH * self.across.share(each), 1), label(each)) for each in ticks]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(round(HEIGHT * (1 - self.up.share(each)), 1), label(each)) for each in self.up.ticks(6)]

    def holds(self, x: float, y: float) -> bool:
        return not np.isnan(y) and 0 <= self.across.share(x) <= 1 and 0 <= self.up.share(y) <= 1

    def line(self, kind: str, xs: ArrayLike, ys: ArrayLike, opacity: float = 1) -> None:
        """A line with a gap wherever there is no finite point."""
        places = self._places(xs, ys)
        moves = [
            f"{'L' if before else 'M'}{place}"
            for before, place in zip([None, *places], places, strict=False)
            if place
        ]
        self.marks.append(Mark(f"line {kind}", "".join(moves), round(opacity, 2)))

    def dots(self, kind: str, xs: ArrayLike, ys: ArrayLike) -> None:
        self.marks.append(
            Mark(f"dots {kind}", "".join(f"M{each}h0" for each in self._places(xs, ys) if each))
        )

    def _places(self, xs: ArrayLike, ys: ArrayLike) -> Sequence[str | None]:
        places: list[str | None] = []
        for x, y in zip(np.ravel(xs).tolist(), np.ravel(ys).tolist(), strict=True):
            right, high = self.across.share(x), self.up.share(y)
            if all(map(math.isfinite, (x, y, right, high))):
                # Drawn in along its own direction, so that a line to it leaves the picture at its true angle.
                excess = max(abs(right) / _FARTHEST, abs(high) / _FARTHEST, 1)
                places.append(f"{WIDTH * right / excess:.1f} {HEIGHT * (1 - high / excess):.1f}")
            else:
                places.append(None)
        return places
