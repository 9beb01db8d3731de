"""Reads a table's points in time, all its columns together, since one may explain another."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

import numpy as np
import polars as pl

from oarf.plant.tables import dates
from oarf.plant.tables.table import Table
from oarf.sim.clock import EPOCH, Clock
from oarf.sim.shop import SECONDS_IN

log = logging.getLogger(__name__)

Serials = Literal["dates", "numbers", "refuse"]
MICROSECOND = timedelta(microseconds=1)
_EARLIEST, _LATEST = ((datetime(year, 1, 1) - EPOCH) // MICROSECOND for year in (1950, 2200))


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


def read_times(
    table: Table,
    roles: Sequence[str],
    clock: Clock,
    blank: Sequence[str] = (),
    start_at: Callable[[datetime], datetime] | None = None,
    serials: Serials = "refuse",
) -> tuple[dict[str, np.ndarray], Clock]:
    """Return each role's times, NaN where ``blank`` allows an empty cell, and their clock.

    The clock has a start only if the table has dates: its own, or else the earliest date through
    ``start_at``. ``serials`` says what to make of numbers such as 45292.5 if nothing settles it.
    """
    roles = [role for role in roles if table.has(role)]
    for role in roles:
        table.text(role, blank=role in blank)
    numbers = {role: table.try_numbers(role) for role in roles}
    unix = _unix_times(table, numbers) if serials == "dates" and not table.options.dates else {}
    numbers |= unix
    dated = [role for role in roles if role in unix or _holds_dates(table, role, numbers[role])]
    counted = {role: numbers[role] for role in roles if role not in dated}
    if _are_serials(table, counted, clock, "dates" if dated else serials):
        dated = roles
    times = {role: _counted(table, role, clock) for role in roles if role not in dated}
    if not dated:
        return times, Clock(clock.unit)
    moments = _microseconds(table, {role: numbers[role] for role in dated}, clock)
    if clock.start is None:
        first = int(pl.concat(moments.values()).min())  # type: ignore[arg-type]
        earliest = EPOCH + first * MICROSECOND
        clock = replace(clock, start=start_at(earliest) if start_at else earliest)
    assert clock.start is not None
    zero = (clock.start.replace(tzinfo=None) - EPOCH) // MICROSECOND
    for role, column in moments.items():
        times[role] = (column - zero).cast(pl.Float64).to_numpy() / (SECONDS_IN[clock.unit] * 1e6)
    return times, clock


def _unix_times(table: Table, numbers: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """The columns that look like seconds since 1970, as serial dates."""
    found = {}
    for role, seconds in numbers.items():
        serials = seconds / 86_400 + dates.SERIAL_OF_1970
        if seconds.count() and serials.is_between(*dates.SERIALS).all():
            log.warning("%s: %r is read as seconds since 1970.", table.place, table.roles[role])
            found[role] = serials
    return found


def _holds_dates(table: Table, role: str, numbers: pl.Series) -> bool:
    cells = table.text(role, blank=True)
    others = cells.filter(numbers.is_null()).drop_nulls().head(1000)
    if dates.date_parts(others)["year"].is_not_null().any():
        return True
    compact = cells.drop_nulls().head(1000).str.contains(r"^20[0-4]\d[01]\d[0-3]\d$")
    return table.options.dates != "numbers" and len(compact) > 0 and compact.all()


def _counted(table: Table, role: str, clock: Clock) -> np.ndarray:
    own = table.unit(role) or clock.unit
    values = table.try_numbers(role)
    table.refuse(
        values.is_null() & table.text(role, blank=True).is_not_null(),
        role,
        "{} is neither a number nor a date such as 2024-01-31 14:30; correct it.",
    )
    return values.to_numpy() * (SECONDS_IN[own] / SECONDS_IN[clock.unit])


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
        start = (clock.start.replace(tzinfo=None) - EPOCH).days + dates.SERIAL_OF_1970
        serials = "dates" if values.is_between(start - 366, start + 3660).all() else serials
    if serials == "refuse":
        role = next(role for role in numbers if numbers[role].count())
        table.fail(
            numbers[role].is_not_null().arg_true()[0],
            role,
            f"{{}} could be {clock.unit}s or one of Excel's serial dates. Write dates like "
            f"2024-01-31 14:30, or add ({clock.unit}s) to the header. oarf rank and oarf export "
            "also take --dates serial or --dates numbers.",
        )
    log.warning(
        "%s: times such as %g are read as %s",
        table.place,
        values[0],
        "Excel's serial dates; if they are not, import them with --dates numbers."
        if serials == "dates"
        else f"{clock.unit}s; if they are Excel's serial dates, format the cells as dates.",
    )
    return serials == "dates"


def _microseconds(
    table: Table, numbers: Mapping[str, pl.Series], clock: Clock
) -> dict[str, pl.Series]:
    parts = {role: dates.date_parts(table.text(role, blank=True)) for role in numbers}
    day_first = _day_comes_first(table, parts)
    zones = pl.concat(part["zone"] for part in parts.values()).drop_nulls()
    offset = clock.start.utcoffset() if clock.start else None
    # One offset for the whole table keeps durations true across a change to summer time.
    zone = offset // timedelta(minutes=1) if offset is not None else zones.min() or 0
    moments = {}
    for role, part in parts.items():
        serials = dates.serial_microseconds(numbers[role])
        is_serial = numbers[role].is_between(*dates.SERIALS) | (table.options.dates == "serial")
        column = dates.microseconds(part, day_first, zone).fill_null(  # type: ignore[arg-type]
            pl.select(pl.when(is_serial).then(serials)).to_series()
        )
        table.refuse(
            column.is_null() & table.text(role, blank=True).is_not_null(),
            role,
            "{} is not a date; write it like 2024-01-31 14:30.",
        )
        table.refuse(
            ~column.is_between(_EARLIEST, _LATEST),
            role,
            "{} is not between 1950 and 2200; correct it, or empty the cell if it means no date.",
        )
        moments[role] = column
    return moments


def _day_comes_first(table: Table, parts: Mapping[str, pl.DataFrame]) -> bool:
    """Decide what 3/1/2016 means, from the options or from a day past the twelfth."""
    if table.options.dates in ("day-first", "month-first"):
        return table.options.dates == "day-first"
    first, second = pl.col("first"), pl.col("second")

    def rows(condition: pl.Expr) -> dict[str, pl.Series]:
        open_ = pl.col("day_first").is_null() & condition
        return {role: part.select(open_).to_series() for role, part in parts.items()}

    days_first = rows(first.is_between(13, 31) & (second <= 12))
    months_first = rows(second.is_between(13, 31) & (first <= 12))
    votes = [sum(found.sum() for found in side.values()) for side in (days_first, months_first)]
    if all(votes):
        for role, odd in (months_first if votes[0] >= votes[1] else days_first).items():
            table.refuse(odd, role, "{} has day and month the other way round from other rows.")
    if not any(votes):
        for role, unclear in rows((first != second) & (first <= 12)).items():
            for at in unclear.arg_true()[:1]:
                table.fail(
                    at,
                    role,
                    "does the day or the month come first in {}? Write dates like 2024-01-31, "
                    "or give oarf import --dates day-first or --dates month-first.",
                )
    return votes[0] > 0
