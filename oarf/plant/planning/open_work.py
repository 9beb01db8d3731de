"""The open orders of a plan, with what is known of the delays, spreads and orders ahead of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from oarf.plant.history.logged import History
from oarf.plant.planning.delays import fitted_delays, with_delays
from oarf.plant.planning.spreads import outlook_of
from oarf.plant.progress import Progress
from oarf.sim.errors import OarfError
from oarf.sim.orders import Orders
from oarf.sim.reports import Stage
from oarf.sim.shop import Shop
from oarf.sim.snapshot import Snapshot

FEWEST_PAST_ORDERS = 10
MOSTLY_ENDED = 0.8  # orders so near the end of a log that fewer have ended show too little work


@dataclass(frozen=True, eq=False)
class Past:
    """Orders by release that ran before: with their real durations, and fitted delays if logged."""

    orders: Orders
    is_logged: bool
    shows_arrivals: bool


def past_of(shop: Shop, history: History | None, now: float) -> Past | None:
    """The shop's own table as far as it lies before now."""
    if shop.orders is None:
        return None
    orders = shop.orders.take(np.argsort(shop.orders.release, kind="stable"))
    first, last = orders.release[0], now
    if history and history.is_whole.any():
        flows = (history.ended - orders.release)[history.is_whole & ~(history.ended > now)]
        first, last = history.begin, min(now, history.end)
        last -= min(np.quantile(flows, MOSTLY_ENDED), (last - first) / 2) if len(flows) else 0
    rows = np.flatnonzero((first <= orders.release) & (orders.release <= last))
    orders = orders.take(rows) if len(rows) >= FEWEST_PAST_ORDERS else orders
    shows_arrivals = len(orders) >= FEWEST_PAST_ORDERS and orders.release[-1] > orders.release[0]
    return Past(orders, history is not None, shows_arrivals and (shop.resample or bool(history)))


@dataclass(frozen=True, eq=False)
class OpenWork:
    """A snapshot as its table gives it. The arrays have one entry a step, or an alternative."""

    snapshot: Snapshot
    stated_delays: np.ndarray  # before each step
    may_be_on_its_way: np.ndarray  # the step before has ended, and nothing says that it has come
    are_means: np.ndarray  # the duration is its product's mean, not the order's own

    @classmethod
    def of(cls, progress: Progress) -> OpenWork:
        snapshot, steps = progress.snapshot, progress.steps
        stated, (before, later) = np.zeros(len(steps)), snapshot.orders.all_links().T
        np.maximum.at(stated, later, steps["delay_after"].fill_null(0).to_numpy()[before])
        # If finished steps are left out, an order's release says nothing of when it left the last.
        has_left = ~np.isnan(snapshot.ready) | steps["end"].is_not_null().any()
        is_known = (snapshot.stage == Stage.ENDED) & steps["end"].is_null().to_numpy()
        has_left &= steps["queued_at"].is_null().to_numpy() & ~np.roll(is_known, 1)
        are_means = np.full(len(snapshot.orders.planned), progress.work.by_product)
        return cls(snapshot, stated, has_left, are_means)

    def joined(self, more: OpenWork) -> OpenWork:
        own, new = self.snapshot.orders, more.snapshot.orders
        for name in np.intersect1d(own.name.astype(str), new.name.astype(str))[:1]:
            raise OarfError(
                f"There is an order {str(name)!r} already", "give the new one another name."
            )
        release = np.maximum(new.release, math.nextafter(self.snapshot.now, math.inf))
        return OpenWork(
            self.snapshot.with_orders(replace(new, release=release)),
            np.r_[self.stated_delays, more.stated_delays],
            np.r_[self.may_be_on_its_way, more.may_be_on_its_way],
            np.r_[self.are_means, more.are_means],
        )

    def ahead(
        self, shop: Shop, past: Past | None, is_fifo: bool, as_planned: bool = False
    ) -> Snapshot:
        """The snapshot to run from. ``as_planned``, every step and delay takes its planned time."""
        delays = self.stated_delays
        if past and past.is_logged:
            # What the log shows includes whatever a table states.
            delays = np.maximum(delays, fitted_delays(self.snapshot.orders, past.orders))
        on_its_way = self.may_be_on_its_way & ~(as_planned & (self.stated_delays == 0))
        snapshot, at_least, old = with_delays(shop, self.snapshot, delays, on_its_way, is_fifo)
        outlook = snapshot.outlook
        if not as_planned:
            outlook = outlook_of(shop, snapshot, self.are_means[old], past.orders if past else None)
        history = past.orders if past and past.shows_arrivals else None
        return replace(snapshot, outlook=replace(outlook, at_least=at_least, history=history))
