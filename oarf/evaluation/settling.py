"""Notices a shop whose runs are too short for it to reach a steady state."""

from __future__ import annotations

import numpy as np

from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.statistics import estimate
from oarf.sim.errors import StalledError
from oarf.sim.rule import Policy
from oarf.sim.simulation import Simulation

RUNS, STEPS = 16, 400_000
GROWTH = 1.25


def settling_note(evaluator: Evaluator, policy: Policy) -> str | None:
    """Compare the flow times of the first and the last third of the counted orders."""
    shop, runs = evaluator.shop, min(RUNS, int(STEPS / evaluator.steps_per_run))
    if shop.horizon or shop.orders is not None or (shop.orders_per_run or 30) < 30 or runs < 4:
        return None
    thirds = []
    for run in range(runs if evaluator.is_random else 1):
        world = evaluator.worlds.get("simulate", run)
        try:
            ended = Simulation(world, evaluator.objective, policy).run().ends
        except StalledError:
            return None
        flow = (ended - world.orders.release)[world.counted]
        thirds.append([part.mean() for part in np.array_split(flow, 3)[::2]])
    early, late = np.array(thirds).T
    rise = estimate(late - early)
    if (rise.low or rise.mean) <= 0 or late.mean() < GROWTH * early.mean():
        return None
    return (
        f"The shop has not reached a steady state: flow time grows from {early.mean():.4g} to "
        f"{late.mean():.4g} within a run, so the figures depend on its length. Raise the orders "
        "a run, or lower the load; setups, blocking and transport add to it."
    )
