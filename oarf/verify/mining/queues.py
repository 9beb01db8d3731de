"""Who waited where, and when, as far as a schedule shows it."""

from __future__ import annotations

import numpy as np

from oarf.sim.orders import NONE
from oarf.verify.assignment import stations
from oarf.verify.checks.changeovers import moves
from oarf.verify.timeline import Timeline, by_value


class Queues:
    """For each step: the ``queue`` that it waited in, from ``ready`` until it ``left``.

    A queue is a group's, if the step asked for one that shares it, and otherwise that of the
    machine that did the step. Times are infinite for what never happened.
    """

    def __init__(self, t: Timeline) -> None:
        self.t, orders, shop = t, t.orders, t.shop
        count, begun = len(t.step_order), t.started
        first, last = t.first_row[:-1][begun], t.first_row[1:][begun] - 1
        self.start, self.end = np.full((2, count), np.inf)
        self.start[begun], self.end[begun] = t.start[first], t.end[last]
        self.end[t.may_be_partial & ~_is_whole(t)] = np.inf
        self.machine, self.second = np.full((2, count), NONE)
        self.machine[begun], self.second[begun] = t.machine[first], t.second[first]
        self.alternative = orders.first_alternative[:-1].copy()
        self.alternative[begun] = t.alternative[first]

        word = orders.resource[self.alternative]
        asked = t.lookup(stations(shop))[word]
        is_shared = t.lookup({group.name: 1 for group in shop.groups if group.shares_queue})[word]
        # A step that never began has a known queue only if it could join just one.
        had_no_choice = (np.diff(orders.first_alternative) == 1) & (asked < len(t.floor))
        is_asked = np.where(begun, is_shared == 1, (is_shared == 1) | had_no_choice)
        self.queue = np.where(is_asked, asked, self.machine)
        gone = np.where(t.schedule.cancelled, t.schedule.ended, np.inf)[t.step_order]
        self.left = np.minimum(self.start, gone)
        is_first = np.arange(count) == orders.first_step[t.step_order]
        ready = np.where(is_first, orders.release[t.step_order], np.roll(self.end, 1))
        rows, _, _, takes = moves(t)
        ready[t.step[rows]] += takes
        self.ready = np.minimum(ready, self.left)
        if shop.vehicles or any(one.buffer is not None for one in shop.machines + shop.groups):
            self._delay_arrivals_past_idle_time()

    def _delay_arrivals_past_idle_time(self) -> None:
        """A schedule does not show how long a vehicle or a full buffer held an order back.

        An idle machine would have taken the order, so it arrived after the machine's idle time.
        """
        t = self.t
        for machine, steps in by_value(self.machine):
            if t.floor[machine].places > 1:
                continue
            steps = steps[np.argsort(self.start[steps], kind="stable")]
            start = self.start[steps]
            free_from = np.minimum(np.r_[0, self.end[steps[:-1]]], start)
            was_idle = t.unavailable(machine).open_between(free_from, start) > 4 * t.tolerance
            busy_since = np.maximum.accumulate(np.where(was_idle, start, -np.inf))
            arrival = np.minimum(busy_since + 4 * t.tolerance, start)
            self.ready[steps] = np.maximum(self.ready[steps], arrival)

    def lengths(self, steps: np.ndarray) -> np.ndarray:
        """Roughly how many orders waited in each step's queue when it began."""
        found = np.zeros(len(self.queue), int)
        for _, there in by_value(self.queue):
            came, left = np.sort(self.ready[there]), np.sort(self.left[there])
            at = self.start[there]
            found[there] = np.searchsorted(came, at, "right") - np.searchsorted(left, at)
        return found[steps]


def _is_whole(t: Timeline) -> np.ndarray:
    takes = np.zeros(len(t.step_order))
    takes[t.step] = t.orders.actual[t.alternative]
    return t.worked >= takes - 2 * t.tolerance


def ranges(first: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expand ranges: for each number in them, which range it is in, and the number."""
    counts = np.maximum(end - first, 0)
    owner = np.repeat(np.arange(len(first)), counts)
    return owner, np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - first, counts)
