"""Checks that each step is done once, in order, after its release, on its machine and in full."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oarf.sim.clock import time_text
from oarf.sim.events import Cancellation
from oarf.sim.orders import NONE
from oarf.verify.result import Fault
from oarf.verify.timeline import Timeline


def times(t: Timeline) -> Iterator[Fault]:
    for row in t.earliest(t.end < t.start):
        yield t.fault("time", row, "ends before it starts")


def completeness(t: Timeline) -> Iterator[Fault]:
    steps = np.arange(len(t.step_order))
    first_step = t.orders.first_step
    # An order that stopped early must still have every step up to the last one that it began.
    owed_up_to = np.where(t.may_stop_early, first_step[:-1], first_step[1:])
    np.maximum.at(owed_up_to, t.order, t.step + 1)
    if t.claim.steps_started is not None:
        owed_up_to = np.maximum(owed_up_to, first_step[:-1] + t.claim.steps_started)
    is_worked = t.sum_by_step(~t.is_setup) > 0
    is_there = is_worked | (t.started & t.may_be_partial)
    missing = np.flatnonzero(~is_there & (steps < owed_up_to[t.step_order]))
    if len(missing):
        # The fault's time is the start of the order's next row, or else the schedule's end.
        after = t.first_row[missing + 1]
        follows = np.r_[t.order, NONE][after] == t.step_order[missing]
        missed_at = np.where(follows, np.r_[t.start, 0][after], t.until)
        step = missing[np.argmin(missed_at)]
        text = f"{t.step_text(step)} is missing from the schedule"
        yield t.step_fault("missing", step, missed_at.min(), text)


def precedence(t: Timeline) -> Iterator[Fault]:
    same_order = np.diff(t.order, prepend=NONE) == 0
    too_soon = same_order & (t.start < np.roll(t.end, 1))
    for row in t.earliest(too_soon & t.continues):
        yield t.fault("doubled", row, "is scheduled twice at once; see also", t.row_text(row - 1))
    for row in t.earliest(too_soon & ~t.continues):
        yield t.fault("precedence", row, "starts before the end of", t.row_text(row - 1))


def releases(t: Timeline) -> Iterator[Fault]:
    release = np.maximum(t.orders.release[t.order], 0)
    for row in t.earliest(t.start < release - t.tolerance):
        what = "its order's release" if t.orders.release[t.order[row]] >= 0 else "the shop's start"
        yield t.fault("release", row, "starts before", f"{what} at {t.when(release[row])}")


def work_in_progress(t: Timeline) -> Iterator[Fault]:
    running_on = t.lookup(t.index)[t.orders.running_on][t.order]
    is_first = np.diff(t.order, prepend=NONE) != 0
    moved = is_first & (running_on != NONE) & (running_on != t.machine)
    for row in t.earliest(moved & ~t.preemptive[running_on]):
        yield t.fault("machine", row, "is already running at the start on", t.name(running_on[row]))


def endings(t: Timeline) -> Iterator[Fault]:
    given = t.schedule
    for row in t.earliest(t.end > given.ended[t.order] + t.tolerance):
        order = t.order[row]
        what = "cancellation" if given.cancelled[order] else "recorded end"
        yield t.fault(
            "ending", row, "goes on after", f"its order's {what} at {t.when(given.ended[order])}"
        )
    if given.cancelled.any() and not any(isinstance(one, Cancellation) for one in t.shop.events):
        order = int(np.argmax(given.cancelled))
        text = f"order {t.orders.name[order]} is marked cancelled, but the shop cancels nothing"
        yield t.step_fault("ending", t.orders.first_step[order], given.ended[order], text)


def eligibility(t: Timeline) -> Iterator[Fault]:
    orders = t.orders
    for row in t.earliest(t.alternative == NONE):
        first, last = orders.first_alternative[t.step[row] : t.step[row] + 2]
        able = " or ".join(orders.word(at) or "no machine" for at in orders.resource[first:last])
        yield t.fault("machine", row, "is on the wrong machine; it needs", able)


def second_resources(t: Timeline) -> Iterator[Fault]:
    needs = t.orders.needs[t.step]
    for row in t.earliest(~t.serves(needs, t.second)):
        held = "no second resource" if t.second[row] == NONE else t.name(t.second[row])
        needed = t.orders.word(needs[row]) or "none"
        yield t.fault("second resource", row, f"holds {held}, but it needs", needed)


def durations(t: Timeline) -> Iterator[Fault]:
    """A step that changes machine does a share of its duration on each."""
    takes, rows = t.orders.actual[t.alternative], np.arange(len(t.step))
    stays_put = t.machine == t.machine[rows - 1]
    is_moved = t.sum_by_step(t.continues & ~stays_put) > 0
    # A machine may match two alternatives. If it did only part of the step, allow either duration.
    is_open = (is_moved | t.may_be_partial)[t.step]
    shortest, longest = (np.where(is_open, t.takes(pick), takes) for pick in (np.fmin, np.fmax))
    margin = 2 * t.tolerance
    least_done = t.sum_by_step(np.maximum(t.work - margin, 0) / np.maximum(longest, margin))
    most_done = t.sum_by_step(~t.is_setup * (t.work + margin) / np.maximum(shortest, margin))
    wrong = (least_done > 1) | ((most_done < 1) & ~t.may_be_partial)
    wrong &= (t.sum_by_step(t.alternative == NONE) == 0) & (t.sum_by_step(~t.is_setup) > 0)
    repeats = t.continues & stays_put & ~t.is_setup & ~t.is_setup[rows - 1]
    repeats &= (t.alternative != NONE) & (takes == 0)
    for row in t.earliest(np.r_[t.first_row[1:][wrong] - 1, rows[repeats]]):
        worked = t.worked[t.step[row]]
        if repeats[row] or (t.continues[row] and worked - t.work[row] >= takes[row] - margin):
            yield t.fault("doubled", row, "was already done by", t.row_text(row - 1))
        else:
            says = f"is worked on for {time_text(worked)}, but"
            takes_text = f"it takes {time_text(takes[row])}"
            if worked > takes[row] and any(one.calendar for one in t.shop.machines):
                takes_text += "; if it pauses for shut hours, give a row for each stretch of work"
            yield t.fault("duration", row, says, takes_text)
