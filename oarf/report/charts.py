"""The geometry of the charts, in percent, so that they fit any width with text of one size."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from oarf.evaluation.statistics import Estimate

WORST_GAIN_SHOWN = -1.0  # one very bad rule must not squeeze the others into a corner


@dataclass(frozen=True)
class Axis:
    """Maps ``low`` to 0 and ``high`` to 100. Values beyond them are drawn at the edge."""

    low: float
    high: float
    ticks: tuple[float, ...]

    def at(self, value: float) -> float:
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 2)


def ticks(low: float, high: float, count: int = 4) -> tuple[float, ...]:
    """Round values that span ``low`` and ``high`` in about ``count`` steps."""
    rough = (high - low) / count or abs(high) / count or 1.0
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)
    first = math.floor(low / step + 1e-9)
    return tuple(n * step for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1))


def axis_for(values: Iterable[float], count: int = 4) -> Axis:
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    marks = ticks(min(finite), max(finite), count)
    return Axis(marks[0], marks[-1], marks)


def gain_axis(gains: Iterable[Estimate]) -> Axis:
    """An axis that holds 0 and the intervals."""
    ends = [
        end
        for gain in gains
        for end in (gain.low, gain.mean, gain.high)
        if end is not None and math.isfinite(end)
    ]
    return axis_for([0.0, *(max(end, WORST_GAIN_SHOWN) for end in ends)], count=5)


def curve_axes(curve: tuple[tuple[int, float], ...], marks: Iterable[float]) -> tuple[Axis, Axis]:
    """Axes for a learning curve. A wild start is cut off, so that the later progress shows."""
    values = sorted(value for _, value in curve if math.isfinite(value)) or [0.0]
    usual = values[int(0.8 * (len(values) - 1))]
    top = min(values[-1], usual + 3 * (usual - values[0])) if len(values) > 8 else values[-1]
    near = [mark for mark in marks if abs(mark - top) <= abs(top)]
    return axis_for([0, *(spent for spent, _ in curve)]), axis_for([values[0], top, *near])
