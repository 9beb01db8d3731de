"""What really happened to a shop's orders, and which of them the log shows from end to end."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from oarf.plant.orders.frames import frame_of, texts
from oarf.plant.orders.names import resource_names
from oarf.plant.tables import read_table
from oarf.plant.tables.moments import times_of
from oarf.sim.calendars import Calendar, Span, merged
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, Place
from oarf.sim.orders import NONE, Orders
from oarf.sim.scenario import EARLIER_SHARE
from oarf.sim.shop import Shop

SILENT_SHARE = 0.1  # of the orders in the shop, that may have no report within ``_longest_gap``
USUAL_SHARE = 0.3  # of the orders with an activity, that must start or end on it


@dataclass(frozen=True, eq=False)
class History:
    """The log of orders that are numbered by release. Arrays have one entry an order."""

    stretches: pl.DataFrame  # number, step, resource, activity, start, end
    ended: np.ndarray  # the end of its last report; NaN if it has none
    is_earlier: np.ndarray
    cut_at_start: np.ndarray
    cut_at_end: np.ndarray
    seen_until: np.ndarray  # the latest end at which it would still count as finished
    begin: float  # of the log
    end: float

    @property
    def is_whole(self) -> np.ndarray:
        return ~(np.isnan(self.ended) | self.cut_at_start | self.cut_at_end)

    def fitted_delays(self, orders: Orders) -> np.ndarray:
        """Mark the alternatives that need no machine, and of which the log knows nothing."""
        logged = (
            self.stretches.filter(pl.col("resource").is_null()).select("number", "step").unique()
        )
        rows = frame_of(orders).select("step", number=pl.col("order").rle_id())
        found = rows.join(
            logged.with_columns(seen=True), ["number", "step"], "left", maintain_order="left"
        )
        return (orders.resource == NONE) & found["seen"].is_null().to_numpy()


def earlier_count(orders: int) -> int:
    """How many orders are the earlier ones: the same split as for learning."""
    return max(min(round(orders * EARLIER_SHARE), orders - 1), 1)


def read_history(path: Path, shop: Shop) -> tuple[Orders, History]:
    """Return the shop's orders, sorted by release, and what the file says happened to them."""
    if shop.orders is None:
        raise OarfError("A replay needs an order file with the history's orders.")
    orders = shop.orders.take(np.argsort(shop.orders.release, kind="stable"))
    table = read_table(path, ["order", "step", "resource", "start", "end"], ["activity"])
    times = times_of(table, ["start", "end"], Clock.of(shop))
    table.refuse(
        times["end"] < times["start"],
        "end",
        "the end, {}, is before its start; correct one of them.",
    )
    resource = resource_names(table, "resource", shop)
    rows = pl.DataFrame(
        {"order": table.text("order"), "step": table.text("step"), "resource": resource, **times}
    )
    activity = table.text("activity", True) if table.has("activity") else resource
    numbers = pl.DataFrame({"order": texts(orders.name, np.arange(len(orders)))}).with_row_index(
        "number"
    )
    # Orders that were taken out of the order file are no longer part of the model.
    stretches = rows.with_columns(activity=activity.fill_null("")).join(
        numbers, "order", maintain_order="left"
    )
    if stretches.is_empty():
        raise OarfError(
            "it names none of the shop's orders",
            "give it the history of those.",
            place=Place(str(path)),
        )
    return orders, history_of(stretches.drop("order"), len(orders))


def logged_period(path: Path, shop: Shop) -> Span | None:
    """From the first report to the last; None if the shop's orders are not of that time."""
    assert shop.orders is not None
    times = times_of(read_table(path, ["start", "end"]), ["start", "end"], Clock.of(shop))
    begin, end = float(times["start"].min()), float(times["end"].max())
    return (begin, end) if begin < end and shop.orders.release.max() <= end else None


