"""Which of some rules to use. It rests on the intervals of their gains, as they are shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from oarf.evaluation.evaluator import Contender
from oarf.evaluation.paired import PairedRuns, meaning

Ranked = TypeVar("Ranked", bound=Contender)

WORTH_A_CHANGE = 0.02  # a gain that is not shown has to be this large to make a rule the best bet
KEEPS_LIMITS, LIKELY_BREAKS, BREAKS, FAILS_TO_FINISH = range(4)


@dataclass(frozen=True)
class Choice:
    """No rule is shown to beat the one that is ``chosen``. ``equal`` are the others that it is not
    shown to beat, and ``undecided`` those of them that might be better by a gain worth having."""

    chosen: Contender
    equal: tuple[Contender, ...]
    undecided: tuple[Contender, ...]
    is_feasible: bool


def feasibility(runs: PairedRuns, rule: Contender) -> int:
    """Lower is better, and counts before the objective."""
    if runs.fault(rule):
        return FAILS_TO_FINISH
    worst = KEEPS_LIMITS
    for limit, check in zip(runs.evaluator.objective.constraints, runs.limits(rule), strict=True):
        is_over = limit.excess(check.value.mean) > 0
        if limit.measure.is_maximum:
            is_over = check.share_of_runs < limit.confidence
        if check.verdict != "holds":
            worst = max(worst, BREAKS if check.verdict == "fails" else LIKELY_BREAKS * is_over)
    return worst


def beats(runs: PairedRuns, rule: Contender, other: Contender) -> bool:
    own, others = feasibility(runs, rule), feasibility(runs, other)
    return own < others or (own == others and runs.gain(rule, other).sign > 0)


def ranked(runs: PairedRuns, rules: Sequence[Ranked]) -> list[Ranked]:
    """Best first; of equals, the earlier. One with fewer runs is placed by those that it has."""
    fullest = max(rules, key=lambda rule: (not runs.fault(rule), runs.runs(rule)))
    return sorted(rules, key=lambda r: (feasibility(runs, r), -runs.gain(r, fullest).mean))


def choose(
    runs: PairedRuns, rules: Sequence[Contender], at_least: Sequence[Contender] = ()
) -> Choice:
    """The earliest of the ``rules`` that is not beaten, unless a later one is the better bet.

    The choice is never behind one of ``at_least``, not even by chance.
    """
    distinct = [*{meaning(rule): rule for rule in reversed(rules)}.values()][::-1]
    distinct.sort(key=[*rules].index)
    best = ranked(runs, distinct)[0]
    level = feasibility(runs, best)
    peers = [rule for rule in distinct if feasibility(runs, rule) == level]
    floors = [rule for rule in at_least if feasibility(runs, rule) == level]
    if level == FAILS_TO_FINISH:
        return Choice(best, (), (), False)

    def will_do(rule: Contender) -> bool:
        return (
            runs.gain(best, rule).mean < WORTH_A_CHANGE
            and not any(runs.gain(other, rule).sign > 0 for other in peers)
            and not any(runs.gain(floor, rule).mean > 1e-9 for floor in floors)
        )

    chosen = next(filter(will_do, peers), best)
    equal = [rule for rule in peers if rule is not chosen and not beats(runs, chosen, rule)]
    undecided = [
        rule
        for rule in equal
        if max(runs.gain(rule, chosen).ends[1], runs.gain(chosen, rule).mean) >= WORTH_A_CHANGE
    ]
    return Choice(chosen, tuple(equal), tuple(undecided), level < BREAKS)
