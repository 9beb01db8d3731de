"""The patterns that mining finds, and the rule that they make."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from oarf.sim.objective import Pattern
from oarf.sim.rule import Branch, Input, Policy, Rule, Term
from oarf.sim.shop import Shop

LEAST_CONFIDENCE = 0.6
LEAST_SUPPORT = 10


@dataclass(frozen=True)
class Mined:
    """``confidence`` is the share of the ``support`` cases that followed the pattern.

    The cases are schedules for a pair of orders and choices for a property. For a score, which
    is a ``Rule``, they are choices that were kept out of its fitting.
    """

    pattern: Pattern | Rule
    support: int
    confidence: float


def policy_of(shop: Shop, patterns: Iterable[Pattern | Rule]) -> Policy | None:
    """The patterns as rules: the scores, or else each station's property of highest weight."""
    patterns = list(patterns)
    rules = [one for one in patterns if isinstance(one, Rule)]
    if not rules:
        by_property = [one for one in patterns if isinstance(one, Pattern) and one.about]
        for one in sorted(by_property, key=lambda one: -one.weight):
            term = Term(1 if one.lowest_first else -1, Input(one.about))
            machines = tuple(machine.name for machine in shop.members.get(one.at, ()))
            rules.append(Rule(branches=(Branch((term,)),), machines=machines))
    policy = Policy("mined")
    for rule in sorted(rules, key=lambda rule: not rule.machines):
        policy = policy.over(Policy("", (rule,)))
    return policy if policy.rules else None
