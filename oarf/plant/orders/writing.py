"""Writes orders, and other frames, as CSV files that read back the same."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from oarf.files import replacing
from oarf.plant.orders.frames import frame_of
from oarf.plant.orders.names import NO_MACHINE
from oarf.plant.orders.rows import TIMES
from oarf.plant.tables.dates import SERIALS
from oarf.plant.tables.moments import with_due_days
from oarf.plant.tables.spellings import FORMULA
from oarf.sim.orders import Orders
from oarf.sim.shop import Shop


def write_orders(path: Path, orders: Orders, unit: str = Shop.time_unit) -> None:
    """Write a table that ``read_orders`` reads back as the same orders."""
    write_frame(path, with_clear_times(frame_of(orders), unit))


def with_clear_times(frame: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Name the unit of releases and due dates that could all be taken for serial dates.

    Due dates that last a whole day are written as that day.
    """
    frame = with_due_days(frame)
    times = [frame[name] for name in TIMES if name in frame.columns and frame[name].count()]
    if all(one.dtype.is_numeric() and one.is_between(*SERIALS).all() for one in times):
        return frame.rename({one.name: f"{one.name} ({unit}s)" for one in times})
    return frame


def write_frame(path: Path, frame: pl.DataFrame) -> None:
    """Write CSV with numbers in full precision, and whole ones without a point.

    A text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    if "resource" in frame.columns:
        frame = frame.with_columns(pl.col("resource").fill_null(NO_MACHINE))
    plain = pl.col(pl.Float64).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    # The reader takes this apostrophe off again.
    inert = pl.col(pl.String).str.replace(f"^({FORMULA})", "'${1}")
    # Excel reads UTF-8 only after a byte-order mark, which a file of plain ASCII does without.
    texts = [pl.Series(frame.columns), *frame.select(pl.col(pl.String))]
    needs_mark = any((one.str.len_bytes() != one.str.len_chars()).any() for one in texts)
    with replacing(path) as draft:
        frame.lazy().with_columns(inert).with_columns(plain).sink_csv(
            draft, include_bom=needs_mark, datetime_format="%Y-%m-%d %H:%M:%S%.f"
        )
