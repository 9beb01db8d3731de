"""Turns a shop's time into dates, and back."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from oarf.sim.errors import OarfError
from oarf.sim.shop import SECONDS_IN, Shop

EPOCH = datetime(1970, 1, 1)
DAY = SECONDS_IN["day"]


@dataclass(frozen=True)
class Clock:
    """Time is in ``unit``s since ``start``. Without a start, time 0 opens a Monday."""

    unit: str = Shop.time_unit
    start: datetime | None = None

    @classmethod
    def of(cls, shop: Shop) -> Clock:
        return cls(shop.time_unit, shop.start)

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

    def date(self, time: float) -> datetime:
        return (self.start or EPOCH) + timedelta(seconds=round(time * SECONDS_IN[self.unit], 3))

    def time(self, date: datetime, later: timedelta = timedelta()) -> float:
        if self.start is None:
            raise OarfError(
                'A date needs the date of time 0: give the shop oarf:start "2027-01-04", say.'
            )
        return self.in_units((date - self.start + later).total_seconds())
