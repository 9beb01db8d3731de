"""Reads bills of material, and the stock and deliveries of what is bought."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oarf.plant.importers.draft import Notes
from oarf.plant.orders.names import spelling_key, step_names
from oarf.plant.tables import Table
from oarf.plant.tables.moments import times_of
from oarf.sim.clock import Clock
from oarf.sim.distributions import constant, number_text
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.events import Delivery
from oarf.sim.needs import Need, needs_in, needs_text
from oarf.sim.shop import Product
from oarf.words import counted, listed

MOST_LEVELS = 100


class Line(NamedTuple):
    """So much of a ``component`` goes into one piece, at a step's position or else at the first."""

    product: str
    component: str
    amount: float
    position: float | None = None


class Stock(NamedTuple):
    on_hand: dict[str, float]
    deliveries: list[Delivery]


def lines_of(tables: Sequence[Table], products: Mapping[str, Product]) -> list[Line]:
    lines = []
    usual = {spelling_key(name): name for name in products}
    for table in (table.filled_down("product") for table in tables):
        amounts = table.numbers("quantity") if table.has("quantity") else np.ones(len(table))
        table.refuse(amounts < 0, "quantity", "{} is below 0; correct it.")
        steps = step_names(table.text("step", True)) if table.has("step") else [None] * len(table)
        rows = zip(table.text("product"), table.text("component"), amounts, steps, strict=True)
        for at, (name, part, amount, step) in enumerate(rows):
            name, part = (usual.setdefault(spelling_key(one), one) for one in (name, part))
            route = products[name].steps if name in products else ()
            known = {key: one for one in route for key in (one.name, number_text(one.position))}
            if step is not None and route and step not in known:
                table.fail(
                    at,
                    "step",
                    f"{name} has no step {{}}; its steps are {listed(filter(None, known))}.",
                )
            if amount > 0:
                lines.append(
                    Line(name, part, amount, known[step].position if step in known else None)
                )
    if lines and not any(line.product in products for line in lines):
        near = did_you_mean(lines[0].product, products)
        tables[0].fail(0, "product", f"no routing is for {{}}, nor for any product here.{near}")
    return lines


def stock_of(tables: Sequence[Table], clock: Clock) -> Stock:
    """A row with a date of arrival is a delivery, and one without is on hand."""
    stock = Stock(defaultdict(float), [])
    for table in (table.filled_down("product") for table in tables):
        times = np.full(len(table), np.nan)
        if table.has("arrives"):
            if table.looks("arrives") == "date" and clock.start is None:
                table.fail(
                    0, "arrives", "the orders have no dates; give --start, or a number here."
                )
            times = times_of(table, ["arrives"], clock, blank=["arrives"])["arrives"]
        for role in filter(table.has, ("stock", "quantity")):
            pieces = np.nan_to_num(table.numbers(role, blank=True))
            table.refuse(pieces < 0, role, "{} is below 0; correct it.")
            is_here = ~(times > 0) | (role == "stock" and table.has("quantity"))
            for name, count, time, here in zip(
                table.text("product"), pieces, times, is_here, strict=True
            ):
                stock.on_hand[name] += count * here
                if count and not here:
                    stock.deliveries.append(delivery(name, count, time))
    return stock


def delivery(product: str, pieces: float, time: float) -> Delivery:
    return Delivery(f"{product} delivery", product, constant(int(pieces)), at=constant(time))


def with_bills(
    products: Mapping[str, Product], lines: Iterable[Line], stock: Stock, notes: Notes
) -> tuple[dict[str, Product], tuple[Delivery, ...]]:
    """The products with what their steps use, then the materials; and the materials' deliveries."""
    bills: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        bills[line.product].append(line)
    made = {name for name, product in products.items() if product.steps}
    spelt = {spelling_key(name): name for name in stock.on_hand}
    unlimited: set[str] = set()

    def parts(name: str, amount: float, level: int = 0) -> Iterable[Need]:
        """A component with a bill and no steps only groups its own components."""
        if level > MOST_LEVELS:
            raise OarfError(f"The bill of {name} contains {name} itself", "remove that row.")
        if name in made or spelling_key(name) in spelt:
            yield Need(name if name in made else spelt[spelling_key(name)], amount)
        elif name in bills:
            for line in bills[name]:
                yield from parts(line.component, amount * line.amount, level + 1)
        else:
            unlimited.add(name)

    def with_parts(product: Product) -> Product:
        amounts: dict[float, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        own = [
            Line("", *n[:2], step.position) for step in product.steps for n in needs_in(step.uses)
        ]
        for line in (*own, *bills.get(product.name, ())) if product.steps else ():
            position = product.steps[0].position if line.position is None else line.position
            for need in parts(line.component, line.amount):
                amounts[position][need.name] += need.amount
        uses = {at: needs_text(Need(*pair) for pair in one.items()) for at, one in amounts.items()}
        steps = (replace(step, uses=uses.get(step.position, "")) for step in product.steps)
        return replace(product, steps=tuple(steps))

    result = {name: with_parts(product) for name, product in products.items()}
    for name in (name for name in stock.on_hand if name not in made):
        result[name] = replace(
            result.get(name, Product(name)), initial_stock=int(stock.on_hand[name])
        )
    used = {n.name for one in result.values() for step in one.steps for n in needs_in(step.uses)}
    if used & made:
        notes.found.append(
            f"{counted(len(used & made), 'part')} made for each order that uses them: "
            f"{listed(sorted(used & made))}. A schedule calls their steps like PART/10."
        )
    if unlimited:
        notes.assumed.append(
            f"Bought material with no row of stock is always there: {listed(sorted(unlimited))}."
        )
    if unused := sorted(made & stock.on_hand.keys()):
        notes.assumed.append(
            f"What has a routing is made in full, whatever its stock: {listed(unused)}."
        )
    return result, tuple(one for one in stock.deliveries if one.product not in made)
