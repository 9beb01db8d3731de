"""Finds the times at which a formula's tests on the clock turn, such as 22:00 of every day."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from oarf.sim.clock import Clock
from oarf.sim.drift import drifts
from oarf.sim.formulas import Apply, Formula, Leaf, Read, Variable, leaves, replaced
from oarf.sim.formulas.operators import COMPARISONS
from oarf.sim.properties import expanded, subject_of
from oarf.sim.shop import Shop

CLOCK = Read("Clock")
MOST_TURNS = 1_000_000  # of one test in a run


class Turn(NamedTuple):
    """The time ``offset``, and every ``period`` before and after it unless that is infinite."""

    offset: float
    period: float


class _Ramp(NamedTuple):
    """slope × (the time since ``origin``, which starts again after each ``period``) + shift."""

    slope: float
    shift: float
    period: float = math.inf
    origin: float = 0.0


def on_the_clock(shop: Shop, formula: Formula) -> Formula:
    """A formula over primitive properties, in which the time of day follows from ``Clock``."""
    clock = Clock.of(shop)
    known: dict[Leaf, float] = {
        Variable("DayLength"): clock.day,
        Variable("WeekStart"): clock.in_units(clock.seconds_into_week),
        Variable("Horizon"): shop.horizon or math.inf,
    }
    return replaced(expanded(formula), lambda leaf: known.get(leaf, leaf))


def turns_of(shop: Shop, formula: Formula) -> tuple[tuple[Turn, ...], bool]:
    """The turns, and whether the formula changes between events at these times only."""
    found: set[Turn] = set()
    is_exact = _collect(on_the_clock(shop, formula), found)
    return tuple(sorted(found)), is_exact


def is_timetable(shop: Shop, formula: Formula) -> bool:
    """Whether a formula reads only the clock, and changes only at its turns, as a tariff does."""
    if any(subject_of(leaf) != "shop" for leaf in leaves(formula)):
        return False
    return leaves(on_the_clock(shop, formula)) == [CLOCK] and turns_of(shop, formula)[1]


def times_between(turns: Iterable[Turn], start: float, end: float) -> list[float]:
    """The times of the turns that lie after ``start`` and before ``end``, in order."""
    times = set()
    for offset, period in turns:
        if period == math.inf:
            times.add(offset)
        else:
            first, last = (math.floor((time - offset) / period) for time in (start, end))
            times.update(offset + count * period for count in range(first, last + 1))
    return sorted(time for time in times if start < time < end)


def _collect(formula: Formula, found: set[Turn]) -> bool:
    if not isinstance(formula, Apply) or not drifts(formula):
        return not drifts(formula)
    is_test = formula.operator in COMPARISONS
    ramp = _ramp(Apply("-", *formula.operands) if is_test else formula)
    if ramp and ramp.period < math.inf:
        found.add(Turn(ramp.origin % ramp.period, ramp.period))
    if ramp and is_test and ramp.slope and 0 <= (since := -ramp.shift / ramp.slope) < ramp.period:
        found.add(Turn((ramp.origin + since) % ramp.period, ramp.period))
    return is_test if ramp else all([_collect(one, found) for one in formula.operands])  # noqa: C419


def _ramp(formula: Formula) -> _Ramp | None:
    if not isinstance(formula, Apply):
        if isinstance(formula, int | float) and math.isfinite(formula):
            return _Ramp(0.0, formula)
        return _Ramp(1.0, 0.0) if formula == CLOCK else None
    ramps = [*map(_ramp, formula.operands)]
    if formula.operator == "neg":
        return _joined("-", _Ramp(0.0, 0.0), ramps[0])
    if formula.operator not in ("+", "-", "*", "/", "mod"):
        return None
    return reduce(lambda a, b: _joined(formula.operator, a, b), ramps)


def _joined(sign: str, a: _Ramp | None, b: _Ramp | None) -> _Ramp | None:
    if a is None or b is None or (a.slope and b.slope):
        return None
    moving = b if b.slope else a
    if sign in ("+", "-"):
        by = 1 if sign == "+" else -1
        return moving._replace(slope=a.slope + by * b.slope, shift=a.shift + by * b.shift)
    if sign == "*":
        return moving._replace(slope=a.slope * b.shift + b.slope * a.shift, shift=a.shift * b.shift)
    if b.slope or not b.shift:
        return None
    if sign == "/":
        return a._replace(slope=a.slope / b.shift, shift=a.shift / b.shift)
    if a.slope <= 0 or b.shift < 0:
        return None
    period = b.shift / a.slope
    if a.period < math.inf and not math.isclose(round(a.period / period) * period, a.period):
        return None
    return _Ramp(a.slope, 0.0, period, a.origin - a.shift / a.slope)
