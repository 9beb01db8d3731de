"""Turns a shop's time into dates on the plant's wall clock, and back."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import SECONDS_IN, Shop

EPOCH = datetime(1970, 1, 1)
DAY = SECONDS_IN["day"]
EARLIEST, LATEST = datetime(1950, 1, 1), datetime(2200, 1, 1)  # of the dates in a table


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        nearest = did_you_mean(name, sorted(available_timezones()))
        raise OarfError(
            f"{name!r} is no time zone", f"give a name such as Europe/Berlin.{nearest}"
        ) from None


@cache
def utc_offsets(zone: str) -> tuple[tuple[int, int], ...]:
    """Each second since 1970 from which a zone has a new offset, and that offset in seconds."""
    rules = zone_named(zone)
    epoch = EPOCH.replace(tzinfo=rules)

    def offset(second: int) -> int:
        local = rules.fromutc(epoch + timedelta(seconds=second))
        return round((local.utcoffset() or timedelta()).total_seconds())

    def change(low: int, high: int) -> int:
        return low + bisect_left(range(low, high), True, key=lambda at: offset(at) != offset(low))

    first, last = (round((date - EPOCH).total_seconds()) for date in (EARLIEST, LATEST))
    weeks = ((second, offset(second)) for second in range(first, last, 7 * DAY))
    changes = (
        (change(low, high), new) for (low, old), (high, new) in pairwise(weeks) if old != new
    )
    return (first, offset(first)), *changes


def time_text(time: float | datetime) -> str:
    """A date to the minute, or to the second if it has seconds; or else a plain number."""
    if isinstance(time, datetime):
        time += timedelta(milliseconds=500)
        return time.isoformat(" ", "seconds" if time.second else "minutes")
    return repr(round(float(time), 7)).removesuffix(".0")


@dataclass(frozen=True)
class Clock:
    """Time is in ``unit``s since ``start``. Without a start, time 0 opens a Monday.

    Dates are what the clock on the wall shows, so every day has 24 hours. ``zone`` names that
    clock's time zone, for times that come with an offset from UTC.
    """

    unit: str = Shop.time_unit
    start: datetime | None = None
    zone: str | None = None

    @classmethod
    def of(cls, shop: Shop) -> Clock:
        return cls(shop.time_unit, shop.start, shop.time_zone)

    def in_units(self, seconds: float) -> float:
        return seconds / SECONDS_IN[self.unit]

    @property
    def day(self) -> float:
        return self.in_units(DAY)

    @property
    def seconds_into_week(self) -> float:
        if self.start is None:
            return 0.0
        midnight = datetime.combine(self.start, datetime.min.time())
        return self.start.weekday() * DAY + (self.start - midnight).total_seconds()

    def on_wall(self, date: datetime) -> datetime:
        """Drop a date's offset: by moving it to the zone or, with no zone, as it reads."""
        if self.zone and date.tzinfo:
            date = date.astimezone(zone_named(self.zone))
        return date.replace(tzinfo=None)

    def date(self, time: float) -> datetime:
        try:
            return (self.start or EPOCH) + timedelta(seconds=round(time * SECONDS_IN[self.unit], 3))
        except OverflowError:
            raise OarfError(
                f"The time {time:g} lies outside the years 1 to 9999.",
                f"Check that times are in {self.unit}s.",
            ) from None

    def shown(self, time: float) -> float | datetime:
        """A time as people want it: a date, if the clock has a start."""
        return self.date(time) if self.start else float(time)

    def text(self, time: float) -> str:
        return time_text(self.shown(time))

    def time(self, date: datetime) -> float:
        if self.start is None:
            raise OarfError(
                'A date needs the date of time 0: give the shop oarf:start "2027-01-04", say.'
            )
        return self.in_units((self.on_wall(date) - self.start).total_seconds())
