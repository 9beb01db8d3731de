"""Reads the dates and clock times of an ontology, which are written as in ISO 8601."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime, timedelta

from oarf.shopfile.floor.individuals import Individual
from oarf.sim.clock import DAY, Clock, zone_named
from oarf.sim.errors import OarfError

# datetime.fromisoformat takes neither "6:00" nor "24:00", so the parts are read one by one.
_DATE = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[T ](?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?))?"
    r"(?P<offset>Z|[+-]\d\d:\d\d)?"
)
_CLOCK_TIME = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def clock_of(shop: Individual) -> Clock:
    zone = shop.parsed("timeZone", lambda name: zone_named(name.strip()).key)
    clock = Clock(shop.named("timeUnit").lower() or Clock.unit, zone=zone)
    return replace(clock, start=shop.parsed("start", lambda text: clock.on_wall(parse_date(text))))


def time_of(clock: Clock, text: str) -> float:
    """The shop's time at a date, or at a date and time."""
    return clock.time(parse_date(text))


def end_of(clock: Clock, text: str) -> float:
    """Like ``time_of``, but a date with no time lasts to the end of its day."""
    return clock.time(parse_date(text, "24:00"))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.strip()))


def has_clock_time(text: str) -> bool:
    parts = _DATE.fullmatch(text.strip())
    return bool(parts and parts["time"])


def parse_date(text: str, default_time: str = "00:00") -> datetime:
    """Read a date, or a date and time. A date alone is a day of the plant, whatever its offset."""
    parts = _DATE.fullmatch(text.strip())
    if not parts:
        raise OarfError(f'{text!r} is not a date; write "2027-01-04" or "2027-01-04 06:00".')
    offset = parts["offset"] if parts["time"] else None
    try:
        midnight = datetime.fromisoformat(f"{parts['day']}T00:00{offset or ''}")
        return midnight + timedelta(seconds=seconds_of(parts["time"] or default_time))
    except (ValueError, OverflowError) as error:
        raise OarfError(f"{text!r} is not a date: {error}") from None


def seconds_of(text: str) -> float:
    """The seconds from midnight to a clock time."""
    if clock := _CLOCK_TIME.fullmatch(text.strip()):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        if (total := 3600 * hours + 60 * minutes + seconds) <= DAY:
            return total
    raise OarfError(f'{text!r} is not a clock time; write one from "00:00" to "24:00".')
