"""What a calculation knows of the shop: tables to look up, constants, and the shifts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from oarf.plant.export.formulas import STATUSES
from oarf.plant.export.language import parse
from oarf.plant.orders.names import NO_MACHINE, NO_MACHINE_SPELLINGS
from oarf.sim.clock import Clock
from oarf.sim.constants import FAR
from oarf.sim.formulas import Apply, Formula
from oarf.sim.load import availability, product_work
from oarf.sim.setups import setup_table
from oarf.sim.shop import Shop
from oarf.sim.stations import mean_repair, named_families, shift_edges, stations_of

Lookup = dict[tuple[Any, ...], float]


def station_names(shop: Shop) -> list[str]:
    """Stations count from 1, machines first. The last stands for no machine."""
    return [*stations_of(shop), NO_MACHINE]


def constants(shop: Shop) -> dict[str, float]:
    return {
        "MACHINES": len(shop.machines),
        "NO_MACHINE": len(station_names(shop)),
        "FAMILIES": len(named_families(shop)),
    }


def lookups(shop: Shop, common_queues: bool) -> dict[str, Lookup]:
    """The shop's lookup tables. With ``common_queues``, each line gets extra rows for those."""
    stations, families = stations_of(shop), named_families(shop)
    listed, machines = stations.values(), shop.machines + shop.second_resources
    index, none = {name: one.number for name, one in stations.items()}, len(stations) + 1
    shares = {
        at: _own_first({index[name] + 1: share for name, share in one.overlaps.items()}, at)
        for at, one in enumerate(listed, 1)
    } | {none: {none: 0.0}}
    links = {at: [*others] * (1 + common_queues) for at, others in shares.items()}
    numbers = {(name,): none for name in NO_MACHINE_SPELLINGS} | _by_name(
        (*shop.machines, *shop.second_resources, *shop.groups), index
    )
    kinds = {setups: at for at, setups in enumerate({m.setups: 0 for m in machines if m.setups}, 1)}
    tables = {at: setup_table(setups, families) for setups, at in kinds.items()}
    alone = (one.shares_queue and one.capacity is None for one in listed)
    return {
        "statuses": {(word,): at for at, words in STATUSES.items() for word in words.split(", ")},
        "stations": numbers,
        "copies": {name: len(links[int(at)]) for name, at in numbers.items()},
        "links": {(at, n): other for at in links for n, other in enumerate(links[at], 1)},
        "overlaps": {(at,): len(others) for at, others in shares.items()},
        "shares": {(at, other): share for at in shares for other, share in shares[at].items()},
        "members": _numbered(len(one.members) for one in listed),
        "shared_queues": {(at, 1): 1 for (at,) in _numbered(one.shares_queue for one in listed)}
        | {(at, 2): 1 for (at,) in _numbered(alone)},
        "versatilities": _numbered(len(one.overlaps) - 1 for one in listed),
        "places": _numbered(m.places for m in machines),
        "availabilities": _numbered(map(availability, machines)),
        "repairs": _numbered(mean_repair(shop, m) for m in machines),
        "families": {(name,): at for name, at in families.items()},
        "first_families": _numbered(families.get(m.set_up_for, 0) for m in machines),
        "setup_tables": _numbered(kinds.get(m.setups, 0) for m in machines),
        "setups": {
            (at, a, b): table[a, b]
            for at, table in tables.items()
            for a, b in np.argwhere(table).tolist()
        },
        "products": _by_name(shop.products, {name: at for at, name in enumerate(shop.product)}),
        "margins": _numbered(one.price - one.cost for one in shop.products),
        "lead_times": _numbered(product_work(shop, one) for one in shop.products),
    }


def _own_first(shares: dict[int, float], own: int) -> dict[int, float]:
    return {own: shares[own]} | dict(sorted(shares.items()))


def _numbered(values: Iterable[float]) -> Lookup:
    return {(at,): float(value) for at, value in enumerate(values, 1) if value}


def _by_name(parts: Iterable[Any], index: dict[str, int]) -> Lookup:
    """Number the parts from 1, under their names and under their labels where those are unique."""
    labels: dict[str, list[str]] = {}
    for part in parts:
        labels.setdefault(part.label, []).append(part.name)
    names = {label: found[0] for label, found in labels.items() if label and len(found) == 1}
    return {(text,): index[name] + 1 for text, name in (names | {n: n for n in index}).items()}


def clock_formulas(shop: Shop) -> dict[str, Formula]:
    clock = Clock.of(shop)
    return {"day_length": clock.day, "week_start": clock.in_units(clock.seconds_into_week)}


def shift_formulas(shop: Shop) -> dict[str, Formula]:
    """The time left in the shift of the row's station, and the time until its next."""
    sharing: dict[tuple[float, ...], list[int]] = {}
    for at, machine in enumerate(shop.machines, 1):
        if machine.calendar and (edges := shift_edges(machine.calendar)):
            sharing.setdefault((*map(float, (machine.calendar.period, *edges)),), []).append(at)
    left: list[Formula] = [FAR]
    back: list[Formula] = [0.0]
    formulas: dict[str, Formula] = {}
    for number, ((period, *edges), machines) in enumerate(sharing.items(), 1):
        starts, ends = f"next_shift_start_{number}", f"next_shift_end_{number}"
        formulas |= {starts: _until(edges[::2], period), ends: _until(edges[1::2], period)}
        here = Apply("or", *(parse(f"station == {at}") for at in machines))
        left.append(Apply("if", here, parse(f"0 if {starts} < {ends} else {ends}"), FAR))
        back.append(Apply("if", here, parse(f"{starts} if {starts} < {ends} else 0"), 0.0))
    ends_of_shifts = {
        "time_left_in_shift": Apply("min", *left),
        "time_until_shift": Apply("max", *back),
    }
    return formulas | ends_of_shifts


def _until(edges: list[float], period: float) -> Formula:
    return Apply("min", *(parse(f"{period} - mod(now - {edge}, {period})") for edge in edges))
