"""The user's own measures, from the snapshots of somebody else's model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise

from oarf.sim.clock_turns import CLOCK, on_the_clock, times_between, turns_of
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Formula, Leaf, Read, Variable, leaves
from oarf.sim.hosts.mappings import Values, given, key_of, number, value_of
from oarf.sim.naming import known
from oarf.sim.objective import Measure
from oarf.sim.properties import property_of
from oarf.sim.properties.own import subject_of_formula
from oarf.sim.shop import Shop

_DUE = Variable("Due")


class OwnMeasure:
    """What follows from the clock, the release date and the due date need not be supplied."""

    def __init__(self, shop: Shop, measure: Measure) -> None:
        assert measure.formula is not None
        self.shop, self.measure, self.formula = shop, measure, measure.formula
        if subject_of_formula(self.formula) == "product":
            raise OarfError(f"A ledger is told nothing of products, so it cannot take {measure}.")
        self._turns = turns_of(shop, self.formula)[0]
        self._dated = {
            leaf: whole
            for leaf in leaves(self.formula)
            if property_of(leaf)
            and {*leaves(whole := on_the_clock(shop, leaf))} <= {CLOCK, _DUE, Read("ReleaseDate")}
        }
        named = [one.name for name in measure.machines for one in shop.members[name]]
        self._machines = [*dict.fromkeys(named or (one.name for one in shop.machines))]
        self._sums: dict[str, float] = {}
        self._peak = -math.inf

    def value(self, now: float, values: Values) -> float:
        """The value itself counts, if the model gives one under the property's name."""
        if self.measure.about in values:
            return number(values, self.measure.about)
        dated = {
            leaf: self._from_dates(whole, now, values)
            for leaf, whole in self._dated.items()
            if key_of(leaf) not in values or leaves(whole) == [CLOCK]
        }
        return value_of(self.formula, values, dated)

    def _from_dates(self, formula: Formula, now: float, values: Values) -> float:
        supplied: dict[Leaf, float] = {CLOCK: now}
        if _DUE in leaves(formula):
            due = given(values, "DueDate")
            supplied[_DUE] = math.inf if due in (None, math.inf) else number(values, "DueDate")
        return value_of(formula, values, supplied)

    def summed(
        self, start: float, end: float, shop: Values, machines: Mapping[str, Values]
    ) -> float:
        """Add a span in which only the clock moves, and return the total or maximum so far."""
        by_machine = self.measure.kind.over == "machines"
        for name in self._machines if by_machine else [""]:
            own = machines[known(name, "entry among the machines for", machines)] if name else {}
            values = {**shop, "machine": name, **own}
            for a, b in pairwise([start, *times_between(self._turns, start, end), end]):
                rate = self.value((a + b) / 2, values)
                self._sums[name] = self._sums.get(name, 0.0) + rate * (b - a)
                self._peak = max(self._peak, rate)
        if self.measure.is_maximum:
            return max(self._sums.values()) if by_machine else self._peak
        return sum(self._sums.values())
