"""Reads unexpected events."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarf.reasoning.floor.dates import is_date, time_of
from oarf.reasoning.floor.individuals import Individual, given
from oarf.sim.clock import Clock
from oarf.sim.distributions import Distribution, constant, parse_distribution
from oarf.sim.errors import OarfError
from oarf.sim.events import Cancellation, DueDateChange, Event, Outage, PriorityChange, Rush, Surge

# Each kind of event has the name of its class in the vocabulary.
_KINDS: dict[type[Event], Callable[[Individual], dict[str, Any]]] = {
    Rush: lambda event: given(
        product=event.named("forProduct"),
        count=event.recipe("count"),
        lasts=event.recipe("lasts"),
        weight=event.recipe("weightMix"),
        due_factor=event.recipe("dueFactor"),
    ),
    Surge: lambda event: given(
        lasts=event.recipe("lasts"), factor=event.number("factor"), source=event.named("hitsSource")
    ),
    Outage: lambda event: given(machine=event.named("hits"), lasts=event.recipe("lasts")),
    Cancellation: lambda event: given(order=event.text("hitsOrder")),
    PriorityChange: lambda event: given(
        order=event.text("hitsOrder"), weight=event.recipe("weightMix")
    ),
    DueDateChange: lambda event: given(
        order=event.text("hitsOrder"), shift=event.recipe("movesBy")
    ),
}


def read_event(event: Individual, clock: Clock) -> Event:
    kinds = [kind for kind in _KINDS if event.is_a(kind.__name__)]
    if len(kinds) != 1:
        listed = ", ".join(f"oarf:{kind.__name__}" for kind in _KINDS)
        raise event.error(f"must be exactly one kind of event: {listed}.")
    at = event.parsed("at", lambda text: _moment(text, clock))
    return kinds[0](event.name, at=at, every=event.recipe("every"), **_KINDS[kinds[0]](event))


def _moment(text: str, clock: Clock) -> Distribution:
    if not is_date(text):
        return parse_distribution(text)
    if time_of(clock, text) < 0:
        raise OarfError(f"{text} is before the shop's oarf:start.")
    return constant(time_of(clock, text))
