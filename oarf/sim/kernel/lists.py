"""Circular lists of orders, and the line of machines that may have a decision to take.

A slot owns ``floor.width`` entries. Entry 0 puts the order in the list for where it is. The others,
one for each alternative, put it in the queues of a step or in the lists of what is coming there.
"""

from oarf.sim.kernel import State, kernel
from oarf.sim.kernel.layout import SHOP_LISTS, STATION_LISTS


@kernel
def station_list(station: int, kind: int) -> int:
    return SHOP_LISTS + STATION_LISTS * station + kind


@kernel
def stock_list(s: State, product: int) -> int:
    return SHOP_LISTS + STATION_LISTS * s.floor.stations + product


@kernel
def entry_of(s: State, order: int, number: int) -> int:
    return s.floor.first_entry + order * s.floor.width + number


@kernel
def link(s: State, head: int, order: int, number: int, alternative: int) -> None:
    at = entry_of(s, order, number)
    entry = s.entries[at]
    last = s.entries[head].previous
    entry.order = order
    entry.alternative = alternative
    entry.next = head
    entry.previous = last
    s.entries[last].next = at
    s.entries[head].previous = at


@kernel
def unlink(s: State, order: int, number: int) -> None:
    entry = s.entries[entry_of(s, order, number)]
    s.entries[entry.previous].next = entry.next
    s.entries[entry.next].previous = entry.previous


@kernel
def alert(s: State, machine: int) -> None:
    """Have a machine look at its queue before time moves on, if it has a free place."""
    m, run = s.machines[machine], s.run
    if m.is_dirty or m.busy >= m.places:
        return
    m.is_dirty = True
    m.next_dirty = -1
    if run.dirty_head < 0:
        run.dirty_head = machine
    else:
        s.machines[run.dirty].next_dirty = machine
    run.dirty = machine


@kernel
def drop_alert(s: State) -> None:
    m = s.machines[s.run.dirty_head]
    m.is_dirty = False
    s.run.dirty_head = m.next_dirty
