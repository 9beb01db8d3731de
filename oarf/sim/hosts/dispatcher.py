"""A rule that somebody else's model can call, with a mapping of values for each candidate."""

from __future__ import annotations

import operator
import random
from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from oarf.sim import textbook
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Formula, Leaf, Read, Variable, leaves
from oarf.sim.formulas.evaluation import scalar_function
from oarf.sim.hard_rule_scope import bans_on_starting, decisions_of, going_first
from oarf.sim.hard_rules import SECOND
from oarf.sim.hosts.mappings import Values, key_of, number, reader, value_of
from oarf.sim.naming import known
from oarf.sim.rule import Policy, Rule, sum_of
from oarf.sim.shop import Shop

# What the dispatcher itself supplies to a textbook rule.
_JOINED, _RANDOM, _MEAN_DURATION = map(Variable, ("Joined", "Random", "MeanDuration"))
_IS_COMMON_QUEUE = Read("IsCommonQueue")


def rule_for(shop: Shop, policy: Policy, decides: Decision, machine: str = "") -> Rule:
    """The rule of a policy that takes a kind of decision, at a machine if one is named."""
    if machine:
        here = {*shop.members[known(machine, "machine", shop.members)]}
        for rule in reversed(policy.rules):
            covered = {one for name in rule.machines for one in shop.members.get(name, ())}
            if rule.decides == decides and here <= covered:
                return rule
    return policy.rule(decides) or Rule(decides, textbook=textbook.DEFAULTS[decides])


