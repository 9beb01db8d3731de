"""Sums the user's own properties of machines, products and the shop over time.

A meter holds a property's value, as a rate, until the value may have changed. How often that is
follows from what the formula reads: see ``packing/meters.py``.
"""

import math

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.expressions import as_candidate, next_turn, value_at
from oarf.sim.kernel.lists import station_list
from oarf.sim.kernel.state import Meter, State, Term

TOLERANCE = 1e-10  # of a piece of an integral, relative to the whole
MOST_HALVINGS = 1000  # in one span between events


def note_change(s: State, machine: int) -> None:
    """A machine has begun or ended some work, or freed a place."""
    m = s.machines[machine]
    if s.program.meters and not m.has_changed:
        m.has_changed = True
        m.next_changed = s.run.first_changed
        s.run.first_changed = machine


def _measured(s: State, start: float, end: float) -> float:
    return max(0.0, min(end, s.scenario.stay_end) - max(start, s.scenario.window_start))


def _value(s: State, term: Term, meter: Meter, time: float) -> float:
    """A formula that reads an order counts once for each that the machine works on."""
    s.run.now = time
    row = s.program.most_candidates
    c, code = s.candidates[row], term.code
    if term.idle_code >= 0 and s.machines[meter.machine].working:
        total, head = 0.0, station_list(meter.machine, k.RUNNING)
        at = s.entries[head].next
        while at != head:
            o = s.orders[s.entries[at].order]
            if o.status == k.WORKING and not o.paused:
                as_candidate(s, s.entries[at].order)
                c.machine = meter.machine
                total += value_at(s, code, row)
            at = s.entries[at].next
        return total
    c.machine, c.product = meter.machine, meter.product
    return value_at(s, term.idle_code if term.idle_code >= 0 else code, row)


def _mean_value(s: State, term: Term, meter: Meter, start: float, end: float) -> float:
    """The mean of a value that varies between two events, by adaptive quadrature."""
    whole = step = end - start
    total, halvings = 0.0, 0
    while start < end:
        stop = min(start + step, end)
        width = stop - start
        # At the very ends of the span, a test may be on its other side.
        margin = min(width * 1e-12 + stop * 1e-14, width / 4)
        a, c = _value(s, term, meter, start + margin), _value(s, term, meter, stop - margin)
        b = _value(s, term, meter, start + width / 2)
        mean, allowed = (a + 4 * b + c) / 6, TOLERANCE * max(abs(a), abs(b), abs(c))
        if abs(a - 2 * b + c) > allowed:
            left = _value(s, term, meter, start + width / 4)
            finer = (a + 4 * left + 2 * b + 4 * _value(s, term, meter, stop - width / 4) + c) / 12
            is_rough = abs(finer - mean) * width > allowed * whole and width > stop * 1e-13
            if is_rough and halvings < MOST_HALVINGS:
                step, halvings = width / 2, halvings + 1
                continue
            mean = finer + (finer - mean) / 15
        meter.most = max(meter.most, a, b, c)
        total += mean * width
        start, step = stop, 2 * width
    return total / whole


def _set_rate(s: State, meter: Meter, now: float, rate: float) -> None:
    meter.total += meter.rate * _measured(s, meter.since, now)
    meter.since, meter.rate = now, rate


def _read_changed(s: State, term: Term, now: float) -> None:
    machine = s.run.first_changed
    while machine >= 0:
        m, meter = s.machines[machine], s.meters[term.first_meter + machine]
        state = (m.busy * (m.places + 1) + m.working) * (m.places + 1) + m.setting
        if meter.is_on and (state != meter.state or term.idle_code >= 0):
            meter.state = state
            _set_rate(s, meter, now, _value(s, term, meter, s.program.between_turns))
        machine = m.next_changed


def _read_all(s: State, term: Term, now: float, until: float) -> None:
    is_measured = _measured(s, now, until) > 0
    for at in range(term.first_meter, term.end_meter):
        meter, rate = s.meters[at], 0.0
        if meter.is_on and (is_measured or term.pace == k.WITH_WORK):
            if term.pace == k.WITH_TIME:
                rate = _mean_value(s, term, meter, now, until)
            else:
                rate = _value(s, term, meter, s.program.between_turns)
                meter.most = max(meter.most, rate)
        meter.state = -1.0
        _set_rate(s, meter, now, rate)


def read_meters(s: State, until: float) -> None:
    """Give each meter its rate from now until a time before which no event and no turn lies."""
    run, now = s.run, s.run.now
    if not s.program.meters or until <= now:
        return
    for at in range(s.program.terms):
        term = s.terms[at]
        if term.pace == k.WITH_WORK and not s.program.has_turned:
            _read_changed(s, term, now)
        elif term.pace:
            _read_all(s, term, now, until)
    run.now, s.program.has_turned = now, False
    while run.first_changed >= 0:
        m = s.machines[run.first_changed]
        m.has_changed, run.first_changed = False, m.next_changed


def pass_turn(s: State) -> None:
    """Look for the next turn of the tests on the clock."""
    program, now = s.program, s.run.now
    program.next_turn = next_turn(s, program.first_turn, program.end_turn, now)
    program.between_turns = (now + min(program.next_turn, 2 * now + 2)) / 2
    program.has_turned = True


def metered(s: State, term: Term) -> float:
    """A term's sum so far. Its maximum is the largest machine's sum, or else the peak value."""
    total, most = 0.0, -math.inf
    for at in range(term.first_meter, term.end_meter):
        meter = s.meters[at]
        if meter.is_on:
            so_far = meter.total + meter.rate * _measured(s, meter.since, s.run.now)
            total += so_far
            most = max(most, so_far if meter.machine >= 0 else meter.most)
    if term.statistic == k.MAXIMUM:
        return most if most > -math.inf else 0.0
    return total
