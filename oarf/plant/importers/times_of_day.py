"""Reads a log whose dates and times of day stand in separate columns."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from oarf.plant.importers.draft import Notes
from oarf.plant.tables import Table, dates
from oarf.plant.tables.questions import option
from oarf.plant.tables.statuses import has_no_time
from oarf.sim.clock import Clock
from oarf.words import counted, listed

# The roles that may give the date of a start and of an end.
_DAYS = {"start": ("start_date", "date"), "end": ("end_date", "start_date", "date")}
_NO_DAY = r"^(1899-12-3[01]|12/30/1899|30[./]12[./]1899)[ T]"  # Access writes it before a time
NIGHT_ENDS = 8 / 24  # of a day


def _day_of(table: Table, role: str) -> str | None:
    return next(filter(table.has, _DAYS[role]), None)


def with_clock_times(table: Table, notes: Notes) -> Table:
    """Beside a date, 0830, 083000, 8.30, 8.5 and 0.354 are times of day: write them as 8:30."""
    days = {role: day for role in _DAYS if table.has(role) and (day := _day_of(table, role))}
    numbers = {}
    for role, day in days.items():
        cells = table.text(role, blank=True).str.replace(_NO_DAY, "")
        is_dateless = has_no_time(table.text(day, blank=True)) & table.text(day, True).is_not_null()
        cells = cells.set(is_dateless, None)
        table = replace(table, frame=table.frame.with_columns(cells))
        is_own_day = day != "date" or "order" not in table.column(day).meanings
        if table.looks(role) == "number" and is_own_day and not table.unit(role):
            numbers[role] = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers or table.options.dates in ("serial", "numbers"):
        return table
    every = pl.concat(numbers.values()).drop_nulls()
    if every.is_empty() or (every > 240_000).any() or _are_serials(every):
        return table
    role, day = next(iter(days.items()))
    if (seconds := _as_seconds(pl.first(), every.to_numpy())) is None:
        table.ask(
            0,
            role,
            f"{{}} stands beside a date, but the column holds no times of day. Write them like "
            f"14:30. If they count from the start of the log, give "
            f"{option('--ignore', table.roles[day])}.",
        )
    parts = (part.cast(pl.String).str.zfill(2) for part in _clock_parts(seconds))
    clock = pl.format("{}:{}:{}", *parts)
    for role, values in numbers.items():
        cells, written = table.text(role, True), values.to_frame().select(clock).to_series()
        for at in values.is_not_null().arg_true()[-1:]:
            notes.assumed.append(f"In {cells.name!r}, {cells[at]} is the time {written[at]}.")
        frame = table.frame.with_columns(written.fill_null(cells).alias(cells.name))
        table = replace(table, frame=frame)
    return table


def _are_serials(values: pl.Series) -> bool:
    return values.is_between(*dates.SERIALS).all() and (values % 1 != 0).any()


def _clock_parts(seconds: pl.Expr) -> tuple[pl.Expr, ...]:
    whole = seconds.round().cast(pl.Int64)
    return whole // 3600, whole // 60 % 60, whole % 60


def _as_seconds(value: pl.Expr, every: np.ndarray) -> pl.Expr | None:
    """The seconds since midnight, in the one notation that fits ``every`` value."""
    most, cents = every.max(), np.round(every % 1 * 100, 6)
    if every.min() < 0:
        return None
    if most <= 1 and cents.any():
        return value * 86_400
    if most <= 24:
        # Quarters and tenths are decimal hours, but 8.30 beside 9.15 is on the clock.
        if (cents < 60).all() and not (cents % 1).any() and (cents % 25).any():
            return value.floor() * 3600 + value % 1 * 6000
        return value * 3600
    if cents.any() or (every % 100 >= 60).any():
        return None
    if most <= 2400:
        return value // 100 * 3600 + value % 100 * 60
    if (every % 10_000 < 6000).all():
        return value // 10_000 * 3600 + value // 100 % 100 * 60 + value % 100
    return None


def _on_the_dial(times: pl.Series) -> pl.Series:
    """Times from 1:00 to 12:59 as 100 to 1259; null for any other."""
    digits = times.str.extract(r"^((?:0?[1-9]|1[0-2]):\d\d)(?::\d\d)?$").str.replace(":", "")
    return digits.cast(pl.Int64)


def with_dates(table: Table) -> Table:
    """Put its date before each time of day. ``same_day`` is a date that start and end share."""
    if table.has("start", "end") and table.looks("end") == "clock":
        start, end = (_on_the_dial(table.text(role, blank=True)) for role in _DAYS)
        if not (start.has_nulls() or end.has_nulls()):
            cause = "{} is before its start, and no time is after 12:59; add AM and PM."
            table.refuse(end < start, "end", cause)
    for role in _DAYS:
        if not (table.has(role) and dates.are_clock_times(table.text(role, blank=True))):
            continue
        day = _day_of(table, role)
        if day is None and role == "end" and table.has("start"):
            day = "same_day"
            table = table.with_cells(day, dates.split(table.text("start"))["day"])
        if day is None:
            table.ask(
                0,
                role,
                "{} is a time with no date; name the date's column with --column date=NAME.",
            )
        table = table.filled_down(day)
        table.text(day)
        table = table.joined(day, role)
        if role == "end" and day != "end_date":
            table = replace(table, roles={**table.roles, "same_day": table.roles[day]})
    return table


def after_midnight(table: Table, start: np.ndarray, clock: Clock, notes: Notes) -> np.ndarray:
    """The rows of a night shift that start after midnight, and bear the date of the evening.

    They show where each machine's rows of a date, or each order's, are in the order of time but
    for one step back from the evening to the small hours.
    """
    nights = np.zeros(len(table), bool)
    if not table.has("same_day", "date"):
        return nights
    time = pl.col("time")
    moments = pl.DataFrame({"time": start / clock.day % 1, "day": start // clock.day})
    machine = table.text("resource", blank=True) if table.has("resource") else pl.lit("")
    for owner in (machine, table.text("order", blank=True)):
        rows = moments.with_columns(owner=owner)
        rows = rows.with_columns(
            back=(time.diff() < 0).cum_sum().over("owner", "day").fill_null(0),
            is_night=(time < NIGHT_ENDS) & (time < time.first().over("owner", "day")),
            is_odd=time.diff().is_between(-0.5, 0, "none").over("owner", "day"),
        )
        later = rows.filter(pl.col("back") > 0)
        if rows["is_odd"].any() or (later["back"] > 1).any() or not later["is_night"].all():
            continue
        if len(later):
            nights = (rows["back"] > 0).to_numpy()
            notes.assumed.append(
                f"A night shift bears the date on which it began, so {counted(len(later), 'row')} "
                f"after midnight are on the next day: row {listed(table.rows[nights])}."
            )
            break
    return nights
