"""Checks that each step finds in stock the material that it uses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from oarf.sim.events import Delivery
from oarf.sim.needs import needs_in
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import is_drawn
from oarf.verify.result import Fault
from oarf.verify.timeline import Timeline, by_value


def randomly_delivered(shop: Shop) -> set[str]:
    return {one.product for one in shop.events if isinstance(one, Delivery) and is_drawn(one)}


def material(t: Timeline) -> Iterator[Fault]:
    orders, rows = t.orders, np.flatnonzero(~t.continues & ~t.is_running)
    if orders.uses is None:
        return
    pieces = (orders.quantity[t.step_order] * orders.column("multiple"))[t.step]
    taken = defaultdict(list)
    for word, at in by_value(orders.uses[t.step[rows]]):
        for need in needs_in(orders.word(word)):
            taken[need.name].append((rows[at], np.ceil(need.amount * pieces[rows[at]] - 1e-9)))
    for name in sorted(taken.keys() - randomly_delivered(t.shop)):
        users, amounts = map(np.concatenate, zip(*taken[name], strict=True))
        turn = np.argsort(t.start[users], kind="stable")
        users, amounts = users[turn], amounts[turn]
        left = _supplied(t, name, t.start[users] + t.tolerance) - amounts.cumsum() + amounts
        for at in np.flatnonzero(left < amounts)[:1]:
            says = f"uses {amounts[at]:g} of {name}, but"
            yield t.fault("material", users[at], says, f"only {left[at]:g} are in stock by then")


def _supplied(t: Timeline, name: str, times: np.ndarray) -> np.ndarray:
    """The pieces of a product that have come into stock by each time."""
    orders, given = t.orders, t.schedule
    is_made = (t.lookup({name: 1})[orders.product] == 1) & ~given.cancelled & (given.ended >= 0)
    turn = np.argsort(given.ended[is_made])
    made = np.r_[0, np.floor(orders.quantity[is_made][turn] + 0.5).cumsum()]
    total = made[np.searchsorted(given.ended[is_made][turn], times, "right")]
    for one in t.shop.events:
        if isinstance(one, Delivery) and one.product == name:
            since = times - (one.at.mean if one.at else 0.0)
            repeats = since // one.every.mean if one.every else 0
            total = total + round(one.pieces.mean) * (since >= 0) * (repeats + bool(one.at))
    return total + t.shop.product[name].initial_stock
