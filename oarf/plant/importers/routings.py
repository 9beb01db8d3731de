"""Reads the tables that describe a plant: routings, machines and prices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from oarf.plant.importers.draft import Notes
from oarf.plant.orders.rows import WORK, in_route_order, order_rows, step_rows, work_of
from oarf.plant.tables import Table
from oarf.sim.distributions import constant
from oarf.sim.shop import Alternative, Machine, Product, Step
from oarf.words import counted, listed

OF_PRODUCT = ("price", "cost", "quantity", "shelf_life")


def products_of(routings: Sequence[Table], unit: str, notes: Notes) -> dict[str, Product]:
    """The products of routing tables, whose rows of one product and step are alternatives."""
    products: dict[str, Product] = {}
    for table in routings:
        table.refuse(
            table.text("product").is_in(list(products)),
            "product",
            "product {} has a route in another table too; keep one.",
        )
        # A product's rows are put in order just as an order's are.
        steps = replace(table, roles={**table.roles, "order": table.roles["product"]})
        fixed, per_piece = work_of(table, unit)
        frame = order_rows(steps, {}).with_columns(*step_rows(steps), fixed=fixed, each=per_piece)
        if table.has("activity"):
            frame = frame.with_columns(activity=table.text("activity", blank=True))
        routes: dict[str, dict[str, list[dict]]] = {}
        for row in in_route_order(steps, frame).iter_rows(named=True):
            routes.setdefault(row["order"], {}).setdefault(row["step"], []).append(row)
        products |= {name: _product(name, route) for name, route in routes.items()}
        note_step_rules(table, notes)
    return products


def _product(name: str, route: dict[str, list[dict]]) -> Product:
    numbered = all(step.isdecimal() for step in route) and len(set(map(int, route))) == len(route)
    steps = tuple(
        Step(
            name=rows[0].get("activity") or ("" if numbered else step),
            position=int(step) if numbered else 10 * at,
            alternatives=tuple(
                Alternative(row["resource"] or "", constant(row["fixed"]), constant(row["each"]))
                for row in rows
            ),
            needs=rows[0].get("needs") or "",
            family=rows[0].get("family") or "",
        )
        for at, (step, rows) in enumerate(route.items(), 1)
    )
    return Product(name, steps)


def note_step_rules(table: Table, notes: Notes) -> None:
    if table.has("setup"):
        notes.assumed.append("A step's setup time is part of its duration, whatever ran before it.")
    for role in filter(table.has, WORK):
        if len(empty := table.rows[table.text(role, blank=True).is_null().to_numpy()]):
            notes.assumed.append(
                f"An empty {table.roles[role]!r} beside another time is 0: row {listed(empty)}."
            )
    if not table.has("step"):
        notes.assumed.append(
            f"{table.place} numbers no steps, so they follow the order of its rows."
        )


def with_prices(
    products: dict[str, Product], tables: Sequence[Table], unit: str
) -> dict[str, Product]:
    """Add the price, cost, batch size and shelf life that any row of a product gives."""
    products = dict(products)
    for table in tables:
        for role in filter(table.has, OF_PRODUCT):
            read = (
                table.durations(role, unit, True)
                if role == "shelf_life"
                else table.numbers(role, True)
            )
            frame = pl.DataFrame(
                {"name": table.text("product"), "value": pl.Series(read, nan_to_null=True)}
            )
            first = frame.select(pl.col("value").first(ignore_nulls=True).over("name")).to_series()
            table.refuse(
                first != frame["value"], role, "{} differs from an earlier row of its product."
            )
            for name, value in frame.drop_nulls().unique(maintain_order=True).iter_rows():
                given: dict[str, Any] = {role: constant(value) if role == "quantity" else value}
                products[name] = replace(products.get(name, Product(name)), **given)
    return products


def places_of(tables: Sequence[Table]) -> dict[str, int]:
    """The places that lists of machines state."""
    places: dict[str, int] = {}
    for table in tables:
        counts = table.numbers("places")
        table.refuse((counts < 1) | (counts % 1 > 0), "places", "{} is not a whole number above 0.")
        table.refuse(~table.text("resource").is_first_distinct(), "resource", "{} is listed twice.")
        places |= zip(table.text("resource"), counts.astype(int).tolist(), strict=True)
    return places


def floor_of(
    resources: Iterable[str | None],
    needs: Iterable[str | None],
    places: dict[str, int],
    notes: Notes,
) -> tuple[tuple[Machine, ...], tuple[Machine, ...]]:
    """The machines and the second resources that steps name, or that ``places`` lists."""
    seconds = sorted(set(filter(None, needs)))
    machines = sorted({*filter(None, resources), *(places.keys() - seconds)})
    if unlisted := [name for name in machines + seconds if name not in places]:
        which = f"{counted(len(unlisted), 'machine')} not listed ({listed(unlisted)})"
        notes.assumed.append(f"One place for {which if places else 'each machine'}.")
    notes.assumed.append("Machines work round the clock; give the shop a calendar if they do not.")
    return (
        tuple(Machine(name, places.get(name, 1)) for name in machines),
        tuple(Machine(name, places.get(name, 1)) for name in seconds),
    )


def resources_of(products: Iterable[Product]) -> tuple[list[str], list[str]]:
    """The machines, and the second resources, that the routes name."""
    steps = [step for product in products for step in product.steps]
    return [way.resource for s in steps for way in s.alternatives], [s.needs for s in steps]
