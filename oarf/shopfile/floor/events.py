"""Reads unexpected events."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pyoxigraph import Literal

from oarf.shopfile.floor.dates import time_of
from oarf.shopfile.floor.individuals import Individual, given
from oarf.sim.clock import Clock
from oarf.sim.distributions import Distribution, constant
from oarf.sim.errors import OarfError
from oarf.sim.events import (
    Cancellation,
    Delivery,
    DueDateChange,
    Event,
    Outage,
    PriorityChange,
    Rush,
    Surge,
)

_DATE_OR_CLOCK_TIME = re.compile(r"\s*\d+[-/:]")
# Each kind of event has the name of its class in the vocabulary.
_KINDS: dict[type[Event], Callable[[Individual], dict[str, Any]]] = {
    Rush: lambda event: given(
        product=event.named("forProduct"),
        count=event.distribution("count"),
        lasts=event.distribution("lasts"),
        weight=event.distribution("weightMix"),
        due_factor=event.distribution("dueFactor"),
    ),
    Surge: lambda event: given(
        lasts=event.distribution("lasts"),
        factor=event.number("factor"),
        source=event.named("hitsSource"),
    ),
    Outage: lambda event: given(machine=event.named("hits"), lasts=event.distribution("lasts")),
    Delivery: lambda event: given(
        product=event.named("forProduct"), pieces=event.distribution("pieces")
    ),
    Cancellation: lambda event: given(order=event.text("hitsOrder")),
    PriorityChange: lambda event: given(
        order=event.text("hitsOrder"), weight=event.distribution("weightMix")
    ),
    DueDateChange: lambda event: given(
        order=event.text("hitsOrder"), shift=event.distribution("movesBy")
    ),
}


def read_event(event: Individual, clock: Clock) -> Event:
    kinds = [kind for kind in _KINDS if event.is_a(kind.__name__)]
    if len(kinds) != 1:
        listed = ", ".join(f"oarf:{kind.__name__}" for kind in _KINDS)
        raise event.error(f"must be exactly one kind of event: {listed}.")
    is_dated = any(
        isinstance(at, Literal) and _DATE_OR_CLOCK_TIME.match(at.value) for at in event.values("at")
    )
    at = (
        event.parsed("at", lambda text: _moment(text, clock))
        if is_dated
        else event.distribution("at")
    )
    return kinds[0](event.name, at=at, every=event.distribution("every"), **_KINDS[kinds[0]](event))


def _moment(text: str, clock: Clock) -> Distribution:
    if time_of(clock, text) < 0:
        raise OarfError(f"{text} is before the shop's oarf:start.")
    return constant(time_of(clock, text))
