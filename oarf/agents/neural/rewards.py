"""The forms that a reward can take for one objective, and the prices that make limits hold."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import allowed_breaks, margin
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.formulas import Apply, Read
from oarf.sim.objective import Constraint, Cost, Measure, Objective
from oarf.sim.rule import Policy
from oarf.sim.shop_statistics import shop_statistics

FORMS = {
    "final": "the whole cost, at the end of a run",
    "accruing": "the cost as it accrues",
    "shaped": "the cost as it accrues, with potential-based shaping",
    "surrogate": "shaped, with each maximum replaced by a cost that accrues",
}
# A surrogate charges for time above thresholds: each a share of the way up to the level that the
# maximum reaches, with a weight. The rising weights make the cost convex, like a soft maximum.
STAIRS = ((0.0, 1.0), (0.25, 2.0), (0.5, 4.0), (1.0, 8.0))
GROWS_WITH_TIME = ("FlowTime", "WaitingTime", "Tardiness", "Lateness")
GAUGE_RUNS = 8
MOST_PRICE = 200.0


@dataclass(frozen=True)
class TrainingReward:
    """``costs`` are the objective's. Each of ``limits`` is charged too, at a learned price."""

    form: str
    costs: tuple[Cost, ...]
    limits: tuple[tuple[Cost, ...], ...] = ()

    @property
    def parts(self) -> tuple[tuple[Cost, ...], ...]:
        return (self.costs, *self.limits)

    @property
    def measures(self) -> tuple[Measure, ...]:
        return tuple(dict.fromkeys(cost.measure for part in self.parts for cost in part))

    @property
    def is_shaped(self) -> bool:
        return self.form in ("shaped", "surrogate")


def forms_of(objective: Objective, kind: Decision) -> tuple[str, ...]:
    """The forms that an objective allows. The first is the default."""
    maxima = [cost.measure.about for cost in objective.reward(kind) if cost.measure.is_maximum]
    plain = ("shaped", "accruing", "final")
    if set(maxima) - {"Makespan"}:
        return ("surrogate", *plain)
    # The makespan accrues as the clock runs, so it is a sound reward as it stands.
    return (*plain, "surrogate") if maxima else plain


def reward_for(evaluator: Evaluator, kind: Decision, form: str, baseline: Policy) -> TrainingReward:
    """Build a form of the derived reward. Surrogates and limits are scaled by the ``baseline``."""
    costs = evaluator.objective.reward(kind)
    if form == "surrogate":
        costs = tuple(part for cost in costs for part in _accruing(evaluator, cost, baseline))
    limits = tuple(
        _charge(evaluator, limit, costs, baseline) for limit in evaluator.objective.constraints
    )
    return TrainingReward(form, costs, limits)


def repriced(prices: np.ndarray, evaluator: Evaluator, excess: np.ndarray) -> np.ndarray:
    """One step of dual ascent, from how far some runs (the rows) pass each limit (a column).

    It aims for the same room to spare as the search, so that the final test can show a limit holds.
    """
    steps = []
    for limit, column in zip(
        evaluator.objective.constraints, np.minimum(excess, 1e100).T, strict=True
    ):
        if limit.measure.is_maximum:
            judged = np.quantile(column, 1 - allowed_breaks(limit))
        else:
            judged = column.mean() + margin(column.std(), evaluator)
        steps.append(np.clip(4 * judged / _size(limit), -0.3, 1.0))
    # Steps grow with the price, since training has time for only a few of them.
    return np.clip(prices + (0.5 + prices) * steps, 0.0, MOST_PRICE)


def _sign(limit: Constraint) -> int:
    return 1 if limit.sense == "at most" else -1


def _size(limit: Constraint) -> float:
    return abs(limit.bound) or 1.0


def _charge(
    evaluator: Evaluator, limit: Constraint, costs: tuple[Cost, ...], baseline: Policy
) -> tuple[Cost, ...]:
    """The costs for a limit, scaled so that at price 1, 1% over it costs 1% of the objective."""
    typical = abs(_gauge(evaluator, costs, baseline)) or 1.0
    cost = Cost(limit.measure, _sign(limit) * typical / _size(limit))
    return _accruing(evaluator, cost, baseline, limit.bound)


def _accruing(
    evaluator: Evaluator, cost: Cost, baseline: Policy, level: float | None = None
) -> tuple[Cost, ...]:
    """Replace a maximum, whose reward is sparse, with dense costs of about the same size."""
    measure = cost.measure
    if not measure.is_maximum:
        return (cost,)
    reached = _gauge(evaluator, (Cost(measure),), baseline)
    level = reached if level is None else level
    span = max(abs(level), shop_statistics(evaluator.shop).mean_work)
    if measure.about in GROWS_WITH_TIME and cost.weight > 0:
        parts = tuple(
            Cost(_above(measure, level - (1 - share) * span), weight) for share, weight in STAIRS
        )
    else:
        about = "FlowTime" if measure.about == "Makespan" else measure.about
        parts = (Cost(replace(measure, about=about, statistic="Mean")),)
    scale = cost.weight * span / max(abs(_gauge(evaluator, parts, baseline)), span)
    return tuple(Cost(part.measure, scale * part.weight) for part in parts)


def _above(measure: Measure, threshold: float) -> Measure:
    """The total that accrues while an order's value is at or above ``threshold``."""
    test = Apply(">=", Read(measure.about), float(threshold))
    if measure.applies_to:
        test = Apply("and", measure.applies_to.test, test)
    above = DefinedClass(f"{measure.about}Above{threshold:g}", "order", test)
    return replace(measure, statistic="Total", applies_to=above)


def _gauge(evaluator: Evaluator, costs: tuple[Cost, ...], baseline: Policy) -> float:
    """What these costs come to under the baseline, on average."""
    gauge = Evaluator(evaluator.shop, Objective(costs), evaluator.seed, workers=evaluator.workers)
    gauge.scenarios = evaluator.scenarios
    scores = gauge.evaluate([baseline], GAUGE_RUNS if evaluator.is_random else 1, "gauge")
    return float(np.mean(scores.values[0] @ gauge.weights))
