"""The ways in which people write dates and times of day, read a column at a time."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

DAY = 86_400_000_000  # microseconds
SERIAL_OF_1970 = 25_569
SERIALS = (32_874, 54_789)  # Excel's numbers for 1990 and 2050
_CLOCK = r"(?<hour>\d+):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?"
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>\d{1,4}|\pL{3,9})(?<mark>[-/. ]) ?(?<b>\d{1,2}|\pL{3,9})[-/., ]+(?<c>\d{1,4})$"
)
_TIME = rf"(?i)^(?:[T, ]+{_CLOCK} ?(?<half>[ap]m)? ?(?<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$"
_MONTH_NAMES = "jan feb mar,mär apr may,mai jun jul aug sep oct,okt nov dec,dez"
_MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES.split(), 1)
    for name in names.split(",")
}


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False)


def _clock_seconds(hour: pl.Expr) -> pl.Expr:
    return hour * 3600 + _number("minute") * 60 + _number("second").fill_null(0)


def are_clock_times(cells: pl.Series) -> bool:
    """Whether a column holds times of day with no date, judged by its first cells."""
    first = cells.drop_nulls().head(1000)
    return len(first) > 0 and first.str.contains(rf"(?i)^{_CLOCK} ?([ap]m)?$").all()


def joined(days: pl.Series, times: pl.Series) -> pl.Series:
    """Put the date of one column before the time of day in another."""
    day = days.str.replace(r"[ T]00:00(:00)?$", "")
    serial = day.cast(pl.Float64, strict=False)
    as_date = (serial - SERIAL_OF_1970).cast(pl.Date, strict=False).cast(pl.String)
    dated = pl.when(serial.is_between(*SERIALS)).then(as_date).otherwise(day)
    both = pl.concat_str(dated.fill_null("?"), times, separator=" ")
    return pl.select(pl.when(times.is_not_null()).then(both)).to_series()


def date_parts(cells: pl.Series) -> pl.DataFrame:
    """Split dates into ``year``, ``first`` and ``second`` (day and month, or month and day).

    ``day_first`` is null where the spelling leaves that open. ``time`` is in microseconds since
    midnight and ``zone`` in minutes ahead of UTC.
    """
    days = cells.str.replace(r"[T, ]+[0-9]+:.*$", "")
    times = pl.select(pl.lit(cells).str.slice(days.str.len_chars())).to_series()
    return _once_each(_day_parts, days).hstack(_once_each(_time_parts, times))


def _once_each(split: Callable[[pl.Series], pl.DataFrame], cells: pl.Series) -> pl.DataFrame:
    """A million dates have few days and few times of day, and splitting is slow."""
    distinct = cells.unique()
    parts = split(distinct).with_columns(cell=distinct)
    found = cells.to_frame("cell").join(parts, "cell", "left", maintain_order="left")
    return found.drop("cell")


def _day_parts(days: pl.Series) -> pl.DataFrame:
    days = days.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "${1}-${2}-${3}")
    a, b, c = (pl.col(name) for name in "abc")

    def named(part: pl.Expr) -> pl.Expr:
        return part.str.to_lowercase().str.head(3).replace_strict(_MONTHS, default=None)

    def value(part: pl.Expr) -> pl.Expr:
        return pl.coalesce(part.cast(pl.Int32, strict=False), named(part).cast(pl.Int32))

    year_first, digits = a.str.contains(r"^\d{4}$"), c.str.len_bytes()
    year_last = pl.when(digits == 2).then(value(c) + 2000).when(digits == 4).then(value(c))
    month_is_first = year_first | named(a).is_not_null()
    day_is_first = named(b).is_not_null() | (pl.col("mark") == ".")
    parts = days.str.extract_groups(_DATE).struct.unnest()
    return parts.select(
        year=pl.when(year_first).then(value(a)).otherwise(year_last),
        first=pl.when(year_first).then(value(b)).otherwise(value(a)),
        second=pl.when(year_first).then(value(c)).otherwise(value(b)),
        day_first=pl.when(month_is_first).then(False).when(day_is_first).then(True),
    )


def _time_parts(times: pl.Series) -> pl.DataFrame:
    hour, half = _number("hour"), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    seconds = pl.when(times == "").then(0).otherwise(_clock_seconds(hour))
    offset = pl.col("zone").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int32, strict=False)
    minutes = offset.sign() * (offset.abs() // 100 * 60 + offset.abs() % 100)
    parts = times.str.extract_groups(_TIME).struct.unnest()
    return parts.select(
        time=pl.when(seconds <= 86_400).then((seconds * 1e6).round().cast(pl.Int64, strict=False)),
        zone=pl.when(pl.col("zone").is_not_null()).then(minutes.fill_null(0)),
    )


def microseconds(parts: pl.DataFrame, day_first: bool, zone: int) -> pl.Series:
    """The time since 1970 on the wall clock of ``zone``."""
    swapped = pl.col("day_first").fill_null(day_first)
    month = pl.when(swapped).then("second").otherwise("first")
    day = pl.when(swapped).then("first").otherwise("second")
    date = pl.format("{}-{}-{}", "year", month, day).str.to_date("%Y-%m-%d", strict=False)
    shift = (zone - pl.col("zone").cast(pl.Int64)).fill_null(0) * 60_000_000
    return parts.select(date.cast(pl.Int64) * DAY + pl.col("time") + shift).to_series()


def serial_microseconds(serials: pl.Series) -> pl.Series:
    """Excel's days since 1900, to the millisecond, which is all that they hold."""
    return ((serials - SERIAL_OF_1970) * (DAY / 1000)).round().cast(pl.Int64, strict=False) * 1000
