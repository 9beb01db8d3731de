"""The best schedule for a fixed list of orders, by the CP-SAT solver of OR-Tools."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from oarf.agents.exact.model import Model
from oarf.agents.exact.scope import cannot_model
from oarf.sim.errors import OarfError
from oarf.sim.objective import Objective
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop
from oarf.verify.checks.hard_rules import require_somewhere_to_go
from oarf.verify.checks.limits import measured
from oarf.verify.claim import Claim
from oarf.verify.timeline import Timeline


@dataclass(frozen=True)
class Solution:
    """No schedule has an objective below ``bound``. It is ``feasible`` if the time ran out first.

    Times that have no common unit are rounded down for the solver, so an ``optimal`` schedule
    may then lie above the bound by the rounding.
    """

    schedule: Schedule
    objective: float
    bound: float
    status: Literal["optimal", "feasible"]
    seconds: float


def solve_exactly(
    shop: Shop,
    objective: Objective,
    seconds: float = 60.0,
    threads: int = 2,
    seed: int = 0,
    start_from: Schedule | None = None,
) -> Solution:
    """Minimise the objective within its constraints, knowing the actual durations in advance.

    ``start_from`` is a schedule of the same orders for the solver to improve on.
    """
    if obstacles := list(cannot_model(shop, objective)):
        raise OarfError(
            f"The exact solver cannot model {'; '.join(obstacles)}. Solve with rules instead."
        )
    assert shop.orders is not None
    require_somewhere_to_go(shop, shop.orders)
    try:
        from ortools.sat.python import cp_model
    except ImportError:
        raise OarfError(
            'The exact solver needs OR-Tools; in the checkout, pip install ".[exact]".'
        ) from None

    model = Model(cp_model.CpModel(), shop)
    model.aim_at(objective)
    if start_from is not None:
        model.hint(start_from)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = threads
    solver.parameters.random_seed = seed
    status = solver.solve(model.cp)
    if status == cp_model.INFEASIBLE:
        limits = "; ".join(map(str, objective.constraints))
        raise OarfError(f"No schedule of these orders keeps the limits ({limits}); relax one.")
    if status == cp_model.UNKNOWN:
        raise OarfError(f"The exact solver found no schedule in {seconds:g} s; give it longer.")
    if status == cp_model.MODEL_INVALID:
        raise OarfError("The times and weights are too large for the exact solver; scale them.")
    schedule = model.schedule(solver)
    timeline = Timeline(shop, Claim(schedule))
    value = sum(cost.weight * measured(timeline, cost.measure) for cost in objective.costs)
    bound = min(solver.best_objective_bound, value)
    is_optimal = status == cp_model.OPTIMAL and value - bound <= 1e-4 * abs(value) + 1e-9
    return Solution(
        schedule, value, bound, "optimal" if is_optimal else "feasible", solver.wall_time
    )
