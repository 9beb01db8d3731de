"""Small trees: a linear score in each leaf, fitted to a network's choices, and no idle part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oarf.agents.neural.trees import Demonstrations, undone
from oarf.agents.search import encoding
from oarf.agents.search.pruning import pruned, rounded
from oarf.agents.search.sample import Column, Columns, Sample
from oarf.sim.rule import Branch, Condition, Input, Rule, Term
from oarf.sim.rule_tree import Test, is_flag

MOST_DECISIONS = 3000


def with_linear_leaves(
    tree: Rule, shown: Demonstrations, inputs: Sequence[Column], terms: int
) -> Rule:
    """The tree's tests, with so many ``terms`` in all its leaves together."""
    sample = _sample(shown, inputs)
    every = tuple(Term(0.0, one) for one in inputs if isinstance(one, Input))
    full = replace(tree, branches=tuple(replace(one, terms=every) for one in tree.branches))
    full = encoding.with_weights(full, sample.imitation(sample.design(full)))
    return rounded(pruned(full, sample, tree.size + terms), sample)


def tidied(tree: Rule, shown: Demonstrations, inputs: Sequence[Column]) -> Rule:
    """Drop the branches that no candidate reaches, and the tests that every candidate passes.

    A threshold that only stands in for a flag becomes a test of that flag.
    """
    sample = _sample(shown, inputs)

    def passed(test: Test) -> np.ndarray:
        return sample.meets(Branch(conditions=(test,)))

    flags = [one.about for one in inputs if isinstance(one, Input) and is_flag(one.about)]
    of_flags = [
        Condition((Term(1.0, Input(flag)),), **{side: 0.5})
        for flag in flags
        for side in ("below", "at_least")
    ]
    plainer = {passed(test).tobytes(): test for test in of_flags}
    left, branches = np.ones(len(sample.decision), bool), []
    for branch in tree.branches:
        if (left & (met := sample.meets(branch))).any():
            left &= ~met
            tests = (one for one in branch.conditions if left.any() and not passed(one).all())
            kept = tuple(plainer.get(passed(one).tobytes(), one) for one in tests)
            branches.append(replace(branch, conditions=kept))
    return replace(tree, branches=tuple(branches))


def _sample(shown: Demonstrations, inputs: Sequence[Column]) -> Sample:
    """The decisions with their chosen candidates first, and the properties that tests read."""
    candidates = shown.candidates
    is_passed_over = np.ones(len(candidates.rows), bool)
    is_passed_over[shown.chosen] = False
    kept = candidates.owners % -(-len(candidates) // MOST_DECISIONS) == 0
    rows = np.flatnonzero(kept)[np.lexsort((is_passed_over[kept], candidates.owners[kept]))]
    columns = Columns(zip(inputs, candidates.rows[rows].T.astype(float), strict=True))
    # Of two inputs for a property, one may hold its part above 0 and the other its part below.
    parts: dict[str, list[np.ndarray]] = {}
    for one, values in columns.items():
        if isinstance(one, Input):
            parts.setdefault(one.about, []).append(undone(one, values))
    for about, found in parts.items():
        columns[Input(about)] = np.choose(np.abs(found).argmax(axis=0), found)
    starts = ~is_passed_over[rows]
    return Sample(columns, np.flatnonzero(starts), starts.cumsum() - 1)
