"""Names what a shop has beyond chains of steps on single machines, for tools that lack it."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from oarf.sim.bills import is_chain, route_of
from oarf.sim.errors import OarfError
from oarf.sim.needs import is_one_whole
from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Shop

ASSEMBLY = "assemblies"
MATERIAL = "material from stock"
BATCHES = "batches"
CREWS = "steps that hold several second resources or a share of one"
RUNNING_ON = "uninterruptible or unattended steps"


def features_of(shop: Shop, orders: Orders | None = None) -> list[str]:
    """Those of the floor and of the ``orders``: by default the shop's own, or its products'."""
    orders = shop.orders if orders is None else orders
    if orders is None:
        routes = [route_of(shop, product) for product in shop.products]
        steps = [operation for route in routes for operation in route]
        needs, runs_on = {one.step.needs for one in steps}, any(s.step.shift_end for s in steps)
        is_linked, uses = not all(map(is_chain, routes)), any(one.uses for one in steps)
    else:
        needs = {*map(orders.word, np.unique(orders.needs))}
        runs_on = bool(orders.column("shift_end").any())
        uses = bool((orders.column("uses") != NONE).any())
        is_linked = orders.links is not None or orders.parents is not None
    has = {
        ASSEMBLY: is_linked,
        MATERIAL: uses,
        BATCHES: any(machine.batch for machine in shop.machines),
        CREWS: not all(map(is_one_whole, needs)),
        RUNNING_ON: runs_on or any(machine.shift_end for machine in shop.machines),
    }
    return [name for name, is_there in has.items() if is_there]


def refuse_features(
    tool: str, remedy: str, shop: Shop, orders: Orders | None = None, but: Collection[str] = ()
) -> None:
    if found := [name for name in features_of(shop, orders) if name not in but]:
        raise OarfError(f"{tool} does not cover {' or '.join(found)}, which this shop has.", remedy)
