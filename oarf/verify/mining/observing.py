"""The properties that a rule would have read, worked out from a finished schedule.

Only the primitive ones are worked out here, and a test holds them to the kernel's.
"""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from oarf.sim.formulas import Read, evaluate
from oarf.sim.orders import NONE
from oarf.sim.properties import PROPERTIES, expanded
from oarf.verify.assignment import stations
from oarf.verify.checks.changeovers import setup_time
from oarf.verify.mining.queues import Queues, ranges
from oarf.verify.timeline import by_value

# Plainer properties come first, since of two that explain the same choices the first is reported.
_MINED = (  # noqa: SIM905
    "Duration TimeInQueue OrderWeight WorkRemaining StepsRemaining TimeUntilDue Slack FlowTime "
    "TotalWork OrderQuantity CriticalRatio StepDueDate DueDate TimeAllowed WaitingTime "
    "NextDuration ExtraDuration SetupTimeNeeded WorkAtNextMachine QueueAtNextMachine "
    "WorkAlongRoute WorkAtSecondMachine MostWorkAhead"
).split()


def observe(
    queues: Queues, step: np.ndarray, machine: np.ndarray, now: np.ndarray
) -> dict[str, np.ndarray]:
    """Each property of the steps as candidates at the machines."""
    t, orders = queues.t, queues.t.orders
    order = t.step_order[step]
    end_step = orders.first_step[order + 1]
    ways, mean_planned = orders.first_alternative, orders.step_work()
    planned_before, worked_before = (np.r_[0, np.cumsum(x)] for x in (mean_planned, t.worked))
    after = (planned_before[end_step] - planned_before[step + 1]).round(6)
    duration = queues.planned[step]
    served = worked_before[step] - worked_before[orders.first_step[order]]
    primitive = {
        "Clock": now,
        "Duration": duration,
        "TimeInQueue": now - queues.ready[step],
        "OrderWeight": orders.weight[order],
        "OrderQuantity": orders.quantity[order],
        "ReleaseDate": orders.release[order],
        "Due": orders.due[order],
        "Served": served,
        "TotalWork": orders.work()[order],
        "WorkRemaining": duration + after,
        "StepsRemaining": end_step - step,
        "NextDuration": np.where(step + 1 < end_step, np.r_[mean_planned, 0][step + 1], 0),
        "ExtraDuration": duration - np.minimum.reduceat(orders.planned, ways[:-1])[step],
        "SetupTimeNeeded": _setups(queues, step, machine, now),
        **_ahead(queues, step, end_step, now),
    }
    has_due_dates = np.isfinite(orders.due).any()
    values = {
        name: evaluate(expanded(Read(name)), lambda leaf: primitive[leaf.name])  # type: ignore[union-attr]
        for name in _MINED
        if has_due_dates or not PROPERTIES[name].needs_due_dates
    }
    own = {name: x[order] for name, x in orders.attributes.items() if x.dtype.kind == "f"}
    return {name: column.astype(float) for name, column in (values | own).items()}


def _setups(queues: Queues, step: np.ndarray, machine: np.ndarray, now: np.ndarray) -> np.ndarray:
    t, result = queues.t, np.zeros(len(step))
    words = [*t.orders.words, ""]
    for at, rows in by_value(machine):
        one = t.floor[at]
        if not one.setups:
            continue
        done = np.flatnonzero((queues.machine == at) & (t.orders.family != NONE))
        done = done[np.argsort(queues.start[done])]
        before = np.searchsorted(queues.start[done], now[rows])
        needed = cache(partial(setup_time, one))
        families = [one.set_up_for, *(words[word] for word in t.orders.family[done])]
        result[rows] = [
            needed(families[last], words[family])
            for last, family in zip(before, t.orders.family[step[rows]], strict=True)
        ]
    return result


def _ahead(
    queues: Queues, step: np.ndarray, end_step: np.ndarray, now: np.ndarray
) -> dict[str, np.ndarray]:
    """What the machines of later steps hold. Of several alternatives, the least busy counts."""
    orders = queues.t.orders
    station = queues.t.lookup(stations(queues.t.shop))[orders.resource]
    candidate, later = ranges(step + 1, end_step)
    visit, way = ranges(orders.first_alternative[later], orders.first_alternative[later + 1])
    found, length = np.zeros(len(way)), np.zeros(len(step))
    is_next = (later == step[candidate] + 1)[visit] & (
        way == orders.first_alternative[later][visit]
    )
    for at, rows in by_value(station[way]):
        found[rows] = queues.work_at(at, now[candidate[visit[rows]]])
        asking = candidate[visit[rows[is_next[rows]]]]
        length[asking] = queues.length_at(at, now[asking])
    work, most = np.full(len(later), np.inf), np.zeros(len(step))
    np.minimum.at(work, visit, found)
    np.maximum.at(most, candidate, work)
    distance = later - step[candidate]
    return {
        "WorkAtNextMachine": np.bincount(candidate, work * (distance == 1), len(step)),
        "QueueAtNextMachine": length,
        "WorkAlongRoute": np.bincount(candidate, work, len(step)),
        "WorkAtSecondMachine": np.bincount(candidate, work * (distance == 2), len(step)),
        "MostWorkAhead": most,
    }
