"""Checks that the orders of a batch may go together, and start and end together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oarf.sim.batches import step_sizes
from oarf.sim.orders import NONE
from oarf.verify.result import Fault
from oarf.verify.timeline import Timeline, by_value


def batches(t: Timeline) -> Iterator[Fault]:
    for machine, held in by_value(t.machine[t.occupations.first]):
        if t.floor[machine].batch:
            yield from _batches_on(t, machine, held)


def _kinds(t: Timeline, machine: int) -> np.ndarray:
    """For each step, a number that is the same for those that may share a batch on a machine."""
    batch, orders = t.floor[machine].batch, t.orders
    assert batch
    mixed = {name: -2 - at for at, names in enumerate(batch.mixes) for name in names}
    groups = np.array([*(mixed.get(word, at) for at, word in enumerate(orders.words)), NONE])
    shift_end = np.maximum(orders.column("shift_end"), t.floor[machine].shift_end)
    keys = np.c_[groups[orders.family] * (not batch.mixes_all), orders.needs, shift_end]
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def _batches_on(t: Timeline, machine: int, held: np.ndarray) -> Iterator[Fault]:
    one, (first, last, leader) = t.floor[machine], t.occupations
    assert one.batch
    kinds, rows, leads = _kinds(t, machine), first[held], first[leader[held]]
    for row in t.earliest(rows[kinds[t.step[rows]] != kinds[t.step[leads]]]):
        says = "differs in its family or needs, and so cannot share a batch with"
        yield t.fault("batch", row, says, t.row_text(leads[rows == row][0]))
    worked = np.r_[0.0, t.work.cumsum()]
    worked = worked[last + 1] - worked[first]
    is_apart = (t.end[last] != t.end[last[leader]]) | ~np.isclose(worked, worked[leader], 0, 1e-6)
    is_cut = t.schedule.cancelled[t.order[rows]]
    for row in t.earliest(rows[is_apart[held] & ~is_cut]):
        says = "does not pause and end together with the rest of its batch, such as"
        yield t.fault("batch", row, says, t.row_text(leads[rows == row][0]))
    sizes = np.bincount(leader[held], step_sizes(t.orders, one)[t.step[rows]], len(first))
    heads = held[leader[held] == held]
    for row in t.earliest(first[heads[sizes[heads] > one.batch.capacity * (1 + 1e-8)]]):
        says = f"is in a batch of size {sizes[first == row][0]:g}, but"
        yield t.fault("batch", row, says, f"{one.name} holds {one.batch.capacity:g}")
    is_resumed = np.bincount(leader[held], t.continues[rows] | t.is_running[rows], len(first)) > 0
    short = heads[(sizes[heads] < one.batch.minimum * (1 - 1e-8)) & ~is_resumed[heads]]
    short = short[t.end[last[short]] > t.start[first[short]]]
    for at in short[np.argsort(t.start[first[short]])]:
        if reason := _why_it_should_wait(t, first[at], rows, kinds):
            says = f"is in a batch of size {sizes[at]:g}, below the least of {one.batch.minimum:g},"
            yield t.fault("batch", first[at], says, f"although {reason}")
            return


def _why_it_should_wait(t: Timeline, row: int, others: np.ndarray, kinds: np.ndarray) -> str:
    """A batch may be too small only if nothing can come to join it."""
    now, last_release = t.start[row], t.orders.release.max()
    if now < last_release - t.tolerance:
        return f"orders are still released until {t.when(last_release)}"
    steps = t.step[others[(t.start[others] > now) & (kinds[t.step[others]] == kinds[t.step[row]])]]
    feeding = np.isin(t.step, t.links[np.isin(t.links[:, 1], steps), 0])
    coming = t.earliest(feeding & (t.start < now) & (t.end > now))
    return f"it could be joined after {t.row_text(coming[0])}" if coming else ""
