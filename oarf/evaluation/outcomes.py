"""Simulates one rule for its statistics, and ranks several on the same runs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from oarf.evaluation import statistics
from oarf.evaluation.evaluator import Evaluator, Scores
from oarf.evaluation.evidence import Estimate, LimitCheck
from oarf.sim.figures import figures
from oarf.sim.objective import Measure
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop

_OF_ORDERS = {"flow_time": "FlowTime", "waiting_time": "WaitingTime"}
_OF_DUE_DATES = {"tardiness": "Tardiness", "lateness": "Lateness"}


@dataclass(frozen=True)
class Outcome:
    """One rule over some runs. Each statistic is the mean over the runs of its value in a run.

    ``decisions`` counts the steps started in all runs. ``seconds`` is the CPU time that the
    simulator took for them, without drawing the orders. ``schedule`` and each machine's ``load``
    are those of the first run.
    """

    rule: str
    seed: int
    runs: int
    objective: float
    interval: tuple[float, float] | None
    statistics: dict[str, float]
    terms: dict[str, float]
    limits: tuple[LimitCheck, ...]
    decisions: int
    seconds: float
    load: dict[str, float] = field(default_factory=dict)
    schedule: Schedule | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Standing:
    """One row of a comparison. ``behind`` is its objective less the first row's, run by run."""

    rule: str
    objective: Estimate
    behind: Estimate
    gain_over_current: Estimate | None
    limits: tuple[LimitCheck, ...]
    stalled_runs: int


@dataclass(frozen=True)
class Standings:
    """Rules on the same runs, best first; those that break a limit come after those that do not."""

    seed: int
    runs: int
    current: str
    rules: tuple[Standing, ...]


def raw_measures(shop: Shop) -> dict[str, Measure]:
    """The statistics that ``simulate`` reports, whatever the objective."""
    measures = {}
    for name, about in (_OF_ORDERS | _OF_DUE_DATES).items():
        for statistic in ("Mean", "Total", "Maximum"):
            measures[f"{statistic.lower()}_{name}"] = Measure(about, statistic)
    for name, about in (("tardiness", "Tardiness"), ("flow_time", "FlowTime")):
        measures[f"mean_weighted_{name}"] = Measure(about, "Mean", "OrderWeight")
    measures |= {
        "late_share": Measure("LateShare"),
        "makespan": Measure("Makespan", "Maximum"),
        "mean_work_in_progress": Measure("WorkInProgress"),
        "maximum_work_in_progress": Measure("WorkInProgress", "Maximum"),
        "utilisation": Measure("Utilisation"),
        "throughput": Measure("Throughput", "Total"),
    }
    if any(machine.setups for machine in shop.machines):
        measures["total_setup_time"] = Measure("SetupTime", "Total")
    if shop.market or any(product.price or product.cost for product in shop.products):
        measures["profit"] = Measure("Profit", "Total")
    if shop.market:
        # The rule decides how many orders there are, so a mean over them means nothing.
        measures = {
            name: m
            for name, m in measures.items()
            if not m.is_by_order or "work_in" in name or name == "throughput"
        }
        measures |= {"mean_stock": Measure("Stock"), "lost_sales": Measure("LostSales", "Total")}
    return measures


def limit_checks(evaluator: Evaluator, scores: Scores, row: int) -> tuple[LimitCheck, ...]:
    return tuple(
        statistics.check_limit(
            limit, evaluator.values(scores, limit.measure)[row], evaluator.is_random
        )
        for limit in evaluator.objective.constraints
    )


def outcome(evaluator: Evaluator, name: str, scores: Scores) -> Outcome:
    """Sum up the scores of one rule on an evaluator that takes the ``raw_measures``."""
    shop = evaluator.shop
    raw = {key: evaluator.values(scores, m)[0] for key, m in raw_measures(shop).items()}
    if shop.orders is not None and not shop.horizon:
        raw |= _over_the_makespan(evaluator, scores, raw)
    overall = statistics.estimate(scores.objective[0], evaluator.is_random)
    return Outcome(
        rule=name,
        seed=evaluator.seed,
        runs=scores.objective.shape[1],
        objective=overall.mean,
        interval=None
        if overall.low is None or overall.high is None
        else (overall.low, overall.high),
        statistics={key: float(values.mean()) for key, values in raw.items()},
        terms={
            str(cost.measure): float(evaluator.values(scores, cost.measure).mean())
            for cost in evaluator.objective.costs
        },
        limits=limit_checks(evaluator, scores, 0),
        decisions=int(scores.steps.sum()),
        seconds=scores.seconds,
    )


def _over_the_makespan(
    evaluator: Evaluator, scores: Scores, raw: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """An objective needs a fixed window, but people measure over the makespan."""
    ends = raw["makespan"]
    windows = np.array([evaluator.worlds.get("simulate", run).window for run in range(len(ends))])
    starts = windows[:, 0]
    open_time = [
        sum(
            m.places * (m.calendar.open_between(start, end) if m.calendar else end - start)
            for m in evaluator.shop.machines
        )
        for start, end in zip(starts, ends, strict=True)
    ]
    stretch = (windows[:, 1] - starts) / np.maximum(ends - starts, 1e-12)
    whole = {
        "mean_work_in_progress": raw["mean_work_in_progress"] * stretch,
        "utilisation": scores.worked[0] / np.maximum(open_time, 1e-12),
        "throughput": scores.finished[0],
    }
    return whole | ({"total_setup_time": scores.set_up[0]} if "total_setup_time" in raw else {})


def standings(
    evaluator: Evaluator, names: Sequence[str], scores: Scores, current: str
) -> Standings:
    objective, is_random = scores.objective, evaluator.is_random
    checks = [limit_checks(evaluator, scores, row) for row in range(len(names))]
    order = sorted(
        range(len(names)),
        key=lambda row: (
            np.isinf(objective[row]).any(),
            any(check.verdict == "fails" for check in checks[row]),
            objective[row].mean(),
        ),
    )
    today = objective[names.index(current)] if current in names else None
    return Standings(
        evaluator.seed,
        objective.shape[1],
        current,
        tuple(
            Standing(
                names[row],
                statistics.estimate(objective[row], is_random),
                statistics.saving(objective[order[0]], objective[row], is_random),
                None if today is None else statistics.gain(objective[row], today, is_random),
                checks[row],
                int(np.isinf(objective[row]).sum()),
            )
            for row in order
        ),
    )


def affordable_runs(shop: Shop, steps: float, most: int, fewest: int = 1) -> int:
    """As many runs as take about ``steps`` steps; one, if they would all be alike."""
    typical = figures(shop)
    if not typical.is_random:
        return 1
    return min(max(math.floor(steps / typical.steps), fewest), most)
