"""Fits an imported shop's delays again, after its owner has corrected the places or hours."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

import polars as pl

from oarf.plant.history import delays
from oarf.plant.history.logged import History, read_history
from oarf.plant.orders.frames import frame_of, orders_from
from oarf.plant.orders.rows import TIMES
from oarf.plant.orders.writing import with_clear_times, write_frame
from oarf.plant.tables.moments import as_dates
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError
from oarf.sim.orders import Orders
from oarf.sim.rule import Policy
from oarf.sim.shop import Shop

log = logging.getLogger(__name__)


def refit_delays(shop: Shop, policy: Policy, history_file: Path, target: Path) -> Shop:
    """Write the orders with new delays to ``target``, and return the shop that has them."""
    orders, history = read_history(history_file, shop)
    steps = _logged_steps(orders, history)
    fit = delays.fit(shop, steps, history, [policy])
    if not fit.orders:
        raise OarfError(f"{history_file} shows too few of the earlier orders whole to fit delays.")
    rows = delays.with_delays(steps, fit.delay, fit.drawn)
    refitted = orders_from(rows, orders.attributes)
    table = as_dates(frame_of(refitted), Clock.of(shop), *TIMES)
    write_frame(target, with_clear_times(table, shop.time_unit))
    log.warning("Wrote %s. To learn from it, make it the shop's oarf:orderFile.", target)
    return replace(shop, orders=refitted)


def _logged_steps(orders: Orders, history: History) -> pl.DataFrame:
    """The steps without their old delays, each with when it really started and ended."""
    times = history.stretches.group_by("number", "step").agg(pl.min("start"), pl.max("end"))
    rows = frame_of(replace(orders, attributes={})).with_columns(
        number=pl.col("order").rle_id(),
        position=pl.col("step").cast(pl.Int64, strict=False),
        planned=orders.planned,
    )
    steps = rows.filter(~history.fitted_delays(orders))
    steps = steps.join(times, ["number", "step"], "left", maintain_order="left")
    faults = {
        "is not in the history": pl.col("end").is_null(),
        "is not numbered 10, 20, 30 and so on": (pl.col("position") % 10).ne_missing(0),
        "has several rows; name a group instead": pl.struct("number", "step").is_duplicated(),
    }
    for fault, condition in faults.items():
        if len(faulty := steps.filter(condition)):
            order, step = faulty.select("order", "step").row(0)
            raise OarfError(f"Delays cannot be fitted, as step {step} of order {order!r} {fault}.")
    if steps["number"].n_unique() < len(orders):
        raise OarfError("Delays cannot be fitted, as an order has no step in the history.")
    return steps.with_columns(
        earlier=pl.Series(history.is_earlier).gather(steps["number"]),
        again=delays.AGAIN,
    )
