"""Whether the gain survives a shop that is not quite as the model says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oarf.evaluation.evaluator import Evaluator, Scores, Worlds
from oarf.evaluation.evidence import Estimate
from oarf.evaluation.outcomes import limit_checks
from oarf.report.study import PURPOSE, RIVAL, RULE, TODAY, Study
from oarf.sim.distributions import FAMILIES, constant
from oarf.sim.events import Surge
from oarf.sim.figures import figures
from oarf.sim.objective import Objective
from oarf.sim.shop import Shop
from oarf.sim.world import World

LOAD_CHANGE = 0.1
MISJUDGED_BY = 0.3  # the standard deviation of a planned duration, as a share of it
FEWEST_RUNS = 20  # of misjudged durations in a shop where nothing else is random
FOREVER = 1e12


@dataclass(frozen=True)
class Trial:
    """The rule's gains in one variant of the shop, and the limits that it breaks there."""

    name: str
    over_today: Estimate
    over_rival: Estimate
    broken: tuple[str, ...] = ()
    remark: str = ""


class _Misjudged(Worlds):
    """The same worlds, in which the rules are told wrong durations."""

    def get(self, purpose: str, run: int) -> World:
        world = super().get(purpose, run)
        planned = world.orders.planned
        error = FAMILIES["lognormal"].draw(
            np.random.default_rng(world.seed), len(planned), 1, MISJUDGED_BY
        )
        return replace(world, orders=replace(world.orders, planned=planned * error), tables={})


def stress(study: Study, shifted: Mapping[str, Objective]) -> list[Trial]:
    """``shifted`` names objectives that weigh the same measures differently."""
    return [
        _trial("as modelled", study, study.evaluator, study.scores),
        *_loads(study),
        _misjudged(study),
        *(_reweighed(name, study, objective) for name, objective in shifted.items()),
    ]


def has_arrivals(shop: Shop) -> bool:
    return shop.orders is None or bool(np.ptp(np.maximum(shop.orders.release, 0)))


def _trial(name: str, study: Study, evaluator: Evaluator, scores: Scores) -> Trial:
    today, rival = (
        study.gain(scores.objective[RULE], scores.objective[row], evaluator)
        for row in (TODAY, RIVAL)
    )
    broken = (
        c.name or c.statement for c in limit_checks(evaluator, scores, RULE) if c.verdict == "fails"
    )
    return Trial(name, today, rival, tuple(broken))


def _loads(study: Study) -> Iterator[Trial]:
    shop, busiest = study.shop, max(figures(study.shop).load.values(), default=0)
    for factor in (1 - LOAD_CHANGE, 1 + LOAD_CHANGE) if has_arrivals(shop) else ():
        surge = Surge("other load", constant(FOREVER), factor, at=constant(0))
        evaluator = Evaluator(
            replace(shop, events=(*shop.events, surge)),
            study.evaluator.objective,
            study.evaluator.seed,
        )
        what = "demand" if shop.market else "load"
        name = f"{LOAD_CHANGE:.0%} {'more' if factor > 1 else 'less'} {what}"
        trial = _trial(
            name, study, evaluator, evaluator.evaluate(study.policies, study.runs, PURPOSE)
        )
        if busiest < 1 <= busiest * factor:
            trial = replace(trial, remark="more work than the busiest machine can do")
        yield trial


def _misjudged(study: Study) -> Trial:
    evaluator = Evaluator(study.shop, study.evaluator.objective, study.evaluator.seed)
    runs = study.runs if evaluator.is_random else FEWEST_RUNS
    evaluator.worlds, evaluator.is_random = _Misjudged(study.shop, evaluator.seed), True
    name = f"durations misjudged by {MISJUDGED_BY:.0%}"
    return _trial(name, study, evaluator, evaluator.evaluate(study.policies, runs, PURPOSE))


def _reweighed(name: str, study: Study, objective: Objective) -> Trial:
    evaluator = Evaluator(study.shop, objective, study.evaluator.seed)
    if set(evaluator.measures) <= set(study.evaluator.measures):
        values = study.scores.values[
            ..., [study.evaluator.measures.index(m) for m in evaluator.measures]
        ]
        total = np.where(np.isinf(study.scores.objective), np.inf, values @ evaluator.weights)
        scores = replace(study.scores, objective=total, values=values)
    else:
        scores = evaluator.evaluate(study.policies, study.runs, PURPOSE)
    # The runs are those of the shop as modelled, so they say nothing new of the limits.
    return replace(_trial(name, study, evaluator, scores), broken=())
