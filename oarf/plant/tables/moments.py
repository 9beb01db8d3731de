"""Reads a table's points in time, all its columns together, since one may explain another."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

import numpy as np
import polars as pl

from oarf.plant.tables import dates
from oarf.plant.tables.date_order import days_of
from oarf.plant.tables.dates import DAY, SECOND
from oarf.plant.tables.table import Table
from oarf.sim.clock import EARLIEST, EPOCH, LATEST, Clock, utc_offsets
from oarf.sim.units import SECONDS_IN

log = logging.getLogger(__name__)

Serials = Literal["dates", "numbers", "refuse"]
MICROSECOND = timedelta(microseconds=1)
HOUR = 3600 * SECOND


@dataclass(frozen=True)
class Moments:
    """Each role's ``times`` on the plant's ``clock``, which has a start if the table has dates.

    ``offsets`` holds, in the clock's unit, how far that clock is ahead of UTC at each time that
    came with an offset. ``order`` says what comes first in the dates, if that mattered.
    """

    times: dict[str, np.ndarray]
    clock: Clock
    offsets: dict[str, np.ndarray] = field(default_factory=dict)
    order: str | None = None


def monday_before(date: datetime) -> datetime:
    return datetime(date.year, date.month, date.day) - timedelta(days=date.weekday())


def as_dates(frame: pl.DataFrame, clock: Clock, *names: str) -> pl.DataFrame:
    """Turn the named columns, those that there are, into dates if the clock has a start."""
    if clock.start is None:
        return frame
    times = pl.col(name for name in names if name in frame.columns)
    since = (times * (SECONDS_IN[clock.unit] * 1e6)).round().cast(pl.Int64).cast(pl.Duration("us"))
    return frame.with_columns((since + clock.start).name.keep())


def as_times(frame: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Turn every column of dates into the clock's time."""
    since = (pl.col(pl.Datetime) - (clock.start or EPOCH)).dt.total_microseconds()
    return frame.with_columns(since / (SECONDS_IN[clock.unit] * 1e6))


def with_due_days(frame: pl.DataFrame) -> pl.DataFrame:
    """Write due dates that all fall at the end of a day as those days, the way they were given."""
    due = frame.get_column("due", default=pl.Series())
    if due.dtype != pl.Datetime or (due != due.dt.truncate("1d")).any():
        return frame
    return frame.with_columns((due - timedelta(days=1)).dt.date())


