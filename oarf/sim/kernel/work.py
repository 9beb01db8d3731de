"""An order's time on a machine: its setup and its work, in stretches that can be interrupted."""

import math

from oarf.sim.kernel.codes import (
    BEGUN_ROW,
    DELAYED,
    RUNNING,
    SETTING,
    SETUP_ROW,
    WORK_ROW,
    WORKING,
)
from oarf.sim.kernel.costs import accrue_machine
from oarf.sim.kernel.lists import alert, link, station_list, unlink
from oarf.sim.kernel.meters import note_change
from oarf.sim.kernel.state import State
from oarf.sim.kernel.stations import (
    add_load,
    add_work,
    announce,
    is_available,
    move_home,
    planned_left,
    setup_time,
    withdraw,
    worked_on,
)
from oarf.sim.kernel.timers import clear_order_timer, set_order_timer


def add_row(s: State, kind: int, spec: int, step: int, machine: int, second: int) -> int:
    row = s.log[s.run.rows]
    row.kind = kind
    row.spec = spec
    row.step = step
    row.machine = machine
    row.second = second
    row.start = s.run.now
    row.end = math.inf
    s.run.rows += 1
    return s.run.rows - 1


def log_event(s: State, kind: int, order: int, machine: int) -> None:
    if s.run.logs_events:
        add_row(s, kind, s.orders[order].spec, s.orders[order].step, machine, -1)


def _was_interrupted(s: State, row: int) -> bool:
    """Whether a step of no length has just used the machine or second resource of a log row."""
    last = s.log[row]
    for at in range(s.run.rows - 1, row, -1):
        other = s.log[at]
        if other.kind == WORK_ROW:
            if other.start < s.run.now:
                break
            shares = other.machine == last.machine or 0 <= other.second == last.second
            if shares and other.end == s.run.now:
                return True
    return False


def _log_stretch(s: State, order: int) -> None:
    o = s.orders[order]
    kind = SETUP_ROW if o.status == SETTING else WORK_ROW
    if o.row >= 0:
        last = s.log[o.row]
        same = last.kind == kind and last.machine == o.machine and last.second == o.second
        if same and last.end == s.run.now and not _was_interrupted(s, o.row):
            last.end = math.inf
            return
    o.row = add_row(s, kind, o.spec, o.step, o.machine, o.second)


def _count(s: State, machine: int, status: int, change: int) -> None:
    if machine >= 0:
        m = s.machines[machine]
        accrue_machine(s, m)
        note_change(s, machine)
        if status == SETTING:
            m.setting += change
        else:
            m.working += change


def _begin_stretch(s: State, order: int) -> None:
    o, now = s.orders[order], s.run.now
    o.since = now
    o.expected = now + o.setup_left + planned_left(s, o, o.alternative)
    if o.machine >= 0:
        add_work(s, o.machine, 1, 0.0, 1.0, o.expected)
        _count(s, o.machine, o.status, 1)
        _count(s, o.second, o.status, 1)
    left = o.setup_left if o.status == SETTING else max(s.actual[o.alternative] - o.worked, 0.0)
    set_order_timer(s, order, now + left)
    if s.program.waits:
        announce(s, order)
    if s.program.logs:
        _log_stretch(s, order)


def end_stretch(s: State, order: int) -> None:
    """End an order's stretch, or its pause. It keeps its place and its second resource."""
    o = s.orders[order]
    if o.paused:
        o.paused = False
        o.since = s.run.now
        add_work(s, o.machine, -1, o.paused_work, 0.0, 0.0)
        return
    clear_order_timer(s, order)
    if o.machine >= 0:
        add_work(s, o.machine, -1, 0.0, 1.0, o.expected)
        _count(s, o.machine, o.status, -1)
        _count(s, o.second, o.status, -1)
    spent = s.run.now - o.since
    o.since = s.run.now
    if o.status == SETTING:
        o.setup_left = max(o.setup_left - spent, 0.0)
    else:
        o.worked += spent
        o.served += spent
    if o.entries:
        withdraw(s, order)
    if s.program.logs:
        s.log[o.row].end = s.run.now


def _can_work(s: State, order: int) -> bool:
    o = s.orders[order]
    return is_available(s.machines[o.machine]) and (
        o.second < 0 or is_available(s.machines[o.second])
    )


def resume(s: State, order: int) -> None:
    """Go on with the setup or the work, or pause until the machine and second resource can."""
    o = s.orders[order]
    o.status = SETTING if o.setup_left > 0 else WORKING
    if _can_work(s, order):
        _begin_stretch(s, order)
    else:
        o.paused = True
        o.paused_work = o.setup_left + planned_left(s, o, o.alternative)
        add_work(s, o.machine, 1, o.paused_work, 0.0, 0.0)


def ends_now(s: State, order: int) -> bool:
    at = s.heap_at[s.floor.first_order_timer + order]
    return at >= 0 and s.heap[at].time <= s.run.now + abs(s.run.now) * 1e-14


def pause_or_resume(s: State, order: int) -> None:
    # A step that ends as the shift does must end, not wait for the next shift with nothing to do.
    if s.orders[order].paused == _can_work(s, order) and not ends_now(s, order):
        end_stretch(s, order)
        resume(s, order)


def _begin_step(s: State, order: int, machine: int) -> None:
    o = s.orders[order]
    if not o.begun:
        o.begun = True
        s.run.started += 1
        log_event(s, BEGUN_ROW, order, machine)
        if s.program.tracks_load:
            add_load(s, o.step, o.step + 1, -1.0)


def start(s: State, order: int, machine: int, alternative: int, second: int) -> None:
    o, m = s.orders[order], s.machines[machine]
    _begin_step(s, order, machine)
    o.worked = worked_on(s, o, alternative)
    o.worked_of = s.actual[alternative]
    o.machine = machine
    o.alternative = alternative
    o.second = second
    o.occupies = True
    o.area = m.area
    m.busy += 1
    move_home(s, o, machine)
    if second >= 0:
        s.machines[second].busy += 1
    link(s, station_list(machine, RUNNING), order, 0, alternative)
    resumes = o.worked > 0 and m.family == s.steps[o.step].family
    o.setup_left = 0.0 if resumes else setup_time(s, machine, o.step)
    if s.steps[o.step].family >= 0:
        m.family = s.steps[o.step].family
    resume(s, order)


def start_delay(s: State, order: int) -> None:
    o = s.orders[order]
    _begin_step(s, order, -1)
    o.status = DELAYED
    o.alternative = s.steps[o.step].first_alternative
    o.setup_left = 0.0
    _begin_stretch(s, order)


def stop(s: State, order: int) -> None:
    """End the work on an order and free its second resource. It stays in its place."""
    o = s.orders[order]
    end_stretch(s, order)
    if o.machine >= 0:
        unlink(s, order, 0)
    if o.second >= 0:
        s.machines[o.second].busy -= 1
        o.second = -1
        alert_all(s)


def alert_all(s: State) -> None:
    for machine in range(s.floor.machines):
        alert(s, machine)


def vacate(s: State, order: int) -> None:
    """Free the place that an order takes up on a machine, if it does."""
    o = s.orders[order]
    if o.occupies:
        o.occupies = False
        s.machines[o.machine].busy -= 1
        note_change(s, o.machine)
        alert(s, o.machine)
    o.machine = -1
