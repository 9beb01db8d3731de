"""What a calculation knows of the shop: tables to look up, constants, and the shifts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from oarf.plant.export.formulas import STATUSES
from oarf.plant.export.language import parse
from oarf.plant.orders.names import NO_MACHINE, NO_MACHINE_SPELLINGS
from oarf.sim.constants import FAR
from oarf.sim.formulas import Apply, Formula
from oarf.sim.packing.floor import pack_floor
from oarf.sim.shop import Shop

Lookup = dict[tuple[Any, ...], float]


def station_names(shop: Shop) -> list[str]:
    """Stations count from 1, machines first. The last stands for no machine."""
    return [*pack_floor(shop).stations, NO_MACHINE]


def constants(shop: Shop) -> dict[str, float]:
    return {
        "MACHINES": len(shop.machines),
        "NO_MACHINE": len(station_names(shop)),
        "FAMILIES": len(pack_floor(shop).families),
    }


def lookups(shop: Shop, common_queues: bool) -> dict[str, Lookup]:
    """With ``common_queues``, each line has a second set of rows, which stand for those."""
    floor = pack_floor(shop)
    stations, machines, products = (floor.tables[n] for n in ("stations", "machines", "products"))
    none = len(stations) + 1
    shares = {
        at: _overlapping(floor.tables["related"][row["first_related"] : row["end_related"]], at)
        for at, row in enumerate(stations, 1)
    } | {none: {none: 0.0}}
    links = {at: [*others] * (1 + common_queues) for at, others in shares.items()}
    numbers = {(name,): none for name in NO_MACHINE_SPELLINGS} | _by_name(
        (*shop.machines, *shop.second_resources, *shop.groups), floor.stations
    )
    side = len(floor.families) + 1
    setups = floor.tables["setups"].reshape(-1, side, side)
    alone = stations["shares"] & (stations["capacity"] < 0) & ~stations["in_buffer"]
    return {
        "statuses": {(word,): at for at, words in STATUSES.items() for word in words.split(", ")},
        "stations": numbers,
        "copies": {name: len(links[int(at)]) for name, at in numbers.items()},
        "links": {(at, n): other for at in links for n, other in enumerate(links[at], 1)},
        "overlaps": {(at,): len(others) for at, others in shares.items()},
        "shares": {(at, other): share for at in shares for other, share in shares[at].items()},
        "members": _numbered(stations["end_member"] - stations["first_member"]),
        "shared_queues": {(at, 1): 1 for (at,) in _numbered(stations["shares"])}
        | {(at, 2): 1 for (at,) in _numbered(alone)},
        "versatilities": _numbered(stations["end_related"] - stations["first_related"] - 1),
        "places": _numbered(machines["places"]),
        "availabilities": _numbered(machines["availability"]),
        "repairs": _numbered(machines["repair"]),
        "families": {(name,): at for name, at in floor.families.items()},
        "first_families": _numbered(np.maximum(machines["first_family"], 0)),
        "setup_tables": _numbered(machines["setups"] // side**2 + 1),
        "setups": {(k + 1, a, b): setups[k, a, b] for k, a, b in np.argwhere(setups).tolist()},
        "products": _by_name(shop.products, {name: at for at, name in enumerate(shop.product)}),
        "margins": _numbered(products["price"] - products["cost"]),
        "lead_times": _numbered(products["lead_time"]),
    }


def _overlapping(related: np.ndarray, own: int) -> dict[int, float]:
    """The share of a station's work that each overlapping one bears; its own comes first."""
    shares = {int(row["station"]) + 1: float(row["share"]) for row in related}
    return {own: shares[own]} | dict(sorted(shares.items()))


def _numbered(values: np.ndarray) -> Lookup:
    return {(at,): float(value) for at, value in enumerate(values, 1) if value}


def _by_name(parts: Iterable[Any], index: dict[str, int]) -> Lookup:
    """A part goes by its name, and by a label that no other part has."""
    labels: dict[str, list[str]] = {}
    for part in parts:
        labels.setdefault(part.label, []).append(part.name)
    names = {label: found[0] for label, found in labels.items() if label and len(found) == 1}
    return {(text,): index[name] + 1 for text, name in (names | {n: n for n in index}).items()}


def shift_formulas(shop: Shop) -> dict[str, Formula]:
    """The time left in the shift of the row's station, and the time until its next."""
    tables = pack_floor(shop).tables
    sharing: dict[tuple[float, ...], list[int]] = {}
    for at, row in enumerate(tables["machines"][: len(shop.machines)], 1):
        edges = tables["edges"][row["first_edge"] : row["end_edge"]].tolist()
        if edges:
            sharing.setdefault((float(row["period"]), *edges), []).append(at)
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
