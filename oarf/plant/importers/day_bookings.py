"""Lays out work that a log gives only a date for, and no time of day."""

from __future__ import annotations

import numpy as np
import polars as pl

MOST_DAYS = 366  # that one booking is spread over


def laid_out(reports: pl.DataFrame, work: np.ndarray, day: float) -> pl.DataFrame:
    """Spread each report's work evenly over its days, and an order's work of a day end to end.

    The times within a day are made up, so nothing may be learnt from them about hours or places.
    """
    days = ((pl.col("end") - pl.col("start")) / day).round().clip(0, MOST_DAYS).cast(pl.Int32) + 1
    parts = (
        reports.with_columns(work=pl.Series(work) / days, later=pl.int_ranges(days))
        .explode("later")
        .with_columns(start=pl.col("start") + pl.col("later") * day)
        .sort("start", "sequence", maintain_order=True)
    )
    end = pl.col("start") + pl.col("work").cum_sum().over("order", "start")
    return parts.with_columns(start=end - pl.col("work"), end=end).drop("work", "later")


def end_to_end(stretches: pl.DataFrame, day: float) -> pl.DataFrame:
    """Lay each day's stretches end to end from midnight; work beyond 24 hours wraps round."""
    date, work = (pl.col("start") / day + 1e-9).floor() * day, pl.col("end") - pl.col("start")
    before = (work * (work < day)).cum_sum() - work * (work < day)
    start = pl.when(work < day).then(date + before.over(date) % day).otherwise("start")
    return stretches.with_columns(start=start, end=start + work)
