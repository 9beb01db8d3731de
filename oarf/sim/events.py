"""Unexpected events, scripted or random."""

from __future__ import annotations

from dataclasses import dataclass, field

from oarf.sim.distributions import Distribution, constant
from oarf.sim.errors import Part


@dataclass(frozen=True)
class Event:
    """Happens once ``at`` a time, or with gaps of ``every``; with both, from ``at`` on."""

    name: str
    at: Distribution | None = field(default=None, kw_only=True)
    every: Distribution | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        part = Part("Event", self.name)
        if self.at is None and self.every is None:
            raise part.error("never happens", "give it a time or a gap.")
        if self.every is not None and (self.every.lowest < 0 or self.every.mean <= 0):
            raise part.error(f"repeats every {self.every}", "make that above 0.")
        if self.at is not None and self.at.lowest < 0:
            raise part.error(f"happens at {self.at}", "make that 0 or more.")


@dataclass(frozen=True)
class Rush(Event):
    """``count`` extra orders of a product, spread over ``lasts``, perhaps on other terms."""

    product: str
    count: Distribution = field(default=constant(1))
    lasts: Distribution = field(default=constant(0))
    weight: Distribution | None = None
    due_factor: Distribution | None = None


@dataclass(frozen=True)
class Surge(Event):
    """Orders of ``source`` (or all orders and customers) come ``factor`` times as fast."""

    lasts: Distribution
    factor: float
    source: str = ""


@dataclass(frozen=True)
class Outage(Event):
    """A machine or second resource stops for ``lasts``; with no length it is lost for good."""

    machine: str
    lasts: Distribution | None = None


@dataclass(frozen=True)
class Delivery(Event):
    """So many ``pieces`` of a product come into stock."""

    product: str
    pieces: Distribution


@dataclass(frozen=True)
class OrderEvent(Event):
    """Hits the named order, or else one of the ten released last, if it is still unfinished."""

    order: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Cancellation(OrderEvent):
    """The order leaves at once, and is charged up to then."""


@dataclass(frozen=True)
class PriorityChange(OrderEvent):
    """The order gets a new weight."""

    weight: Distribution


@dataclass(frozen=True)
class DueDateChange(OrderEvent):
    """The due date moves by ``shift``; a negative shift brings it forward."""

    shift: Distribution
