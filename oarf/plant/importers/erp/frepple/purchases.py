"""Finds the bought material that orders have to wait for, with its stock and its deliveries."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from oarf.plant.importers.bills import delivery
from oarf.plant.importers.erp.frepple.orders import FIRM, Orders
from oarf.plant.importers.erp.frepple.sheets import Model
from oarf.plant.importers.erp.records import Record
from oarf.sim.events import Delivery
from oarf.sim.needs import Need
from oarf.sim.shop import Product
from oarf.sim.units import SECONDS_IN


@dataclass
class Purchases:
    materials: list[Product] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    uses: dict[Record, list[Need]] = field(default_factory=lambda: defaultdict(list))  # by step


def purchases_of(model: Model, orders: Orders, unit: str) -> Purchases:
    """What stock and firm purchase orders do not cover is ordered now, and takes its lead time."""
    amounts: dict[str, Counter[Record]] = defaultdict(Counter)
    needed: Counter[str] = Counter()
    for order in orders.made:
        for at, way in enumerate(orders.ways[order.product]):
            own: Counter[tuple[str, Record]] = Counter()
            for flow, step in orders.operations.inputs_of(way):
                if orders.is_bought(flow["item"]):
                    # A fixed quantity is spread over the pieces of the first order that takes it.
                    each = -flow.get("quantity", 0) - flow.get("fixed quantity", 0) / order.quantity
                    own[flow["item"], step] += each
            for (item, step), each in own.items():
                each = amounts[item].setdefault(step, each)
                needed[item] += math.ceil(each * order.quantity - 1e-9) * (at == 0)
    found = Purchases()
    for item, pieces in needed.items():
        on_hand = in_stock(model, item)
        if pieces <= on_hand or not (later := _arrivals(model, item, pieces - int(on_hand))):
            continue
        name = f"{item} (bought)" if item in orders.ways else item
        found.materials.append(Product(name, initial_stock=int(on_hand)))
        found.deliveries += [delivery(name, count, at / SECONDS_IN[unit]) for at, count in later]
        for step, each in amounts[item].items():
            found.uses[step].append(Need(name, each))
    return found


def in_stock(model: Model, item: str) -> float:
    buffers = (buffer for buffer in model["buffer"] if buffer["item"] == item)
    return sum(
        math.inf if one["type"] == "infinite" else max(one.get("onhand", 0), 0) for one in buffers
    )


def _arrivals(model: Model, item: str, short: int) -> list[tuple[float, int]]:
    """The seconds from now and the pieces of each delivery that has to be waited for."""
    arrivals = [
        (max((one["end date"] - model.now).total_seconds(), 0), int(one["quantity"]))
        for one in model["purchase order"]
        if one["item"] == item and one["status"] in FIRM and one["end date"]
    ]
    if (short := short - sum(count for _, count in arrivals)) > 0:
        sources = sources_of(model, item, ["item supplier"])
        arrivals.append((min((one.get("lead time", 0) for one in sources), default=0), short))
    return arrivals if any(at for at, _ in arrivals) else []


def sources_of(model: Model, item: str, sheets: Collection[str]) -> list[Record]:
    """A supplier or a distribution may be given for the item or for a family above it."""
    items, family = model.named("item"), [item]
    while family[-1] in items and (owner := items[family[-1]]["owner"]) not in (None, *family):
        family.append(owner)
    rows = (one for sheet in sheets for one in model[sheet])
    return [one for one in rows if one["item"] in family and one["priority"] != 0]
