"""Assigns a machine or second resource to each row of a schedule that names a group."""

from __future__ import annotations

import heapq
from collections.abc import Sequence

import numpy as np

from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Shop
from oarf.verify.claim import Downtime, scripted_downtime, word_table
from oarf.verify.closures import Closures, closures_of, off_calendar
from oarf.verify.timeline import by_value, tolerance_of


def stations(shop: Shop) -> dict[str, int]:
    """Number the machines, then the second resources, then the groups."""
    parts = shop.machines + shop.second_resources + shop.groups
    return {part.name: at for at, part in enumerate(parts)}


def needed(shop: Shop, orders: Orders, step: np.ndarray) -> np.ndarray:
    """The station of each step's second resource, for a schedule that does not name it."""
    return word_table(orders, stations(shop))[orders.needs[step]]


def assign_members(
    shop: Shop,
    station: np.ndarray,
    step: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    downtime: Downtime = (),
) -> np.ndarray:
    """Replace each group by a member that is open and free, or else by the one that is free first.

    For members that are alike and serve one group, this finds a free one whenever one exists.
    """
    floor = shop.machines + shop.second_resources
    result = station.copy()
    if not (station >= len(floor)).any():
        return result
    index, tolerance = stations(shop), tolerance_of(end)
    stops = downtime + scripted_downtime(shop)[0]

    def is_unavailable(member: int, rows: np.ndarray) -> list[bool]:
        one = floor[member]
        shut = closures_of([stop[1:] for stop in stops if stop[0] == one.name])
        shut |= off_calendar(one, end.max())
        if one.places == 1:
            shut |= Closures(np.c_[start, end][result == member])
        return (shut.next_after(start[rows] + tolerance)[0] < end[rows] - tolerance).tolist()

    groups = [(at, rows) for at, rows in by_value(station) if at >= len(floor)]
    # Small groups choose first, since their members may serve larger ones too.
    for at, rows in sorted(groups, key=lambda g: len(shop.groups[g[0] - len(floor)].members)):
        rows = rows[np.lexsort((end[rows], start[rows]))]
        members = [index[name] for name in shop.groups[at - len(floor)].members]
        chosen = _first_free(
            [min(floor[member].places, len(rows)) for member in members],
            [is_unavailable(member, rows) for member in members],
            list(
                zip(step[rows], (start[rows] + tolerance).tolist(), end[rows].tolist(), strict=True)
            ),
        )
        result[rows] = np.array(members)[chosen]
    return result


def _first_free(
    places: Sequence[int],
    unavailable: Sequence[list[bool]],
    rows: Sequence[tuple[int, float, float]],
) -> list[int]:
    free_at = [[-np.inf] * count for count in places]
    began_on: dict[int, int] = {}
    chosen = []
    for row, (step, start, end) in enumerate(rows):
        member = began_on.get(step, NONE)
        if member == NONE or unavailable[member][row] or free_at[member][0] > start:
            options = ((unavailable[at][row], times[0], at) for at, times in enumerate(free_at))
            member = began_on[step] = min(options)[2]
        heapq.heapreplace(free_at[member], max(end, free_at[member][0]))
        chosen.append(member)
    return chosen


def assigned_rows(
    shop: Shop, downtime: Downtime = (), **rows: np.ndarray
) -> tuple[dict[str, np.ndarray], int]:
    """Replace groups by members in rows for ``bare_schedule``; also count the rows that changed."""
    spans = rows["step"], rows["start"], rows["end"]
    machine = assign_members(shop, rows["machine"], *spans, downtime)
    second = assign_members(shop, rows["second_resource"], *spans, downtime)
    chosen = (machine != rows["machine"]) | (second != rows["second_resource"])
    held = {name: rows[name] for name in rows.keys() & {"further_resources"}}
    held["second_resource"] = second
    held = {name: np.where(at == NONE, NONE, at - len(shop.machines)) for name, at in held.items()}
    return rows | held | {"machine": machine}, int(chosen.sum())


def is_second_resource(shop: Shop) -> np.ndarray:
    """For each station, whether it is a second resource or a group of them."""
    names = {one.name for one in shop.second_resources}
    return np.array([*(shop.members[name][0].name in names for name in stations(shop)), False])
