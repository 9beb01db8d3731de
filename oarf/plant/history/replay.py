"""Compares the model with the plant's own history, and says how far to trust it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from oarf.evaluation.statistics import estimate
from oarf.plant.history.loads import busy_times, capacity, length_text, load_of
from oarf.plant.history.logged import History, read_history, worked
from oarf.plant.history.reruns import Reruns, rerun
from oarf.sim.calendars import Span
from oarf.sim.orders import Orders
from oarf.sim.rule import Policy
from oarf.sim.shop import Shop

TOLERANCE = 0.15  # of the real mean flow time
SHAPE_TOLERANCE = 0.3  # of its median and 90th percentile
FEWEST_ORDERS = 10


@dataclass(frozen=True)
class RealAndModel:
    """A figure as it was and as the model has it. ``error`` is a share of the real one."""

    real: float
    model: float
    error: float


@dataclass(frozen=True)
class Backtest:
    """Forecasts from ``cuts`` past dates, against the real ends.

    The 80% range ``held`` that share of the ends; others came ``before`` or ``after`` it. ``error``
    is the mean distance of the likely end from the real one, and ``simple_error`` that of
    remaining work × ``factor``, with the factor that is best in hindsight.
    """

    cuts: int
    forecasts: int
    orders: int
    held: float
    before: float
    after: float
    error: float
    bias: float
    time_to_go: float
    simple_error: float
    factor: float
    verdict: str


@dataclass(frozen=True)
class ReplayPart:
    """The earlier or the later orders. Work in progress and utilisation cover their period."""

    orders: int
    judged: int  # those that the log shows from end to end
    mean_flow_time: RealAndModel
    mean_flow_time_with_cut_off: RealAndModel  # of all its orders, as far as the log shows them
    median_flow_time: RealAndModel
    p90_flow_time: RealAndModel
    work_in_progress: RealAndModel
    utilisation: RealAndModel
    utilisation_by_machine: dict[str, RealAndModel]
    margin: float  # half the 95% interval of the mean's error, as a share of the real mean
    delay_share: float  # of the model's flow time
    work_share: float  # of the model's flow time


@dataclass(frozen=True)
class Replay:
    """``outcome`` is holds, fails or undecided; ``verdict`` says it in plain words.

    ``load`` is each machine's in the model and ``real_load`` in the log, over the logged period.
    """

    outcome: str
    verdict: str
    rule: str
    time_unit: str
    runs: int
    fitted_delay_share: float  # of the flow time
    earlier: ReplayPart  # the orders that the model was fitted on
    later: ReplayPart  # the orders that test it
    load: dict[str, float]
    real_load: dict[str, float]
    backtest: Backtest | None = None


def replay(shop: Shop, policy: Policy, history_file: Path) -> Replay:
    orders, history = read_history(history_file, shop)
    runs = rerun(shop, orders, policy, history.fitted_delays(orders), history.seen_until)
    split = float(orders.release[~history.is_earlier].min(initial=history.end))
    earlier = _part(
        shop, orders, history, runs, history.is_earlier, (min(history.begin, split), split)
    )
    later = _part(shop, orders, history, runs, ~history.is_earlier, (split, history.end))
    outcome = "holds" if abs(later.mean_flow_time.error) <= TOLERANCE else "fails"
    if later.judged < FEWEST_ORDERS or not later.mean_flow_time.real:
        outcome = "undecided"
    logged = history.begin, history.end
    real, model = (load_of(shop, busy, logged) for busy in _busy(shop, history, runs, logged))
    return Replay(
        outcome=outcome,
        verdict=" ".join(_verdict(outcome, later, shop.time_unit)),
        rule=policy.name,
        time_unit=shop.time_unit,
        runs=len(runs.flow),
        fitted_delay_share=later.delay_share if later.judged else earlier.delay_share,
        earlier=earlier,
        later=later,
        load=model,
        real_load={one.name: real[one.name] for one in shop.machines},
    )


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else float("nan")


def _pair(real: float, model: float) -> RealAndModel:
    return RealAndModel(
        float(real), float(model), 0.0 if real == model else _ratio(model - real, real)
    )


def _part(
    shop: Shop,
    orders: Orders,
    history: History,
    runs: Reruns,
    mine: np.ndarray,
    period: Span,
) -> ReplayPart:
    judged = mine & history.is_whole
    count = int(judged.sum())
    flows = history.ended - orders.release, runs.mean(runs.flow)
    real, model = (flow[judged] for flow in flows)
    logged = mine & ~np.isnan(history.ended)
    first_rows = orders.first_alternative[:-1]
    work = np.add.reduceat(np.minimum.reduceat(orders.actual, first_rows), orders.first_step[:-1])
    fitted = runs.delay[0]

    def quantile(share: float) -> RealAndModel:
        if not count:
            return _pair(np.nan, np.nan)
        weights = runs.weight[:, judged].ravel()
        modelled = np.quantile(
            runs.flow[:, judged].ravel(), share, weights=weights, method="inverted_cdf"
        )
        return _pair(np.quantile(real, share, method="inverted_cdf"), modelled)

    def in_period(ended: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.clip(ended, *period) - np.clip(orders.release, *period))

    length = period[1] - period[0]
    in_shop = in_period(history.ended).sum(), runs.mean(in_period(orders.release + runs.flow)).sum()
    utilisation, by_machine = _utilisation(shop, history, runs, period)
    return ReplayPart(
        orders=int(mine.sum()),
        judged=count,
        mean_flow_time=_pair(_ratio(real.sum(), count), _ratio(model.sum(), count)),
        mean_flow_time_with_cut_off=_pair(
            *(_ratio(flow[logged].sum(), logged.sum()) for flow in flows)
        ),
        median_flow_time=quantile(0.5),
        p90_flow_time=quantile(0.9),
        work_in_progress=_pair(*(_ratio(time, length) for time in in_shop)),
        utilisation=utilisation,
        utilisation_by_machine=by_machine,
        margin=_margin(real, model),
        delay_share=_ratio(runs.mean(runs.delay)[judged].sum(), model.sum()),
        work_share=_ratio((work - fitted)[judged].sum(), model.sum()),
    )


def _margin(real: np.ndarray, model: np.ndarray) -> float:
    """Half the interval of the mean error, by ten batch means, as neighbouring orders correlate."""
    if len(real) < FEWEST_ORDERS:
        return float("nan")
    batches = [batch.mean() for batch in np.array_split(model - real, 10)]
    error = estimate(np.array(batches))
    return _ratio(error.mean - (error.low or 0.0), real.mean())


def _busy(
    shop: Shop, history: History, runs: Reruns, period: Span
) -> tuple[dict[str, float], dict[str, float]]:
    """How long each machine worked within the period: in the log, and in the model."""
    calendars = {machine.name: machine.calendar for machine in shop.machines}
    within = history.stretches.select("resource", pl.col("start", "end").clip(*period))
    sums = (
        within.with_columns(work=worked(within, calendars)).group_by("resource").agg(pl.sum("work"))
    )
    return dict(sums.drop_nulls().iter_rows()), busy_times(shop, runs.schedule, period)


def _utilisation(
    shop: Shop, history: History, runs: Reruns, period: Span
) -> tuple[RealAndModel, dict[str, RealAndModel]]:
    """The load of the whole shop, and of each machine."""
    sides = _busy(shop, history, runs, period)
    room = {one.name: capacity(one, period) for one in shop.machines}
    by_machine = {
        one.label or one.name: _pair(
            *(_ratio(side.get(one.name, 0.0), room[one.name]) for side in sides)
        )
        for one in shop.machines
    }
    overall = (
        _ratio(sum(side.get(name, 0.0) for name in room), sum(room.values())) for side in sides
    )
    return _pair(*overall), by_machine


def _off_by(pair: RealAndModel) -> str:
    return f"{abs(pair.error):.0%} too {'long' if pair.error > 0 else 'short'}"


def _verdict(outcome: str, later: ReplayPart, unit: str) -> list[str]:
    if later.mean_flow_time.real == 0:
        return ["The model is untested: the later orders take no time in the log."]
    if outcome == "undecided":
        return [
            f"The model is untested: the log shows only {later.judged} of the later orders from "
            f"end to end, and {FEWEST_ORDERS} are needed. Import a longer log before you trust a "
            "gain."
        ]
    mean = later.mean_flow_time
    model, real = (length_text(time, unit, mean.real) for time in (mean.model, mean.real))
    figures = (
        f"on {later.judged:,} later orders that calibration did not see, its mean flow time is "
        f"{model} against a real {real} "
        f"({mean.error:+z.0%}, give or take {later.margin:.0%}),"
    )
    if outcome == "holds":
        sentences = [
            f"The model matches the history: {figures} within the {TOLERANCE:.0%} allowed."
        ]
        if abs(mean.error) + later.margin > TOLERANCE:
            sentences.append("That could be luck; a longer log would settle it.")
    else:
        sentences = [
            f"The model does not match the history: {figures} which is not within {TOLERANCE:.0%}.",
            "Treat any gain of a rule as a guess until the places, hours and delays are right.",
        ]
    for name, pair in (
        ("median", later.median_flow_time),
        ("90th percentile", later.p90_flow_time),
    ):
        if abs(pair.error) > SHAPE_TOLERANCE:
            sentences.append(f"Its {name} is {_off_by(pair)}.")
    waiting = max(1 - round(later.delay_share, 2) - round(later.work_share, 2), 0)
    sentences.append(
        f"Of the model's flow time, {later.delay_share:.0%} is fitted delay, which no rule can "
        f"shorten, and {later.work_share:.0%} is work; rules act only on the {waiting:.0%} that is "
        "spent in queues and shut hours."
    )
    return sentences