def history_of(stretches: pl.DataFrame, count: int) -> History:
    """Work out which of ``count`` orders the start or end of the log may have cut off.

    Such an order has a report within ``_longest_gap`` of that end, and starts or stops with an
    activity that is unusual for a first or last step.
    """
    begin, end = stretches.select(pl.min("start"), pl.max("end")).row(0)
    earlier = stretches.filter(pl.col("number") < earlier_count(count))
    gap = min(_longest_gap(earlier), (end - begin) / 4)
    known = _outlines(earlier)
    first = _usual(earlier, known.filter(pl.col("start") >= begin + gap), "first")
    last = _usual(earlier, known.filter(pl.col("end") <= end - gap), "last")
    everyone = pl.DataFrame({"number": pl.int_range(count, dtype=pl.UInt32, eager=True)})
    orders = everyone.join(_outlines(stretches), "number", "left", maintain_order="left")
    opens, closes = (
        orders[c].is_in(usual).fill_null(False).to_numpy()
        for c, usual in (("first", first), ("last", last))
    )
    ended = orders["end"].to_numpy()
    cut_at_end = ~closes & (ended > end - gap)
    return History(
        stretches=stretches,
        ended=ended,
        is_earlier=np.arange(count) < earlier_count(count),
        cut_at_start=~opens & (orders["start"].to_numpy() < begin + gap),
        cut_at_end=cut_at_end,
        seen_until=np.where(closes | cut_at_end, end, end - gap),
        begin=begin,
        end=end,
    )


def _outlines(stretches: pl.DataFrame) -> pl.DataFrame:
    return stretches.group_by("number").agg(
        pl.col("start").min(),
        pl.col("end").max(),
        first=pl.col("activity").get(pl.col("start").arg_min()),
        last=pl.col("activity").get(pl.col("end").arg_max()),
    )


def _longest_gap(stretches: pl.DataFrame) -> float:
    """The time within which nearly every order that is in the shop makes a report."""
    silences = stretches.sort("number", "end").select(pl.col("end").diff().over("number"))
    lengths = np.sort(silences.drop_nulls().to_series().to_numpy())[::-1]
    if not lengths.any():
        return 0.0
    outlasting = np.cumsum(lengths) - lengths * np.arange(1, len(lengths) + 1)
    # For each length, the total time by which the longer gaps exceed it.
    return float(
        np.interp(SILENT_SHARE * lengths.sum(), [*outlasting, lengths.sum()], [*lengths, 0])
    )


def _usual(stretches: pl.DataFrame, orders: pl.DataFrame, side: str) -> list[str]:
    """The activities on which these orders start, or end, more often than chance would have it."""
    visits = stretches.join(orders, "number").unique(["number", "activity"])
    least = max(USUAL_SHARE, min(1.5 * len(orders) / max(len(visits), 1), 1))
    shares = visits.group_by("activity").agg(share=(pl.col("activity") == pl.col(side)).mean())
    return shares.filter(pl.col("share") >= least)["activity"].to_list()


def worked(stretches: pl.DataFrame, calendars: Mapping[str, Calendar | None]) -> np.ndarray:
    """The work in each stretch: its length, less the shut hours of one that runs through them.

    Work that only reaches into shut hours is overtime, and counts in full.
    """
    starts, ends = stretches["start"].to_numpy(), stretches["end"].to_numpy()
    lengths = ends - starts
    for calendar in filter(None, set(calendars.values())):
        names = [name for name, own in calendars.items() if own == calendar]
        mine = stretches["resource"].is_in(names).fill_null(False).to_numpy()
        if mine.any() and len(shut := _shut_spans(calendar, starts[mine].min(), ends[mine].max())):
            lengths[mine] = _less_pauses(starts[mine], ends[mine], shut)
    return lengths


def _shut_spans(calendar: Calendar, start: float, end: float) -> np.ndarray:
    spans = list(calendar.closed)
    if period := calendar.period:
        edges = np.array(merged(calendar.shifts)).ravel()
        gaps = np.append(edges[1:], edges[0] + period).reshape(-1, 2)
        repeats = np.arange(start // period - 1, end // period + 1) * period
        spans += map(tuple, (repeats[:, None, None] + gaps).reshape(-1, 2).tolist())
    return np.array(merged(spans))


def _less_pauses(starts: np.ndarray, ends: np.ndarray, shut: np.ndarray) -> np.ndarray:
    widths = shut[:, 1] - shut[:, 0]
    so_far = np.column_stack([np.cumsum(widths) - widths, np.cumsum(widths)]).ravel()
    pauses = np.interp(ends, shut.ravel(), so_far) - np.interp(starts, shut.ravel(), so_far)
    entered = np.searchsorted(shut[:, 0] + widths / 5, starts)
    runs_through = np.searchsorted(shut[:, 1] - widths / 5, ends) > entered
    return ends - starts - pauses * (runs_through & (pauses < (ends - starts) * (1 - 1e-9)))
