"""What a step needs beside a free machine: second resources, material, and time before closing."""

import math

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.lists import alert_all, stock_list
from oarf.sim.kernel.state import Need, State
from oarf.sim.kernel.stations import (
    is_available,
    planned_left,
    setup_before,
    shift_end_of,
    with_room,
)
from oarf.sim.kernel.stock import take_pieces


def is_open_until(s: State, machine: int, until: float) -> bool:
    """Whether neither the end of a shift nor a closure comes before a time."""
    if until <= s.run.now:
        return True
    m = s.machines[machine]
    closing = m.next_edge if m.edge % 2 == 1 else math.inf
    for at in range(m.first_closure, m.end_closure):
        if s.closures[at] > s.run.now:
            closing = min(closing, s.closures[at])
            break
    return until <= closing + 1e-14 * abs(closing)


def plan_start(s: State, order: int, machine: int, alternative: int) -> None:
    """Note in the run which needs a step has on a machine, and until when it wants them open."""
    run, o = s.run, s.orders[order]
    setup, wants = setup_before(s, o, machine), s.requirements[s.steps[o.step].requires]
    run.next_need = wants.first_need
    run.end_need = wants.end_need if setup > 0 else wants.first_for_setup
    run.setup_end = run.work_end = -math.inf
    if shift_end_of(s, o.step, machine) == k.UNINTERRUPTIBLE:
        run.setup_end = run.now + setup
        run.work_end = run.setup_end + planned_left(s, o, alternative)


def can_start(s: State, order: int, machine: int, alternative: int) -> bool:
    plan_start(s, order, machine, alternative)
    if not (is_open_until(s, machine, s.run.work_end) and has_material(s, order, -1)):
        return False
    return can_staff(s, s.run.next_need)


# Second resources


def has_room_for(s: State, need: Need, second: int) -> bool:
    m = s.machines[second]
    return m.taken + need.parts <= m.places * k.PARTS and is_available(m)


def can_serve(s: State, need: Need, second: int) -> bool:
    until = s.run.setup_end if need.for_setup else s.run.work_end
    return has_room_for(s, need, second) and is_open_until(s, second, until)


def can_staff(s: State, first: int) -> bool:
    """Whether the planned step's needs from ``first`` on can all be met at once.

    It backtracks, as one worker may have two of the skills that a step needs.
    """
    level, levels = 0, s.run.end_need - first
    s.tried[0] = -1
    while 0 <= level < levels:
        need, at = s.needs[first + level], int(s.tried[level])
        group = s.stations[need.station]
        if at >= 0:
            s.machines[s.members[at]].taken -= need.parts
            at += 1
        else:
            at = int(s.tried[level - 1]) if level > 0 and need.repeats else group.first_member
        while at < group.end_member and not can_serve(s, need, s.members[at]):
            at += 1
        if at < group.end_member:
            s.machines[s.members[at]].taken += need.parts
            s.tried[level], s.tried[level + 1] = at, -1
            level += 1
        else:
            level -= 1
    for done in range(level):
        s.machines[s.members[s.tried[done]]].taken -= s.needs[first + done].parts
    return level >= 0


def hold_of(s: State, order: int, number: int) -> int:
    """The second resource that meets one of a lot's needs, or −1."""
    return s.holds[order * s.floor.most_held + number]


def holds_second(s: State, order: int, second: int) -> bool:
    for number in range(s.orders[order].held):  # noqa: SIM110
        if hold_of(s, order, number) == second:
            return True
    return False


def need_of(s: State, order: int, number: int) -> Need:
    return s.needs[s.requirements[s.steps[s.orders[order].step].requires].first_need + number]


def take_hold(s: State, order: int, second: int) -> None:
    """Meet a lot's next need. In a batch, only the lot that carries it takes up any room."""
    o, m = s.orders[order], s.machines[second]
    s.holds[order * s.floor.most_held + o.held] = second
    m.taken += need_of(s, order, o.held).parts * o.carries
    m.busy += o.carries
    o.held += 1


def take_holds_as_found(s: State, order: int, named: int) -> None:
    """For a step past its setup, take what has room; and from the station ``named``, if any."""
    wants = s.requirements[s.steps[s.orders[order].step].requires]
    for at in range(wants.first_need, wants.first_for_setup):
        station = named if named >= 0 and at == wants.first_need else s.needs[at].station
        take_hold(s, order, with_room(s, station, s.needs[at].parts))


def give_back(s: State, order: int, kept: int) -> None:
    """Free all but so many of a lot's second resources."""
    o = s.orders[order]
    for number in range(kept, o.held):
        m = s.machines[hold_of(s, order, number)]
        m.taken -= need_of(s, order, number).parts * o.carries
        m.busy -= o.carries
    o.held = kept


def free_setters(s: State, order: int) -> None:
    wants = s.requirements[s.steps[s.orders[order].step].requires]
    if s.orders[order].held > wants.first_for_setup - wants.first_need:
        give_back(s, order, wants.first_for_setup - wants.first_need)
        alert_all(s)


# Material


def _pieces_used(s: State, order: int, product: int) -> int:
    o = s.orders[order]
    wants = s.requirements[s.steps[o.step].requires]
    for at in range(wants.first_use, wants.first_use if o.begun else wants.end_use):
        if s.uses[at].product == product:
            return math.ceil(s.uses[at].amount * s.specs[o.spec].quantity * wants.multiple - 1e-9)
    return 0


def has_material(s: State, order: int, first_loaded: int) -> bool:
    """Whether the stock is enough for a lot, beside those that are loaded for a batch already."""
    wants = s.requirements[s.steps[s.orders[order].step].requires]
    for at in range(wants.first_use, wants.end_use):
        product, other = s.uses[at].product, first_loaded
        pieces = _pieces_used(s, order, product)
        while other >= 0:
            pieces += _pieces_used(s, other, product)
            other = s.orders[other].next_loaded
        if pieces > s.products[product].stock:
            return False
    return True


def take_material(s: State, order: int) -> None:
    """The oldest pieces go first."""
    wants = s.requirements[s.steps[s.orders[order].step].requires]
    for at in range(wants.first_use, wants.end_use):
        product = s.uses[at].product
        wanted = min(_pieces_used(s, order, product), s.products[product].stock)
        while wanted > 0:
            lot = s.entries[s.entries[stock_list(s, product)].next].order
            pieces = min(wanted, s.orders[lot].pieces)
            take_pieces(s, lot, pieces)
            wanted -= pieces
