"""Confidence intervals over runs, and verdicts on limits."""

from __future__ import annotations

import math

import numpy as np

from oarf.evaluation.evidence import Estimate, LimitCheck
from oarf.sim.objective import Constraint

CONFIDENCE = 0.95


def estimate(samples: np.ndarray, is_random: bool = True) -> Estimate:
    """The mean of independent runs, with Student's interval."""
    mean = float(np.mean(samples))
    if not is_random or len(samples) < 2 or not math.isfinite(mean):
        return Estimate(mean)
    from scipy.special import stdtrit

    quantile = stdtrit(len(samples) - 1, (1 + CONFIDENCE) / 2)
    half = float(quantile * np.std(samples, ddof=1) / math.sqrt(len(samples)))
    return Estimate(mean, mean - half, mean + half)


def saving(rule: np.ndarray, rival: np.ndarray, is_random: bool = True) -> Estimate:
    """How much lower a rule's objective is than its rival's, from the same runs."""
    if not np.isfinite([rule, rival]).all():
        stalls = int(np.isinf(rival).sum()) - int(np.isinf(rule).sum())
        return Estimate(math.inf if stalls > 0 and np.isfinite(rule).all() else -math.inf)
    return estimate(rival - rule, is_random)


def gain(rule: np.ndarray, rival: np.ndarray, is_random: bool = True) -> Estimate:
    """The saving as a share of the rival's objective; the interval is by the delta method."""
    saved, base = saving(rule, rival, is_random).mean, float(np.mean(rival))
    if not math.isfinite(saved) or base == 0:
        return Estimate(float(np.sign(saved)))
    share = saved / abs(base)
    spread = (rival - rule - share * np.sign(base) * rival) / abs(base)
    return estimate(share + spread, is_random)


def check_limit(limit: Constraint, values: np.ndarray, is_random: bool = True) -> LimitCheck:
    """Judge a limit on a maximum by the share of runs that meet it, and others by their mean."""
    tolerance = 1e-9 * abs(limit.bound)
    met = limit.excess(values) <= tolerance
    value = estimate(values, is_random)
    if value.low is None or value.high is None:
        holds = bool(met.all())
        fails = not holds
        if is_random and len(values) < 2:
            holds = fails = False
    elif limit.measure.is_maximum:
        low, high = _share_interval(int(met.sum()), len(met))
        holds, fails = (
            low >= limit.confidence or (limit.confidence == 1 and met.all()),
            high < limit.confidence,
        )
    else:
        best, worst = sorted(limit.excess(end) for end in (value.low, value.high))
        holds, fails = worst <= tolerance, best > tolerance
    verdict = "holds" if holds else "fails" if fails else "undecided"
    return LimitCheck(limit.name, str(limit), value, float(met.mean()), verdict)  # type: ignore[arg-type]


def _share_interval(met: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's bounds on a share, each one-sided."""
    from scipy.special import betaincinv

    low = betaincinv(met, runs - met + 1, 1 - CONFIDENCE) if met else 0.0
    high = betaincinv(met + 1, runs - met, CONFIDENCE) if met < runs else 1.0
    return float(low), float(high)
