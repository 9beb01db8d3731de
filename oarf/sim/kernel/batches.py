"""Which lots that wait at a batch machine could go in together, and whether more may come."""

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.lists import station_list
from oarf.sim.kernel.state import State
from oarf.sim.kernel.stations import is_in, shift_end_of

MARGIN = 1e-9  # of a capacity or a minimum, for the rounding of sums


def size_of(s: State, order: int, step: int, machine: int) -> float:
    by, spec = s.machines[machine].sized_by, s.orders[order].spec
    if by == k.BY_QUANTITY:
        return s.specs[spec].quantity * s.requirements[s.steps[step].requires].multiple
    return s.sizes[spec * s.floor.sizes + by] if by >= 0 else 1.0


def fits(s: State, order: int, machine: int, loaded: float) -> bool:
    """Whether a lot fits on a machine beside what is ``loaded``; always, if it runs no batches."""
    capacity = s.machines[machine].capacity
    size = size_of(s, order, s.orders[order].step, machine)
    return capacity == 0 or loaded + size <= capacity * (1 + MARGIN)


def _mixed_as(s: State, machine: int, step: int) -> int:
    first, family = s.machines[machine].first_mix, s.steps[step].family
    return (
        s.mixes[first + family] if first >= 0 and 0 < family <= s.floor.named_families else family
    )


def may_share(s: State, machine: int, step: int, other: int) -> bool:
    one, two = s.requirements[s.steps[step].requires], s.requirements[s.steps[other].requires]
    if one.first_need != two.first_need or one.end_need != two.end_need:
        return False
    if shift_end_of(s, step, machine) != shift_end_of(s, other, machine):
        return False
    mixes_all = s.machines[machine].mixes_all
    return mixes_all or _mixed_as(s, machine, step) == _mixed_as(s, machine, other)


def gather(s: State, machine: int) -> int:
    """List in ``gathered`` an entry of each lot that waits for a machine and fits. Count them."""
    here, count = s.stations[machine], 0
    s.run.gatherings += 1
    for related in range(here.first_related, here.end_related):
        head = station_list(s.related[related].station, k.QUEUE)
        at = s.entries[head].next
        while at != head:
            order = s.entries[at].order
            if s.orders[order].gathered != s.run.gatherings and fits(s, order, machine, 0.0):
                s.orders[order].gathered = s.run.gatherings
                s.gathered[count] = at
                count += 1
            at = s.entries[at].next
    return count


def gathered_lot(s: State, number: int) -> int:
    return s.entries[s.gathered[number]].order


def measure_batches(s: State, machine: int) -> None:
    """Tell each waiting lot how much there is that it could share a batch with."""
    m, count = s.machines[machine], gather(s, machine)
    for number in range(count):
        s.orders[gathered_lot(s, number)].like_it = -1.0
    for number in range(count):
        step, total = s.orders[gathered_lot(s, number)].step, 0.0
        if s.orders[gathered_lot(s, number)].like_it >= 0:
            continue
        for other in range(number, count):
            lot = gathered_lot(s, other)
            if may_share(s, machine, step, s.orders[lot].step):
                total += size_of(s, lot, s.orders[lot].step, machine)
        expects = (total < m.capacity or m.minimum > 0) and _more_may_come(s, machine, step)
        for other in range(number, count):
            o = s.orders[gathered_lot(s, other)]
            if may_share(s, machine, step, o.step):
                o.like_it, o.expects_more = total, expects


def is_too_small(s: State, order: int, machine: int, size: float) -> bool:
    """Whether a batch of this size has to wait for its minimum."""
    is_short = size < s.machines[machine].minimum * (1 - MARGIN) and s.orders[order].expects_more
    s.run.holds_back = s.run.holds_back or is_short
    return is_short


def all_are_released(s: State) -> bool:
    return s.run.next_arrival >= s.scenario.arrivals and s.run.next_tick >= s.floor.ticks


def _can_do(s: State, machine: int, step: int) -> bool:
    for alternative in range(s.steps[step].first_alternative, s.steps[step].end_alternative):
        if is_in(s, machine, s.station_of[alternative]):
            return True
    return False


def _waits_for_a_batch(s: State, step: int) -> bool:
    for alternative in range(s.steps[step].first_alternative, s.steps[step].end_alternative):
        station = s.stations[s.station_of[alternative]]
        for at in range(station.first_member, station.end_member):
            if s.machines[s.members[at]].capacity > 0:
                return True
    return False


def _more_may_come(s: State, machine: int, step: int) -> bool:
    """Lots that wait for another batch do not count, or two machines could wait for each other."""
    if not all_are_released(s):
        return True
    for order in range(s.run.slots_used):
        o = s.orders[order]
        is_moving = k.CALLING <= o.status <= k.MOVING
        is_on_its_way = is_moving or k.SETTING <= o.status <= k.DELAYED
        if o.cancelled or not (
            is_on_its_way or (o.status == k.QUEUED and not _waits_for_a_batch(s, o.step))
        ):
            continue
        for later in range(o.step + (not is_moving), o.end_step):
            is_open = o.owner < 0 or later == o.step or s.awaited[later] > 0
            if is_open and _can_do(s, machine, later) and may_share(s, machine, step, later):
                return True
    return False
