"""The runs behind a page: the rule, today's and the textbook rules, on worlds of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oarf.agents.learning import halves
from oarf.agents.testing import estimator
from oarf.evaluation import statistics
from oarf.evaluation.baselines import best_textbook, combination, tuned
from oarf.evaluation.evaluator import Evaluator, Scores
from oarf.evaluation.evidence import Estimate, LimitCheck
from oarf.evaluation.outcomes import limit_checks
from oarf.sim.decisions import Decision
from oarf.sim.figures import figures
from oarf.sim.objective import Measure, Objective
from oarf.sim.rule import Policy, Rule
from oarf.sim.shop import Shop
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, parameters_of

PURPOSE = "report"  # learning draws for other purposes, so it has seen none of these worlds
STEPS_A_RULE, QUICK_STEPS_A_RULE = 1_500_000, 300_000
FEWEST_RUNS, MOST_RUNS = 5, 200
RULE, TODAY, RIVAL = range(3)
_WELL_KNOWN = ("FIFO", "SPT", "WSPT", "PT+WINQ", "MWKR")
_WELL_KNOWN_WITH_DUE_DATES = ("FIFO", "SPT", "WSPT", "EDD", "CR", "MOD", "ATC")


@dataclass(frozen=True)
class Entry:
    """One rule on the study's runs. ``gain`` is over today's; ``values`` follow the measures."""

    name: str
    role: str
    objective: Estimate
    gain: Estimate
    values: tuple[float, ...]
    limits: tuple[LimitCheck, ...]


@dataclass(frozen=True)
class Study:
    """``rule`` is what the page examines, ``today`` what it would replace, and ``rival`` the best
    textbook rule. Two of them may be the same."""

    evaluator: Evaluator
    runs: int
    rule: Policy
    today: Policy
    rival: Policy

    @property
    def shop(self) -> Shop:
        return self.evaluator.shop

    @property
    def policies(self) -> list[Policy]:
        return [self.rule, self.today, self.rival]

    @property
    def is_change(self) -> bool:
        return not same_rules(self.rule, self.today)

    @property
    def has_rival(self) -> bool:
        return not any(same_rules(self.rival, other) for other in (self.rule, self.today))

    @cached_property
    def scores(self) -> Scores:
        scores = self.evaluator.evaluate(self.policies, self.runs, PURPOSE)
        if np.isinf(scores.objective).any(axis=1).all():
            self.evaluator.require_finished(self.policies, scores, PURPOSE)
        return scores

    def gain(
        self, rule: np.ndarray, other: np.ndarray, evaluator: Evaluator | None = None
    ) -> Estimate:
        """Infinite if one of the two stalls."""
        if not np.isfinite([rule, other]).all():
            return statistics.saving(rule, other)
        return estimator(evaluator or self.evaluator, statistics.gain)(rule, other)

    def saving(self, rule: np.ndarray, other: np.ndarray) -> Estimate:
        return estimator(self.evaluator, statistics.saving)(rule, other)

    def gain_over(self, row: int) -> Estimate:
        return self.gain(self.scores.objective[RULE], self.scores.objective[row])

    def limits(self, row: int) -> tuple[LimitCheck, ...]:
        return limit_checks(self.evaluator, self.scores, row)

    def mean(self, row: int, measure: Measure) -> float:
        if np.isinf(self.scores.objective[row]).any():
            return np.nan
        return float(self.scores.values[row, :, self.evaluator.measures.index(measure)].mean())

    def standings(self, also: Sequence[Policy] = ()) -> list[Entry]:
        """The three rules, those of ``also`` and the well-known ones, best first."""
        others = [*also, *_well_known(self.shop, self.today)]
        more = self.evaluator.evaluate(others, self.runs, PURPOSE)
        entries = [
            (self.today, "today", self.scores, TODAY),
            (self.rival, "best textbook rule", self.scores, RIVAL),
            (self.rule, "", self.scores, RULE),
            *((policy, "", more, row) for row, policy in enumerate(others)),
        ]
        found: dict[frozenset[Rule], Entry] = {}
        for policy, role, scores, row in entries:
            standing = Entry(
                policy.name,
                role,
                statistics.estimate(scores.objective[row], self.evaluator.is_random),
                self.gain(scores.objective[row], self.scores.objective[TODAY]),
                tuple(scores.values[row].mean(axis=0).tolist()),
                limit_checks(self.evaluator, scores, row),
            )
            first = found.setdefault(_meaning(policy), standing)
            if role and first is not standing:
                found[_meaning(policy)] = replace(first, role=f"{first.role}, {role}")
        return sorted(found.values(), key=lambda standing: standing.objective.mean)


def study_of(
    shop: Shop,
    objective: Objective,
    today: Policy,
    rule: Policy | None,
    rival: Policy | None,
    *,
    seed: int = 0,
    runs: int | None = None,
    quick: bool = False,
) -> Study:
    """With no ``rival``, a short trial finds one; with no ``rule``, that is examined."""
    earlier, unseen = halves(shop)
    tuning = Evaluator(earlier, objective, seed)
    today, rival = tuned(tuning, today), rival or best_textbook(tuning, hurried=True)
    evaluator = Evaluator(unseen, objective, seed, measures=everyday_measures(shop))
    affordable = (QUICK_STEPS_A_RULE if quick else STEPS_A_RULE) / (evaluator.steps_per_run + 3000)
    runs = runs or int(np.clip(affordable, FEWEST_RUNS, MOST_RUNS))
    rule = tuned(tuning, rule.over(today)) if rule else rival
    return Study(evaluator, runs if evaluator.is_random else 1, rule, today, rival)


def same_rules(one: Policy, other: Policy) -> bool:
    return _meaning(one) == _meaning(other)


def _meaning(policy: Policy) -> frozenset[Rule]:
    """A policy's rules, with the defaults that it leaves unsaid."""
    defaults = Policy("", tuple(Rule(kind, textbook=name) for kind, name in DEFAULTS.items()))
    rules = policy.over(defaults).rules
    return frozenset(replace(r, parameters=parameters_of(r)) if r.textbook else r for r in rules)


def everyday_measures(shop: Shop) -> list[Measure]:
    """What a plant watches, whether or not a belief names it."""
    if shop.market:
        return [Measure("Profit", "Total"), Measure("LostSales", "Total"), Measure("Stock")]
    late = [Measure("LateShare")] if figures(shop).has_due_dates else []
    return [*late, Measure("FlowTime"), Measure("WaitingTime", "Maximum")]


def _well_known(shop: Shop, today: Policy) -> list[Policy]:
    """Each takes the shop's main decision, and leaves the others as they are today."""
    typical = figures(shop)
    names = _WELL_KNOWN_WITH_DUE_DATES if typical.has_due_dates else _WELL_KNOWN
    chosen = [TEXTBOOK[name] for name in names if name != "WSPT" or typical.mean_weight != 1]
    if shop.market:
        chosen = [one for one in TEXTBOOK.values() if one.decides == Decision.PRODUCTION]
    return [combination(one.settings()[:1]).over(today) for one in chosen]
