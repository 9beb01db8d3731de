"""Takes out of the table of candidates whatever the shop's hard rules keep from the agents.

Every agent chooses from that table, so this is the one place where hard rules are applied.
"""

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.crews import has_room_for
from oarf.sim.kernel.expressions import evaluate_rows, holds
from oarf.sim.kernel.flow import wait_in
from oarf.sim.kernel.state import Need, State, copy_candidate, reset_candidate
from oarf.sim.kernel.stations import dequeue, planned_left, setup_time
from oarf.sim.kernel.waking import watch


def withhold_starts(s: State, machine: int) -> None:
    """Keep the orders that may start. With none left, the machine waits for a ban to end."""
    run = s.run
    if _is_full(s):
        return
    mark(s, 0, run.count)
    is_idle = _count(s, k.ALLOWED) == 0
    for row in range(run.count if run.listed < 0 else 0):
        c = s.candidates[row]
        if c.ban == k.FOR_GOOD or (c.ban == k.FOR_NOW and is_idle):
            _find_another_machine(s, c.order)
        if is_idle:
            s.machines[machine].withholds = True
        if is_idle and c.ban != k.FOR_GOOD:
            watch(s, row)
    _keep(s, k.ALLOWED)


def withhold_from(s: State, first_row: int) -> None:
    """Keep, of the rows from ``first_row`` on, the orders that a machine may wait for."""
    if not _is_full(s):
        mark(s, first_row, s.run.count)
        _keep(s, k.NO_SECOND)


def withhold_machines(s: State, order: int) -> int:
    """Keep the machines that may take an order now. Return how many ever may.

    If a ban keeps it off all its machines for a time, it waits in a queue and not where it is.
    """
    run = s.run
    if _is_full(s):
        return run.count
    mark(s, 0, run.count)
    usable = _count(s, k.FOR_NOW)
    if _count(s, k.NO_SECOND):
        _keep(s, k.NO_SECOND)
    elif usable and _least_ban(s, order, True) == k.FOR_NOW:
        _keep(s, k.FOR_NOW)
    else:
        _find_another_machine(s, order)
        for row in range(run.count):
            run.withholds_routes = True
            watch(s, row)
        run.count = 0
    return usable


def withhold_products(s: State) -> None:
    """Making nothing is always allowed."""
    for at in range(s.program.hard_rules):
        rule = s.hard_rules[at]
        if not rule.goes_first and rule.decisions >> k.PRODUCTION & 1:
            evaluate_rows(s, rule.code, 0, s.run.count)
            for row in range(1, s.run.count):
                if s.values[row] != 0:
                    s.candidates[row].ban = k.FOR_NOW
    _keep(s, k.ALLOWED)


def put_first(s: State, kind: int) -> None:
    """If some candidates go first, drop the others. A list that is only shown keeps them all."""
    run = s.run
    if run.count < 2 or _is_full(s) or not s.program.puts_first >> kind & 1:
        return
    for at in range(s.program.hard_rules):
        rule = s.hard_rules[at]
        if rule.goes_first and rule.decisions >> kind & 1:
            evaluate_rows(s, rule.code, 0, run.count)
            for row in range(run.count):
                c = s.candidates[row]
                c.goes_first = c.goes_first or (s.values[row] != 0 and not c.special)
    is_any, are_all = False, True
    for row in range(run.count):
        c = s.candidates[row]
        is_any = is_any or (c.goes_first and c.until == 0)  # not one that is still on its way
        are_all = are_all and (c.goes_first or c.special)
    for row in range(run.count):
        c = s.candidates[row]
        c.goes_first = is_any and (c.goes_first or (kind == k.ROUTING and are_all))
        c.ban = k.FOR_NOW if is_any and not c.goes_first else k.ALLOWED
    if run.listed < 0:
        _keep(s, k.ALLOWED)


def allows(s: State, order: int, machine: int, alternative: int, second: int) -> bool:
    """Whether a step that a machine may start may also be done with this second resource."""
    if not s.program.bans_seconds:
        return True
    return _ban_on_second(s, describe(s, order, machine, alternative), second) == k.ALLOWED


