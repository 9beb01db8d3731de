"""Turns dates and clock times into the shop's time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from oarf.sim.errors import OarfError
from oarf.sim.shop import SECONDS_IN

DAY = SECONDS_IN["day"]
_DATE = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?))?(?:Z|[+-]\d\d:\d\d)?"
)
_CLOCK_TIME = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


@dataclass(frozen=True)
class Clock:
    """``start`` is the date of time 0. Without one, time 0 opens a Monday."""

    unit: str
    start: datetime | None

    def in_units(self, seconds: float) -> float:
        return seconds / SECONDS_IN[self.unit]

    @property
    def seconds_into_week(self) -> float:
        if self.start is None:
            return 0.0
        midnight = datetime.combine(self.start, time())
        return self.start.weekday() * DAY + (self.start - midnight).total_seconds()

    def time_of(self, text: str) -> float:
        """The shop's time at a date, or at a date and time."""
        return self._since_start(parse_date(text))

    def end_of(self, text: str) -> float:
        """Like ``time_of``, but a date with no time lasts to the end of its day."""
        whole_day = timedelta(days=0 if has_clock_time(text) else 1)
        return self._since_start(parse_date(text), whole_day)

    def _since_start(self, moment: datetime, extra: timedelta = timedelta()) -> float:
        if self.start is None:
            raise OarfError(
                'A date needs the date of time 0: give the shop oarf:start "2027-01-04", say.'
            )
        return self.in_units((moment - self.start + extra).total_seconds())


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.strip()))


def has_clock_time(text: str) -> bool:
    date = _DATE.fullmatch(text.strip())
    return bool(date and date[2])


def parse_date(text: str) -> datetime:
    """Read a date, or a date and time, as the clock on the shop's wall shows it."""
    date = _DATE.fullmatch(text.strip())
    if not date:
        raise OarfError(f'{text!r} is not a date; write "2027-01-04" or "2027-01-04 06:00".')
    try:
        return datetime.fromisoformat(date[1]) + timedelta(seconds=seconds_of(date[2] or "0:00"))
    except (ValueError, OverflowError) as error:
        raise OarfError(f"{text!r} is not a date: {error}") from None


def seconds_of(text: str) -> float:
    """The seconds from midnight to a clock time."""
    if clock := _CLOCK_TIME.fullmatch(text.strip()):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        if (total := 3600 * hours + 60 * minutes + seconds) <= DAY:
            return total
    raise OarfError(f'{text!r} is not a clock time; write one from "00:00" to "24:00".')
