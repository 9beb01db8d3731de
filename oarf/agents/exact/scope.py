"""Which shops and measures the exact solver can model."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oarf.sim.features import ASSEMBLY, RUNNING_ON, features_of
from oarf.sim.formulas import Is, Leaf, Read, leaves
from oarf.sim.hard_rules import SECOND, HardRule
from oarf.sim.objective import Measure, Objective
from oarf.sim.orders import Orders
from oarf.sim.properties import expanded
from oarf.sim.shop import Shop
from oarf.sim.visibility import subject_of
from oarf.verify.checks.choices import possible_choices
from oarf.verify.checks.hard_rules import lasting_bans
from oarf.verify.checks.order_values import NotMeasurableError, fixed_value

MOST_STEPS = 20_000
# Measures that no order can improve by ending later, with the sign of a cost on them.
DIRECTIONS = {
    "Makespan": 1,
    "FlowTime": 1,
    "WaitingTime": 1,
    "Tardiness": 1,
    "Lateness": 1,
    "LateShare": 1,
    "DueDate": -1,
}


def cannot_model(shop: Shop, objective: Objective) -> Iterator[str]:
    """Name each part of the shop or its objective that the exact solver has no model for."""
    if shop.orders is None or shop.resample:
        yield "orders that are drawn at random (it needs a fixed table of them)"
        return
    if len(shop.orders.step) > MOST_STEPS:
        yield f"more than {MOST_STEPS:,} steps"
    floor = shop.machines + shop.second_resources
    parts = {
        "the calendar of": [one.name for one in floor if one.calendar],
        "the failures of": [one.name for one in floor if one.time_between_failures],
        "the setups of": [one.name for one in floor if one.setups],
        "preemption on": [one.name for one in floor if one.preemptive],
        "the buffer of": [one.name for one in floor + shop.groups if one.buffer is not None],
        "the cap on": [source.name for source in shop.sources if source.cap],
        "the vehicle": [vehicle.name for vehicle in shop.vehicles],
        "the event": [event.name for event in shop.events],
    }
    yield from (f"{what} {', '.join(names)}" for what, names in parts.items() if names)
    features = features_of(shop)
    yield from (name for name in features if name not in (ASSEMBLY, RUNNING_ON))
    if shop.orders.links is not None and any(m.about == "WaitingTime" for m in objective.judged):
        yield "the waiting time of orders with parallel steps"
    if any(travel.takes for travel in shop.travel):
        yield "travel times"
    if shop.snapshot:
        yield "orders on which work has begun"
    if shop.horizon is not None:
        yield "a horizon"
    if shop.hard_rules:
        modelled = lasting_bans(shop, possible_choices(shop, shop.orders))
        for rule in shop.hard_rules:
            if rule not in modelled or (rule.asks(SECOND) and not _is_only_of_seconds(rule)):
                yield f"{rule}, which depends on the moment or on what else is chosen"
    for cost in objective.costs:
        if not _is_regular(shop.orders, cost.measure, cost.weight):
            yield f"the aim to {'lower' if cost.weight > 0 else 'raise'} {cost.measure}"
    for limit in objective.constraints:
        if not _is_regular(shop.orders, limit.measure, 1 if limit.sense == "at most" else -1):
            yield f"the limit {limit}"


def _is_only_of_seconds(rule: HardRule) -> bool:
    """Whether a ban on a second resource is the same whichever machine does the step."""
    by_machine = (Read("Duration"), Read("ExtraDuration"), Read("WorkRemaining"))
    read = leaves(expanded(rule.test))
    return not any(
        leaf in by_machine or (subject_of(leaf) == "machine" and not _names_a_second(leaf))
        for leaf in read
    )


def _names_a_second(leaf: Leaf) -> bool:
    return isinstance(leaf, Is) and leaf.attribute == SECOND


def order_weights(orders: Orders, measure: Measure) -> dict[int, float]:
    """The orders that a measure covers, each with its weight."""
    by = Read(measure.weighted_by) if measure.weighted_by else 1.0
    weight = fixed_value(orders, by)
    test = measure.applies_to.test if measure.applies_to else 1.0
    return {int(at): weight[at] for at in np.flatnonzero(fixed_value(orders, test))}


def _is_regular(orders: Orders, measure: Measure, sign: float) -> bool:
    if measure.during or measure.percentile or DIRECTIONS.get(measure.about, 0) * sign <= 0:
        return False
    try:
        return min(order_weights(orders, measure).values(), default=0) >= 0
    except NotMeasurableError:
        return False
