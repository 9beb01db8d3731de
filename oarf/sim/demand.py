"""Customers of a make-to-stock shop: when they come and what they ask for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oarf.sim.errors import OarfError
from oarf.sim.kernel.codes import FORECAST_POINTS
from oarf.sim.kernel.state import Sale
from oarf.sim.kernel.tables import dtype_of
from oarf.sim.shop import Shop, once_a_shop
from oarf.sim.streams import Streams
from oarf.sim.validation import MOST_ORDERS

_GRID = np.linspace(0, 1, 2049)
_MIDDLES = (_GRID[1:] + _GRID[:-1]) / 2


def _rate(profile: Sequence[float], at: np.ndarray) -> np.ndarray:
    """A profile's rate at shares of the horizon."""
    return np.interp(at, _points(len(profile)), profile)


@lru_cache(64)
def _points(count: int) -> np.ndarray:
    return np.linspace(0, 1, count)


def _arrived(rate: np.ndarray) -> np.ndarray:
    """The share of the customers who have come by each point of the grid."""
    return np.concatenate([[0], np.cumsum(rate)]) / rate.sum()


@once_a_shop
def _usual(shop: Shop) -> tuple[np.ndarray, np.ndarray]:
    assert shop.market
    rate = _rate(shop.market.profile, _MIDDLES)
    return rate, _arrived(rate)


def draw_sales(
    shop: Shop, streams: Streams, surges: Sequence[tuple[float, float, float]]
) -> np.ndarray:
    """Draw the customers, then deal each product's pieces to them by its own profile."""
    market, horizon = shop.market, shop.horizon
    if not market or not horizon:
        return np.zeros(0, dtype_of(Sale))
    (usual, arrived), growth = _usual(shop), 1.0
    if surges:
        rate = usual.copy()
        for start, end, factor in surges:
            rate[(start <= _MIDDLES * horizon) & (_MIDDLES * horizon < end)] *= factor
        arrived, growth = _arrived(rate), rate.sum() / usual.sum()
    count = max(round(streams.draw("customers", market.customers, 1)[0] * growth), 1)
    if count * len(market.demands) > 10 * MOST_ORDERS:
        raise OarfError(
            f"The market has {count:,} customers a run, which is too many", "shorten it."
        )
    rng = streams.rng()
    times = np.sort(np.interp(rng.random(count), arrived, _GRID))
    wanted = np.zeros((count, len(shop.products)), np.int32)
    index = {product.name: at for at, product in enumerate(shop.products)}
    for demand in market.demands:
        pieces = round(streams.draw(f"pieces {demand.product}", demand.pieces, 1)[0] * growth)
        chance = _rate(demand.profile, times) + 1e-12
        wanted[:, index[demand.product]] = rng.multinomial(pieces, chance / chance.sum())
    customer, product = np.nonzero(wanted)
    sales = np.zeros(len(customer), dtype_of(Sale))
    sales["time"], sales["customer"] = times[customer] * horizon, customer
    sales["product"], sales["pieces"] = product, wanted[customer, product]
    return sales


def forecast(shop: Shop) -> np.ndarray:
    """For each demand, the pieces expected up to equally spaced times over the horizon."""
    if not shop.market:
        return np.zeros(0)
    customers = _usual(shop)[0]
    rows = []
    for demand in shop.market.demands:
        so_far = np.concatenate(
            [[0], np.cumsum(customers * (_rate(demand.profile, _MIDDLES) + 1e-12))]
        )
        points = np.interp(np.linspace(0, 1, FORECAST_POINTS), _GRID, so_far)
        rows.append(points / so_far[-1] * demand.pieces.mean)
    return np.concatenate(rows)
