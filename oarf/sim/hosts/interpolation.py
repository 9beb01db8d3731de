"""What a ledger knows of the time between two snapshots of somebody else's model."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from oarf.sim.clock_turns import on_the_clock, times_between, turns_of
from oarf.sim.formulas import Formula, Leaf, Read, Variable, leaves
from oarf.sim.hosts.mappings import Values, key_of, number, value_of
from oarf.sim.shop import Shop

_DATES: dict[Leaf, str] = {Variable("Due"): "DueDate", Read("ReleaseDate"): "ReleaseDate"}
STEADY = ("WaitingTime", "WorkingTime", "SetupTime")  # they never jump


@dataclass(frozen=True)
class Gap:
    """The time from one snapshot to the next. ``moving`` are the values to follow through it."""

    start: float
    end: float
    moving: Sequence[Leaf]
    shop: Shop

    def values(self, first: Values, last: Values, time: float) -> Values:
        """The values at a time in the gap. One that may have jumped at its end stays as it was."""
        moved: dict[str, Any] = {}
        for leaf in self.moving:
            key, formula = key_of(leaf), on_the_clock(self.shop, leaf)
            dates = [one for one in leaves(formula) if one != Read("Clock")]
            if all(one in _DATES and first.get(_DATES[one]) is not None for one in dates):
                known = {one: number(first, _DATES[one]) for one in dates}
                moved[key] = value_of(formula, {}, known | {Read("Clock"): time})
            elif key in first and key in last:
                rate = (number(last, key) - number(first, key)) / (self.end - self.start)
                if key in STEADY or math.isclose(abs(rate), 1, rel_tol=1e-6):
                    moved[key] = number(first, key) + rate * (time - self.start)
        return {**first, **moved}

    def turns(self, tests: Sequence[Formula], at: Callable[[float], Values]) -> list[float]:
        """The first times at which the ``turning_tests`` of a class have turned."""
        times: list[float] = []
        for test in tests:
            turns = times_between(turns_of(self.shop, test)[0], self.start, self.end)
            if len(turns) > 1:  # a stop between each two turns, so that no night goes unseen
                times += [(a + b) / 2 for a, b in pairwise(turns)]
            for before, after in pairwise([self.start, *sorted(times), self.end]):
                was = value_of(test, at(before))
                if value_of(test, at(after)) != was:
                    while before < (middle := (before + after) / 2) < after:
                        turned = value_of(test, at(middle)) != was
                        before, after = (before, middle) if turned else (middle, after)
                    times.append(after)
        return times
