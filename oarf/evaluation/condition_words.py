"""A rule's inputs and conditions in plain words, for pages and reasons."""

from __future__ import annotations

import math

from oarf.evaluation.wording import label
from oarf.sim.rule import Input, Membership, Term
from oarf.sim.rule_tree import Test, flag_asked
from oarf.sim.wording import input_text, weighted_sum


def input_words(source: Input) -> str:
    return input_text(source).replace(source.about, label(source.about), 1).replace("/", " ÷ ")


def condition_words(test: Test) -> str:
    """A condition, with a scale that all its terms share taken into the bound."""
    if isinstance(test, Membership):
        return f"the {test.of.of} is in {test.of.name}"
    if (is_set := flag_asked(test)) is not None:
        return f"“{label(test.terms[0].input.about)}” {'holds' if is_set else 'does not hold'}"
    terms, factor = test.terms, 1.0
    forms = {(term.input.transform, term.input.scale) for term in terms}
    if len(forms) == 1 and min(forms)[0] == "Identity":
        terms, factor = (
            tuple(Term(t.coefficient, Input(t.input.about)) for t in terms),
            min(forms)[1],
        )
    bounds = [
        (w, b * factor)
        for w, b in (("at least", test.at_least), ("below", test.below))
        if math.isfinite(b)
    ]
    left = [(t.coefficient, input_words(t.input)) for t in terms]
    right: list[tuple[float, str]] = []
    if len(bounds) == 1 and any(c > 0 for c, _ in left):
        left, right = [p for p in left if p[0] >= 0], [(-c, text) for c, text in left if c < 0]
    limits = (f"{w} {weighted_sum(right + [(b, '')] * bool(b or not right))}" for w, b in bounds)
    return f"{weighted_sum(left)} is {' and '.join(limits) or 'anything'}"