def describe(s: State, order: int, machine: int, alternative: int) -> int:
    """Put an order's step at a machine in the spare row of the candidates, and return that row."""
    o, c = s.orders[order], s.candidates[s.program.most_candidates]
    reset_candidate(c)
    c.order, c.step, c.product = order, o.step, o.product
    c.machine, c.alternative = machine, alternative
    c.duration = planned_left(s, o, alternative)
    return s.program.most_candidates


def mark(s: State, first_row: int, end_row: int) -> None:
    """Set each candidate's ``ban``."""
    for at in range(s.program.hard_rules):
        rule = s.hard_rules[at]
        if rule.bans_starts and not rule.of_second:
            evaluate_rows(s, rule.code, first_row, end_row)
            for row in range(first_row, end_row):
                if s.values[row] != 0:
                    s.candidates[row].ban = max(s.candidates[row].ban, rule.ban)
    for row in range(first_row, end_row if s.program.bans_seconds else first_row):
        c = s.candidates[row]
        wants = s.requirements[s.steps[c.step].requires]
        has_setup = setup_time(s, c.machine, c.step) > 0
        for at in range(wants.first_need, wants.end_need if has_setup else wants.first_for_setup):
            c.ban = max(c.ban, _ban_for_want_of_a_second(s, row, s.needs[at]))


def _ban_for_want_of_a_second(s: State, row: int, need: Need) -> int:
    group, least = s.stations[need.station], k.FOR_GOOD
    for at in range(group.first_member, group.end_member):
        ban = _ban_on_second(s, row, s.members[at])
        if ban != k.FOR_GOOD:
            is_usable = ban == k.ALLOWED and has_room_for(s, need, s.members[at])
            least = min(least, k.ALLOWED if is_usable else k.NO_SECOND)
    return least


def _ban_on_second(s: State, row: int, second: int) -> int:
    s.candidates[row].second, ban = second, k.ALLOWED
    for at in range(s.program.hard_rules):
        rule = s.hard_rules[at]
        if rule.bans_starts and rule.of_second and holds(s, rule.code, row):
            ban = max(ban, rule.ban)
    s.candidates[row].second = -1
    return ban


def _least_ban(s: State, order: int, skips_lost: bool) -> int:
    """The mildest ban on an order's step, among all the machines that could do it."""
    step, least = s.steps[s.orders[order].step], k.FOR_GOOD
    for alternative in range(step.first_alternative, step.end_alternative):
        station = s.stations[s.station_of[alternative]]
        for at in range(station.first_member, station.end_member):
            if least > k.NO_SECOND and not (skips_lost and s.machines[s.members[at]].lost):
                row = describe(s, order, s.members[at], alternative)
                mark(s, row, row + 1)
                least = min(least, s.candidates[row].ban)
    return least


def _find_another_machine(s: State, order: int) -> None:
    """Route an order again that a ban holds in one machine's queue, or report that it is stuck."""
    o, run = s.orders[order], s.run
    # Once a step at most, or bans that come and go could send it back and forth for ever.
    may_move = o.status == k.QUEUED and o.target >= 0 and not o.begun and o.rerouted_at != o.step
    least = _least_ban(s, order, False)
    if least == k.FOR_GOOD and run.listed < 0:
        run.stranded = order
    elif may_move and least <= k.NO_SECOND and _least_ban(s, order, True) <= k.NO_SECOND:
        o.rerouted_at = o.step
        dequeue(s, order)
        wait_in(s, order, k.LEAVERS, k.LEAVING)
        run.watches_floor, run.has_looked = True, False


def _is_full(s: State) -> bool:
    """The engine will then make room, and the candidates are offered again."""
    return s.run.count == s.program.most_candidates


def _count(s: State, worst: int) -> int:
    count = 0
    for row in range(s.run.count):
        count += s.candidates[row].ban <= worst
    return count


def _keep(s: State, worst: int) -> None:
    kept = 0
    for row in range(s.run.count):
        if s.candidates[row].ban <= worst:
            if kept < row:
                copy_candidate(s.candidates[kept], s.candidates[row])
            kept += 1
    s.run.count = kept
