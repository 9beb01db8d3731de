"""Has the kernel follow a finished schedule, to see what a rule would have seen at each start."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oarf.sim.dispatch_lists import Follower, Listing
from oarf.sim.orders import NONE
from oarf.sim.packing.program import Ask
from oarf.sim.properties import PROPERTIES
from oarf.sim.reports import Reports, Stage, report_rows
from oarf.sim.rule import Input, Policy
from oarf.sim.snapshot import to_order
from oarf.verify.mining.queues import Queues

# Plainer properties come first, since of two that explain the same choices the first is reported.
_MINED = (  # noqa: SIM905
    "Duration TimeInQueue OrderWeight WorkRemaining StepsRemaining TimeUntilDue Slack FlowTime "
    "TotalWork OrderQuantity CriticalRatio StepDueDate DueDate TimeAllowed WaitingTime "
    "NextDuration ExtraDuration SetupTimeNeeded WorkAtNextMachine QueueAtNextMachine "
    "WorkAlongRoute WorkAtSecondMachine MostWorkAhead"
).split()


class Observed(NamedTuple):
    """One entry a candidate: the step that was ``started``, and the candidate's own ``step``."""

    started: np.ndarray
    step: np.ndarray
    values: dict[str, np.ndarray]


def observe(queues: Queues, starts: np.ndarray) -> Observed:
    """The kernel's candidates just before each of the steps ``starts`` began, by property."""
    orders = queues.t.orders
    has_due_dates = np.isfinite(orders.due).any()
    names = [name for name in _MINED if has_due_dates or not PROPERTIES[name].needs_due_dates]
    rows = _reports(queues, starts)
    reports = Reports(float(rows["time"][0]), len(orders), rows)
    shop = to_order(queues.t.shop, orders)
    follower = Follower(shop, reports, Policy("none"), Ask(tuple(map(Input, names))))
    started, steps, inputs = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros((0, len(names)))]
    for report, listing in follower.listings(float(rows["time"][-1])):
        if (first := listing.candidates["goes_first"]).any():  # the others were not on offer
            listing = Listing(listing.candidates[first], listing.inputs[first])
        if len(listing.candidates) > 1:
            started.append(np.full(len(listing.inputs), rows["step"][report]))
            steps.append(listing.candidates["step"])
            inputs.append(listing.inputs)
    step = np.concatenate(steps)
    # Rounding errors of the kernel's running sums would break ties between empty machines.
    values = dict(zip(names, np.concatenate(inputs).T.round(6), strict=True))
    own = {
        n: x[queues.t.step_order[step]] for n, x in orders.attributes.items() if x.dtype.kind == "f"
    }
    return Observed(np.concatenate(started), step, values | own)


def _reports(queues: Queues, starts: np.ndarray) -> np.ndarray:
    """A step is held from the end of the one before, then waits, is listed, and is in process."""
    t, orders = queues.t, queues.t.orders
    every = np.arange(len(t.step_order))
    first, end = orders.first_step[t.step_order], orders.first_step[t.step_order + 1]
    reached = np.where(every == first, orders.release[t.step_order], np.roll(queues.end, 1))
    gone = np.where(t.schedule.cancelled, t.schedule.ended, np.inf)[t.step_order]
    worked = np.r_[0, np.cumsum(t.worked)]
    parts = [
        _part(
            queues, Stage.HELD, every[(reached < queues.ready) | (queues.queue == NONE)], reached
        ),
        _part(queues, Stage.WAITING, every[queues.queue != NONE], queues.ready, queues.queue),
        _part(queues, Stage.TO_LIST, starts, queues.start, queues.machine),
        _part(queues, Stage.IN_PROCESS, every, queues.start, queues.machine),
        _part(queues, Stage.ENDED, every[every == end - 1], np.minimum(queues.end, gone)),
    ]
    rows = np.concatenate(parts, dtype=parts[0].dtype)
    rows = rows[np.isfinite(rows["time"])]
    rows = rows[np.argsort(rows["step"], kind="stable")]
    rows["served"] = worked[rows["step"]] - worked[first[rows["step"]]]
    rows["step"] += rows["stage"] == Stage.ENDED
    # At one instant, orders move before any starts. A step of no length begins a new round.
    is_start = rows["stage"] == Stage.IN_PROCESS
    is_new = np.r_[True, (np.diff(rows["spec"]) != 0) | (np.diff(rows["time"]) != 0)]
    started = is_start.cumsum() - is_start
    rounds = started - np.maximum.accumulate(started * is_new)
    return rows[np.lexsort((is_start | (rows["stage"] == Stage.TO_LIST), rounds, rows["time"]))]


def _part(
    queues: Queues,
    stage: Stage,
    steps: np.ndarray,
    times: np.ndarray,
    stations: np.ndarray | None = None,
) -> np.ndarray:
    return report_rows(
        len(steps),
        time=times[steps],
        ready=queues.ready[steps],
        spec=queues.t.step_order[steps],
        step=steps,
        stage=stage,
        station=NONE if stations is None else stations[steps],
        second=queues.second[steps],
    )
