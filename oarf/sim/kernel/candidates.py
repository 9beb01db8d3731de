"""Finds the next decision and lists its candidates."""

import math

from oarf.sim.kernel import State, kernel
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.flow import has_choice, has_common_queue
from oarf.sim.kernel.incidents import put_back
from oarf.sim.kernel.lists import drop_alert, station_list
from oarf.sim.kernel.reading import earliest_finish
from oarf.sim.kernel.stations import has_room, is_available, planned_left, travel_time


@kernel
def _offer(s: State, order: int, step: int, machine: int, alternative: int) -> int:
    """Add a candidate. If there is no room, the driver will make some and ask again."""
    run, o = s.run, s.orders[order]
    row = int(run.count)
    if row == s.program.most_candidates:
        run.overflowed = True
    else:
        run.count += 1
    c = s.candidates[row]
    c.order = order
    c.step = step
    c.machine = machine
    c.alternative = alternative
    c.product = o.product
    c.joined = o.joined
    c.wait = 0.0
    c.special = False
    if alternative >= 0:
        c.duration = planned_left(s, o, alternative) if step == o.step else s.planned[alternative]
    else:
        c.duration = s.steps[step].planned if step < o.end_step else 0.0
    return row


@kernel
def _is_free(s: State, machine: int) -> bool:
    m = s.machines[machine]
    return m.busy < m.places and is_available(m)


@kernel
def _has_second(s: State, step: int) -> bool:
    needs = s.steps[step].needs
    if needs < 0:
        return True
    for at in range(s.stations[needs].first_member, s.stations[needs].end_member):
        if _is_free(s, s.members[at]):
            return True
    return False


@kernel
def _offer_queues(s: State, machine: int) -> bool:
    """Offer the orders that a machine could start. Return whether one needs a second resource."""
    here, needs = s.stations[machine], False
    for related in range(here.first_related, here.end_related):
        head = station_list(s.related[related].station, k.QUEUE)
        at = s.entries[head].next
        while at != head:
            entry = s.entries[at]
            step = s.orders[entry.order].step
            if not s.floor.has_seconds or _has_second(s, step):
                _offer(s, entry.order, step, machine, entry.alternative)
                needs = needs or (s.floor.has_seconds and s.steps[step].needs >= 0)
            at = entry.next
    return needs


@kernel
def _offer_incoming(s: State, machine: int, longest: float) -> None:
    here = s.stations[machine]
    for related in range(here.first_related, here.end_related):
        head = station_list(s.related[related].station, k.INCOMING)
        at = s.entries[head].next
        while at != head:
            entry = s.entries[at]
            o = s.orders[entry.order]
            wait = o.expected - s.run.now
            if 0 < wait <= longest:
                c = s.candidates[_offer(s, entry.order, o.step + 1, machine, entry.alternative)]
                c.wait = wait
                c.joined += s.run.ticket
            at = entry.next


@kernel
def _sequencing(s: State) -> bool:
    run = s.run
    while run.dirty_head >= 0:
        machine = run.dirty_head
        if _is_free(s, machine) and s.stations[machine].involved:
            run.rule = s.rule_at[machine]
            # Machines compete for a second resource, so all their orders are candidates together.
            if _offer_queues(s, machine):
                for other in range(s.floor.machines):
                    if other != machine and s.rule_at[other] == run.rule and _is_free(s, other):
                        _offer_queues(s, other)
            if run.count:
                longest = s.numbers[s.rules[run.rule].number + k.WAITS]
                if longest > 0:
                    _offer_incoming(s, machine, longest)
                return True
        drop_alert(s)
    return False


@kernel
def _preempt(s: State) -> bool:
    """Put a full machine's orders back in its queue, to compete with one that has just come."""
    for machine in range(s.floor.machines):
        m, here = s.machines[machine], s.stations[machine]
        if not m.challenged or not is_available(m):
            continue
        m.challenged = False
        s.run.challenges -= 1
        waiting = 0
        for related in range(here.first_related, here.end_related):
            waiting += s.stations[s.related[related].station].count
        head = station_list(machine, k.RUNNING)
        at = s.entries[head].next
        while at != head and waiting and not _is_waiting_by_choice(s, machine):
            order, at = s.entries[at].order, s.entries[at].next
            if s.orders[order].status == k.WORKING:
                put_back(s, order)
        if s.run.dirty_head >= 0:
            return True
    return False


@kernel
def _is_waiting_by_choice(s: State, machine: int) -> bool:
    m = s.machines[machine]
    return m.busy < m.places and not m.is_dirty


