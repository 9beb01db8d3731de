"""Gives work in progress that has one row an order the steps of each order's product."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from oarf.plant.export.formulas import CANCELLED, STATUSES
from oarf.plant.orders.names import NO_MACHINE
from oarf.plant.tables import Table
from oarf.sim.shop import Alternative, Product, Shop

Line = dict[str, Any]  # a row's cells, by role

_OF_CURRENT_STEP = ("status", "start", "end", "ready", "actual", "remaining", "duration", "planned")


def fixed_attributes(shop: Shop) -> dict[str, dict[str, str | float]]:
    """The attributes that an order's product settles, each with its value for every product."""
    found: dict[str, dict[str, str | float]] = {}
    drawn = set()
    for product in shop.products:
        for name, value in product.attributes:
            is_text = isinstance(value, str)
            values = found.setdefault(name, dict.fromkeys(shop.product, "" if is_text else 0.0))
            if isinstance(value, str):
                values[product.name] = value
            elif value.is_random:
                drawn.add(name)
            else:
                values[product.name] = value.mean
    return {name: values for name, values in found.items() if name not in drawn}


def routed(
    table: Table, lines: list[Line], shop: Shop, attributes: Collection[str]
) -> Iterator[tuple[int, Line]]:
    """A line for each step and machine, with the position of the order's own line."""
    fixed = fixed_attributes(shop)
    for at, line in enumerate(lines):
        product = shop.product.get(line["product"])
        if product is None or not product.steps:
            table.fail(at, "product", "{} has no fixed route; give a row for each of its steps.")
        inherited = {name: fixed[name][product.name] for name in attributes}
        order = line | inherited | _defaults(line, product)
        yield from ((at, step) for step in _steps(table, at, order, product))


def _defaults(line: Line, product: Product) -> Line:
    """Fill in quantity, weight and due date from the product, but no random weight or date."""
    quantity = product.quantity.mean if line.get("quantity") is None else line["quantity"]
    found = {"quantity": quantity}
    if line.get("weight") is None and not product.weight.is_random:
        found["weight"] = product.weight.mean
    allowances = [one for one in (product.due_factor, product.due_after) if one]
    is_fixed = allowances and not any(one.is_random for one in allowances)
    if is_fixed and "due" not in line and line.get("release") is not None:
        work = sum(
            sum(_planned(one, quantity) for one in step.alternatives) / len(step.alternatives)
            for step in product.steps
        )
        factor, after = (one.mean if one else 0 for one in (product.due_factor, product.due_after))
        found["due"] = line["release"] + factor * work + after
    return found


def _steps(table: Table, at: int, order: Line, product: Product) -> Iterator[Line]:
    """Yield the lines of an order's route. Steps before the order's current ``step`` are done."""
    steps = sorted(product.steps, key=lambda step: step.position)
    reached = order.get("step") or steps[0].name
    current = next((one for one in steps if reached in (one.name, f"{one.position:g}")), None)
    if current is None:
        known = ", ".join(f"{step.position:g}" for step in steps)
        table.fail(at, "step", f"{product.name} has no step {{}}; its steps are {known}.")
    for step in steps:
        line = order | {"step": f"{step.position:g}", "family": step.family}
        if step is not current:
            line |= dict.fromkeys(_OF_CURRENT_STEP)
            line["status"] = "done" if step.position < current.position else None
        if order.get("status") in STATUSES[CANCELLED].split(", "):
            line["status"] = order["status"]
        for one in step.alternatives:
            given = line.get("duration")
            duration = _planned(one, order["quantity"]) if given is None else given
            yield line | {"resource": one.resource or NO_MACHINE, "duration": duration}


def _planned(step: Alternative, quantity: float) -> float:
    if step.planned is not None:
        return step.planned + quantity * step.planned_per_piece
    return step.takes.mean + quantity * step.takes_per_piece.mean
