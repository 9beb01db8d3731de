"""A made-up machine shop, and the production log that its ERP system would export.

It runs in plain SimPy, not in oarf's kernel, so that an import of its log has a truth to find: two
shifts from Monday to Friday, a furnace with three places, first come first served, and carts that
stand about between steps.
"""

from __future__ import annotations

import csv
import random
from collections.abc import Generator, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import simpy

from oarf.files import replacing

HEADER = (
    "Work Order",
    "Part",
    "Order Qty",
    "Released",
    "Due Date",
    "Operation",
    "Work Center",
    "Start Time",
    "End Time",
    "Shift",
)
OPEN_HEADER = (*HEADER[:5], "Op No", "Work Center", "Planned (min)", "Start Time", "End Time")
MONDAY = datetime(2026, 1, 5)
HOUR, DAY, WEEK = 60, 1440, 10080  # in minutes
SHIFTS = {"early": (6 * HOUR, 14 * HOUR), "late": (14 * HOUR, 22 * HOUR)}
PLACES = {
    "Saw": 1,
    "Lathe 1": 1,
    "Lathe 2": 1,
    "Mill": 1,
    "Furnace": 3,
    "Grinder": 1,
    "Inspection": 1,
}
# For each operation: its machine, its minutes to set up, and its minutes a piece.
ROUTES: dict[str, list[tuple[str, str, float, float]]] = {
    "Drive shaft": [
        ("Cut", "Saw", 10, 1),
        ("Turn", "Lathe 1", 40, 7),
        ("Harden", "Furnace", 300, 0),
        ("Grind", "Grinder", 30, 4),
        ("Inspect", "Inspection", 15, 1),
    ],
    "Spur gear": [
        ("Cut", "Saw", 10, 1),
        ("Turn", "Lathe 2", 30, 4),
        ("Mill teeth", "Mill", 40, 5),
        ("Harden", "Furnace", 360, 0),
        ("Grind", "Grinder", 20, 2),
        ("Inspect", "Inspection", 15, 1),
    ],
    "Flange": [
        ("Cut", "Saw", 10, 0.5),
        ("Turn", "Lathe 2", 20, 2),
        ("Drill", "Mill", 15, 1),
        ("Inspect", "Inspection", 10, 0.5),
    ],
    "Bushing": [
        ("Cut", "Saw", 5, 0.5),
        ("Turn", "Lathe 1", 15, 1.5),
        ("Inspect", "Inspection", 10, 0.5),
    ],
}
QUANTITIES = (5, 10, 10, 20, 20, 40, 80)
ORDERS_A_DAY = 12
WARM_UP = 2 * WEEK
TWICE_BOOKED = 0.004

Process = Generator[simpy.Event, Any, None]


def write_log(
    path: Path, weeks: int = 16, seed: int = 0, idle_hours: float = 4, open_path: Path | None = None
) -> None:
    """Write the reports of some ``weeks``. A cart stands ``idle_hours`` on average after a step.

    ``open_path`` gets every step of the orders that are open when the log ends.
    """
    plant = _Plant(random.Random(seed), idle_hours * HOUR)
    plant.clock.run(until=WARM_UP + weeks * WEEK)
    _write(path, [HEADER, *plant.reports])
    if open_path:
        _write(open_path, [OPEN_HEADER, *(row for rows in plant.open.values() for row in rows)])


def _write(path: Path, rows: list[Any]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def _date(minutes: float) -> str:
    return f"{MONDAY + timedelta(minutes=minutes - WARM_UP):%Y-%m-%d %H:%M}"


def _shifts_from(time: float) -> Iterator[tuple[str, float, float]]:
    """Yield the name, start and end of all working time from ``time`` on."""
    day = int(time // DAY)
    while True:
        for name, (start, end) in SHIFTS.items():
            if day % 7 < 5 and day * DAY + end > time:
                yield name, max(day * DAY + start, time), day * DAY + end
        day += 1


def _stretches(time: float, work: float) -> Iterator[tuple[str, float, float]]:
    """Yield the shifts, or parts of them, that ``work`` fills from ``time`` on."""
    for name, start, end in _shifts_from(time):
        yield name, start, min(end, start + work)
        work -= end - start
        if work <= 0:
            return


class _Plant:
    def __init__(self, chance: random.Random, idle: float) -> None:
        self.chance, self.idle = chance, idle
        self.clock = simpy.Environment()
        self.machines = {name: simpy.Resource(self.clock, n) for name, n in PLACES.items()}
        self.reports: list[tuple[object, ...]] = []
        self.open: dict[str, list[list[object]]] = {}
        self.clock.process(self._release())

    def _until(self, time: float) -> simpy.Event:
        return self.clock.timeout(time - self.clock.now)

    def _release(self) -> Process:
        for number in range(10_001, 10**9):
            gap = round(self.chance.expovariate(ORDERS_A_DAY / (16 * HOUR)))
            yield self._until(list(_stretches(self.clock.now, gap))[-1][2])
            self.clock.process(self._make(f"WO-{number}"))

    def _make(self, name: str) -> Process:
        part, quantity = self.chance.choice(list(ROUTES)), self.chance.choice(QUANTITIES)
        days = len(ROUTES[part]) + self.chance.randint(-1, 3)
        due = (self.clock.now // DAY + days) * DAY + SHIFTS["late"][1]
        order = (name, part, quantity, _date(self.clock.now), _date(due))
        self.open[name] = rows = [
            [*order, 10 * at, machine, f"{setup + quantity * per_piece:g}", "", ""]
            for at, (_, machine, setup, per_piece) in enumerate(ROUTES[part], 1)
        ]
        for row, (operation, machine, setup, per_piece) in zip(rows, ROUTES[part], strict=True):
            work = round((setup + quantity * per_piece) * self.chance.lognormvariate(0, 0.2))
            with self.machines[machine].request() as turn:
                yield turn
                for shift, start, end in _stretches(self.clock.now, work):
                    if not row[-2] and start <= self.clock.now:
                        row[-2] = _date(start)
                    yield self._until(end)
                    row[-2] = row[-2] or _date(start)
                    report = (*order, operation, machine, _date(start), _date(end), shift)
                    copies = 1 + (self.chance.random() < TWICE_BOOKED)
                    self.reports += [report] * copies * (start >= WARM_UP)
            row[-1] = _date(self.clock.now)
            if row is rows[-1]:
                del self.open[name]
            yield self.clock.timeout(round(self.chance.expovariate(1) * self.idle))