@kernel
def _offer_machines(s: State, order: int) -> None:
    """Offer the machines that have room for an order's step, and then their common queue."""
    o = s.orders[order]
    step = s.steps[o.step]
    # The answer is known when the rule is to take the common queue, and nothing can be in its way.
    foregone = s.program.always_common and not (s.floor.buffered or s.run.machines_lost)
    if foregone and has_choice(s, o.step) and has_common_queue(s, o.step):
        s.candidates[_offer(s, order, o.step, -1, step.first_alternative)].special = True
        return
    first, best, soonest = s.run.count, -1, math.inf
    for alternative in range(step.first_alternative, step.end_alternative):
        station = s.stations[s.station_of[alternative]]
        for at in range(station.first_member, station.end_member):
            machine = s.members[at]
            if not s.machines[machine].lost and has_room(s, o, machine):
                _offer(s, order, o.step, machine, alternative)
    if s.run.count - first > 1 and has_common_queue(s, o.step):
        for row in range(first, s.run.count):
            finish = earliest_finish(s, s.candidates[row])
            if finish < soonest:
                best, soonest = row, finish
        c = s.candidates[best]
        s.candidates[_offer(s, order, o.step, c.machine, c.alternative)].special = True


@kernel
def _routing(s: State) -> bool:
    at = s.entries[k.LEAVERS].next
    while at != k.LEAVERS:
        _offer_machines(s, s.entries[at].order)
        if s.run.count:
            return True
        at = s.entries[at].next
    return False


@kernel
def _can_enter(s: State, order: int) -> bool:
    o = s.orders[order]
    source, step = s.sources[s.plans[o.plan].source], s.steps[o.step]
    if source.on_floor >= source.cap:
        return False
    if s.station_of[step.first_alternative] < 0:
        return True
    for alternative in range(step.first_alternative, step.end_alternative):
        station = s.stations[s.station_of[alternative]]
        for at in range(station.first_member, station.end_member):
            if not s.machines[s.members[at]].lost and has_room(s, o, s.members[at]):
                return True
    return False


@kernel
def _release(s: State) -> bool:
    if s.floor.vehicles and s.run.idle_vehicles <= s.run.requests:
        return False
    # Orders up to run.barred found no room, and none has been freed since. Looking at them again
    # for each arrival would take for ever once a deadlock has shut the floor.
    at = s.entries[s.run.barred].next
    while at != k.BACKLOG:
        order = s.entries[at].order
        if _can_enter(s, order):
            _offer(s, order, s.orders[order].step, -1, -1)
        elif s.run.count == 0:
            s.run.barred = at
        at = s.entries[at].next
    return s.run.count > 0


@kernel
def _transport(s: State) -> bool:
    at = s.entries[k.REQUESTS].next
    while at != k.REQUESTS and s.run.idle_vehicles:
        order = s.entries[at].order
        for vehicle in range(s.floor.vehicles):
            if s.vehicles[vehicle].order < 0:
                c = s.candidates[_offer(s, order, s.orders[order].step, -1, -1)]
                c.vehicle = vehicle
                c.wait = travel_time(s, s.vehicles[vehicle].area, s.orders[order].area)
        at = s.entries[at].next
    return s.run.count > 0


@kernel
def _assignment(s: State) -> None:
    order = s.run.starting
    step = s.orders[order].step
    group = s.stations[s.steps[step].needs]
    for at in range(group.first_member, group.end_member):
        if _is_free(s, s.members[at]):
            _offer(s, order, step, s.members[at], s.run.starting_alternative)


@kernel
def _production(s: State) -> None:
    """Making nothing comes first, so that it wins a tie. The table always has room for these."""
    for number in range(s.floor.products + 1):
        product = (number + s.floor.products) % (s.floor.products + 1)
        if number == 0 or s.products[product].offer >= 0:
            c = s.candidates[s.run.count]
            c.order = c.step = c.machine = c.alternative = -1
            c.product = product
            c.special = number == 0
            c.joined = 0
            c.duration = c.wait = 0.0
            s.run.count += 1


@kernel
def next_decision(s: State) -> int:
    """List the candidates of the next decision of this instant; return its kind, or −1 if none."""
    run = s.run
    run.count = 0
    kind = -1
    if run.starting >= 0:
        _assignment(s)
        kind = k.ASSIGNMENT
    elif run.producing:
        _production(s)
        kind = k.PRODUCTION
    elif run.stirred:
        if _routing(s):
            kind = k.ROUTING
        elif _release(s):
            kind = k.RELEASE
        elif _transport(s):
            kind = k.TRANSPORT
        else:
            run.stirred = False
    if kind >= 0:
        run.rule = kind
        return kind
    while not _sequencing(s):
        if not (run.challenges and _preempt(s)):
            return -1
    return k.SEQUENCING
