"""Reads the dates and clock times of an ontology."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from oarf.sim.clock import DAY, Clock
from oarf.sim.errors import OarfError

_DATE = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?))?(?:Z|[+-]\d\d:\d\d)?"
)
_CLOCK_TIME = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def time_of(clock: Clock, text: str) -> float:
    """The shop's time at a date, or at a date and time."""
    return clock.time(parse_date(text))


def end_of(clock: Clock, text: str) -> float:
    """Like ``time_of``, but a date with no time lasts to the end of its day."""
    return clock.time(parse_date(text), timedelta(days=0 if has_clock_time(text) else 1))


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
