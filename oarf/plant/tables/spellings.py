"""The ways in which people write numbers, durations and dates, read a column at a time.

Each function gives null for a cell that it cannot read; the table turns that into a message.
"""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from oarf.plant.tables.roles import UNIT_NAMED
from oarf.sim.shop import SECONDS_IN

DAY = 86_400_000_000  # microseconds
SERIAL_OF_1970 = 25_569
SERIALS = (32_874, 54_789)  # Excel's numbers for 1990 and 2050
FORMULA = r"'*[=+@-]"  # how a text starts that a spreadsheet would run, or that was made safe

_EXPONENT = r"([eE][+-]?\d+)?"
_WITH_MARK = {
    ".": rf"^[+-]?(\d+\.?\d*|\.\d+|[1-9]\d{{0,2}}(,\d{{3}})+(\.\d*)?){_EXPONENT}$",
    ",": rf"^[+-]?(\d+,?\d*|,\d+|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d*)?){_EXPONENT}$",
}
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


def numbers_with(cells: pl.Series, mark: str) -> pl.Series:
    """Read numbers whose decimal mark is ``mark``; the other mark may group thousands."""
    bare = cells.str.normalize("NFKC").str.strip_chars("$€£¥ ")
    bare = bare.str.replace_all(r"(\d)[ '’](\d{3})", "${1}${2}")
    bare = bare.str.replace_all(r"(\d{3})[ '’](\d{3})", "${1}${2}").str.replace("−", "-")
    plain = bare.str.replace_all("," if mark == "." else ".", "", literal=True)
    values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.select(pl.when(bare.str.contains(_WITH_MARK[mark])).then(values)).to_series()


def marks_proved_by(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell can only be read with: 12,5 proves the comma."""
    cells = cells.filter(cells.str.contains(r"^[+-]?[\d\s'’]*[.,][\d.,]+$")).unique()
    point, comma = (numbers_with(cells, mark).is_not_null() for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False)


def _clock_seconds(hour: pl.Expr) -> pl.Expr:
    return hour * 3600 + _number("minute") * 60 + _number("second").fill_null(0)


def are_clock_times(cells: pl.Series) -> bool:
    """Whether a column holds times of day with no date, judged by its first cells."""
    first = cells.drop_nulls().head(1000)
    return len(first) > 0 and first.str.contains(rf"(?i)^{_CLOCK} ?([ap]m)?$").all()


def spelt_seconds(cells: pl.Series) -> pl.Series:
    """Read durations that carry their own unit, such as ``1:30`` (h:mm) or ``90 min``."""
    pattern = rf"^(?:{_CLOCK}|(?<amount>\d+(?:[.,]\d{{1,2}})?) ?(?<unit>\pL+)\.?)$"
    seconds_in = {word: SECONDS_IN[unit] for word, unit in UNIT_NAMED.items()}
    unit = pl.col("unit").str.to_lowercase().replace_strict(seconds_in, default=None)
    seconds = pl.coalesce(_clock_seconds(_number("hour")), _number("amount") * unit)
    return cells.str.extract_groups(pattern).struct.unnest().select(seconds).to_series()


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
