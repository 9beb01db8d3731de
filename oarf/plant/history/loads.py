"""Each machine's load over a period: its working time over its places and its open time.

``check``, ``simulate`` and ``replay`` all measure an imported log over the logged period, so that
their figures can be compared.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from oarf.sim.calendars import Span
from oarf.sim.holdings import holdings_of
from oarf.sim.load import availability
from oarf.sim.schedule import Schedule
from oarf.sim.shop import SECONDS_IN, Machine, Shop
from oarf.sim.shop_statistics import shop_statistics


def open_time(machine: Machine, period: Span) -> float:
    start, end = period
    return machine.calendar.open_between(start, end) if machine.calendar else end - start


def capacity(machine: Machine, period: Span) -> float:
    return machine.places * availability(machine) * open_time(machine, period)


def load_of(shop: Shop, busy: Mapping[str, float], period: Span) -> dict[str, float]:
    """The load of the machines and second resources that were ``busy`` for so long."""
    return {
        one.name: busy.get(one.name, 0.0) / room if (room := capacity(one, period)) > 0 else 0.0
        for one in shop.machines + shop.second_resources
    }


def expected_load(shop: Shop, period: Span) -> dict[str, float]:
    """The load if all the work of the shop's order table is done in the period."""
    assert shop.orders is not None
    length = period[1] - period[0]
    as_done = replace(shop.orders, planned=shop.orders.actual)
    usual = shop_statistics(replace(shop, orders=as_done, horizon=length)).load
    # That load is of an ordinary week; the period has its own weekends and holidays.
    busy = {
        one.name: usual[one.name]
        * capacity(replace(one, calendar=None), period)
        * (one.calendar.open_share if one.calendar else 1.0)
        for one in shop.machines + shop.second_resources
    }
    return load_of(shop, busy, period)


def busy_times(shop: Shop, schedule: Schedule, period: Span) -> dict[str, float]:
    """How long each machine and second resource worked, or was set up, within the period."""
    inside = np.clip(schedule.end, *period) - np.clip(schedule.start, *period)
    (rows, resource, places), floor = (
        holdings_of(shop, schedule),
        shop.machines + shop.second_resources,
    )
    sums = np.bincount(resource, inside[rows] * places, len(floor))
    return dict(zip((one.name for one in floor), sums.tolist(), strict=True))


def run_load(shop: Shop, schedule: Schedule, window: Span, logged: Span | None) -> dict[str, float]:
    """The load in a run: over the logged period, or a table's makespan, or else the window."""
    period = logged or window
    if not logged and shop.orders is not None and not shop.horizon:
        period = (window[0], float(schedule.end.max(initial=window[0])))
    return load_of(shop, busy_times(shop, schedule, period), period)


def length_text(time: float, unit: str, like: float | None = None) -> str:
    """A length of time, in the largest unit of which ``like`` has at least two: ``20.6 days``."""
    seconds = (time if like is None else like) * SECONDS_IN[unit]
    name = next((n for n in ("day", "hour", "minute") if seconds >= 2 * SECONDS_IN[n]), "second")
    return f"{time * SECONDS_IN[unit] / SECONDS_IN[name]:,.1f} {name}s"
