"""Writes what happened in a run as ``sosa:Observation``s."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from pyoxigraph import Literal, NamedNode

from oarf.ontologies.terms import OARF, RDFS, SOSA, XSD, Term
from oarf.reasoning.names import Names
from oarf.sim.errors import OarfError
from oarf.sim.schedule import Schedule
from oarf.sim.shop import SECONDS_IN, Shop
from oarf.storage.sidecar import Sidecar

# The date of time 0 in a shop that gives none.
EPOCH = datetime(2000, 1, 1)

# When, of what, which property, and its value.
Observation = tuple[float, Term, str, float]


def write_observations(path: Path, names: Names, shop: Shop, schedule: Schedule) -> None:
    """An order is observed when it ends, the shop at each change, a machine also at the end."""
    file = Sidecar(names.ontology, "observations")
    start = shop.start or EPOCH
    turtle = file.start(f"A simulated run. Times are in {shop.time_unit}s, and time 0 is {start}.")
    own, sensor = file.namespace, file.namespace.simulator
    turtle.individual(sensor, SOSA.Sensor, {RDFS.label: "the oarf simulator"})
    orders = [own[f"order-{name}"] for name in schedule.orders.name]
    for at in np.flatnonzero(_finished(schedule)):
        turtle.individual(orders[at], OARF.Order, {RDFS.label: str(schedule.orders.name[at])})
    found = [
        *_of_orders(schedule, orders),
        *_of_machines(names, shop, schedule),
        *_of_shop(names, shop, schedule),
    ]
    for count, (time, feature, name, value) in enumerate(sorted(found, key=lambda one: one[0]), 1):
        parts = {
            SOSA.madeBySensor: sensor,
            SOSA.hasFeatureOfInterest: feature,
            SOSA.observedProperty: OARF[name],
            SOSA.hasSimpleResult: value,
            SOSA.resultTime: _date(start, time * SECONDS_IN[shop.time_unit]),
        }
        turtle.individual(own[f"observation{count}"], SOSA.Observation, parts)
    turtle.write(path)


def _date(start: datetime, seconds: float) -> Literal:
    try:
        return Literal((start + timedelta(seconds=seconds)).isoformat(), datatype=XSD.dateTime)
    except OverflowError:
        raise OarfError(
            "The run lasts beyond the year 9999; check the shop's oarf:timeUnit."
        ) from None


def _finished(schedule: Schedule) -> np.ndarray:
    return ~np.isnan(schedule.ended) & ~schedule.cancelled


def _work(schedule: Schedule, by: np.ndarray, count: int) -> np.ndarray:
    """The time spent on steps, for each order or machine."""
    rows = ~schedule.is_setup & (by >= 0)
    return np.bincount(by[rows], (schedule.end - schedule.start)[rows], count)


def _of_orders(schedule: Schedule, nodes: list[NamedNode]) -> Iterator[Observation]:
    flow, late = schedule.ended - schedule.orders.release, schedule.ended - schedule.due
    columns = {
        "OrderWeight": schedule.weight,
        "FlowTime": flow,
        "WaitingTime": np.maximum(flow - _work(schedule, schedule.order, len(nodes)), 0),
        "Lateness": late,
        "Tardiness": np.maximum(late, 0),
    }
    for at in np.flatnonzero(_finished(schedule)):
        for name, column in columns.items():
            if np.isfinite(column[at]):
                yield float(schedule.ended[at]), nodes[at], name, float(column[at])


def _of_machines(names: Names, shop: Shop, schedule: Schedule) -> Iterator[Observation]:
    end, nodes = schedule.length, {name: node for node, name in names.machines.items()}
    for machine, work in zip(
        shop.machines, _work(schedule, schedule.machine, len(shop.machines)), strict=True
    ):
        node = nodes[machine.name]
        is_open = machine.calendar.open_between(0, end) if machine.calendar else end
        yield end, node, "WorkingTime", float(work)
        yield end, node, "Utilisation", float(work / (is_open * machine.places)) if is_open else 0.0
        spans = [(start, stop) for name, start, stop in schedule.downtime if name == machine.name]
        yield from ((time, node, "IsDown", min(level, 1)) for time, level in _levels(spans, end))


def _of_shop(names: Names, shop: Shop, schedule: Schedule) -> Iterator[Observation]:
    end, machines = schedule.length, {machine.name for machine in shop.machines}
    down = [(start, stop) for name, start, stop in schedule.downtime if name in machines]
    ended = np.nan_to_num(schedule.ended, nan=np.inf)
    stays = [*zip(schedule.orders.release.tolist(), ended.tolist(), strict=True)]
    for name, spans in (("MachinesDown", down), ("WorkInProgress", stays)):
        yield from ((time, names.shop_node, name, level) for time, level in _levels(spans, end))
    yield end, names.shop_node, "Throughput", int(_finished(schedule).sum())


def _levels(spans: list[tuple[float, float]], end: float) -> Iterator[tuple[float, int]]:
    """Yield how many spans are open, at time 0 and whenever that changes."""
    changes = {0.0: 0}
    for start, stop in spans:
        for time, step in ((max(start, 0.0), 1), (stop, -1)):
            changes[time] = changes.get(time, 0) + step
    level = 0
    for time in sorted(time for time in changes if time <= end):
        level += changes[time]
        if changes[time] or not time:
            yield time, level