class Dispatcher:
    """Scores candidates as the kernel does. ``needs`` lists the keys that it reads.

    ``seed`` serves the rules that choose at random. ``switches`` take the rule's place in their
    situations.
    """

    def __init__(
        self,
        rule: Rule,
        seed: int = 0,
        shop: Shop | None = None,
        machine: str = "",
        switches: Sequence[Rule] = (),
    ) -> None:
        self.rule, self._random = rule, random.Random(seed)
        self._instead = [
            (r.during.test, Dispatcher(r, seed, shop, machine)) for r in switches if r.during
        ]
        self._bans = _bans(shop, rule.decides) if shop else []
        self._firsts = [one.test for one in going_first(shop, rule.decides)] if shop else []
        is_one = shop and rule.decides == Decision.SEQUENCING and machine not in _groups(shop)
        self._here = {"machine": machine} if machine and is_one else {}
        branches: list[tuple[list[Formula], Formula]] = [
            ([one.test for one in branch.conditions], sum_of(branch.terms, branch.constant))
            for branch in rule.branches
        ] or [([], textbook.score_of(rule))]
        if shop:
            branches = [([*map(shop.resolved, tests)], shop.resolved(s)) for tests, s in branches]
        self._branches = [
            ([*map(scalar_function, tests)], scalar_function(s)) for tests, s in branches
        ]
        read = [leaf for tests, s in branches for one in (*tests, s) for leaf in leaves(one)]
        self._reads_mean = _MEAN_DURATION in read
        supplied = (_JOINED, _RANDOM, _MEAN_DURATION, _IS_COMMON_QUEUE) if rule.textbook else ()
        wanted = [leaf for leaf in read if leaf not in supplied]
        if any(isinstance(leaf, Variable) for leaf in wanted):
            raise OarfError(
                f"{rule.textbook} reads parts of the simulator that are no properties, so another "
                "model cannot call it",
                "use another rule, or run the shop itself in SimPy.",
            )
        wanted += [Read("Duration")] * self._reads_mean
        wanted += [leaf for _, defined in rule.tiers for leaf in leaves(defined.test)]
        wanted += [leaf for test, _ in self._instead for leaf in leaves(test)]
        hard = (key_of(leaf) for test in (*self._bans, *self._firsts) for leaf in leaves(test))
        keys = [*map(key_of, wanted), *(key for key in hard if key not in self._here)]
        keys += [key for _, other in self._instead for key in other.needs]
        self.needs: tuple[str, ...] = tuple(dict.fromkeys(keys))

    def _switched(self, row: Values) -> Dispatcher | None:
        return next((other for test, other in self._instead if value_of(test, row)), None)

    def allowed(self, candidates: Sequence[Values], shared: Values | None = None) -> list[bool]:
        """For each candidate, whether the shop's hard rules let it be chosen now."""
        rows = [ChainMap(row, self._here) for row in _rows(candidates, shared)]
        is_choice = [not _is_common_queue(row) and not row.get("MakesNothing") for row in rows]

        def passing(tests: list[Formula]) -> list[bool]:
            return [
                is_real and any(value_of(test, row) for test in tests)
                for row, is_real in zip(rows, is_choice, strict=True)
            ]

        allowed = [not banned for banned in passing(self._bans)]
        firsts = [*map(operator.and_, allowed, passing(self._firsts))]
        return firsts if any(firsts) else allowed

    def choose(self, candidates: Sequence[Values], shared: Values | None = None) -> int:
        """Return the position of the winner. List candidates as they came: ties go to the first.

        ``shared`` holds values that all of them have, such as those of the machine and the shop.
        """
        ranks: list[Any] = self.scores(candidates, shared)
        if self.rule.tiers or self._instead:
            ranks = [*zip(self.tiers(candidates, shared), ranks, strict=True)]
        if not (self._bans or self._firsts):
            return ranks.index(min(ranks))
        allowed = [at for at, is_ok in enumerate(self.allowed(candidates, shared)) if is_ok]
        if not allowed:
            raise OarfError(
                "The hard rules allow none of these candidates now",
                "ask allowed() first, and wait while it is false for all.",
            )
        return min(allowed, key=ranks.__getitem__)

    def scores(self, candidates: Sequence[Values], shared: Values | None = None) -> list[float]:
        rows, scores = _rows(candidates, shared), []
        if other := self._switched(rows[0]):
            return other.scores(rows)
        supplied: dict[Leaf, float] = {}
        if self._reads_mean:
            supplied[_MEAN_DURATION] = sum(number(row, "Duration") for row in rows) / len(rows)
        for at, row in enumerate(rows):
            if self.rule.textbook:
                supplied |= {_JOINED: at, _IS_COMMON_QUEUE: _is_common_queue(row)}
                supplied[_RANDOM] = self._random.random()
            read = reader(row, supplied)
            met = (score for tests, score in self._branches if all(test(read) for test in tests))
            scores.append(float(next(met)(read)))
        return scores

    def tiers(self, candidates: Sequence[Values], shared: Values | None = None) -> list[int]:
        """A candidate of a lower tier wins, whatever its score. Most rules have only tier 0."""
        rows = _rows(candidates, shared)
        if other := self._switched(rows[0]):
            return other.tiers(rows)
        machines = [row for row in rows if not _is_common_queue(row)]

        def tier(row: Values, known: dict[Leaf, float] | None = None) -> int:
            return next((n for n, of in self.rule.tiers if value_of(of.test, row, known)), 0)

        def of_common_queue() -> int:
            return max((tier(row, {_IS_COMMON_QUEUE: 1.0}) for row in machines), default=0)

        return [of_common_queue() if _is_common_queue(row) else tier(row) for row in rows]


def _groups(shop: Shop) -> set[str]:
    return {group.name for group in shop.groups}


def _bans(shop: Shop, kind: Decision) -> list[Formula]:
    """Routing heeds only the bans that name a machine: an order must queue somewhere."""
    if kind == Decision.PRODUCTION:
        rules = (one for one in shop.hard_rules if not one.goes_first)
        return [one.test for one in rules if kind in decisions_of(shop, one)]
    heeded = {
        Decision.SEQUENCING: lambda rule: not rule.asks(SECOND),
        Decision.ROUTING: lambda rule: rule.asks("machine") and not rule.asks(SECOND),
        Decision.ASSIGNMENT: lambda rule: rule.asks(SECOND),
    }
    return [one.test for one in bans_on_starting(shop) if kind in heeded and heeded[kind](one)]


def _rows(candidates: Sequence[Values], shared: Values | None) -> list[Any]:
    if not candidates:
        raise OarfError("There is no candidate to choose from", "give at least one.")
    return [ChainMap(one, shared) if shared else one for one in candidates]  # type: ignore[arg-type]


def _is_common_queue(values: Values) -> bool:
    return bool(values.get(_IS_COMMON_QUEUE.name))
