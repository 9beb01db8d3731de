"""Runs a history's orders through the model, as the log would have seen them.

A log that ends on some day holds only the orders that were quick enough to finish by then. So that
the model is not blamed for the slow ones, its orders count only in the runs in which they finish
in time too. Runs differ in which step gets which of the fitted delays.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.orders import Orders
from oarf.sim.rule import Policy
from oarf.sim.scenario import Scenario, draw
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics

MOST_RUNS = 100
STEPS_IN_ALL = 400_000  # a long log needs few runs
_FLOW_TIME = Objective((Cost(Measure("FlowTime")),))


@dataclass(frozen=True, eq=False)
class Reruns:
    """Arrays have a row for each run and a column for each order. An order's weights sum to 1."""

    flow: np.ndarray
    delay: np.ndarray
    weight: np.ndarray
    schedule: Schedule  # of the first run

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each order's mean over the runs that count."""
        return (values * self.weight).sum(axis=0)


def _as_it_stands(shop: Shop, orders: Orders) -> Shop:
    return replace(shop, orders=orders, resample=False, horizon=None, events=())


def run_once(shop: Shop, orders: Orders, policy: Policy) -> Schedule:
    """Run orders that are sorted by release, as they stand and until the last has ended."""
    return _run(draw(_as_it_stands(shop, orders)), policy)


def _run(scenario: Scenario, policy: Policy) -> Schedule:
    from oarf.sim.simulation import Simulation

    return Simulation(scenario, _FLOW_TIME, policy, log=True).run().schedule()


def rerun(
    shop: Shop, orders: Orders, policy: Policy, is_delay: np.ndarray, seen_until: np.ndarray
) -> Reruns:
    """``is_delay`` marks the alternatives that are fitted delays."""
    shop, delays = _as_it_stands(shop, orders), np.flatnonzero(is_delay)
    varies = len(delays) or shop_statistics(shop).is_random
    runs = int(np.clip(STEPS_IN_ALL // len(orders.step), 1, MOST_RUNS)) if varies else 1
    alike = delays[np.argsort(orders.planned[delays], kind="stable")]
    first_rows = orders.first_alternative[orders.first_step[:-1]]
    rng = np.random.default_rng(0)
    first = _run(draw(shop), policy)
    ends, lost = [first.ended], [np.add.reduceat(orders.actual * is_delay, first_rows)]
    whole = _at_their_means(orders, delays)
    for run in range(1, runs):
        shuffled = delays[np.lexsort([rng.random(len(delays)), orders.planned[delays]])]
        actual = orders.actual.copy()
        actual[alike] = whole[shuffled]
        scenario = draw(shop, run=run)
        ends.append(
            _run(replace(scenario, orders=replace(scenario.orders, actual=actual)), policy).ended
        )
        lost.append(np.add.reduceat(actual * is_delay, first_rows))
    ended = np.array(ends)
    in_time = ended <= np.maximum(seen_until, ended.min(axis=0))
    return Reruns(ended - orders.release, np.array(lost), in_time / in_time.sum(axis=0), first)


def _at_their_means(orders: Orders, delays: np.ndarray) -> np.ndarray:
    """The durations, with each kind of delay scaled to its planned mean.

    The table's delays were shortened near the end of the log. These runs are cut off there
    instead, which must not be done twice.
    """
    means, kind = np.unique(orders.planned[delays], return_inverse=True)
    drawn = np.bincount(kind, orders.actual[delays]) / np.bincount(kind)
    whole = orders.actual.copy()
    whole[delays] = np.where(
        drawn[kind] > 0, whole[delays] * (means / np.maximum(drawn, 1e-12))[kind], means[kind]
    )
    return whole
