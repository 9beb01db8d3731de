"""Joins a log's reports into steps, and those of a step that overlap into stretches of work."""

from __future__ import annotations

import numpy as np
import polars as pl


def stretches_of(reports: pl.DataFrame) -> pl.DataFrame:
    """Join reports into steps, and those of a step that overlap into stretches of work.

    A report continues the order's last step of that machine and activity, unless a whole other
    report came between the two: that is a second visit. ``visit`` numbers the steps of the log.
    """
    ties = pl.col("^sequence$"), "end", "resource", "activity"
    reports = reports.sort("number", "start", *ties).with_row_index("at")
    key = pl.col("at").first().over("number", "resource", "activity")
    reports = reports.with_columns(key=key)
    alike = reports.sort("key", "at")
    follows = pl.col("key") == pl.col("key").shift()
    alike = alike.with_columns(
        last_at=pl.when(follows).then(pl.col("at").shift()),
        last_end=pl.when(follows).then(_running_max(alike["end"], alike["key"]).shift()),
    )
    new_step = pl.col("last_at").is_null() | pl.lit(pl.Series(_comes_back(alike, reports)))
    new_stretch = new_step | (pl.col("start") > pl.col("last_end"))
    alike = alike.with_columns(
        visit=pl.when(new_step).then("at").forward_fill(),
        stretch=pl.when(new_stretch).then("at").forward_fill(),
    )
    same = pl.col("^(visit|number|resource|activity|planned|by_day)$").first()
    stretches = alike.group_by("stretch").agg(
        same, pl.min("start"), pl.max("end"), reports=pl.len()
    )
    return stretches.sort("stretch").drop("stretch")


def _running_max(values: pl.Series, groups: pl.Series) -> pl.Series:
    """The highest value so far within each of the sorted groups; quicker than a window for many."""
    by_value = values.arg_sort()
    lifted = groups.cast(pl.Int64) * len(values) + by_value.arg_sort()
    return values.gather(by_value.gather(lifted.cum_max() % len(values)))


def _comes_back(alike: pl.DataFrame, by_start: pl.DataFrame) -> np.ndarray:
    """Whether a whole report of the order lies between each report and the last like it."""
    backwards = by_start.select("number", "end").reverse()
    soonest_end = -_running_max(-backwards["end"], backwards["number"].rle_id()).reverse()
    # Laying the orders end to end lets one search serve them all.
    lane = pl.col("number") * (pl.max("end") - pl.min("start") + 1)
    starts = by_start.select(lane + pl.col("start")).to_series().to_numpy()
    left = alike.select(lane + pl.coalesce("last_end", "start")).to_series().to_numpy()
    following = np.searchsorted(starts, left)
    following = np.maximum(following, alike["last_at"].fill_null(0).to_numpy() + 1)
    at = alike["at"].to_numpy()
    soonest = soonest_end.to_numpy()[np.minimum(following, at)]
    return (following < at) & (soonest <= alike["start"].to_numpy())
