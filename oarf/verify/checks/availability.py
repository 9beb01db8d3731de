"""Checks that work is done only while its resources are available, and pauses only otherwise."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oarf.verify.result import Fault
from oarf.verify.timeline import Timeline, by_value


def opening_times(t: Timeline) -> Iterator[Fault]:
    for column in (t.machine, t.second):
        for resource, rows in by_value(column):
            if t.can_stop(resource):
                yield from _while_unavailable(t, resource, rows[t.end[rows] > t.start[rows]])


def _while_unavailable(t: Timeline, resource: int, rows: np.ndarray) -> Iterator[Fault]:
    for kind, state, closures in (
        ("calendar", "closed", t.closed(resource)),
        ("downtime", "down", t.down(resource)),
    ):
        begins, _ = closures.next_after(t.start[rows] + t.tolerance)
        for row in t.earliest(rows[begins < t.end[rows] - t.tolerance]):
            begin, end = closures.next_after(t.start[row] + t.tolerance)
            until = f"to {t.when(float(end))}" if np.isfinite(end) else "on"
            span = f"{t.name(resource)} is {state} from {t.when(float(begin))} {until}"
            yield t.fault(kind, row, "runs while", span)


def interruptions(t: Timeline) -> Iterator[Fault]:
    rows = np.flatnonzero(t.continues)
    unknown = np.array([*(one.name in t.unknown_downtime for one in t.floor), False])
    rows = rows[~t.preemptive[t.machine[rows - 1]] & ~t.is_setup[rows - 1]]
    rows = rows[t.start[rows] < t.lost_at[t.second[rows - 1]]]
    moved = t.machine[rows] != t.machine[rows - 1]
    for row in t.earliest(rows[moved & (t.start[rows] < t.lost_at[t.machine[rows - 1]])]):
        yield t.fault(
            "interruption", row, "cannot take over, without preemption, from", t.row_text(row - 1)
        )
    rows = rows[~moved & (t.start[rows] > t.end[rows - 1])]
    rows = rows[~unknown[t.machine[rows]] & ~unknown[t.second[rows - 1]]]
    size = len(t.floor) + 1
    for pair, at in by_value((t.machine[rows] + 1) * size + t.second[rows - 1] + 1):
        shut = t.unavailable(pair // size - 1, pair % size - 1)
        idle = shut.open_between(t.end[rows[at] - 1], t.start[rows[at]])
        for row in t.earliest(rows[at][idle > 4 * t.tolerance]):
            says = "resumes after a pause that no calendar, downtime or preemption explains, since"
            yield t.fault("interruption", row, says, t.row_text(row - 1))
