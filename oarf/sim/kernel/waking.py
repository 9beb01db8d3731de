"""Has machines and orders that wait for a ban to end look again when it may have."""

import math

from oarf.sim.constants import FAR
from oarf.sim.kernel import codes as k
from oarf.sim.kernel.expressions import holds
from oarf.sim.kernel.lists import alert
from oarf.sim.kernel.state import HardRule, State
from oarf.sim.kernel.timers import next_timer, set_timer


def watch(s: State, row: int) -> None:
    """See to it that a withheld candidate is looked at again once a hard rule could allow it."""
    c = s.candidates[row]
    for at in range(s.program.hard_rules):
        rule = s.hard_rules[at]
        if not rule.bans_starts or rule.ban == k.FOR_GOOD:
            continue
        s.run.watches_floor = s.run.watches_floor or rule.reads_floor
        _wake_by(s, _next_turn_of_the_clock(s, rule))
        if not rule.of_second:
            _watch_drift(s, rule, row)
            continue
        wants = s.requirements[s.steps[c.step].requires]
        for need in range(wants.first_need, wants.end_need):
            group = s.stations[s.needs[need].station]
            for member in range(group.first_member, group.end_member):
                c.second = s.members[member]
                _watch_drift(s, rule, row)
            c.second = -1


def look_again(s: State) -> None:
    run = s.run
    run.may_move = run.may_move or run.withholds_routes
    run.watches_floor = run.withholds_routes = False
    for machine in range(s.floor.machines):
        if s.machines[machine].withholds:
            s.machines[machine].withholds = False
            alert(s, machine)


def _waking_time(s: State) -> float:
    at = s.heap_at[k.BAN_ENDS]
    return s.heap[at].time if at >= 0 else math.inf


def _wake_by(s: State, time: float) -> None:
    if time < _waking_time(s):
        set_timer(s, k.BAN_ENDS, time)
        next_timer(s)


def _next_turn_of_the_clock(s: State, rule: HardRule) -> float:
    """Each turn wakes twice: on time, and just after, since "until 6:00" still holds at 6:00."""
    now, soonest = s.run.now, math.inf
    for at in range(rule.first_turn, rule.end_turn):
        time, period = s.ban_turns[at].offset, s.ban_turns[at].period
        if period < math.inf:
            time += math.floor((now - time) / period) * period
        just_after = time + 1e-9 + 1e-14 * abs(time)
        soonest = min(
            soonest, time if time > now else just_after if just_after > now else time + period
        )
    return soonest


def _watch_drift(s: State, rule: HardRule, row: int) -> None:
    """Find by bisection when a test such as "slack above 60" turns; see ``oarf.sim.drift``."""
    run, now = s.run, s.run.now
    for at in range(rule.first_test, rule.end_test):
        code, before = s.ban_tests[at], now
        after = min(_waking_time(s), now + FAR, run.due if rule.reads_floor else math.inf)
        held = holds(s, code, row)
        run.now = after
        has_turned = holds(s, code, row) != held
        while has_turned and before < (before + after) / 2 < after:
            run.now = (before + after) / 2
            if holds(s, code, row) == held:
                before = run.now
            else:
                after = run.now
        run.now = now
        if has_turned:
            _wake_by(s, after)
