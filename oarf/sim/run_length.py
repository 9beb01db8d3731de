"""How many orders a run needs, and how many of them only fill the shop.

A queue at load ρ forgets that it started empty after some multiples of its relaxation time,
ρ² (ca² + cs²) ÷ (1 − ρ)² arrivals, where ca² and cs² are the squared coefficients of variation of
the gaps and the durations (Whitt, "Planning queueing simulations", 1989). The slowest machine sets
the warm-up.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oarf.sim.events import Rush
from oarf.sim.load import availability, generated_load, order_rates, visit_rates
from oarf.sim.setups import setup_load
from oarf.sim.shop import Machine, Shop, once_a_shop

UNCOUNTED_SHARE = 0.1  # at each end of a run whose length is stated
FEWEST_ORDERS, FEWEST_UNCOUNTED = 2500, 250
RELAXATIONS = 3  # after which the mean queue is within 3% of its steady state
MOST_STEPS = 600_000
# A rule can save setups, so they count only until a machine is this busy.
MOST_LOAD_FROM_SETUPS = 0.95


@dataclass(frozen=True)
class RunLength:
    """Of the ``orders`` of a run, the first ``warm_up`` and the last ``cool_down`` are not counted.

    The last ones are there so that the counted orders meet a full shop until they end.
    """

    orders: int
    warm_up: int
    cool_down: int

    @property
    def counted(self) -> int:
        return self.orders - self.warm_up - self.cool_down

    def __str__(self) -> str:
        return (
            f"{self.orders:,} orders, of which {self.counted:,} are counted after a warm-up of "
            f"{self.warm_up:,}"
        )


@once_a_shop
def run_length(shop: Shop) -> RunLength:
    """The length of a run of generated orders with no horizon: as stated, or else as needed."""
    if orders := shop.orders_per_run:
        uncounted = int(orders * UNCOUNTED_SHARE)
        warm_up = uncounted if shop.warm_up_orders is None else shop.warm_up_orders
        return RunLength(orders, warm_up, min(uncounted, orders - warm_up - 1))
    needed = needed_length(shop)
    warm_up = needed.warm_up if shop.warm_up_orders is None else shop.warm_up_orders
    return RunLength(needed.orders - needed.warm_up + warm_up, warm_up, needed.cool_down)


def counted_orders(shop: Shop) -> float:
    """The counted orders, as the scales of rewards take them: a stated share is not rounded."""
    if shop.orders_per_run and shop.warm_up_orders is None:
        return shop.orders_per_run * (1 - 2 * UNCOUNTED_SHARE)
    return run_length(shop).counted


@once_a_shop
def needed_length(shop: Shop) -> RunLength:
    """The length that the shop needs to reach its steady state, whatever it states."""
    rate = sum(order_rates(shop).values())
    relaxation = max((orders for orders, _ in _queues(shop)), default=0.0)
    in_shop = work_in_progress(shop)
    warm_up = max(RELAXATIONS * relaxation, 2 * in_shop)
    # An event that the user has placed in time is there to be measured.
    first_event = min((e.at.lowest for e in shop.events if e.at and not e.every), default=math.inf)
    periods = [m.calendar.period for m in shop.machines + shop.second_resources if m.calendar]
    counted = max(2 * warm_up, rate * max(periods, default=0.0))
    parts = np.array([min(warm_up, rate * first_event), counted, 2 * in_shop])
    steps = parts.sum() * sum(rate for rate, _ in visit_rates(shop)) / rate
    parts *= min(MOST_STEPS / (steps or 1.0), 1.0)
    fewest = (FEWEST_UNCOUNTED, FEWEST_ORDERS - 2 * FEWEST_UNCOUNTED, FEWEST_UNCOUNTED)
    first, middle, last = map(max, map(_rounded_up, parts), fewest)
    return RunLength(first + middle + last, first, last)


@once_a_shop
def work_in_progress(shop: Shop) -> float:
    """Roughly how many orders are in the shop under first in, first out."""
    working = sum(rate * min(visit.takes.values()) for rate, visit in visit_rates(shop))
    groups = [source.orders_at_once.mean for source in shop.sources]
    groups += [event.count.mean for event in shop.events if isinstance(event, Rush)]
    return working + max(groups, default=0.0) + sum(queue for _, queue in _queues(shop))


@once_a_shop
def _queues(shop: Shop) -> list[tuple[float, float]]:
    return [*_each_queue(shop)]


def _each_queue(shop: Shop) -> Iterator[tuple[float, float]]:
    """Yield each machine's relaxation time, in orders released, and its mean queue."""
    # By machine: the rate of the steps that it can do, and the first two moments of their work.
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
    sharing: dict[str, int] = defaultdict(int)
    for rate, visit in visit_rates(shop):
        held = ({need.name: min(visit.takes.values())} for need in visit.needs)
        for places in (visit.takes, *held):
            able = {m.name: t for name, t in places.items() for m in shop.members.get(name, ())}
            for name, mean in able.items():
                sums[name] += rate, rate * mean, rate * mean**2 * (1 + visit.variability)
                sharing[name] = max(sharing[name], len(able))
    orders, loads, setups = sum(order_rates(shop).values()), generated_load(shop), setup_load(shop)
    for name, (rate, work, squares) in sums.items():
        if not work:
            continue
        with_setups = min(loads[name] + setups.get(name, 0.0), MOST_LOAD_FROM_SETUPS)
        load = min(max(loads[name], with_setups), 0.9999)
        of_durations = squares * rate / work**2 - 1 + _outages(shop.members[name][0], work / rate)
        # A machine that sees a small part of the orders sees them come nearly at random.
        of_gaps = 1 + min(rate / orders, 1) * max(_dispersion(shop) - 1, 0)
        queue = load**2 * (of_gaps + of_durations) / (2 * (1 - load))
        yield 2 * queue / (1 - load) * orders / rate, queue / sharing[name]


def _outages(machine: Machine, duration: float) -> float:
    """What failures add to the variability of a duration (Hopp and Spearman, Factory Physics)."""
    repair, up = machine.time_to_repair, availability(machine)
    return (1 + repair.variability) * up * (1 - up) * repair.mean / duration if repair else 0.0


@once_a_shop
def _dispersion(shop: Shop) -> float:
    """The variance of the orders released in a long time, over their mean."""
    return max(
        (
            one.orders_at_once.mean
            * (one.time_between_orders.variability + one.orders_at_once.variability)
            for one in shop.sources
            if one.time_between_orders
        ),
        default=1.0,
    )


def _rounded_up(count: float) -> int:
    """Two digits, which also keeps the last bits of a sum from deciding the length."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return math.ceil(count / step - 1e-6) * step
