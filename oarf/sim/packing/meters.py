"""How often a property that is summed over time must be read again, and for whom."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from oarf.sim.clock_turns import CLOCK, on_the_clock, turns_of
from oarf.sim.formulas import Formula, Is, Leaf, Read, Variable, leaves
from oarf.sim.kernel import codes as k
from oarf.sim.properties import property_of, subject_of
from oarf.sim.shop import Shop

_OF_ITS_WORK = {Read("IsWorking"), Read("IsSettingUp"), Variable("Busy"), Read("OrderQuantity")}


def pace_of(shop: Shop, formula: Formula) -> int:
    """Whether a value changes only with a machine's own work, with any event, or all the time."""
    if not turns_of(shop, formula)[1]:
        return k.WITH_TIME
    read = leaves(on_the_clock(shop, formula))
    is_own = _is_of(formula, "machine") and all(map(_changes_with_work, read))
    return k.WITH_WORK if is_own else k.WITH_EVENTS


def _changes_with_work(leaf: Leaf) -> bool:
    if isinstance(leaf, Is) or leaf == CLOCK or leaf in _OF_ITS_WORK:
        return True
    found = property_of(leaf)
    return found is None or (found.fixed and found.of != "order")  # an event may reweigh an order


def _is_of(formula: Formula, subject: str) -> bool:
    return subject in map(subject_of, leaves(formula))


def meter_rows(shop: Shop, formula: Formula, covered: Collection[int]) -> list[dict[str, Any]]:
    """A row for each machine, by its number; or for each product; or one for the shop."""
    if _is_of(formula, "machine"):
        floor = range(len(shop.machines + shop.second_resources))
        return [{"machine": at, "product": 0, "is_on": at in covered} for at in floor]
    count = len(shop.products) if _is_of(formula, "product") else 1
    return [{"machine": -1, "product": at, "is_on": True} for at in range(count)]