def times_of(
    table: Table, roles: Sequence[str], clock: Clock, blank: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    """Points in time within a run, written as numbers in the clock's unit or as dates."""
    return read_times(table, roles, clock, blank, serials="numbers")[0]


def read_times(
    table: Table,
    roles: Sequence[str],
    clock: Clock,
    blank: Sequence[str] = (),
    start_at: Callable[[datetime], datetime] | None = None,
    serials: Serials = "refuse",
) -> tuple[dict[str, np.ndarray], Clock]:
    """The times and the clock of ``read_moments``, for a table whose rows may be spans of work.

    Work that runs through the night on which the clocks change keeps its true length.
    """
    found = read_moments(table, roles, clock, blank, start_at, serials)
    times = found.times
    if {"start", "end"} <= found.offsets.keys():
        change = np.nan_to_num(found.offsets["end"] - found.offsets["start"])
        times["end"] = times["end"] - change * (times["end"] - times["start"] < clock.day)
    return times, found.clock


def read_moments(
    table: Table,
    roles: Sequence[str],
    clock: Clock,
    blank: Sequence[str] = (),
    start_at: Callable[[datetime], datetime] | None = None,
    serials: Serials = "refuse",
) -> Moments:
    """Read each role's times, which are NaN where ``blank`` allows an empty cell.

    Dates count from the clock's start, or else from the earliest date through ``start_at``.
    ``serials`` says what to make of numbers such as 45292.5 if nothing settles it. A ``due`` date
    with no time lasts to the end of its day.
    """
    roles = [role for role in roles if table.has(role)]
    clock = replace(clock, zone=clock.zone or table.options.time_zone)
    plain = {role: dates.plain_times(table.cells(role, blank=role in blank)) for role in roles}
    walls = {role: column for role, column in plain.items() if column is not None}
    others = [role for role in roles if role not in walls]
    table = table.emptied([role for role in others if role in blank], dates.NO_DATE)
    numbers = {role: table.try_numbers(role) for role in others}
    unix = _unix_times(table, numbers) if serials == "dates" else {}
    counted = {r: n for r, n in numbers.items() if r not in unix and not _holds_dates(table, r, n)}
    if _are_serials(table, counted, clock, "dates" if len(counted) < len(roles) else serials):
        counted = {}
    times = {role: _counted(table, role, clock) for role in counted}
    if len(counted) == len(roles):
        return Moments(times, replace(clock, start=None))
    written = {r: numbers[r] for r in others if r not in counted and r not in unix}
    stamps, order = _stamps(table, written, clock)
    stamps = {role: _on_wall(one, clock) for role, one in (stamps | unix).items()}
    walls |= {role: one["wall"] for role, one in stamps.items()}
    _refuse_far_dates(table, walls)
    if clock.start is None:
        earliest = EPOCH + pl.concat(walls.values()).min() * MICROSECOND  # type: ignore[operator]
        clock = replace(clock, start=start_at(earliest) if start_at else earliest)
    assert clock.start is not None
    zero, unit = (clock.start - EPOCH) // MICROSECOND, SECONDS_IN[clock.unit] * SECOND
    times |= {
        role: (wall - zero).cast(pl.Float64).to_numpy() / unit for role, wall in walls.items()
    }
    offsets = {role: one["offset"] for role, one in stamps.items() if one["offset"].count()}
    if offsets and not clock.zone:
        _warn_of_offsets(table, pl.concat(offsets.values()).drop_nulls().unique().to_list())
    ahead = {role: one.cast(pl.Float64).to_numpy() / unit for role, one in offsets.items()}
    return Moments(times, clock, ahead, order)


def _unix_times(table: Table, numbers: Mapping[str, pl.Series]) -> dict[str, pl.DataFrame]:
    """The columns that look like seconds since 1970, as times in UTC."""
    found = {}
    for role, counts in numbers.items():
        seconds = counts / 1000 if (counts > 1e11).all() else counts  # or milliseconds
        serials = seconds / 86_400 + dates.SERIAL_OF_1970
        is_unix = seconds.count() == table.text(role, blank=True).count() > 0
        if is_unix and not table.options.dates and serials.is_between(*dates.SERIALS).all():
            log.warning("%s: %r is read as seconds since 1970.", table.place, table.roles[role])
            wall = (seconds * 1000).round().cast(pl.Int64) * 1000
            found[role] = pl.DataFrame({"wall": wall, "offset": wall * 0})
    return found


def _holds_dates(table: Table, role: str, numbers: pl.Series) -> bool:
    cells = table.text(role, blank=True)
    if dates.are_dates(cells.filter(numbers.is_null())):
        return True
    compact = cells.drop_nulls().head(1000).str.contains(r"^20[0-4]\d[01]\d[0-3]\d(\d{6}|\.0+)?$")
    return table.options.dates != "numbers" and len(compact) > 0 and compact.all()


def _counted(table: Table, role: str, clock: Clock) -> np.ndarray:
    own = table.unit(role) or clock.unit
    values = table.try_numbers(role)
    unread = values.is_null() & table.text(role, blank=True).is_not_null()
    _refuse_unread(table, role, unread, "is neither a number nor a date")
    return values.to_numpy() * (SECONDS_IN[own] / SECONDS_IN[clock.unit])


def _refuse_unread(table: Table, role: str, unread: pl.Series, cause: str) -> None:
    if dates.are_clock_times(table.text(role, blank=True).filter(unread).head(1)):
        cause = "is a time of day with no date"
    table.refuse(unread, role, f"{{}} {cause}; write it like 2024-01-31 14:30.")


def _are_serials(
    table: Table, numbers: Mapping[str, pl.Series], clock: Clock, serials: Serials
) -> bool:
    if table.options.dates in ("serial", "numbers"):
        return table.options.dates == "serial"
    values = pl.concat([pl.Series(dtype=pl.Float64), *numbers.values()]).drop_nulls()
    named_unit = any(table.unit(role) for role in numbers)
    if values.is_empty() or named_unit or not values.is_between(*dates.SERIALS).all():
        return False
    if clock.start is not None:
        start = (clock.start - EPOCH).days + dates.SERIAL_OF_1970
        serials = "dates" if values.is_between(start - 366, start + 3660).all() else serials
    if serials == "refuse":
        role = next(role for role in numbers if numbers[role].count())
        table.ask(
            numbers[role].is_not_null().arg_true()[0],
            role,
            f"{{}} could be {clock.unit}s or one of Excel's serial dates. Write dates like "
            f"2024-01-31 14:30, add ({clock.unit}s) to the header, or give --dates serial or "
            "--dates numbers.",
        )
    log.warning(
        "%s: times such as %g are read as %s",
        table.place,
        values[0],
        "Excel's serial dates; if they are not, give --dates numbers."
        if serials == "dates"
        else f"{clock.unit}s; if they are Excel's serial dates, give --dates serial.",
    )
    return serials == "dates"


def _stamps(
    table: Table, numbers: Mapping[str, pl.Series], clock: Clock
) -> tuple[dict[str, pl.DataFrame], str | None]:
    """Each role's times since 1970 as they read (``wall``), their ``offset``, and the order."""
    if not numbers:
        return {}, None
    parts = {role: dates.split(table.text(role, blank=True)) for role in numbers}
    near = clock.start.date() if clock.start else None
    days, order = days_of(table, {role: part["day"] for role, part in parts.items()}, near)
    stamps = {}
    for role, part in parts.items():
        written = days[role].cast(pl.Int64) * DAY + part["time"].fill_null(0)
        is_serial = numbers[role].is_between(*dates.SERIALS) | (table.options.dates == "serial")
        serial = pl.when(is_serial).then(dates.serial_microseconds(numbers[role]))
        wall = pl.coalesce(written, serial)
        if role == "due":
            wall += DAY * (pl.col("time").is_null() & (wall % DAY == 0))
        stamps[role] = part.select("offset", wall=wall)
        unread = stamps[role]["wall"].is_null() & table.text(role, blank=True).is_not_null()
        _refuse_unread(table, role, unread, "is not a date")
    return stamps, order


def _on_wall(stamps: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Move the times that have an offset to the clock's zone, if it has one."""
    if not clock.zone or not stamps["offset"].count():
        return stamps
    since, ahead = (pl.Series(one) * SECOND for one in zip(*utc_offsets(clock.zone), strict=True))
    utc = stamps["wall"] - stamps["offset"]
    offset = ahead.gather(since[1:].search_sorted(utc.fill_null(0), "right"))
    return stamps.select(
        wall=pl.coalesce(utc + offset, "wall"), offset=pl.when(utc.is_not_null()).then(offset)
    )


def _refuse_far_dates(table: Table, walls: Mapping[str, pl.Series]) -> None:
    first, last = ((date - EPOCH) // MICROSECOND for date in (EARLIEST, LATEST))
    for role, wall in walls.items():
        table.refuse(
            ~wall.is_between(first, last),
            role,
            f"{{}} is not between {EARLIEST.year} and {LATEST.year}; correct it, or empty the "
            "cell if it means no date.",
        )


def _warn_of_offsets(table: Table, offsets: list[int]) -> None:
    """One wall clock has offsets an hour apart at most, and few plants keep UTC."""
    if offsets == [0] or max(offsets) - min(offsets) > HOUR:
        log.warning(
            "%s has times in %s, each read as it stands. To move them to the plant's clock, give "
            'the shop oarf:timeZone "Europe/Berlin", say, or import with --time-zone.',
            table.place,
            "UTC" if offsets == [0] else "several time zones",
        )
