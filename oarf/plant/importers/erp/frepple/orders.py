"""Decides what is to be made: the firm manufacturing orders, and the sales that they leave open.

Proposed manufacturing orders are frePPLe's own plan for the sales orders, so they are no further
work. Stock and firm orders serve the sales orders first, by priority and due date, as in frePPLe.
They then serve the orders' components likewise, and what is left becomes orders with a parent.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
from datetime import datetime

from oarf.plant.importers.erp.frepple.operations import MOST_LEVELS, LotSizes, Operations, Way
from oarf.plant.importers.erp.frepple.sheets import Model
from oarf.plant.importers.erp.records import Record
from oarf.words import counted, listed

OPEN_SALES, PAST_SALES = ("open", "quote"), ("closed", "canceled", "cancelled", "inquiry")
FIRM = ("approved", "confirmed")
STATUSES = ("proposed", *FIRM, "completed", "closed")
MOST_LOTS = 10_000  # of one sales order
MOST_ORDERS = 200_000


@dataclass(eq=False)
class Order:
    name: str
    product: str
    quantity: float
    due: datetime | None
    record: Record
    parents: list[Order] = field(default_factory=list)
    level: int = 0  # 1 for a component of what is sold, and so on


@dataclass
class _Supply:
    pieces: float
    order: Order | None = None


@dataclass
class Orders:
    """The orders to make, and for each product the ways of making it."""

    model: Model
    operations: Operations
    made: list[Order] = field(default_factory=list)
    ways: dict[str, list[Way]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._items = self.model.named("item")
        self._supplies: dict[tuple[str | None, ...], deque[_Supply]] = defaultdict(deque)
        self._bought = {record["item"] for record in self.model["item supplier"]}
        self._tools = {one["item"] for one in self.model["buffer"] if one["subcategory"] == "tool"}
        self._names: Counter[str] = Counter()
        sales, work = open_sales(self.model), manufacturing_orders(self.model)
        self._add_stock()
        for record in sorted(work, key=lambda record: record.get("end date", datetime.max)):
            self._add_work(record)
        served = [
            record["name"]
            for record in sorted(sales, key=lambda one: (one.get("priority", 0), one["due"]))
            if not self._add_sale(record)
        ]
        if not self.model.unmodelled.ignores("assembly"):
            for order in self.made:  # which grows as it goes
                self._add_components(order)
        self.made.sort(key=lambda order: (order.record.table.name, order.record.index, order.level))
        self._note(sales, work, served)

    def _supply(self, item: str | None, record: Record) -> deque[_Supply]:
        """What there is of an item. One that is made to order serves only its own batch."""
        to_order = item in self._items and self._items[item]["type"] == "make to order"
        location = record["location"] if len(self.model["location"]) > 1 else None
        return self._supplies[item, location, record["batch"] if to_order else None]

    def _add_stock(self) -> None:
        for buffer in self.model["buffer"]:
            pieces = math.inf if buffer["type"] == "infinite" else buffer.get("onhand", 0)
            self._supply(buffer["item"], buffer).append(_Supply(max(pieces, 0)))

    def _add_work(self, record: Record) -> None:
        operation = self.operations.called(record, "operation")
        item = self.operations.item_of(operation)
        ways = self.operations.ways_of([operation])
        if not ways:
            raise record.error("operation", f"{operation['name']} has no step that is valid now.")
        sizes = self._use(operation["name"], ways, item)
        left = record["quantity"] - record.get("quantity completed", 0)
        supply = _Supply(sizes.pieces(record["quantity"]))
        if record["status"] != "completed" and left > 0:
            name, due = record["reference"], record["end date"]
            supply.order = Order(name, operation["name"], left, due, record)
            self.made.append(supply.order)
        where = {"location": operation["location"], "batch": record["batch"]}
        self._supply(item, Record(record.table, record.index, where)).append(supply)

    def _add_sale(self, record: Record) -> bool:
        """Add orders for the part of a sale that supplies do not cover. Say if there is any."""
        supplies, wanted = self._supply(record["item"], record), record["quantity"]
        if not record["delivery operation"]:
            wanted, drawn_on = _take(supplies, wanted)
            for order in (order for order in drawn_on if not order.record["end date"]):
                order.due = min(order.due or datetime.max, record["due"])
        if wanted <= 1e-9 or not (found := self._route_for(record)):
            return False
        first = Order(record["name"], found[0], 0, record["due"], record)
        self._add_lots(first, found[1], wanted, supplies)
        return True

    def is_bought(self, item: str) -> bool:
        """Whether nothing makes an item, and it is no tool that operations hand on."""
        return item not in self._tools and not self.operations.choices_for(item, None)

    def _add_components(self, order: Order) -> None:
        for flow, step in self.operations.inputs_of(self.ways[order.product][0]):
            if (item := flow["item"]) in self._tools or self.is_bought(item):
                continue
            if order.level > MOST_LEVELS or len(self.made) > MOST_ORDERS:
                raise flow.error(
                    "item", f"{item} goes into itself, or its bill has too many orders."
                )
            where = {"item": item, "location": step["location"], "batch": order.record["batch"]}
            demand = Record(flow.table, flow.index, where)
            wanted = -flow.get("quantity", 0) * order.quantity - flow.get("fixed quantity", 0)
            wanted, parts = _take(supplies := self._supply(item, demand), wanted)
            if wanted > 1e-9 and (found := self._route_for(demand)):
                name = f"{order.name} / {item}"
                self._names[name] += 1
                name += f" ({self._names[name]})" * (self._names[name] > 1)
                first = Order(name, found[0], 0, None, order.record, level=order.level + 1)
                parts += self._add_lots(first, found[1], wanted, supplies)
            for part in (part for part in parts if part is not order and order not in part.parents):
                part.parents.append(order)

    def _add_lots(
        self, first: Order, sizes: LotSizes, wanted: float, supplies: deque[_Supply]
    ) -> list[Order]:
        """Add orders like ``first`` until they yield what is wanted. The rest is a supply."""
        lots: list[Order] = []
        while wanted > 1e-9:
            quantity = sizes.for_pieces(wanted)
            if len(lots) >= MOST_LOTS or sizes.pieces(quantity) <= 0:
                raise first.record.error(
                    "quantity",
                    f"this needs over {MOST_LOTS:,} lots; raise the size maximum of "
                    f"{first.product}.",
                )
            lots.append(replace(first, quantity=quantity, parents=[]))
            wanted -= sizes.pieces(quantity)
        for number, lot in enumerate(lots if len(lots) > 1 else (), 1):
            lot.name += f" / {number}"
        if wanted < -1e-9:
            supplies.append(_Supply(-wanted, lots[-1]))
        self.made += lots
        return lots

    def _route_for(self, sale: Record) -> tuple[str, LotSizes] | None:
        """The product that a sales order asks for; None if the item is only bought."""
        item, location = sale["item"], sale["location"]
        if sale["delivery operation"]:
            choices = [self.operations.called(sale, "delivery operation")]
            product = sale["delivery operation"]
        else:
            choices = self.operations.choices_for(item, location)
            places = {one["location"] for one in self.operations.makers.get(item, [])}
            product = f"{item} at {location}" if location and len(places) > 1 else item
            if choices and location and choices[0]["location"] not in (None, location):
                fact = f"{item} is made at {choices[0]['location']} and wanted at {location}"
                self.model.unmodelled.add("distribution", sale, "location", fact)
        if ways := self.operations.ways_of(choices):
            return product, self._use(product, ways, item)
        if item in self._bought:
            return None
        why = " that is valid now and has a priority above 0" * (item in self.operations.makers)
        raise sale.error("item", f"the sheet 'operation' has no row that makes {item!r}{why}.")

    def _use(self, product: str, ways: list[Way], item: str | None) -> LotSizes:
        sizes = [self.operations.sizes_of(way, item) for way in ways]
        alike = [way for way, own in zip(ways, sizes, strict=True) if own == sizes[0]]
        if len(alike) < len(ways):
            fact = f"the ways of making {product} differ in their lot sizes"
            self.model.unmodelled.add("alternate-routes", ways[0].operations[0], "name", fact)
        self.ways.setdefault(product, alike)
        return sizes[0]

    def _note(self, sales: list[Record], work: list[Record], served: list[str]) -> None:
        found = self.model.notes.found
        if past := len(self.model["sales order"]) - len(sales):
            found.append(f"Not open, and left out: {counted(past, 'sales order')}.")
        if others := len(self.model["manufacturing order"]) - len(work):
            found.append(
                f"Left out: {counted(others, 'manufacturing order')}, as closed, a step of "
                "another, or only proposed to serve the sales orders."
            )
        if served:
            found.append(
                f"Stock, purchases or other orders serve {counted(len(served), 'sales order')} in "
                f"full: {listed(served)}."
            )
        if parts := sum(order.level > 0 for order in self.made):
            found.append(f"{counted(parts, 'order')} for components, which their parents wait for.")
        if resized := [
            f"{order.name} ({order.quantity:g} for {order.record['quantity']:g})"
            for order in self.made
            if order.quantity != order.record["quantity"] and not order.level
        ]:
            found.append(
                f"Lot sizes, stock and work that is done or firm change the quantity of "
                f"{listed(resized, 3)}."
            )


def _take(supplies: deque[_Supply], wanted: float) -> tuple[float, list[Order]]:
    """Draw on supplies. Return what is still wanted, and the orders that bring the rest."""
    orders: list[Order] = []
    while supplies and wanted > 1e-9:
        taken = min(wanted, supplies[0].pieces)
        wanted, supplies[0].pieces = wanted - taken, supplies[0].pieces - taken
        orders += filter(None, [supplies[0].order])
        if supplies[0].pieces <= 0:
            supplies.popleft()
    return wanted, orders


def _with_status(records: list[Record], known: tuple[str, ...]) -> list[Record]:
    for record in records:
        if record["status"] not in (None, *known):
            cause = f"{record['status']!r} is no status of frePPLe's; use {', '.join(known)}."
            raise record.error("status", cause)
        if record["quantity"] < 0:
            raise record.error("quantity", "the quantity is below 0; correct it.")
    return records


def open_sales(model: Model) -> list[Record]:
    sales = _with_status(model["sales order"], OPEN_SALES + PAST_SALES)
    return [record for record in sales if record["status"] not in PAST_SALES]


def manufacturing_orders(model: Model) -> list[Record]:
    """The manufacturing orders to import. Proposed ones count only if no sales order is open."""
    records = _with_status(model["manufacturing order"], STATUSES)
    references = {record["reference"] for record in records}
    left_out = ("closed", "proposed") if open_sales(model) else ("closed",)
    return [
        record
        for record in records
        if record["status"] not in left_out and record["owner"] not in references
    ]
