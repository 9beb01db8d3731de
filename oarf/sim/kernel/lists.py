"""Circular lists of orders, and the line of machines that may have a decision to take.

A slot owns ``floor.width`` entries. Entry 0 puts the order in the list for where it is. The others,
one for each alternative, put it in the queues of a step or in the lists of what is coming there.
"""

from oarf.sim.kernel.codes import SHOP_LISTS, STATION_LISTS
from oarf.sim.kernel.state import State


def station_list(station: int, kind: int) -> int:
    return SHOP_LISTS + STATION_LISTS * station + kind


def stock_list(s: State, product: int) -> int:
    return SHOP_LISTS + STATION_LISTS * s.floor.stations + product


def entry_of(s: State, order: int, number: int) -> int:
    return s.floor.first_entry + order * s.floor.width + number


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


def unlink(s: State, order: int, number: int) -> None:
    entry = s.entries[entry_of(s, order, number)]
    s.entries[entry.previous].next = entry.next
    s.entries[entry.next].previous = entry.previous


def alert(s: State, machine: int) -> None:
    """Have a machine look at its queue before time moves on, if it has a free place."""
    m, run = s.machines[machine], s.run
    if m.is_alerted or m.busy >= m.places:
        return
    m.is_alerted = True
    m.next_alerted = -1
    if run.first_alerted < 0:
        run.first_alerted = machine
    else:
        s.machines[run.last_alerted].next_alerted = machine
    run.last_alerted = machine


def alert_all(s: State) -> None:
    for machine in range(s.floor.machines):
        alert(s, machine)


def drop_alert(s: State) -> None:
    s.run.looks += 1
    m = s.machines[s.run.first_alerted]
    m.is_alerted = False
    s.run.first_alerted = m.next_alerted
