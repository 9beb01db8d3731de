"""Confidence intervals over runs, and verdicts on limits."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from oarf.sim.objective import Constraint

CONFIDENCE = 0.95
ENOUGH_FOR_PERCENTILES = 40
TINY = 1e-9

# exact: nothing is random. independent: each run is a new draw from the model. resampled: the runs
# are replicates of a bootstrap of one history, so more of them tell no more about the plant.
Sampling = Literal["exact", "independent", "resampled"]


@dataclass(frozen=True)
class Estimate:
    """A mean with its confidence interval, which is absent when nothing is random."""

    mean: float
    low: float | None = None
    high: float | None = None

    @property
    def ends(self) -> tuple[float, float]:
        return (
            self.mean if self.low is None else self.low,
            self.mean if self.high is None else self.high,
        )

    @property
    def sign(self) -> int:
        """1 if it is shown to be above 0, −1 if below, and otherwise 0."""
        low, high = self.ends
        return (low > TINY) - (high < -TINY)


@dataclass(frozen=True)
class LimitCheck:
    """Whether a constraint holds. ``cost`` is what the objective loses by keeping the limits."""

    name: str
    statement: str  # the limit in words
    value: Estimate  # of its measure
    share_of_runs: float  # that keep the limit
    verdict: Literal["holds", "fails", "undecided"]
    cost: float | None = None


def estimate(samples: np.ndarray, sampling: Sampling = "independent") -> Estimate:
    """The mean, with Student's interval or the bootstrap's percentiles."""
    mean = float(np.mean(samples))
    if sampling == "exact" or len(samples) < 2 or not math.isfinite(mean):
        return Estimate(mean)
    from scipy.special import stdtrit

    count, tail = len(samples), (1 - CONFIDENCE) / 2
    spread = float(stdtrit(count - 1, 1 - tail) * np.std(samples, ddof=1))
    if sampling == "independent":
        return Estimate(mean, mean - spread / count**0.5, mean + spread / count**0.5)
    low, high = np.quantile(samples, [tail, 1 - tail]).tolist()
    # Few replicates do not reach the tails.
    half = spread * (1 + 1 / count) ** 0.5 if count < ENOUGH_FOR_PERCENTILES else 0.0
    return Estimate(mean, min(low, mean - half), max(high, mean + half))


def saving(rule: np.ndarray, base: np.ndarray, sampling: Sampling = "independent") -> Estimate:
    """How much lower a rule's values are than another's on the same runs.

    It is infinite if one of the two does not finish every run.
    """
    if not np.isfinite([rule, base]).all():
        return Estimate(math.inf if np.isfinite(rule).all() else -math.inf)
    return estimate(base - rule, sampling)


def gain(rule: np.ndarray, base: np.ndarray, sampling: Sampling = "independent") -> Estimate:
    """The saving as a share of the other's mean. Swapping the two only flips the ``sign``."""
    saved = saving(rule, base, sampling)
    if not math.isfinite(saved.mean):
        return saved
    own, other = float(np.mean(rule)), float(np.mean(base))
    size = abs(other) or abs(own) or 1.0
    share = saved.mean / size
    if saved.low is None or saved.high is None:
        return Estimate(share)
    if sampling == "resampled":
        low, high = estimate((base - rule) / np.where(base, np.abs(base), size), sampling).ends
        return Estimate(share, min(low, share), min(max(high, share), _most(rule, base)))
    both = np.array([rule, base])
    if own * other <= 0 or both.min() < 0 < both.max():
        return Estimate(share, saved.low / size, saved.high / size)
    # The delta method on the logarithm of the ratio, which keeps a gain on a cost below 100%.
    half = min(estimate(rule / own - base / other).ends[1], 50.0)
    ends = (math.copysign(1, other) * (1 - own / other * math.exp(x)) for x in (-half, half))
    return Estimate(share, *sorted(ends))


def _most(rule: np.ndarray, base: np.ndarray) -> float:
    return 1.0 if min(rule.min(), base.min()) >= 0 else math.inf


def check_limit(
    limit: Constraint, values: np.ndarray, sampling: Sampling = "independent"
) -> LimitCheck:
    """Judge a limit on a maximum by the share of runs that meet it, and others by their mean."""
    tolerance = TINY * abs(limit.bound)
    met = limit.excess(values) <= tolerance
    value, share = estimate(values, sampling), float(met.mean())
    if value.low is None:
        is_known = sampling == "exact" or len(values) > 1
        holds, fails = is_known and share == 1, is_known and share < 1
    elif not limit.measure.is_maximum:
        best, worst = sorted(limit.excess(end) for end in value.ends)
        holds, fails = worst <= tolerance, best > tolerance
    elif sampling == "resampled":
        holds, fails = share >= limit.confidence, share < min(limit.confidence, 0.5)
    else:
        low, high = _share_interval(int(met.sum()), len(met))
        holds = low >= limit.confidence or share == limit.confidence == 1
        fails = high < limit.confidence
    if holds:
        return LimitCheck(limit.name, str(limit), value, share, "holds")
    return LimitCheck(limit.name, str(limit), value, share, "fails" if fails else "undecided")


def _share_interval(met: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's bounds on a share, each one-sided."""
    from scipy.special import betaincinv

    low = betaincinv(met, runs - met + 1, 1 - CONFIDENCE) if met else 0.0
    high = betaincinv(met + 1, runs - met, CONFIDENCE) if met < runs else 1.0
    return float(low), float(high)
