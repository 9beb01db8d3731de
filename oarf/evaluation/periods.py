"""Which orders rules are tuned on, and which they are judged on."""

from __future__ import annotations

from dataclasses import replace

from oarf.sim.run_length import needed_length
from oarf.sim.scenario import split_history
from oarf.sim.shop import Shop

TRAINING_ORDERS = 5000  # or this many for each ten machines; longer runs teach no more


def training_and_test(shop: Shop) -> tuple[Shop, Shop]:
    """A history is split in time. Other shops serve for both, with runs of their own for each."""
    if shop.resample and shop.orders is not None:
        return split_history(shop)
    if shop.is_open_ended and shop.orders_per_run and not shop.events:
        enough = TRAINING_ORDERS * max(len(shop.machines) // 10, 1)
        enough = max(enough, needed_length(shop).orders, 2 * (shop.warm_up_orders or 0))
        if shop.orders_per_run > enough:
            return replace(shop, orders_per_run=enough), shop
    return shop, shop


def history_note(training: Shop, test: Shop) -> str | None:
    if not test.resample or training.orders is None or test.orders is None:
        return None
    return (
        f"Rules are tuned on the earlier {len(training.orders):,} orders of the history and judged "
        f"on the later {len(test.orders):,}, both resampled. The intervals show how much a figure "
        "varies from one such period to another, so more runs do not narrow them."
    )
