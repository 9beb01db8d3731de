"""Why each entry of a list stands where it does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oarf.sim.constants import FAR
from oarf.sim.formulas import Formula, Leaf, Read, Variable, evaluate, leaves
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Rule
from oarf.sim.textbook import score_of
from oarf.sim.wording import formula_text, number


def leaves_of(rule: Rule) -> list[Leaf]:
    """All that is needed to tell why a rule scores a candidate as it does."""
    found = [leaf for one in _formulas(rule) for leaf in leaves(one)]
    if rule.textbook:
        score = leaves(score_of(rule))
        found += [Read("TimeInQueue")] * (Variable("Joined") in score)
        found += [leaf for leaf in score if isinstance(leaf, Read)]
    return [*dict.fromkeys(found)]


def _formulas(rule: Rule) -> Iterator[Formula]:
    yield from (defined.test for _, defined in rule.tiers)
    for branch in rule.branches:
        yield from (condition.test for condition in branch.conditions)
        yield from (term.input.formula for term in branch.terms)


class Reasons:
    """One list, best first: its entries' ``names``, tiers, scores and the values of the leaves.

    With no ``rule``, a network or a function has given the scores.
    """

    def __init__(
        self,
        rule: Rule | None,
        names: Sequence[str],
        tiers: np.ndarray,
        scores: np.ndarray,
        values: dict[Leaf, np.ndarray],
    ) -> None:
        self.rule, self.names, self.values = rule, names, values
        self.tiers, self.scores = tiers.tolist(), scores.tolist()
        self.inputs = {
            formula_text(leaf): column.tolist()
            for leaf, column in values.items()
            if isinstance(leaf, Read)
        }
        branch, self._shares = np.ones(len(names), int), {}
        for at, one in reversed([*enumerate(rule.branches if rule else (), 1)]):
            tests = [self._value(condition.test) != 0 for condition in one.conditions]
            branch[np.all([np.ones(len(names), bool), *tests], axis=0)] = at
            self._shares[at] = [
                (term.input.about, (term.coefficient * self._value(term.input.formula)).tolist())
                for term in one.terms
            ]
        self.branches = branch.tolist()

    def _value(self, formula: Formula) -> np.ndarray:
        return np.broadcast_to(evaluate(formula, self.values.__getitem__), len(self.names))

    def of(self, at: int) -> str:
        """Set an entry against the next on its list, or the last against the one before it."""
        if len(self.names) == 1:
            return "The only choice."
        is_last = at == len(self.names) - 1
        other = at - 1 if is_last else at + 1
        ahead, behind = sorted((at, other))
        opening = f"{'After' if is_last else 'Before'} {self.names[other]}"
        if self.tiers[at] != self.tiers[other]:
            return f"{opening}: {self._by_tier(ahead, behind)}."
        if self.scores[at] == self.scores[other]:
            return f"{opening}: the same score, so the first in line goes first."
        if self.rule is None:
            scores = (number(self.scores[one], 4) for one in (at, other))
            return f"{opening}: score {' against '.join(scores)}."
        parts = [
            f"{_label(about)} {_amount(column[at])} against {_amount(column[other])}"
            for about in self._deciding(ahead, behind)
            if (column := self.inputs[about])[at] != column[other]
        ]
        if self.branches[at] != self.branches[other]:
            parts = [
                f"branch {self.branches[at]} against branch {self.branches[other]}",
                *parts[:1],
            ]
        return f"{opening}: {', '.join(parts) or 'by their places in line'}."

    def _by_tier(self, ahead: int, behind: int) -> str:
        assert self.rule
        if self.tiers[ahead] < 0:
            return f"{self.rule.first[self.tiers[ahead]].name} goes first"
        # The common queue goes last for the sake of any of its machines, not just the one it shows.
        own = {leaf: column[behind] for leaf, column in self.values.items()}
        named = [one for one in self.rule.last if evaluate(one.test, own.__getitem__)]
        return f"{' or '.join(one.name for one in named or self.rule.last)} goes last"

    def _deciding(self, ahead: int, behind: int) -> list[str]:
        """What a textbook rule reads, or the one or two inputs that do most to put one first."""
        if not self._shares:
            return list(self.inputs)
        gaps: Counter[Any] = Counter()
        for at, sign in ((behind, 1), (ahead, -1)):
            for about, shares in self._shares[self.branches[at]]:
                gaps[about] += sign * shares[at]
        most = gaps.most_common(2)
        return [about for about, gap in most if gap > 0 and gap >= most[0][1] / 3]


def _label(about: str) -> str:
    return PROPERTIES[about].label if about in PROPERTIES else about


def _amount(value: float) -> str:
    return "none" if abs(value) > FAR / 2 else number(value, 4)
