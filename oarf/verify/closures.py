"""When a machine or second resource cannot work: off shift, closed or down."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from oarf.sim.errors import OarfError
from oarf.sim.shop import Machine

MOST_SHIFTS = 5_000_000


class Closures:
    """Sorted spans that do not touch. Queries take arrays of starts and ends."""

    def __init__(self, spans: np.ndarray) -> None:
        spans = spans[spans[:, 0] < spans[:, 1]]
        spans = spans[np.argsort(spans[:, 0], kind="stable")]
        reach = np.maximum.accumulate(spans[:, 1])
        opens = np.flatnonzero(spans[:, 0] > np.r_[-np.inf, reach[:-1]])
        self.start = spans[opens, 0]
        self.end = np.r_[reach[opens[1:] - 1], reach[-1:]]

    def __or__(self, other: Closures) -> Closures:
        return Closures(np.c_[np.r_[self.start, other.start], np.r_[self.end, other.end]])

    def next_after(self, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first span that ends after each time; infinite where there is none."""
        at = np.searchsorted(self.end, time, "right")
        return np.r_[self.start, np.inf][at], np.r_[self.end, np.inf][at]

    def open_between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return end - start - (self._shut_before(end) - self._shut_before(start))

    def _shut_before(self, time: np.ndarray) -> np.ndarray:
        whole = np.searchsorted(self.end, time, "right")
        before = np.r_[0.0, np.cumsum(self.end - self.start)][whole]
        return before + np.maximum(time - np.r_[self.start, np.inf][whole], 0)


def closures_of(spans: Sequence[tuple[float, float]]) -> Closures:
    return Closures(np.array(spans, float).reshape(-1, 2))


def off_calendar(machine: Machine, until: float) -> Closures:
    """The times up to ``until`` at which the machine's calendar is not open."""
    calendar = machine.calendar
    if calendar is None or not calendar.period:
        return closures_of(calendar.closed if calendar else ())
    periods = math.floor(until / calendar.period) + 2
    if periods * len(calendar.shifts) > MOST_SHIFTS:
        raise OarfError(
            f"The schedule runs until {until:g}, which is more than {MOST_SHIFTS:,} shifts of "
            f"calendar {calendar.name!r}; check that its times are in the shop's unit."
        )
    shifts = closures_of(calendar.shifts)
    gaps = np.c_[np.r_[0.0, shifts.end], np.r_[shifts.start, calendar.period]]
    repeated = np.arange(periods)[:, None, None] * calendar.period + gaps[gaps[:, 0] < gaps[:, 1]]
    return Closures(repeated.reshape(-1, 2)) | closures_of(calendar.closed)
