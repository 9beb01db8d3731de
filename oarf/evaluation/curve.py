"""Rules on the trade-off between two beliefs, measured on the same unseen runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oarf.evaluation import statistics
from oarf.evaluation.paired import PairedRuns
from oarf.evaluation.statistics import Estimate
from oarf.evaluation.verdict import feasibility
from oarf.evaluation.wording import Unit, in_words, measure_name, measured
from oarf.sim.objective import Measure
from oarf.sim.rule import Policy


@dataclass(frozen=True)
class Side:
    """One of the two beliefs, with its measure in words."""

    belief: str
    about: str
    lower_is_better: bool
    measure: Measure = field(repr=False)

    @classmethod
    def of(cls, belief: str, measure: Measure, lower_is_better: bool) -> Side:
        return cls(belief, measure_name(measure), lower_is_better, measure)


@dataclass(frozen=True)
class Point:
    """A rule, and by belief the mean of its measure in the shop's units, with its interval.

    ``beaten_by`` names a rule that is better in both, and ``fault`` a limit that this one breaks,
    or that it stalls or overloads the shop.
    """

    rule: str
    values: dict[str, float]
    intervals: dict[str, Estimate]
    beaten_by: str
    fault: str
    terms: int
    description: str
    policy: Policy = field(repr=False)

    @property
    def remark(self) -> str:
        return self.fault or (self.beaten_by and f"{self.beaten_by} is better in both")


@dataclass(frozen=True)
class Tradeoff:
    """The learned ``points`` go from the first belief's best to the second's.

    The ``baselines`` are the ``current`` rule and the best textbook rules along the way.
    """

    beliefs: tuple[Side, Side]
    points: tuple[Point, ...]
    baselines: tuple[Point, ...]
    current: str
    runs: int
    run: str
    seed: int
    notes: tuple[str, ...]
    files: tuple[Path, ...]
    unit: Unit = field(repr=False)

    def cells(self, point: Point) -> list[str]:
        """Its two values in words."""
        return [measured(point.values[one.belief], one.measure, self.unit) for one in self.beliefs]


def costs_of(runs: PairedRuns, sides: Sequence[Side], rule: Policy) -> tuple[float, ...]:
    """The two means, with the signs that make lower better."""
    means = ((runs.mean(rule, one.measure), one.lower_is_better) for one in sides)
    return tuple(mean if is_cost or runs.fault(rule) else -mean for mean, is_cost in means)


def points_of(
    runs: PairedRuns, sides: Sequence[Side], rules: Sequence[Policy]
) -> Mapping[str, Point]:
    costs = {rule.name: costs_of(runs, sides, rule) for rule in rules}

    def is_better(rule: Policy, other: Policy) -> bool:
        pairs = zip(costs[rule.name], costs[other.name], strict=True)
        is_sound = feasibility(runs, rule) <= feasibility(runs, other)
        return is_sound and all(a <= b for a, b in pairs) and costs[rule.name] != costs[other.name]

    def point(rule: Policy) -> Point:
        estimates = {
            one.belief: statistics.estimate(runs.values(rule, one.measure), runs.evaluator.sampling)
            for one in sides
        }
        better = [one for one in rules if is_better(one, rule)]
        best = (one for one in better if not any(is_better(other, one) for other in better))
        broken = [one.name or one.statement for one in runs.limits(rule) if one.verdict == "fails"]
        return Point(
            rule.name,
            {belief: estimate.mean for belief, estimate in estimates.items()},
            estimates,
            next((one.name for one in best), ""),
            runs.fault(rule) or (f"breaks the limit {', '.join(broken)}" if broken else ""),
            rule.size,
            in_words(rule),
            rule,
        )

    return {rule.name: point(rule) for rule in rules}
