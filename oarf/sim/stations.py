"""What the simulator and the exports work out about the floor before any run."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oarf.sim.calendars import Calendar, merged
from oarf.sim.events import Outage
from oarf.sim.needs import Need, needs_in
from oarf.sim.shop import Group, Machine, Shop, once_a_shop


@dataclass(frozen=True)
class Station:
    """A machine, second resource or group: anything that has a queue or a buffer."""

    number: int
    members: tuple[Machine, ...]
    # For each station with a member in common, this one included: the share of this one's work
    # that falls on each of its places.
    overlaps: dict[str, float]
    capacity: int | None  # its buffer and places
    in_buffer: bool  # it overlaps another station that has a buffer
    shares_queue: bool


@once_a_shop
def stations_of(shop: Shop) -> dict[str, Station]:
    """The stations by name: machines first, then second resources, then groups."""
    listed: tuple[Machine | Group, ...] = (*shop.machines, *shop.second_resources, *shop.groups)
    parts = {part.name: part for part in listed}
    places = {name: sum(m.places for m in members) for name, members in shop.members.items()}
    containing: dict[str, list[str]] = {}
    for name, machines in shop.members.items():
        for machine in machines:
            containing.setdefault(machine.name, []).append(name)
    stations = {}
    for number, (name, machines) in enumerate(shop.members.items()):
        part = parts[name]
        common: dict[str, int] = {}
        for machine in machines:
            for other in containing[machine.name]:
                common[other] = common.get(other, 0) + machine.places
        in_buffer = any(parts[other].buffer is not None for other in common if other != name)
        one_area = not (shop.travel or shop.vehicles) or len({m.area for m in machines}) == 1
        stations[name] = Station(
            number,
            tuple(machines),
            {other: count / (places[name] * places[other]) for other, count in common.items()},
            None if part.buffer is None else part.buffer + places[name],
            in_buffer,
            # A common queue must stand in one place, and escape no member's own buffer.
            getattr(part, "shares_queue", True) and one_area and not in_buffer,
        )
    return stations


def holds_of(shop: Shop, needs: str) -> list[Need]:
    """A step's needs, each of which one second resource meets: 2 of a group may be two members."""
    holds = []
    for need in needs_in(needs):
        whole = math.ceil(need.amount) - 1 if len(shop.members[need.name]) > 1 else 0
        holds += [need._replace(amount=1.0)] * whole + [need._replace(amount=need.amount - whole)]
    return holds


def named_families(shop: Shop) -> dict[str, int]:
    """The number, from 1, of each family that a setup or a batch names."""
    floor = shop.machines + shop.second_resources
    named = (name for m in floor for s in m.setups for name in (s.after, s.before, m.set_up_for))
    mixed = (name for m in floor if m.batch for names in m.batch.mixes for name in names)
    return {name: at for at, name in enumerate(dict.fromkeys(filter(None, (*named, *mixed))), 1)}


def shift_edges(calendar: Calendar | None) -> list[float]:
    """When shifts start and end within a period, in turn; none if it is always open."""
    if calendar is None or calendar.open_share >= 1:
        return []
    shifts = merged(calendar.shifts)
    if shifts[0][0] == 0 and shifts[-1][1] == calendar.period:
        shifts[0] = (shifts.pop()[0] - calendar.period, shifts[0][1])
    return [edge for shift in shifts for edge in shift]


def mean_repair(shop: Shop, machine: Machine) -> float:
    if machine.time_to_repair:
        return machine.time_to_repair.mean
    mine = [e for e in shop.events if isinstance(e, Outage) and e.machine == machine.name]
    return max((event.lasts.mean for event in mine if event.lasts), default=0.0)
