"""A rule that somebody else's model can call, with a mapping of values for each candidate."""

from __future__ import annotations

import math
import random
from collections import ChainMap, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from types import FunctionType, SimpleNamespace
from typing import Any

from oarf.sim import textbook
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.hosts.mappings import Values, evaluate, keys_of, number
from oarf.sim.naming import known
from oarf.sim.packing.program import RAMPS
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Condition, Membership, Policy, Rule, Term
from oarf.sim.shop import Shop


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

    ``seed`` serves the rules that choose at random.
    """

    def __init__(self, rule: Rule, seed: int = 0) -> None:
        self.rule, self._random = rule, random.Random(seed)
        self.needs = _needs(rule)

    def choose(self, candidates: Sequence[Values], shared: Values | None = None) -> int:
        """Return the position of the winner. List candidates as they came: ties go to the first.

        ``shared`` holds values that all of them have, such as those of the machine and the shop.
        """
        scores = self.scores(candidates, shared)
        return scores.index(min(scores))

    def scores(self, candidates: Sequence[Values], shared: Values | None = None) -> list[float]:
        if not candidates:
            raise OarfError("There is no candidate to choose from; give at least one.")
        rows: list[Any] = [ChainMap(one, shared) if shared else one for one in candidates]  # type: ignore[arg-type]
        if self.rule.textbook:
            return _textbook_scores(self.rule, rows, self._random.random)
        return [_tree_score(self.rule, row) for row in rows]


def _needs(rule: Rule) -> tuple[str, ...]:
    if not rule.textbook:
        in_classes = (key for defined in rule.classes for key in keys_of(defined.test))
        return tuple(dict.fromkeys((*(one.about for one in rule.inputs), *in_classes)))
    trial = _Trial(lambda: 1.0)
    try:
        _textbook_scores(rule, [trial], random.Random(0).random)
    except AttributeError:
        raise OarfError(
            f"{rule.textbook} reads parts of the simulator that are no properties, so another "
            "model cannot call it; use another rule, or run the shop itself in SimPy."
        ) from None
    return tuple(trial)


class _Trial(defaultdict[str, float]):
    """Values that are all 1, and remember which of them were read."""

    def __contains__(self, key: object) -> bool:
        return True


def _sum(terms: Sequence[Term], values: Values, total: float = 0.0) -> float:
    for term in terms:
        sign, least, shift, is_log = RAMPS[term.input.transform]
        ramp = max(number(values, term.input.about) * (sign / term.input.scale), least) + shift
        total += term.coefficient * (math.log(ramp) if is_log else ramp)
    return total


def _holds(condition: Condition | Membership, values: Values) -> bool:
    if isinstance(condition, Membership):
        return bool(evaluate(condition.of.test, values))
    return condition.at_least <= _sum(condition.terms, values) < condition.below


def _tree_score(rule: Rule, values: Values) -> float:
    branch = next(b for b in rule.branches if all(_holds(c, values) for c in b.conditions))
    return _sum(branch.terms, values, branch.constant)


# A textbook rule is written once, against the kernel's tables. Here the same code runs against
# stand-ins that look each property up in a mapping.


class _Candidate:
    def __init__(self, values: Values, joined: int) -> None:
        self.values, self.joined = values, joined
        self.special = bool(values.get("IsCommonQueue") or values.get("MakesNothing"))

    duration = property(lambda self: number(self.values, "Duration"))
    wait = property(lambda self: number(self.values, "EmptyRun"))


class _Run:
    def __init__(self, rows: Sequence[Values]) -> None:
        self.rows, self.mean = rows, math.nan

    now = property(lambda self: number(self.rows[0], "Clock"))

    @property
    def mean_duration(self) -> float:
        if math.isnan(self.mean):
            self.mean = sum(number(row, "Duration") for row in self.rows) / len(self.rows)
        return self.mean


@cache
def _stand_ins() -> dict[str, Any]:
    def reader(name: str) -> Callable[[Any, _Candidate], float]:
        return lambda s, c: number(c.values, name)

    names = dict(vars(textbook))
    for name, one in vars(textbook).items():
        if isinstance(one, FunctionType) and one.__module__ == textbook.__name__:
            names[name] = FunctionType(one.__code__, names)
    readers = {one.compute.__name__: reader(name) for name, one in PROPERTIES.items()}
    names["p"] = SimpleNamespace(**readers)
    names["_parameter"] = lambda s, at: s.parameters[at]
    names["_weight"] = readers["order_weight"]
    names["draw_uniform"] = lambda s: s.draw()
    return names


def _textbook_scores(rule: Rule, rows: Sequence[Values], draw: Callable[[], float]) -> list[float]:
    score = _stand_ins()[textbook.TEXTBOOK[rule.textbook].score.__name__]
    state = SimpleNamespace(run=_Run(rows), parameters=textbook.parameters_of(rule), draw=draw)
    return [float(score(state, _Candidate(row, at))) for at, row in enumerate(rows)]
