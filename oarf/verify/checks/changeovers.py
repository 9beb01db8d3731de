"""Checks that there is time for each setup and for each move."""

from __future__ import annotations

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
            first, last = t.occupations.first[held], t.occupations.last[held]
            in_turn = np.lexsort((first, t.end[last], t.start[first]))
            yield from _setups_on(t, machine, first[in_turn], last[in_turn])


def _setups_on(t: Timeline, machine: int, first: np.ndarray, last: np.ndarray) -> Iterator[Fault]:
    one, orders = t.floor[machine], t.orders
    setup_so_far = np.r_[0.0, np.cumsum(np.where(t.is_setup, t.end - t.start, 0.0))]
    shown = setup_so_far[last + 1] - setup_so_far[first]
    idle = t.unavailable(machine).open_between(np.r_[0.0, t.end[last[:-1]]], t.start[first])
    available = np.where(shown > 0, shown, np.maximum(idle, 0))
    is_running = (orders.running_on[t.order[first]] != NONE) & (
        t.step[first] == orders.first_step[t.order[first]]
    )

    needed = cache(partial(setup_time, one))
    # A setup that was cut short leaves the machine fit for either family.
    fit_for = {one.set_up_for}
    for at, row in enumerate(first.tolist()):
        family = orders.word(orders.family[t.step[row]])
        if is_running[at] and not t.continues[row]:
            fit_for = {family}
        if not family or (is_running[at] and not t.continues[row]):
            continue
        resumes = t.continues[row] and family in fit_for
        takes = min(needed(after, family) for after in fit_for)
        if t.is_setup[last[at]]:
            fit_for.add(family)
            continue
        if not resumes and available[at] < takes - 4 * t.tolerance:
            before = t.row_text(last[at - 1]) if at else f"the family {one.set_up_for}"
            says = (
                f"has {time_text(available[at])} for a setup that takes {time_text(takes)}, after"
            )
            yield t.fault("setup", row, says, before)
            return
        fit_for = {family}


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
    """The moves from a source to the first machine, and straight from machine to machine."""
    shop, orders = t.shop, t.orders
    rows = np.flatnonzero(~t.continues & (t.machine != NONE) & bool(shop.travel or shop.vehicles))
    order = t.order[rows]
    is_first = t.step[rows] == orders.first_step[order]
    sources = t.lookup({source.name: at for at, source in enumerate(shop.sources)})
    source = len(shop.machines) + np.maximum(sources[orders.source[order]], 0)
    arrives = (orders.release[order] >= 0) & (orders.running_on[order] == NONE) & bool(shop.sources)
    before = np.where(t.order[rows - 1] == order, t.machine[rows - 1], NONE)
    origin = np.where(is_first, np.where(arrives, source, NONE), before)
    ready = np.where(is_first, orders.release[order], t.end[rows - 1])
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
