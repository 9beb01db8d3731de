"""The ways in which people write numbers and durations, read a column at a time.

Each function gives null for a cell that it cannot read; the table turns that into a message.
"""

from __future__ import annotations

import polars as pl

from oarf.plant.tables.roles import UNIT_NAMED
from oarf.sim.shop import SECONDS_IN

FORMULA = r"'*[=+@-]"  # how a text starts that a spreadsheet would run, or that was made safe

_EXPONENT = r"([eE][+-]?\d+)?"
_WITH_MARK = {
    ".": rf"^[+-]?(\d+\.?\d*|\.\d+|[1-9]\d{{0,2}}(,\d{{3}})+(\.\d*)?){_EXPONENT}$",
    ",": rf"^[+-]?(\d+,?\d*|,\d+|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d*)?){_EXPONENT}$",
}
_CLOCK = r"(?<hour>\d+):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?"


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


def spelt_seconds(cells: pl.Series) -> pl.Series:
    """Read durations that carry their own unit, such as ``1:30`` (h:mm) or ``90 min``."""
    pattern = rf"^(?:{_CLOCK}|(?<amount>\d+(?:[.,]\d{{1,2}})?) ?(?<unit>\pL+)\.?)$"
    seconds_in = {word: SECONDS_IN[unit] for word, unit in UNIT_NAMED.items()}
    unit = pl.col("unit").str.to_lowercase().replace_strict(seconds_in, default=None)
    seconds = pl.coalesce(_clock_seconds(_number("hour")), _number("amount") * unit)
    return cells.str.extract_groups(pattern).struct.unnest().select(seconds).to_series()
