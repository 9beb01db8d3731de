"""Times and the values of properties, in the units and dates that a plant uses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from oarf.sim.clock import Clock
from oarf.sim.constants import FAR
from oarf.sim.formulas import Leaf, Read
from oarf.sim.properties import Property, property_of
from oarf.sim.shop import Shop
from oarf.sim.units import SECONDS_IN
from oarf.sim.wording import number
from oarf.words import WEEKDAYS

_MOMENTS = ("ReleaseDate", "DueDate", "StepDueDate", "Clock")
# Each unit's symbol, its seconds, and the least that is given in it.
_UNITS = (("days", 86_400, 2), ("h", 3600, 2), ("min", 60, 1), ("s", 1, 0))


@dataclass(frozen=True)
class Amounts:
    clock: Clock
    properties: Mapping[str, Property] = field(default_factory=dict)  # with the user's own

    @classmethod
    def of(cls, shop: Shop, clock: Clock | None = None) -> Amounts:
        return cls(clock or Clock.of(shop), shop.properties)

    def property_of(self, leaf: Leaf) -> Property | None:
        """None for an order attribute, which has no unit."""
        return property_of(leaf) or (
            self.properties.get(leaf.name) if isinstance(leaf, Read) else None
        )

    def span(self, time: float, digits: int = 3) -> str:
        """``45 min``, ``5.5 h`` or ``3.2 days``."""
        own = SECONDS_IN[self.clock.unit]
        seconds = abs(time) * own or 2 * own
        symbol, size = next((s, n) for s, n, least in _UNITS if seconds >= least * n)
        return f"{number(time * own / size, digits)} {symbol}"

    def moment(self, time: float) -> str:
        """``Mon 2027-01-04 08:15``, or ``minute 495`` in a shop with no start."""
        if not self.clock.start:
            return f"{self.clock.unit} {number(round(time, 1 if self.clock.day > 24 else 3), 12)}"
        date = self.clock.date(time + self.clock.in_units(30))
        return f"{WEEKDAYS[date.weekday()][:3]} {date:%Y-%m-%d %H:%M}"

    def value(self, of: Property | None, value: float, digits: int = 3) -> str:
        """The value of a property, or of an order attribute."""
        if abs(value) > FAR / 2 and of:
            return "none"
        if of and of.name in _MOMENTS:
            return self.moment(value)
        if of and of.unit == "time":
            return self.span(value, digits)
        if of and of.unit == "share":
            return f"{number(100 * value, digits)}%"
        return number(value, max(digits, len(f"{abs(value):.0f}")))

    def pair(self, of: Property | None, own: float, other: float) -> str:
        """Two values, with enough digits to tell them apart."""
        for digits in (3, 5, 9):
            texts = [self.value(of, value, digits) for value in (own, other)]
            if texts[0] != texts[1]:
                break
        return " against ".join(texts)
