"""Learns rules along the trade-off between two beliefs, by weighing them differently for each.

The two ends come first. Each further rule is learned for the widest gap in the curve so far, with
weights at right angles to that gap (Aneja and Nair, 1979), so the beliefs' scales do not matter.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from oarf import interrupts
from oarf.agents.search import search
from oarf.agents.task import Learned, Progress, Settings, Task
from oarf.evaluation.baselines import best_textbook
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import evaluate_in_time, runs_of
from oarf.sim.objective import Cost
from oarf.sim.rule import Policy
from oarf.sim.shop_statistics import shop_statistics

# The share of the other belief at an end. With none, a rule would give it up for no gain at all.
AT_AN_END = 0.03
BATCHES = 20  # on which rules are placed on the curve
BASELINES = 0.25  # of the time for one rule


@dataclass(frozen=True)
class Found:
    """The rule and the best textbook rule where the first belief has this ``share`` of the weight.

    ``place`` holds what the two beliefs cost under the rule.
    """

    share: float
    learned: Learned
    baseline: Policy
    place: np.ndarray


class TradeoffSearch:
    """``sides`` holds the costs of each of the two beliefs. Other costs and the limits stay."""

    def __init__(
        self, evaluator: Evaluator, sides: Sequence[Sequence[Cost]], settings: Settings
    ) -> None:
        self.evaluator, self.sides, self.settings = evaluator, sides, settings
        self.spans = np.ones(2)
        self.stop = threading.Event()

    def run(self, points: int, budget: Budget, progress: Progress) -> list[Found]:
        """From the first belief's end to the second's. Ctrl-C keeps the rules that are done."""
        progress(0.0, "Tuning the textbook rules")
        self.spans = self._spans(budget.part(0.08))
        found: list[Found] = []
        for done in range(points):
            share = (1 - AT_AN_END, AT_AN_END)[done] if done < 2 else self._widest_gap(found)
            near = sorted(found, key=lambda one: abs(one.share - share))[: 2 * (done >= 2)]

            def report(part: float, _: str, done: int = done) -> None:
                progress((done + part) / points, f"Learning rule {done + 1} of {points}")

            report(0.0, "")
            with interrupts.setting(self.stop):
                one = self._learn(share, near, budget.part(1 / (points - done)), points, report)
            if self.stop.is_set():
                break
            found = sorted([*found, one], key=lambda one: -one.share)
        return found

    def _spans(self, budget: Budget) -> np.ndarray:
        """How far each belief's cost moves between the best textbook rules for the two."""
        ends = [
            best_textbook(self._weighted(share), True, budget.part(part))
            for share, part in ((1.0, 0.4), (0.0, 0.7))
        ]
        first, second = (self._place(rule, budget.part(0.5)) for rule in ends)
        least = 0.1 * np.minimum(np.abs(first), np.abs(second))
        spans = np.nan_to_num(np.maximum(np.abs(first - second), least), posinf=0.0)
        return np.where(spans > 0, spans, spans.max() or 1.0)

    def _weighted(self, share: float) -> Evaluator:
        """Together, the two beliefs keep their weight against the others."""
        objective = self.evaluator.objective
        factors = np.array([share, 1 - share]) * self.spans.sum() / self.spans
        factor = {
            cost: f for side, f in zip(self.sides, factors.tolist(), strict=True) for cost in side
        }
        costs = (
            replace(cost, weight=cost.weight * factor.get(cost, 1)) for cost in objective.costs
        )
        return self.evaluator.with_objective(replace(objective, costs=tuple(costs)))

    def _place(self, rule: Policy, budget: Budget) -> np.ndarray:
        evaluator = self.evaluator
        scores = evaluate_in_time(
            evaluator, [rule], runs_of(evaluator, 0, BATCHES), "curve", budget
        )
        return np.array(
            [
                sum(cost.weight * evaluator.values(scores, cost.measure).mean() for cost in side)
                for side in self.sides
            ]
        )

    def _widest_gap(self, found: list[Found]) -> float:
        """The share at which the two rules on either side of the widest gap are equally good."""
        extent = np.maximum(np.ptp([one.place for one in found], axis=0), 1e-9 * self.spans)

        def width(pair: tuple[Found, Found]) -> float:
            gap = np.abs(pair[0].place - pair[1].place) / extent
            # A gap that has been halved again and again is a jump, with no rule in between.
            room = abs(_logit(pair[0].share) - _logit(pair[1].share))
            return float((np.hypot(*gap) + 0.01) * min(room, 1.0))

        left, right = max(pairwise(found), key=width)
        low, high = _logit(right.share), _logit(left.share)
        given_up, won = (right.place - left.place) / self.spans * (1, -1)
        wanted = np.log(won / given_up) if min(given_up, won) > 0 else (low + high) / 2
        margin = (high - low) / 5  # since the places of the two rules are only estimates
        return float(1 / (1 + np.exp(-np.clip(wanted, low + margin, high - margin))))

    def _learn(
        self, share: float, near: list[Found], budget: Budget, points: int, progress: Progress
    ) -> Found:
        evaluator, settings = self._weighted(share), self.settings
        baseline = best_textbook(evaluator, budget=budget.part(BASELINES))
        limit = budget.part(0.95)
        if settings.runs:
            settings = replace(settings, runs=max(settings.runs // points, 1))
        else:
            settings = replace(settings, seconds=max(0.9 * limit.left, 0.1))
        starts = tuple(dict.fromkeys(one.learned.policy for one in near if one.learned.policy.size))
        kinds = shop_statistics(evaluator.shop).decisions
        learned = search(
            Task(evaluator, settings, kinds, baseline, starts, progress, self.stop, limit)
        )
        return Found(share, learned, baseline, self._place(learned.policy, budget))


def _logit(share: float) -> float:
    return float(np.log(share / (1 - share)))
