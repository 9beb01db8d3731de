"""How much of each machine and second resource the rows of a schedule take up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oarf.sim.orders import NONE
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop
from oarf.sim.stations import holds_of


class Holdings(NamedTuple):
    """A ``row`` takes ``places`` of a machine or, numbered after those, a second resource."""

    row: np.ndarray
    resource: np.ndarray
    places: np.ndarray


def holdings_of(shop: Shop, schedule: Schedule) -> Holdings:
    """The orders of a batch share its one place, and its second resources."""
    held = schedule.held
    resources = np.c_[schedule.machine, np.where(held == NONE, NONE, held + len(shop.machines))]
    places, needs = np.ones(resources.shape), schedule.orders.needs[schedule.step]
    for word in np.unique(needs) if shop.second_resources else ():
        amounts = [need.amount for need in holds_of(shop, schedule.orders.word(word))]
        places[needs == word, 1 : 1 + len(amounts)] = amounts[: held.shape[1]]
    batched = np.array([*(bool(one.batch) for one in shop.machines), False])[schedule.machine]
    keys = np.c_[schedule.machine, schedule.start, schedule.is_setup][batched]
    _, batch, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    places[batched] /= counts[batch.ravel(), None]
    rows, columns = np.nonzero(resources != NONE)
    return Holdings(rows, resources[rows, columns], places[rows, columns])
