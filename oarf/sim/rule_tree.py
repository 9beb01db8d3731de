"""A rule's list of branches as a tree, in which each test is asked once."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oarf.sim.formulas import evaluate
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Membership, Rule, sum_of

Test = Condition | Membership
Tests = tuple[Test, ...]


@dataclass(frozen=True)
class Leaf:
    number: int  # of the branch, from 1
    branch: Branch


@dataclass(frozen=True)
class Fork:
    """The first of ``ways`` whose tests all hold applies. The last has no test."""

    ways: tuple[tuple[Tests, Leaf | Fork], ...]


def tree_of(rule: Rule) -> Leaf | Fork | None:
    """Ask once what consecutive branches have in common. A textbook rule has no tree."""
    return _tree([(b.conditions, Leaf(at, b)) for at, b in enumerate(rule.branches, 1)])


def _tree(rest: list[tuple[Tests, Leaf]]) -> Leaf | Fork | None:
    """None if a candidate could pass all the branches by."""
    ways: list[tuple[Tests, Leaf | Fork]] = []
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


def _without(tests: Tests, known: Test | None) -> Tests:
    return tuple(test for test in tests if test != known)


def _opposite(test: Test) -> Condition | None:
    if isinstance(test, Membership) or math.isfinite(test.below) == math.isfinite(test.at_least):
        return None
    if math.isfinite(test.below):
        return Condition(test.terms, at_least=test.below)
    return Condition(test.terms, below=test.at_least)


def is_flag(about: str) -> bool:
    return about in PROPERTIES and PROPERTIES[about].unit == "flag"


def flag_asked(test: Condition) -> bool | None:
    """The value that a condition wants a flag to have, if that is all that it asks."""
    if len(test.terms) != 1 or not is_flag(test.terms[0].input.about):
        return None
    total = sum_of(test.terms)
    when_unset, when_set = (
        bool(test.at_least <= value < test.below)
        for value in (evaluate(total, lambda _: 0.0), evaluate(total, lambda _: 1.0))
    )
    return None if when_set == when_unset else when_set
