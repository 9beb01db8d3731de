"""Checks a shop once, when it is made, so that the kernel can trust it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from oarf.sim.distributions import Distribution
from oarf.sim.errors import OarfError, Part, did_you_mean
from oarf.sim.events import Outage, PriorityChange, Rush, Surge
from oarf.sim.orders import NONE, Orders

if TYPE_CHECKING:
    from oarf.sim.shop import Alternative, Machine, Market, Product, Shop, Source

MOST_ORDERS = 5_000_000
MOST_MACHINES = 20_000
_SHOP, _MARKET = Part("Shop", called="The shop"), Part("Market", called="The market")


def validate(shop: Shop) -> None:
    """Raise an error that names the first part of the shop that cannot be run."""
    _check_floor(shop)
    for product in shop.products:
        _check_product(shop, product)
    for source in shop.sources:
        _check_source(shop, source)
    _check_moves(shop)
    _check_events(shop)
    if shop.horizon is not None:
        _above_zero(_SHOP, "a horizon of", shop.horizon)
    _check_run_length(shop.orders_per_run, shop.warm_up_orders)
    if shop.market:
        _check_market(shop, shop.market)
    if shop.orders is not None:
        check_orders(shop, shop.orders)


def _check_run_length(orders: int | None, warm_up: int | None) -> None:
    if orders is not None and not 1 <= orders <= MOST_ORDERS:
        raise OarfError(f"The shop has {orders:,} orders a run", f"give it 1 to {MOST_ORDERS:,}.")
    most = orders - 1 if orders else MOST_ORDERS // 2
    if warm_up is not None and not 0 <= warm_up <= most:
        raise OarfError(
            f"The shop has a warm-up of {warm_up:,} orders",
            f"give it 0 to {most:,}, so that some orders of a run are left to count.",
        )


def _known(owner: Part, name: str, kind: str, known: Collection[str]) -> None:
    if name not in known:
        raise owner.error(
            f"names {name!r}, but the shop has no {kind} of that name.", did_you_mean(name, known)
        )


def _not_negative(owner: Part, what: str, value: Distribution | float | None) -> None:
    lowest = value.lowest if isinstance(value, Distribution) else value
    if lowest is not None and not 0 <= lowest < np.inf:
        remedy = "add min=0 or change it" if isinstance(value, Distribution) else "change it"
        raise owner.error(f"has {what} {value}, which must never be below 0", f"{remedy}.")


def _above_zero(owner: Part, what: str, value: Distribution | float | None) -> None:
    _not_negative(owner, what, value)
    if value is not None and (value.mean if isinstance(value, Distribution) else value) <= 0:
        raise owner.error(f"has {what} {value}", "make it more than 0.")


def _stations(shop: Shop, among: tuple[Machine, ...]) -> set[str]:
    names = {machine.name for machine in among}
    return names | {group.name for group in shop.groups if group.members[0] in names}


def _check_floor(shop: Shop) -> None:
    if not 1 <= len(shop.machines) <= MOST_MACHINES:
        raise OarfError(
            f"The shop has {len(shop.machines):,} machines", f"give it 1 to {MOST_MACHINES:,}."
        )
    floor = shop.machines + shop.second_resources
    for parts in (floor + shop.groups, shop.products, shop.sources):
        for name, count in Counter(part.name for part in parts).items():
            if count > 1:
                raise OarfError(f"{count} parts of the shop are called {name!r}", "rename one.")
    for machine in floor:
        owner = Part("Machine", machine.name)
        _above_zero(owner, "a number of places of", machine.places)
        _not_negative(owner, "a buffer of", machine.buffer)
        _above_zero(owner, "a time between failures of", machine.time_between_failures)
        _not_negative(owner, "a time to repair of", machine.time_to_repair)
        if (machine.time_between_failures is None) != (machine.time_to_repair is None):
            raise owner.error("needs both a time between failures and a time to repair.")
        for setup in machine.setups:
            _not_negative(owner, "a setup of", setup.takes)
    for one in shop.second_resources:
        if one.buffer is not None or one.setups or one.preemptive or one.area:
            raise OarfError(
                f"Second resource {one.name!r} has a buffer, setup, area or preemption, "
                "which only a machine can have",
                "remove it.",
            )
    machines, names = {one.name for one in shop.machines}, {one.name for one in floor}
    for group in shop.groups:
        owner = Part("Group", group.name)
        if not group.members:
            raise owner.error("is empty", "put a machine in it.")
        for name in group.members:
            _known(owner, name, "machine", names)
        if len({name in machines for name in group.members}) > 1:
            raise owner.error("mixes machines and second resources", "split it.")
        _not_negative(owner, "a buffer of", group.buffer)


def _check_durations(owner: Part, alternative: Alternative) -> None:
    _not_negative(owner, "a duration of", alternative.takes)
    _not_negative(owner, "a time per piece of", alternative.takes_per_piece)
    _not_negative(owner, "a planned duration of", alternative.planned)
    _not_negative(owner, "a planned time per piece of", alternative.planned_per_piece)
    _not_negative(owner, "an actual factor of", alternative.actual_factor)


def _check_product(shop: Shop, product: Product) -> None:
    owner = Part("Product", product.name)
    stations = _stations(shop, shop.machines)
    _not_negative(owner, "a weight of", product.weight)
    _above_zero(owner, "a quantity of", product.quantity)
    _not_negative(owner, "a due factor of", product.due_factor)
    _not_negative(owner, "a time allowed of", product.due_after)
    _above_zero(owner, "a shelf life of", product.shelf_life)
    _not_negative(owner, "an initial stock of", product.initial_stock)
    if product.steps and product.random_steps:
        raise owner.error("has both steps and a random route", "keep one.")
    if not shop.market and (product.markdowns or product.shelf_life or product.initial_stock):
        raise owner.error(
            "has a stock, markdown or shelf life, but nobody buys from stock",
            "add a market or remove it.",
        )
    if product.random_steps:
        if product.random_step is None:
            raise owner.error("has a random route but no duration", "say what a step takes.")
        _check_durations(owner, product.random_step)
        for name in product.random_among:
            _known(owner, name, "machine or group", stations)
        among = len(product.random_among or shop.machines)
        counts = product.random_steps.draw(np.random.default_rng(0), 2000)
        if product.random_steps.lowest < 1 or counts.max() > among or (counts % 1).any():
            raise owner.error(
                f"visits {product.random_steps} different machines, but there are {among}",
                f"give a whole number from 1 to {among}.",
            )
    for position, count in Counter(step.position for step in product.steps).items():
        if count > 1:
            raise owner.error(f"has {count} steps at position {position:g}", "renumber them.")
    for step in product.steps:
        owner = Part("Step", step.name)
        if not step.alternatives:
            raise owner.error("has no duration", "say what it takes.")
        if step.needs:
            _known(owner, step.needs, "second resource", _stations(shop, shop.second_resources))
        for alternative in step.alternatives:
            _check_durations(owner, alternative)
            if alternative.resource:
                _known(owner, alternative.resource, "machine or group", stations)
            elif len(step.alternatives) > 1 or step.needs:
                raise owner.error(
                    "needs no machine, so it can have no alternative and no second resource",
                    "give it a machine.",
                )


def _check_routed(shop: Shop, owner: Part, name: str) -> None:
    _known(owner, name, "product", shop.product)
    if not (shop.product[name].steps or shop.product[name].random_steps):
        raise owner.error(f"asks for product {name!r}, which has no step", "give it a route.")


def _check_source(shop: Shop, source: Source) -> None:
    owner = Part("Source", source.name)
    for name in source.products:
        _check_routed(shop, owner, name)
    if bool(source.products) != (source.time_between_orders is not None):
        raise owner.error("needs both a product and a time between orders.")
    if source.products and shop.market:
        raise owner.error(
            "sends orders to a shop that makes to stock, which is not supported",
            "remove the source or the market.",
        )
    _above_zero(owner, "a time between orders of", source.time_between_orders)
    _above_zero(owner, "a number of orders at once of", source.orders_at_once)
    _above_zero(owner, "a cap of", source.cap)
    shares = source.shares
    if shares and (len(shares) != len(source.products) or min(shares) < 0 or sum(shares) <= 0):
        raise owner.error("needs one share of 0 or more for each of its products.")


def _check_moves(shop: Shop) -> None:
    for travel in shop.travel:
        _not_negative(Part("Shop", called="A move"), "a travel time of", travel.takes)
        if bool(travel.origin) != bool(travel.destination):
            named = travel.origin or travel.destination
            raise OarfError(f"The travel time for {named!r} needs both of its work areas.")
    for vehicle in shop.vehicles:
        _not_negative(Part("Vehicle", vehicle.name), "a handling time of", vehicle.handling)
    for sink in shop.sinks:
        for name in sink.products:
            _known(Part("Sink", sink.name), name, "product", shop.product)
    if shop.sinks and all(sink.products for sink in shop.sinks):
        taken = {name for sink in shop.sinks for name in sink.products}
        if untaken := shop.product.keys() - taken:
            raise OarfError(f"No sink takes product {min(untaken)!r}", "add it to one.")


def _check_events(shop: Shop) -> None:
    for event in shop.events:
        owner = Part("Event", event.name)
        if isinstance(event, Rush | Surge | Outage):
            _not_negative(owner, "a length of", event.lasts)
        if isinstance(event, Rush | PriorityChange):
            _not_negative(owner, "a weight of", event.weight)
        if isinstance(event, Rush):
            _check_routed(shop, owner, event.product)
            _not_negative(owner, "a count of", event.count)
        elif isinstance(event, Surge):
            _above_zero(owner, "a factor of", event.factor)
            if event.source:
                _known(owner, event.source, "source", [source.name for source in shop.sources])
        elif isinstance(event, Outage):
            floor = shop.machines + shop.second_resources
            _known(owner, event.machine, "machine", [machine.name for machine in floor])


def _check_market(shop: Shop, market: Market) -> None:
    if shop.horizon is None:
        raise OarfError("A shop that makes to stock needs a horizon: the length of its day.")
    if not market.demands:
        raise _MARKET.error("has no demand", "say what customers ask for.")
    _above_zero(_MARKET, "a number of customers of", market.customers)
    _above_zero(_MARKET, "a time between decisions of", market.decide_every)
    if shop.horizon / market.decide_every * len(market.demands) > MOST_ORDERS:
        raise _MARKET.error(f"offers more than {MOST_ORDERS:,} choices a run", "decide less often.")
    for name, count in Counter(demand.product for demand in market.demands).items():
        _check_routed(shop, Part("Market", called="A demand"), name)
        if count > 1:
            raise Part("Product", name).error(f"has {count} demands", "merge them.")
    for demand in market.demands:
        owner = Part("Market", called=f"The demand for {demand.product!r}")
        _not_negative(owner, "a size of", demand.pieces)
    for profile in (market.profile, *(demand.profile for demand in market.demands)):
        if not profile or min(profile) < 0 or sum(profile) <= 0:
            raise OarfError(f"The profile {profile} needs rates of 0 or more, one above 0.")


def check_orders(shop: Shop, orders: Orders) -> None:
    """Raise an error that names the first order that the shop cannot make."""
    if not 1 <= len(orders) <= MOST_ORDERS:
        raise OarfError(f"The table has {len(orders):,} orders", f"give it 1 to {MOST_ORDERS:,}.")
    if shop.market:
        raise OarfError("A shop that makes to stock decides its own orders", "remove the table.")

    def owner(row: int | np.integer, *offsets: np.ndarray) -> Part:
        for first in offsets:
            row = int(np.searchsorted(first, row, "right")) - 1
        return Part("Order", str(orders.name[row]))

    by_step = (orders.first_step,)
    by_alternative = (orders.first_alternative, *by_step)
    for column, offsets, kind, known in (
        (orders.resource, by_alternative, "machine or group", _stations(shop, shop.machines)),
        (orders.needs, by_step, "second resource", _stations(shop, shop.second_resources)),
        (orders.running_on, (), "machine", {machine.name for machine in shop.machines}),
        (orders.source, (), "source", {source.name for source in shop.sources}),
    ):
        unknown = np.array([*(word not in known for word in orders.words), False])[column]
        if unknown.any():
            row = unknown.argmax()
            _known(owner(row, *offsets), orders.word(column[row]), kind, known)
    for column, offsets, what in (
        (orders.planned, by_alternative, "a duration of"),
        (orders.actual, by_alternative, "a duration of"),
        (orders.weight, (), "a weight of"),
        (orders.quantity, (), "a quantity of"),
    ):
        if (bad := ~((column >= 0) & np.isfinite(column))).any():
            row = bad.argmax()
            _not_negative(owner(row, *offsets), what, float(column[row]))
    if (bad := ~np.isfinite(orders.release) | np.isnan(orders.due)).any():
        raise owner(bad.argmax()).error("has a release or due date that is not a number.")
    no_machine = np.minimum.reduceat(orders.resource, orders.first_alternative[:-1]) == NONE
    has_more = (np.diff(orders.first_alternative) > 1) | (orders.needs != NONE)
    if (bad := no_machine & has_more).any():
        raise owner(bad.argmax(), *by_step).error(
            "has a step with no machine, which can have no alternative and no second resource",
            "give it a machine.",
        )
    running = np.flatnonzero(orders.running_on != NONE)
    for row in running:
        machine, step = orders.word(orders.running_on[row]), orders.first_step[row]
        named = orders.resource[orders.first_alternative[step] : orders.first_alternative[step + 1]]
        able = {one.name for word in named for one in shop.members.get(orders.word(word), ())}
        if machine not in able or orders.release[row] > 0:
            raise OarfError(
                f"{owner(row)} is running on {machine!r} at the start, but is not released by "
                "then or cannot use that machine for its first step."
            )
    held = [*orders.running_on[running], *orders.needs[orders.first_step[running]]]
    for name, count in Counter(orders.word(word) for word in held if word != NONE).items():
        places = sum(one.places for one in shop.members[name])
        if count > places:
            raise OarfError(f"{count} orders are running on {name!r}, which has {places} place(s).")
