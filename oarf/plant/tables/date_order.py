"""Decides whether the day, the month or the year comes first in dates such as 03/01/27."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, timezone

import polars as pl

from oarf.plant.tables import dates
from oarf.plant.tables.dates import ORDERS
from oarf.plant.tables.table import Table
from oarf.sim.errors import OarfError

YEAR_FIRST = ORDERS[-1]


def plausible_orders(readings: pl.DataFrame, near: date | None) -> list[str]:
    """The orders of day, month and year that can read every date, without equivalent ones.

    The year is taken to come last unless that spreads the dates over many years, or puts them
    further from ``near`` (by default today). Nothing but a day past the twelfth tells the day
    from the month.
    """
    orders: list[str] = []
    for order in ORDERS:
        column = readings[order]
        if not column.has_nulls() and not any(column.equals(readings[one]) for one in orders):
            orders.append(order)
    if len(orders) < 2 or orders[-1] != YEAR_FIRST:
        return orders

    def spread(order: str) -> int:
        return readings.select((pl.max(order) - pl.min(order)).dt.total_days()).item()

    def distance(order: str) -> timedelta:
        return abs(readings.select(pl.max(order)).item() - (near or date.today()))

    def is_scattered(order: str, beside: str) -> bool:
        return spread(order) > max(300, 3 * spread(beside))

    others = orders[:-1]
    is_nearer = all(distance(YEAR_FIRST) < distance(order) for order in others)
    if all(is_scattered(order, YEAR_FIRST) for order in others):
        return [YEAR_FIRST] if is_nearer else orders
    if not is_nearer or any(is_scattered(YEAR_FIRST, order) for order in others):
        return others
    return orders


def days_of(
    table: Table, days: Mapping[str, pl.Series], near: date | None
) -> tuple[dict[str, pl.Series], str | None]:
    """Read the days of all columns in one order. Also return that order, if it mattered."""
    readings = _readable(pl.concat(days.values()))
    order = table.options.dates
    if order == YEAR_FIRST and readings[order].is_null().all():
        order = None  # 31/1/2024 is no typing mistake, but another way to write dates
    if order not in ORDERS:
        orders = _orders_of_most(readings, near)
        order = orders[0]
        if len(orders) > 1:
            unclear = readings.filter(pl.col(orders[0]) != pl.col(orders[1]))
            role, at = _first_cell(days, unclear["day"])
            table.ask(at, role, _question(orders))
    if len(odd := readings.filter(pl.col(order).is_null())["day"]):
        role, at = _first_cell(days, odd)
        table.fail(
            at,
            role,
            f"{{}} is no date when read {order}, as this table is; its parts may be the other way "
            "round. Correct it, or give another order with --dates.",
        )
    read = {
        role: cells.replace_strict(readings["day"], readings[order], default=None).cast(pl.Date)
        for role, cells in days.items()
    }
    mattered = not all(readings[order].equals(readings[other]) for other in ORDERS)
    if mattered:
        table.proved["dates"] = order
    return read, order if mattered else None


def parse_moment(text: str, order: str | None = None, near: date | None = None) -> datetime:
    """Read one date that a user has typed, with its offset if it has one."""
    parts = dates.split(pl.Series([text.strip()]))
    readings = _readable(parts["day"])
    if readings.is_empty():
        raise OarfError(f"{text!r} is not a date", "write it like 2024-01-31 14:30.")
    is_known = order in ORDERS and not readings[order].has_nulls()
    first, *others = [order] if order and is_known else plausible_orders(readings, near)
    if others:
        raise OarfError(f"{text!r} can be read as two dates", "write it like 2024-01-31 14:30.")
    _, since_midnight, offset = parts.row(0)
    zone = None if offset is None else timezone(timedelta(microseconds=offset))
    midnight = datetime.combine(readings[first].item(), time(), zone)
    return midnight + timedelta(microseconds=since_midnight or 0)


def _orders_of_most(readings: pl.DataFrame, near: date | None) -> list[str]:
    """Like ``plausible_orders``, but one slip such as 30.02.27 does not put the year first."""
    orders = plausible_orders(readings, near)
    usual = max(ORDERS[:-1], key=lambda order: readings[order].count())
    if orders == [YEAR_FIRST] and len(others := readings.drop_nulls(usual)):
        return orders if YEAR_FIRST in plausible_orders(others, near) else [usual]
    return orders or [max(ORDERS, key=lambda order: readings[order].count())]


def _readable(days: pl.Series) -> pl.DataFrame:
    return dates.readings(days).filter(pl.any_horizontal(pl.col(ORDERS).is_not_null()))


def _first_cell(days: Mapping[str, pl.Series], among: pl.Series) -> tuple[str, int]:
    found = ((role, cells.is_in(among.implode()).arg_true()) for role, cells in days.items())
    return next((role, rows[0]) for role, rows in found if len(rows))


def _question(orders: list[str]) -> str:
    parts = " or ".join(f"the {order.removesuffix('-first')}" for order in orders)
    options = " or ".join(f"--dates {order}" for order in orders)
    return f"does {parts} come first in {{}}? Write dates like 2024-01-31, or give {options}."
