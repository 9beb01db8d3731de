"""Ranks policies on few runs before many. Those that keep the limits come first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from oarf.evaluation.evaluator import KEPT_UP_TO, Evaluator, Scores
from oarf.sim.objective import Constraint
from oarf.sim.rule import Policy

STEPS_PER_BATCH = 12_000
MOST_RUNS_PER_BATCH = 24
LONG_RUN = 20_000  # steps; a longer run counts as several batches
POOL = 500

# Limits come first, with room to spare (safe) or without (exact); or a breach is only a handicap,
# for rules that tuning may still bring inside (lenient).
Strictness = Literal["safe", "exact", "lenient"]


def runs_per_batch(evaluator: Evaluator) -> int:
    """How many runs tell about as much as one run of a job shop with a few thousand orders."""
    if not evaluator.is_random:
        return 1
    return int(np.clip(round(STEPS_PER_BATCH / evaluator.steps_per_run), 1, MOST_RUNS_PER_BATCH))


def runs_of(evaluator: Evaluator, first_batch: int, batches: int) -> Sequence[int]:
    """The runs of some batches. Short runs cost more to draw than to simulate, so they recur."""
    if not evaluator.is_random:
        return range(1)
    size = runs_per_batch(evaluator)
    if evaluator.steps_per_run > LONG_RUN:
        return range(
            first_batch, first_batch + math.ceil(batches * LONG_RUN / evaluator.steps_per_run)
        )
    if evaluator.steps_per_run > KEPT_UP_TO / 3:
        return range(first_batch * size, (first_batch + batches) * size)
    return [(first_batch * size + at) % POOL for at in range(min(batches * size, POOL))]


def allowed_breaks(limit: Constraint) -> float:
    """The share of runs in which a maximum may be too high, for the test to show that it holds."""
    return 0.4 * (1 - limit.confidence)


def violation(evaluator: Evaluator, excess: np.ndarray, room: bool = True) -> np.ndarray:
    """How far each policy is from keeping the limits, by default with room to spare."""
    total = np.zeros(len(excess))
    for at, limit in enumerate(evaluator.objective.constraints):
        over = np.minimum(excess[..., at], 1e300) / (abs(limit.bound) or 1.0)
        if limit.measure.is_maximum:
            share = 1 - 1.4 * allowed_breaks(limit) if room else limit.confidence
            total += np.maximum(np.quantile(over, share, axis=1), 0)
        else:
            over = np.minimum(over, 1e100)
            total += np.maximum(over.mean(axis=1) + room * margin(over.std(axis=1), evaluator), 0)
    return np.where(total > 1e-9, total, 0.0)


def margin(deviation: np.ndarray, evaluator: Evaluator) -> np.ndarray:
    """The room that a mean needs for its interval over some hundred test runs to clear a limit."""
    return 0.3 * deviation * evaluator.is_random


def ranking(
    evaluator: Evaluator, scores: Sequence[Scores], limits: Strictness = "safe"
) -> np.ndarray:
    """The rows of the scores, best first; the parts hold the same policies on different runs."""
    objective = np.concatenate([part.objective for part in scores], axis=1)
    excess = np.concatenate([part.excess for part in scores], axis=1)
    means = np.where(np.isfinite(objective), objective, 0).mean(axis=1)
    broken = np.minimum(violation(evaluator, excess, room=limits != "exact"), 1e100)
    keys = (means + 2 * broken * np.abs(means),) if limits == "lenient" else (means, broken)
    return np.lexsort((*keys, np.isinf(objective).sum(axis=1)))


def race(
    evaluator: Evaluator,
    policies: Sequence[Policy],
    rounds: Sequence[tuple[int, int]],
    purpose: str,
    first: int = 0,
    limits: Strictness = "safe",
) -> tuple[list[int], int]:
    """Return the survivors, best first, and the runs spent.

    Each round is a number of batches and the number of policies that go on after it.
    The first round starts at the batch ``first``.
    """
    alive, spent = np.arange(len(policies)), 0
    scores: list[Scores] = []
    for batches, keep in rounds if evaluator.is_random else [(1, rounds[-1][1])]:
        if len(alive) == 1:
            break
        runs = runs_of(evaluator, first, batches)
        scores.append(evaluator.evaluate([policies[at] for at in alive.tolist()], runs, purpose))
        first, spent = first + batches, spent + len(runs) * len(alive)
        best = ranking(evaluator, scores, limits)[:keep]
        alive, scores = alive[best], [part.of(best) for part in scores]
    return alive.tolist(), spent
