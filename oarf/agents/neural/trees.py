"""Fits a scikit-learn tree to a network's choices, prunes it by purity, and writes it as a Rule.

The tree sorts single candidates into chosen and passed over, so it suits any number of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from oarf.agents.neural.candidates import Candidates
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Branch, Condition, Input, Membership, Rule, Term
from oarf.words import rounded

Test = tuple[int, float]  # a column, and the threshold that the tree splits it at

# From a threshold on a transformed input back to one on the property, which reads better.
_UNDO: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda x: x,
    "Log": np.exp,
    "LogOnePlus": np.expm1,
    "LogOnePlusNegative": lambda x: -np.expm1(x),
    "LogAtLeastOne": np.exp,
    "PositivePart": lambda x: x,
    "NegativePart": lambda x: -x,
}


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """Decisions, with the score that the network gives each candidate."""

    candidates: Candidates
    scores: np.ndarray

    @property
    def chosen(self) -> np.ndarray:
        """The row that the network takes in each decision."""
        return self.candidates.starts + self.candidates.best(self.scores)

    @property
    def weights(self) -> np.ndarray:
        """How much each decision matters: its best score less its worst, scaled to 0 to 1."""
        gaps = self.candidates.highest(self.scores) + self.candidates.highest(-self.scores)
        return (gaps - gaps.min()) / np.ptp(gaps) if np.ptp(gaps) else np.ones(len(gaps))


def grow(shown: Demonstrations, leaves: int, seed: int = 0) -> Any:
    """Split whichever leaf gains most in weighted entropy, up to a number of leaves."""
    candidates = shown.candidates
    labels = np.zeros(len(candidates.rows), bool)
    labels[shown.chosen] = True
    # The candidates not chosen share one decision's weight, so that long queues do not dominate.
    shares = np.where(labels, 1.0, 1 / candidates.spread(candidates.counts - 1))
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=seed)
    # scikit-learn skips a row of no weight, and could then put a threshold right on its value.
    weights = np.maximum(shown.weights, 1e-9)
    return tree.fit(candidates.rows, labels, shares * candidates.spread(weights)).tree_


def as_rule(
    tree: Any, shown: Demonstrations, kind: Decision, ask: Ask, purity: float = 1.0
) -> Rule:
    """A branch for each leaf, with the tests on the way to it that it passes.

    A subtree whose root reaches ``purity`` is one leaf.
    """
    rows = shown.candidates.rows
    leaves = [*_leaves(tree, 0, (), np.arange(len(rows)), rows, ask.inputs, purity)]
    leaf_of = np.empty(len(rows), int)
    for number, (_, members) in enumerate(leaves):
        leaf_of[members] = number
    branches = tuple(
        Branch(
            constant=round(float(constant), 2) + 0.0,
            conditions=tuple(_condition(test, ask.inputs) for test in tests),
        )
        for (tests, _), constant in zip(leaves, _scores(shown, leaf_of, len(leaves)), strict=True)
    )
    return Rule(kind, branches, machines=ask.machines)


def _leaves(
    tree: Any,
    node: int,
    tests: tuple[Test, ...],
    members: np.ndarray,
    rows: np.ndarray,
    inputs: Sequence[Input | DefinedClass],
    purity: float,
) -> Iterator[tuple[tuple[Test, ...], np.ndarray]]:
    """A candidate takes the first branch that it meets, so a second child needs no test."""
    if tree.children_left[node] < 0 or tree.value[node].max() >= purity:
        yield tests, members
        return
    column, threshold = tree.feature[node], tree.threshold[node]
    low = rows[members, column] <= threshold
    sides = [(tree.children_left[node], members[low]), (tree.children_right[node], members[~low])]
    if isinstance(inputs[column], DefinedClass):
        sides.reverse()  # a rule can test that a candidate is in a class, but not that it is not
    for (child, inside), own in zip(sides, ((*tests, (column, threshold)), tests), strict=True):
        yield from _leaves(tree, child, own, inside, rows, inputs, purity)


def _scores(shown: Demonstrations, leaf_of: np.ndarray, leaves: int) -> np.ndarray:
    """The scores under which the network's choices are likeliest, by Hunter's (2004) iteration.

    A leaf's share of chosen candidates would not do: it depends on whom they usually meet.
    """
    candidates, weights = shown.candidates, shown.weights
    prior, strengths = 1e-3, np.ones(leaves)
    wins = np.bincount(leaf_of[shown.chosen], weights, leaves) + prior
    for _ in range(60):
        chances = candidates.spread(weights / candidates.sums(strengths[leaf_of]))
        strengths = wins / (np.bincount(leaf_of, chances, leaves) + 2 * prior / (1 + strengths))
    return np.log(strengths.max() / strengths)


def _condition(test: Test, inputs: Sequence[Input | DefinedClass]) -> Condition | Membership:
    column, threshold = test
    if isinstance(one := inputs[column], DefinedClass):
        return Membership(one)
    bound = rounded(float(undone(one, np.float64(threshold))), 4)
    side = "at_least" if "Negative" in one.transform else "below"
    return Condition((Term(1.0, Input(one.about)),), **{side: bound})


def undone(one: Input, values: Any) -> Any:
    """The property behind an input, as far as the transform has kept it."""
    return _UNDO[one.transform](values) * one.scale
