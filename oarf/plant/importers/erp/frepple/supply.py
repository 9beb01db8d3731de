"""Finds what ties a frePPLe model's orders to material and to each other, which a shop lacks."""

from __future__ import annotations

from collections import Counter

from oarf.plant.importers.erp.frepple.orders import FIRM, Orders, open_sales
from oarf.plant.importers.erp.frepple.sheets import Model
from oarf.plant.importers.erp.records import Record, grouped


def check_supply(model: Model, orders: Orders) -> None:
    _check_operations(model, orders)
    _check_flows(model, orders)
    _check_demand(model, orders)
    _check_progress(model, orders)


def _check_operations(model: Model, orders: Orders) -> None:
    add, blocked = model.unmodelled.add, grouped(model["operation dependency"], "operation")
    for way in (way for ways in orders.ways.values() for way in ways):
        names = [step["name"] for step in way.steps]
        for operation in way.operations:
            name = operation["name"]
            before = names[: names.index(name)][-1:] if name in names else []
            for record in blocked.get(name, []):
                if (other := record["blocked by operation"]) not in before:
                    add("dependencies", record, "operation", f"{name} waits for {other}")
            for field in ("release fence", "batching window"):
                if operation[field]:
                    add("planning-windows", operation, field, f"{name} has a {field}")


def _check_flows(model: Model, orders: Orders) -> None:
    add, operations = model.unmodelled.add, orders.operations
    made = {*operations.makers}
    made |= {flow["item"] for flow in model["operation material"] if flow.get("quantity", 1) > 0}
    tools = {buffer["item"] for buffer in model["buffer"] if buffer["subcategory"] == "tool"}
    quantities, counts = Counter[str](), Counter(order.product for order in orders.made)
    for order in orders.made:
        quantities[order.product] += order.quantity  # type: ignore[assignment]
    used: dict[str, float] = {}
    consumer: dict[str, Record] = {}
    for product, ways in orders.ways.items():
        for flow in operations.flows_of(ways[0]) if counts[product] else ():
            item, name = flow["item"], flow["operation"]
            if "transfer" in flow.get("type", ""):
                add("transfer-batches", flow, "type", f"{name} moves {item} in transfer batches")
            if flow["offset"]:
                add("offsets", flow, "offset", f"{item} has an offset from {name}")
            taken = flow.get("quantity", 1) * quantities[product]
            taken += flow.get("fixed quantity", 0) * counts[product]
            if taken < 0:
                used[item] = used.get(item, 0) - taken
                consumer.setdefault(item, flow)
    for item, flow in consumer.items():
        if item in tools:
            add("tools", flow, "item", f"{item} is a tool that several operations hold")
        elif used[item] <= _in_stock(model, item):
            continue
        elif item in made:
            add("assembly", flow, "item", f"{flow['operation']} uses {item}, which is made too")
        else:
            _check_purchase(model, item)


def _in_stock(model: Model, item: str) -> float:
    buffers = (buffer for buffer in model["buffer"] if buffer["item"] == item)
    return sum(
        float("inf") if one["type"] == "infinite" else one.get("onhand", 0) for one in buffers
    )


def _check_purchase(model: Model, item: str) -> None:
    """A supplier or a distribution may be given for the item or for a family above it."""
    items, family = model.named("item"), [item]
    while family[-1] in items and (owner := items[family[-1]]["owner"]) not in (None, *family):
        family.append(owner)
    for sheet, feature in (("item supplier", "purchasing"), ("item distribution", "distribution")):
        sources = [one for one in model[sheet] if one["item"] in family and one["priority"] != 0]
        if sources and all(one["lead time"] for one in sources):
            days = min(one["lead time"] for one in sources) / 86400
            fact = f"{item} is not in stock, and takes {days:g} days to come"
            model.unmodelled.add(feature, sources[0], "lead time", fact)


def _check_demand(model: Model, orders: Orders) -> None:
    add, makers = model.unmodelled.add, orders.operations.makers
    for record in model["forecast"]:
        if record.get("planned", True):
            add("forecast", record, "name", "frePPLe also plans for this forecast")
    for buffer in model["buffer"]:
        if buffer["item"] in makers and (buffer["minimum"] or buffer["minimum calendar"]):
            add("safety-stock", buffer, "minimum", f"{buffer['item']} is also made for stock")
    sales = open_sales(model)
    for sale in sales:
        if sale["owner"] and sale["policy"] in ("alltogether", "inratio"):
            add("joint-delivery", sale, "policy", f"the lines of {sale['owner']} ship together")
    sold = {sale["item"] for sale in sales} & makers.keys()
    for sheet, feature in (
        ("purchase order", "purchasing"),
        ("distribution order", "distribution"),
    ):
        for record in model[sheet]:
            if record["item"] in sold and record["status"] in FIRM:
                add(feature, record, "item", f"some {record['item']} comes by a {sheet}")


def _check_progress(model: Model, orders: Orders) -> None:
    firm = {order.name: order for order in orders.made if order.record["status"] in FIRM}
    for step in (*model["manufacturing order"], *model["work order"]):
        is_done = step["status"] in ("completed", "closed") or step["quantity completed"]
        if is_done and step["owner"] in firm:
            fact = f"{step['operation']} of {step['owner']} has been worked on"
            model.unmodelled.add("progress", step, "status", fact)
    pools = {resource["owner"] for resource in model["resource"]}
    loads = grouped(model["operation resource"], "operation")
    for record in model["operation plan resource"]:
        order = firm.get(record["reference"])
        if order and any(
            one["name"] or one["resource"] in pools for one in loads.get(order.product, [])
        ):
            fact = f"{order.name} is assigned to {record['resource']}"
            model.unmodelled.add("progress", record, "resource", fact)
