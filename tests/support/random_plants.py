"""Adds assemblies, material, batches and crews to the random shops, each by chance."""

from dataclasses import replace

import numpy as np

from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.events import Delivery
from oarf.sim.needs import ShiftEnd
from oarf.sim.scenario import draw
from oarf.sim.shop import Batch, Group, Machine, Product
from tests.support.random_cases import random_case

NEEDS = (
    "jig + crew",
    "crew (setup)",
    "jig + bob (setup)",
    "crew (1/2)",
    "crew (1/3) + fitters (1/2)",
    "crew + fitters",
    "crew (1.5)",
)


def plant_case(seed):
    """As ``random_case``."""
    rng, (shop, rules) = np.random.default_rng([seed, 2]), random_case(seed)
    links, bills, batches, crews, ends, parents = (rng.random(6) < 0.45).tolist()

    def maybe(value, otherwise=None, chance=0.35):
        return value if rng.random() < chance else otherwise

    def shift_end():
        return ShiftEnd(maybe(int(rng.integers(1, 3)), 0, 0.25 * ends))

    def machine(one):
        if batches and rng.random() < 0.5:
            by, capacity = [("", 3), ("OrderQuantity", 8), ("kg", 10)][rng.integers(3)]
            mixes = maybe((("red", "blue"),), ())
            batch = Batch(capacity, maybe(0.6 * capacity, 0), by, mixes, maybe(True, False, 0.2))
            one = replace(one, batch=batch, places=1, buffer=None, preemptive=False)
        return replace(one, shift_end=shift_end())

    def step(one, may_use):
        earlier = np.arange(1, one.position)
        if links:
            one = replace(one, after=tuple(earlier[rng.random(len(earlier)) < 0.5].tolist()))
        if not one.alternatives[0].resource:
            return one
        uses = [name for name in may_use if bills and rng.random() < 0.3]
        needs = maybe(str(rng.choice(NEEDS)), one.needs, 0.35 * crews)
        return replace(one, needs=needs, uses=" + ".join(uses), shift_end=shift_end())

    def product(one, steps, may_use):
        steps = tuple(step(replace(s, position=at), may_use) for at, s in enumerate(steps, 1))
        return replace(one, steps=steps, attributes=(("kg", distribution("integers(1, 7)")),))

    red, blue = shop.products
    products = [
        product(red, red.steps + blue.steps[:links], ["pin (2)", "bolt (1.5)"]),
        product(blue, blue.steps, ["bolt"]),
        product(Product("pin"), blue.steps[:1], ["bolt"]),
    ]
    floor = tuple(map(machine, shop.machines))
    pair, crew = shop.groups
    shop = replace(
        shop,
        machines=floor,
        groups=(
            replace(pair, buffer=None) if floor[2].batch or floor[3].batch else pair,
            crew,
            Group("fitters", ("bob", "cy")),
        ),
        second_resources=(*shop.second_resources, Machine("cy"), Machine("jig", maybe(2, 1))),
        products=(*products, Product("bolt", initial_stock=4)),
        events=(*shop.events, Delivery("van", "bolt", distribution(14), every=distribution(11))),
    )
    return with_parents(shop, rng) if parents and not shop.market else shop, rules


def with_parents(shop, rng):
    """The shop with one run's orders as a table, some of which wait for others."""
    orders = draw(replace(shop, events=(), horizon=None)).orders
    pairs = np.sort(rng.integers(len(orders), size=(12, 2)))
    pairs = np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)
    turned = rng.random() < 0.5
    names = orders.name.astype(str).astype(object)
    return replace(
        shop, orders=replace(orders, name=names, parents=pairs[:, :: -1 if turned else 1])
    )
