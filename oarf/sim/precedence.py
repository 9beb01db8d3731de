"""What waits for what among orders and their steps, and the critical paths that follow."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oarf.sim.errors import OarfError
from oarf.sim.orders import NONE, Orders


class Paths(NamedTuple):
    """For each step, the longest path from it to its order's end."""

    after: np.ndarray  # the time on that path, without the step's own
    next: np.ndarray  # the next step on it, or NONE
    steps: np.ndarray  # how many it has, with this one


def paths_of(orders: Orders, takes: np.ndarray) -> Paths:
    """``takes`` is each step's duration. Sums run from each order's own end."""
    first, rows = orders.first_step, np.arange(len(takes), dtype=np.int32)
    after, count = np.zeros(len(takes)), first[1:].astype(np.int32).repeat(np.diff(first)) - rows
    if orders.links is None:
        step, start = first[1:] - 1, first[:-1]
        while len(step := step[more := step > start]):
            after[step - 1] = after[step] + takes[step]
            step, start = step - 1, start[more]
        rows += 1
        rows[first[1:] - 1] = NONE
        return Paths(after, rows, count)
    from_end, following = count[orders.links[:, 0]], np.full(len(takes), NONE, np.int32)
    count[:] = 1
    for links in _grouped(from_end):
        before, then = orders.links[links].T
        length = takes[then] + after[then]
        # Of several writes to one step the last stays, which is its longest path.
        turn = np.lexsort((-then, length))
        before, then = before[turn], then[turn]
        after[before], following[before], count[before] = length[turn], then, count[then] + 1
    return Paths(after, following, count)


def longest_paths(orders: Orders, takes: np.ndarray) -> np.ndarray:
    """The time that each order needs for its own steps, if none of them has to wait."""
    if not len(orders):
        return np.zeros(0)
    if orders.links is None:
        return np.add.reduceat(takes, orders.first_step[:-1])
    return np.maximum.reduceat(takes + paths_of(orders, takes).after, orders.first_step[:-1])


def ready_times(orders: Orders, ends: np.ndarray, start: float) -> np.ndarray:
    """When each step has nothing left to wait for, given when each ``ends``."""
    ready, (parts, parents) = np.maximum(orders.release, start), orders.all_parents().T
    np.maximum.at(ready, parents, np.maximum.reduceat(ends, orders.first_step[:-1])[parts])
    ready, (before, later) = ready[orders.step_orders()], orders.all_links().T
    np.maximum.at(ready, later, ends[before])
    return ready


class Parts(NamedTuple):
    """For each order, what follows from the orders that wait for it."""

    due: np.ndarray  # the earliest due date among it and them
    tail: np.ndarray  # their critical path, as far as its own due date does not allow for it


def parts_of(orders: Orders, own: np.ndarray) -> Parts:
    """``own`` is the length of each order's own critical path."""
    if orders.parents is None:
        return Parts(orders.due, np.zeros(len(orders)))
    due, tail = orders.due.copy(), np.zeros(len(orders))
    for part, parents in parents_first(orders):
        due[part] = min([due[part], *due[parents]])
        for parent in parents:
            allowed = 0.0 if due[parent] == due[part] else due[parent] - due[part]
            tail[part] = max(tail[part], own[parent] + tail[parent] - allowed)
    return Parts(due, tail)


def parents_first(orders: Orders) -> list[tuple[int, list[int]]]:
    """Each order that has parents, with them, and after those of them that have some too."""
    rows, pairs = np.unique(orders.all_parents(), return_inverse=True)
    above: list[list[int]] = [[] for _ in rows]
    for part, parent in pairs.reshape(-1, 2).tolist():
        above[part].append(parent)
    turn = in_working_order(above, lambda at: str(orders.name[rows[at]]), "The table", "orders")
    return [(rows[at], rows[above[at]].tolist()) for at in turn if above[at]]


def _grouped(keys: np.ndarray) -> Iterator[np.ndarray]:
    """The positions of each key, the lowest first."""
    rows = np.argsort(keys, kind="stable")
    yield from np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1)


def in_working_order(
    awaited: Sequence[Collection[int]],
    name: Callable[[int], str],
    owner: str,
    things: str = "steps",
) -> list[int]:
    """Number steps so that each follows those it waits for, and otherwise stays in its place."""
    left, followers = [len({*steps}) for steps in awaited], [list[int]() for _ in awaited]
    for step, steps in enumerate(awaited):
        for before in {*steps}:
            followers[before].append(step)
    ready, done = [step for step, count in enumerate(left) if not count], []
    while ready:
        done.append(heapq.heappop(ready))
        for step in followers[done[-1]]:
            left[step] -= 1
            if not left[step]:
                heapq.heappush(ready, step)
    if len(done) == len(awaited):
        return done
    seen: dict[int, int] = {}
    step = next(step for step, count in enumerate(left) if count)
    while step not in seen:
        seen[step], step = len(seen), next(before for before in awaited[step] if left[before])
    circle = [*list(seen)[seen[step] :], step]
    raise OarfError(
        f"{owner} has {things} that wait for each other in a circle: "
        f"{', '.join(map(name, circle[:12]))}",
        "remove one of these links.",
    )
