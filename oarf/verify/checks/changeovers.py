"""Checks that there is time for each setup and for each move."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from oarf.sim.clock import time_text
from oarf.sim.orders import NONE
from oarf.sim.shop import Machine, Shop
from oarf.verify.result import Fault
from oarf.verify.timeline import Timeline, by_value


def setup_time(machine: Machine, after: str, before: str) -> float:
    """A step with no family needs no setup, and leaves the machine as it is."""
    if not (after and before):
        return 0.0
    listed = {(setup.after, setup.before): setup.takes for setup in machine.setups}
    if after == before:
        return listed.get((after, before), 0.0)
    closest = ((after, before), ("", before), (after, ""), ("", ""))
    return next((listed[pair] for pair in closest if pair in listed), 0.0)


def setups(t: Timeline) -> Iterator[Fault]:
    """A setup has its own rows, or else must fit in the open time before the step."""
    for machine, held in by_value(t.machine[t.occupations.first]):
        one = t.floor[machine]
        if one.setups and one.places == 1:
            yield from _setups_on(t, machine, held)


def _setups_on(t: Timeline, machine: int, held: np.ndarray) -> Iterator[Fault]:
    """A batch that mixes families may be set up for any of them."""
    one, orders, (first, last, leader) = t.floor[machine], t.orders, t.occupations
    families = defaultdict(set)
    for at in held.tolist():
        families[leader[at]].add(orders.word(orders.family[t.step[first[at]]]))
    held = held[leader[held] == held]
    held = held[np.lexsort((first[held], t.end[last[held]], t.start[first[held]]))]
    is_resumed = np.bincount(leader, t.continues[first])[held] > 0
    first, last = first[held], last[held]
    setup_so_far = np.r_[0.0, np.cumsum(np.where(t.is_setup, t.end - t.start, 0.0))]
    shown = setup_so_far[last + 1] - setup_so_far[first]
    idle = t.unavailable(machine).open_between(np.r_[0.0, t.end[last[:-1]]], t.start[first])
    available = np.where(shown > 0, shown, np.maximum(idle, 0))
    needed = cache(partial(setup_time, one))
    # A setup that was cut short leaves the machine fit for either family.
    fit_for = {one.set_up_for}
    for at, row in enumerate(first.tolist()):
        inside = families[held[at]]
        if t.is_running[row]:
            fit_for = inside
        if "" in inside or t.is_running[row]:
            fit_for = fit_for | inside - {""}
            continue
        resumes = is_resumed[at] and not fit_for.isdisjoint(inside)
        takes = min(needed(after, family) for after in fit_for for family in inside)
        if t.is_setup[last[at]]:
            fit_for = fit_for | inside
            continue
        if not resumes and available[at] < takes - 4 * t.tolerance:
            before = t.row_text(last[at - 1]) if at else f"the family {one.set_up_for}"
            says = (
                f"has {time_text(available[at])} for a setup that takes {time_text(takes)}, after"
            )
            yield t.fault("setup", row, says, before)
            return
        fit_for = inside


def travel_time(shop: Shop, origin: str, destination: str) -> float:
    """The least time that a move takes, with the quickest vehicle's handling."""
    listed = {(one.origin, one.destination): one.takes for one in shop.travel}
    closest = ((origin, destination), (destination, origin), ("", ""))
    handling = min((vehicle.handling for vehicle in shop.vehicles), default=0.0)
    return handling + next((listed[pair] for pair in closest if pair in listed), 0.0)


class Moves(NamedTuple):
    """For each of ``rows``, the move before it: from ``origin``, no earlier than ``ready``."""

    rows: np.ndarray
    origin: np.ndarray  # indexes the shop's machines, followed by its sources
    ready: np.ndarray
    takes: np.ndarray


def moves(t: Timeline) -> Moves:
    """The moves from a source to the first machine, and straight from machine to machine.

    Where several steps lead to one, the lot that ends last is the one that moves.
    """
    shop, orders = t.shop, t.orders
    rows = np.flatnonzero(~t.continues & (t.machine != NONE) & bool(shop.travel or shop.vehicles))
    order = t.order[rows]
    awaited, last = (
        np.bincount(t.links[:, 1], minlength=len(t.step_order)),
        t.row_before[t.step[rows]],
    )
    is_first = awaited[t.step[rows]] == 0
    sources = t.lookup({source.name: at for at, source in enumerate(shop.sources)})
    source = len(shop.machines) + np.maximum(sources[orders.source[order]], 0)
    arrives = (orders.release[order] >= 0) & (orders.running_on[order] == NONE) & bool(shop.sources)
    earlier, later = t.links[t.started[t.links[:, 0]]].T
    is_last = t.end[t.first_row[earlier + 1] - 1] == t.end[t.row_before[later]]
    is_tied = np.bincount(later, is_last, len(awaited))[t.step[rows]] > 1
    before = np.where((last == NONE) | is_tied, NONE, t.machine[last])
    origin = np.where(is_first, np.where(arrives, source, NONE), before)
    ready = np.where(is_first, orders.release[order], t.end[last])
    is_move = (origin != NONE) & (origin != t.machine[rows])
    rows, origin, ready = rows[is_move], origin[is_move], ready[is_move]
    stops = shop.machines + shop.sources
    names, area = np.unique([stop.area for stop in stops], return_inverse=True)
    takes = np.zeros(len(rows))
    for pair, at in by_value(area[origin] * len(names) + area[t.machine[rows]]):
        takes[at] = travel_time(shop, names[pair // len(names)], names[pair % len(names)])
    return Moves(rows, origin, ready, takes)


def travel(t: Timeline) -> Iterator[Fault]:
    rows, origin, ready, takes = moves(t)
    for row in t.earliest(rows[t.start[rows] < ready + takes - 2 * t.tolerance]):
        at = np.searchsorted(rows, row)
        left = f"{(t.shop.machines + t.shop.sources)[origin[at]].name} at {t.when(ready[at])}"
        says = f"starts too soon for a move that takes {time_text(takes[at])} and can leave"
        yield t.fault("travel", row, says, left)
