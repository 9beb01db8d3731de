"""A rule as a tree of questions, and in plain words."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oarf.evaluation.wording import label
from oarf.sim.formulas import names_read
from oarf.sim.properties import PROPERTIES, Property
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.wording import input_text, number, weighted_sum
from oarf.words import listed

Test = Condition | Membership
_BELOW_ZERO = ("LogOnePlusNegative", "NegativePart")
_ABOVE_ZERO = ("LogOnePlus", "PositivePart")
_SIGNED = ("Slack", "SlackAfterQueues", "SlackPerStep", "Lateness", "TimeUntilDue", "CriticalRatio")


@dataclass(frozen=True)
class Leaf:
    number: int  # of the branch, from 1
    branch: Branch


@dataclass(frozen=True)
class Fork:
    """The first of ``ways`` whose tests all hold applies. The last has no test."""

    ways: tuple[tuple[tuple[Test, ...], Leaf | Fork], ...]


def tree_of(rule: Rule) -> Leaf | Fork | None:
    """Ask once what consecutive branches have in common. A textbook rule has no tree."""
    return _tree([(b.conditions, Leaf(at, b)) for at, b in enumerate(rule.branches, 1)])


def _tree(rest: list[tuple[tuple[Test, ...], Leaf]]) -> Leaf | Fork | None:
    """None if a candidate could pass all the branches by."""
    ways: list[tuple[tuple[Test, ...], Leaf | Fork]] = []
    while rest and rest[0][0]:
        first = rest[0][0][0]
        count = next((at for at, (tests, _) in enumerate(rest) if first not in tests), len(rest))
        if inner := _tree([(_without(tests, first), leaf) for tests, leaf in rest[:count]]):
            ways.append(((first,), inner))
            rest = [(_without(tests, _opposite(first)), leaf) for tests, leaf in rest[count:]]
        else:
            ways += rest[:count]
            rest = rest[count:]
    if not rest:
        return None
    return Fork((*ways, ((), rest[0][1]))) if ways else rest[0][1]


def _without(tests: tuple[Test, ...], known: Test | None) -> tuple[Test, ...]:
    return tuple(test for test in tests if test != known)


def _opposite(test: Test) -> Condition | None:
    if isinstance(test, Membership) or math.isfinite(test.below) == math.isfinite(test.at_least):
        return None
    if math.isfinite(test.below):
        return Condition(test.terms, at_least=test.below)
    return Condition(test.terms, below=test.at_least)


def formula(source: Input) -> str:
    return input_text(source).replace(source.about, label(source.about), 1).replace("/", " ÷ ")


def condition_words(test: Test) -> str:
    """A condition, with a scale that all its terms share taken into the bound."""
    if isinstance(test, Membership):
        return f"the {test.of.of} is in {test.of.name}"
    if flag := _flag_words(test):
        return flag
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
    left = [(t.coefficient, formula(t.input)) for t in terms]
    right: list[tuple[float, str]] = []
    if len(bounds) == 1 and any(c > 0 for c, _ in left):
        left, right = [p for p in left if p[0] >= 0], [(-c, text) for c, text in left if c < 0]
    limits = (f"{w} {weighted_sum(right + [(b, '')] * bool(b or not right))}" for w, b in bounds)
    return f"{weighted_sum(left)} is {' and '.join(limits) or 'anything'}"


def _is_flag(about: str) -> bool:
    return about in PROPERTIES and PROPERTIES[about].unit == "flag"


def _flag_words(test: Condition) -> str:
    """For a condition that only asks whether a flag is set."""
    if len(test.terms) != 1 or not _is_flag(test.terms[0].input.about):
        return ""
    (term,) = test.terms
    when_unset, when_set = (
        test.at_least <= value < test.below for value in (0, term.coefficient / term.input.scale)
    )
    if when_set == when_unset or term.input.transform != "Identity":
        return ""
    return f"“{label(term.input.about)}” {'holds' if when_set else 'does not hold'}"


def preference(term: Term) -> str:
    """Which candidates a term moves forward."""
    about, transform = term.input.about, term.input.transform
    low = (term.coefficient > 0) != (transform in _BELOW_ZERO)
    if _is_flag(about):
        return f"{'not ' * low}“{label(about)}”"
    side = " when below 0" if transform in _BELOW_ZERO else ""
    side = " when above 0" if transform in _ABOVE_ZERO and about in _SIGNED else side
    return f"{'low' if low else 'high'} {label(about)}{side}"


def by_strength(branch: Branch) -> list[Term]:
    return sorted(branch.terms, key=lambda term: -abs(term.coefficient))


def branch_words(rule: Rule, at: int) -> str:
    branch = rule.branches[at]
    tests = " and ".join(map(condition_words, branch.conditions))
    opening = (
        f"{'Otherwise, if' if at else 'If'} {tests}, it"
        if tests
        else "Otherwise it"
        if at
        else "It"
    )
    wishes = list(dict.fromkeys(preference(t) for t in by_strength(branch) if t.coefficient))
    for whole in [w.removesuffix(" when above 0") for w in wishes if w.endswith("above 0")]:
        if f"{whole} when below 0" in wishes:
            wishes = list(
                dict.fromkeys(whole if w.startswith(f"{whole} when") else w for w in wishes)
            )
    if not wishes:
        return f"{opening} gives the score {number(branch.constant)}."
    return f"{opening} favours {listed(wishes, most=len(wishes))}."


def properties_read(policy: Policy) -> list[Property]:
    abouts = [source.about for rule in policy.rules for source in rule.inputs]
    for defined in (one for rule in policy.rules for one in rule.classes):
        abouts += names_read(defined.test)
    return [PROPERTIES[about] for about in sorted(set(abouts)) if about in PROPERTIES]
