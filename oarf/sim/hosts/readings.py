"""Reads properties between decisions, by running the kernel's own functions as plain Python."""

from __future__ import annotations

from copy import copy

import numpy as np

from oarf.sim.engine import Engine
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Is, Leaf, Read, evaluate, leaves
from oarf.sim.kernel.costs import count_loads
from oarf.sim.kernel.expressions import as_candidate
from oarf.sim.naming import known
from oarf.sim.packing.scenario import order_attribute
from oarf.sim.properties import expanded, property_of, subject_of
from oarf.sim.properties.own import is_standing
from oarf.sim.script import order_row


def open_orders(engine: Engine) -> list[str]:
    orders = engine.scenario.orders
    rows = np.flatnonzero(engine.tables.slot_of[: len(orders)] >= 0)
    return [str(name) for name in orders.name[rows]]


def read_property(engine: Engine, name: str, order: str, machine: str, product: str) -> float:
    s, shop = engine.tables, engine.shop
    if not is_standing(shop.properties[known(name, "property", shop.properties)]):
        raise OarfError(f"{name} belongs to a candidate of a decision, so only a rule can read it.")
    one, named = shop.properties[name], {"order": order, "machine": machine, "product": product}
    if {part for part, given in named.items() if given} != {one.of} - {"shop"}:
        remedy = "name nothing" if one.of == "shop" else f"name the {one.of}, and nothing else"
        raise OarfError(f"{name} is a property of the {one.of}; {remedy}.")
    candidate = s.candidates[s.program.most_candidates]
    floor = [part.name for part in shop.machines + shop.second_resources]
    if order:
        slot = s.slot_of[order_row(engine.scenario.orders, order, f"A reading of {name}")]
        if slot < 0:
            raise OarfError(f"Order {order!r} is not in the shop now, so it has no {name}.")
        as_candidate(s, slot)
    elif machine:
        candidate.machine = floor.index(known(machine, "machine", floor))
    elif product:
        candidate.product = list(shop.product).index(known(product, "product", shop.product))
    if one.needs_load and not s.program.tracks_load:
        count_loads(s)

    def read(leaf: Leaf) -> float:
        if isinstance(leaf, Is) and leaf.attribute in named and not order:
            return named[leaf.attribute] == leaf.text
        if (found := property_of(leaf)) and found.compute and not isinstance(leaf, Is):
            here = copy(candidate)
            here.machine = floor.index(leaf.at) if leaf.at else here.machine
            return found.compute(s, here)
        key = (leaf.attribute, leaf.text) if isinstance(leaf, Is) else leaf.name
        return order_attribute(engine.scenario.orders, key)[s.orders[candidate.order].spec]

    formula = expanded(shop.resolved(Read(name)))
    if machine and "order" in map(subject_of, leaves(formula)):
        raise OarfError(f"{name} reads an order at a machine, so only a rule can read it.")
    return float(evaluate(formula, read))
