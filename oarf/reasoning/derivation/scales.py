"""The typical size of a measure, from the model alone, so that importances are comparable."""

from __future__ import annotations

import numpy as np

from oarf.sim.load import order_rates
from oarf.sim.objective import MEASURABLE, Measure
from oarf.sim.shop import Product, Shop
from oarf.sim.shop_statistics import shop_statistics

# A size, and what it is in words.
Factor = tuple[float, str]


def scale_factors(shop: Shop, measure: Measure) -> list[Factor]:
    """The factors whose product is a measure's scale. A share needs none."""
    factors = _unweighted(shop, measure)
    if measure.weighted_by:
        factors.append((_typical(shop, measure.weighted_by), f"the mean {measure.weighted_by}"))
    return [(size, words) for size, words in factors if size > 0]


def _unweighted(shop: Shop, measure: Measure) -> list[Factor]:
    known, about, kind = shop_statistics(shop), measure.about, MEASURABLE[measure.about]
    total = measure.statistic == "Total"
    window = (known.window, "the length of a run")
    orders = (known.orders, "the counted orders")
    if about == "Makespan":
        return [window]
    if about == "PatternMatches":
        return [orders, (known.mean_work / known.mean_step, "the steps of an average order")]
    if kind.over == "orders":
        work = (known.mean_work, "an average order's work")
        return [work] * (kind.unit == "time") + [orders] * total
    if kind.over == "machines":
        machines = (len(measure.machines or shop.machines), "the machines")
        return [window] * (kind.unit == "time") + [machines] * total
    if about in ("WorkInProgress", "Stock"):
        # By Little's law, this is the work in progress of a shop in which nothing waits.
        flow = (known.mean_work / known.time_between_orders, "the orders in process on average")
    else:
        flow = (1 / known.time_between_orders, "the orders in a unit of time")
    return [flow, *_for_each_order(shop, about), *[window] * total]


def _for_each_order(shop: Shop, about: str) -> list[Factor]:
    if about in ("WorkInProgress", "Throughput"):
        return []
    pieces = (_typical(shop, "OrderQuantity"), "the pieces in an average order")
    if about != "Profit":
        return [pieces]
    return [pieces, (_typical(shop, "UnitMargin"), "the mean margin on a piece")]


def _typical(shop: Shop, name: str) -> float:
    """The mean size of a number that each order has from its release on."""
    known = shop_statistics(shop)
    if name == "OrderWeight":
        return known.mean_weight
    if shop.orders is not None:
        columns = {"OrderQuantity": shop.orders.quantity, **shop.orders.attributes}
        if name in columns:
            return float(np.abs(np.nan_to_num(columns[name])).mean())
    rates = order_rates(shop) or dict.fromkeys(shop.product, 1.0)
    sizes = [abs(_of_product(shop.product[product], name)) for product in rates]
    return float(np.average(sizes, weights=[*rates.values()])) if sizes else 1.0


def _of_product(product: Product, name: str) -> float:
    own = {key: value.mean for key, value in product.attributes if not isinstance(value, str)}
    built_in = {"OrderQuantity": product.quantity.mean, "UnitMargin": product.price - product.cost}
    return (own | built_in).get(name, 0.0)
