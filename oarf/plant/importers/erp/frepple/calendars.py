"""Turns frePPLe's calendars of working hours into weekly shifts and closures.

A calendar is a stack of buckets, of which the one with the lowest priority number holds. It is
worked out for every minute of the weeks that matter.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from oarf.plant.importers.erp.frepple.sheets import Model
from oarf.plant.importers.erp.records import Record, grouped
from oarf.sim.calendars import Calendar, Span
from oarf.sim.errors import OarfError
from oarf.sim.units import SECONDS_IN, seconds_in
from oarf.words import WEEKDAYS, listed

DAY, WEEK = 1440, 7 * 1440  # in minutes
MINUTE = timedelta(minutes=1)
WEEKS_AFTER_DUE, MOST_WEEKS = 52, 520

Hours = frozenset[str]  # the calendars that must all be open


class Calendars:
    def __init__(self, model: Model, unit: str) -> None:
        self.model, self.per_minute = model, 60 / SECONDS_IN[unit]
        self.defaults = model.named("calendar")
        self.buckets = grouped(model["calendar bucket"], "calendar")
        self.locations = model.named("location")
        self.midnight = datetime.combine(model.now, datetime.min.time())
        weeks = max((model.last_due - model.now).days, 0) // 7 + WEEKS_AFTER_DUE
        self.minutes = min(weeks, MOST_WEEKS) * WEEK
        self._made: dict[Hours, Calendar | None] = {}

    def hours_of(self, records: Iterable[Record]) -> Hours:
        """The calendars of operations or resources, and of their locations."""
        owners = [*records]
        owners += [self.locations[r["location"]] for r in owners if r["location"] in self.locations]
        for record in owners:
            if (name := record["available"]) and name not in {*self.defaults, *self.buckets}:
                fact = f"the sheet 'calendar bucket' does not give the hours of {name!r}"
                self.model.unmodelled.add("calendars", record, "available", fact)
        return frozenset(r["available"] for r in owners) & {*self.defaults, *self.buckets}

    def calendar(self, hours: Hours) -> Calendar | None:
        if hours not in self._made:
            self._made[hours] = self._calendar(sorted(hours)) if hours else None
        return self._made[hours]

    def _calendar(self, names: list[str]) -> Calendar | None:
        is_open = np.logical_and.reduce([self._open_minutes(name) for name in names])
        if is_open.all():
            return None
        week = is_open.reshape(-1, WEEK).any(axis=0)
        if not week.any():
            raise OarfError(
                f"The calendar {listed(map(repr, names))} has no working time after "
                f"{self.model.now:%Y-%m-%d}; correct the sheet 'calendar bucket'."
            )
        # A closure reaches from one open minute to the next, so that a holiday is one span.
        usual = np.tile(week, self.minutes // WEEK)
        lost = np.concatenate([[0], np.cumsum(usual & ~is_open)])
        closed = [(a, b) for a, b in _runs(~is_open) if lost[b] > lost[a]]
        zero = round((self.model.now - self.midnight) / MINUTE)
        return Calendar(
            " and ".join(names),
            0.0 if week.all() else WEEK * self.per_minute,
            () if week.all() else self._spans(_runs(np.roll(week, -zero))),
            self._spans((max(a - zero, 0), b - zero) for a, b in closed if b > zero),
        )

    def _spans(self, minutes: Iterable[tuple[int, int]]) -> tuple[Span, ...]:
        return tuple((start * self.per_minute, end * self.per_minute) for start, end in minutes)

    def _open_minutes(self, name: str) -> np.ndarray:
        """Whether a calendar is open in each minute from the midnight before time 0."""
        default = self.defaults[name]["default value"] if name in self.defaults else 0
        is_open = np.full(self.minutes, bool(default))
        weakest_first = sorted(
            self.buckets.get(name, []),
            key=lambda bucket: (-bucket.get("priority", 0), bucket.get("start date", datetime.min)),
        )
        for bucket in weakest_first:
            first = self._minute(bucket.get("start date", datetime.min))
            minutes = np.arange(first, self._minute(bucket.get("end date", datetime.max)))
            day, time = np.divmod(minutes, DAY)
            on_day = np.array([bucket.get(weekday.lower(), True) for weekday in WEEKDAYS])
            holds = on_day[(day + self.midnight.weekday()) % 7]
            holds &= (_time(bucket, "start time", 0) <= time) & (
                time < _time(bucket, "end time", DAY)
            )
            is_open[minutes[holds]] = bool(bucket["value"])
        return is_open

    def _minute(self, date: datetime) -> int:
        return min(max(round((date - self.midnight) / MINUTE), 0), self.minutes)


def _time(bucket: Record, name: str, default: int) -> int:
    """A time of day in minutes. frePPLe ends a shift at 16:59:59, which is 17:00."""
    if bucket[name] is None:
        return default
    seconds = seconds_in(bucket[name])
    if seconds is None:
        raise bucket.error(name, f"{bucket[name]!r} is not a time of day; write it like 08:00:00.")
    return round(seconds / 60)


def _runs(marked: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
