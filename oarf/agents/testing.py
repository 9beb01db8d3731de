"""Tests a learned rule against its rivals, on runs that learning has not seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oarf.agents.task import Learned
from oarf.evaluation import statistics
from oarf.evaluation.evaluator import Evaluator, Scores
from oarf.evaluation.evidence import Comparison, Estimate, Evidence, LimitCheck, Simpler, Verdict
from oarf.evaluation.outcomes import affordable_runs, limit_checks
from oarf.sim.rule import Policy
from oarf.sim.shop import Shop

USUAL_RUNS, FEWEST_RUNS, MOST_STEPS = 300, 20, 6e6
# The whole test takes about as long as this many runs of a textbook rule for each of its own.
EFFORT = 8
LEARNED, CURRENT, TEXTBOOK = range(3)


def default_runs(shop: Shop) -> int:
    return affordable_runs(shop, MOST_STEPS, USUAL_RUNS, FEWEST_RUNS)


def test(
    evaluator: Evaluator,
    learned: Learned,
    current: Policy,
    rival: Policy,
    runs: int,
    evidence: Evidence,
) -> Evidence:
    """Return ``evidence`` with the verdict and the figures behind it."""
    runs = runs if evaluator.is_random else 1
    policies = [learned.policy, current, rival]
    scores = evaluator.evaluate(policies, runs, "test")
    objective = scores.objective
    if np.isinf(objective).any(axis=1).all():
        evaluator.require_finished(policies, scores, "test")
    saving, gain = estimator(evaluator, statistics.saving), estimator(evaluator, statistics.gain)
    checks = [limit_checks(evaluator, scores, row) for row in range(3)]
    # 0 keeps the limits, 1 may, 2 does not, and a rule that stalls is worse still.
    levels = {"holds": 0, "undecided": 1, "fails": 2}
    doubt = [
        3
        if np.isinf(objective[row]).any()
        else max((levels[c.verdict] for c in checks[row]), default=0)
        for row in range(3)
    ]

    def beats(row: int, other: int) -> bool:
        if max(doubt[row], doubt[other]) >= 2 and doubt[row] != doubt[other]:
            return doubt[row] < doubt[other]
        saved = saving(objective[row], objective[other])
        return (saved.mean if saved.low is None else saved.low) > 1e-9 * abs(objective[row].mean())

    verdict: Verdict = "better" if evaluator.is_random else "fitted"
    recommended = learned.policy
    if not (beats(LEARNED, CURRENT) and beats(LEARNED, TEXTBOOK)):
        outdone = beats(TEXTBOOK, CURRENT) or beats(LEARNED, CURRENT)
        verdict, recommended = "keep", rival if outdone else current
    if min(doubt) >= 2:
        verdict = "infeasible"

    few = max(runs // 3, min(runs, FEWEST_RUNS))
    limits = checks[LEARNED]
    simpler: tuple[Simpler, ...] = ()
    if learned.unconstrained:
        limits = _with_costs(evaluator, learned, scores.of(np.array([LEARNED])))
    if learned.simpler:
        smaller = evaluator.evaluate(learned.simpler, few, "test").objective
        simpler = tuple(
            Simpler(
                replace(policy, name=f"learned-{policy.size}"), gain(row, objective[TEXTBOOK, :few])
            )
            for policy, row in zip(learned.simpler, smaller, strict=True)
            if np.isfinite(row).all()
        )
    return replace(
        evidence,
        verdict=verdict,
        recommended=recommended.name,
        test_runs=runs,
        objective=statistics.estimate(objective[LEARNED], evaluator.is_random),
        comparisons=tuple(
            Comparison(
                policies[row].name,
                "current" if row == CURRENT else "textbook",
                float(objective[row].mean()),
                saving(objective[LEARNED], objective[row]),
                gain(objective[LEARNED], objective[row]),
            )
            for row in (CURRENT, TEXTBOOK)
        ),
        limits=limits,
        simpler=simpler,
    )


def _with_costs(evaluator: Evaluator, learned: Learned, scores: Scores) -> tuple[LimitCheck, ...]:
    """A limit costs something only if the rule that ignores the limits does not keep it."""
    free = scores
    if learned.unconstrained and learned.unconstrained != learned.policy:
        free = evaluator.evaluate([learned.unconstrained], scores.objective.shape[1], "test")
    cost = max(float(scores.objective.mean() - free.objective.mean()), 0.0)
    pairs = zip(limit_checks(evaluator, scores, 0), limit_checks(evaluator, free, 0), strict=True)
    return tuple(replace(kept, cost=cost * (other.verdict != "holds")) for kept, other in pairs)


def estimator(
    evaluator: Evaluator, figure: Callable[[np.ndarray, np.ndarray, bool], Estimate]
) -> Callable[[np.ndarray, np.ndarray], Estimate]:
    def estimate(rule: np.ndarray, rival: np.ndarray) -> Estimate:
        found = figure(rule, rival, evaluator.is_random)
        if not evaluator.shop.resample or found.low is None or found.high is None:
            return found
        # Runs resampled from one history are replicates of a bootstrap. More of them tell no more
        # about the plant, so the interval is as wide as their own spread.
        half = (found.high - found.mean) * len(rule) ** 0.5
        return Estimate(found.mean, found.mean - half, found.mean + half)

    return estimate
