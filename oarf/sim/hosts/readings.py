"""Reads properties between decisions, by running the kernel's own functions as plain Python."""

from __future__ import annotations

import numpy as np

from oarf.sim.decisions import Decision
from oarf.sim.engine import Engine
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Leaf, Read, evaluate
from oarf.sim.kernel.costs import count_loads
from oarf.sim.kernel.expressions import as_candidate
from oarf.sim.naming import known
from oarf.sim.properties import PROPERTIES, Property, expanded, property_of
from oarf.sim.script import order_row


def _is_standing(one: Property) -> bool:
    """The others belong to a choice, such as the setup that an order would need on some machine."""
    return (Decision.ASSIGNMENT if one.of == "machine" else Decision.RELEASE) in one.decisions


def open_orders(engine: Engine) -> list[str]:
    orders = engine.scenario.orders
    rows = np.flatnonzero(engine.tables.slot_of[: len(orders)] >= 0)
    return [str(name) for name in orders.name[rows]]


def read_property(engine: Engine, name: str, order: str, machine: str, product: str) -> float:
    s, shop = engine.tables, engine.shop
    if not _is_standing(PROPERTIES[known(name, "property", PROPERTIES)]):
        raise OarfError(f"{name} belongs to a candidate of a decision, so only a rule can read it.")
    one, named = PROPERTIES[name], {"order": order, "machine": machine, "product": product}
    if {part for part, given in named.items() if given} != {one.of} - {"shop"}:
        remedy = "name nothing" if one.of == "shop" else f"name the {one.of}, and nothing else"
        raise OarfError(f"{name} is a property of the {one.of}; {remedy}.")
    candidate = s.candidates[s.program.most_candidates]
    if order:
        slot = s.slot_of[order_row(engine.scenario.orders, order, f"A reading of {name}")]
        if slot < 0:
            raise OarfError(f"Order {order!r} is not in the shop now, so it has no {name}.")
        as_candidate(s, slot)
    elif machine:
        names = [part.name for part in shop.machines + shop.second_resources]
        candidate.machine = names.index(known(machine, "machine", names))
    elif product:
        candidate.product = list(shop.product).index(known(product, "product", shop.product))
    if one.needs_load and not s.program.tracks_load:
        count_loads(s)

    def read(leaf: Leaf) -> float:
        found = property_of(leaf)
        assert found and found.compute
        return found.compute(s, candidate)

    return float(evaluate(expanded(Read(name)), read))
