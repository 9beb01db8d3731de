"""A stand-in for how a shop that makes to stock decides today, which no till log shows."""

from __future__ import annotations

import numpy as np

from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.scenario import draw
from oarf.sim.shop import Shop
from oarf.sim.textbook import textbook

RULE = "PositionThreshold"
LEVELS = (0.01, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 5, 8, 12, 20, 50)  # in batches
DAYS = 20


def best_level(shop: Shop) -> float:
    """The reorder level that earns most, so that gains are measured against a fair rule."""
    from oarf.sim.simulation import Simulation

    profit = Measure("Profit", "Total")
    days = [draw(shop, run=day, purpose="import") for day in range(DAYS)]

    def earned(level: float) -> float:
        run = Simulation(days[0], Objective((Cost(profit),)), textbook(f"{RULE}({level})"))
        total = 0.0
        for day in days:
            run.restart(day)
            total += run.run().value(profit)
        return total

    return LEVELS[int(np.argmax([earned(level) for level in LEVELS]))]
