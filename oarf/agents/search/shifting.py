"""A start for the search that moves costly work out of a tariff's dear hours.

Tuning seldom finds that by itself: an attribute must count with opposite signs in two branches.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oarf.agents.search import encoding
from oarf.agents.search.sample import Sample
from oarf.sim.formulas import Apply, Formula, Read
from oarf.sim.formulas.tree import walk
from oarf.sim.objective import Objective
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Input, Membership, Rule, Term
from oarf.sim.shop import Shop
from oarf.sim.situations import situations_for

STRENGTH = 2.0  # an attribute's spread in the score, against that of all the other terms


def shifted(shop: Shop, objective: Objective, rule: Rule, sample: Sample) -> Iterator[Rule]:
    """Versions of a linear rule: one for each cost whose formula has a tariff and an attribute."""
    (branch,) = rule.branches
    spread = np.std(sample.design(rule) @ encoding.weights(rule)) or 1.0
    for cost in objective.costs:
        alone = Objective((replace(cost, measure=replace(cost.measure, during=None)),))
        read = _own_names(cost.measure.formula or 0.0) - {cost.measure.about}
        sizes = {
            one: np.sign(cost.weight) * STRENGTH * spread / np.std(sample.columns[one])
            for one in rule.inputs
            if one.about in read
        }
        for dear in situations_for(shop, alone)[:1] if sizes else ():
            if dear in sample.columns:
                later = replace(_leaning(branch, sizes, 1), conditions=(Membership(dear),))
                yield replace(rule, branches=(later, _leaning(branch, sizes, -1)))


def _leaning(branch: Branch, sizes: dict[Input, float], sign: int) -> Branch:
    terms = (Term(t.coefficient + sign * sizes.get(t.input, 0.0), t.input) for t in branch.terms)
    return replace(branch, terms=tuple(terms))


def _own_names(formula: Formula) -> set[str]:
    """The attributes and the user's properties within a formula."""
    named = (node.name for node in walk(formula) if isinstance(node, Apply | Read))
    return {*named} - {*PROPERTIES, ""}
