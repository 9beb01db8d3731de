"""Converts rules to vectors of numbers and back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from oarf.agents.search.sample import Sample
from oarf.sim.packing.program import Program
from oarf.sim.rule import Condition, Membership, Policy, Rule, Term

WAITING = {"TimeUntilArrival", "BottleneckWait"}


def weights(rule: Rule) -> np.ndarray:
    """For each branch, its constant and then its coefficients."""
    return np.array(
        [x for b in rule.branches for x in (b.constant, *(t.coefficient for t in b.terms))]
    )


def with_weights(rule: Rule, values: Iterable[float], keep: Iterable[bool] | None = None) -> Rule:
    """The rule with other weights, less the terms that ``keep`` leaves out."""
    given = iter(values)
    kept = iter(keep if keep is not None else [True] * len(weights(rule)))
    branches = []
    for branch in rule.branches:
        constant, _ = float(next(given)), next(kept)
        terms = zip(_filled(branch.terms, given), kept, strict=False)
        branches.append(
            replace(branch, constant=constant, terms=tuple(t for t, stays in terms if stays))
        )
    return replace(rule, branches=tuple(branches))


def _filled(terms: tuple[Term, ...], values: Iterator[float]) -> tuple[Term, ...]:
    return tuple(Term(float(next(values)), term.input) for term in terms)


def with_numbers(policy: Policy, program: Program, numbers: np.ndarray) -> Policy:
    """The policy whose program is ``program`` with these numbers."""
    rules = []
    for rule in policy.rules:
        given = iter(numbers[program.spots[rule] :].tolist())
        branches = []
        for branch in rule.branches:
            conditions: list[Condition | Membership] = []
            for condition in branch.conditions:
                at_least, below = next(given), next(given)
                if isinstance(condition, Membership):
                    next(given)
                    conditions.append(condition)
                else:
                    conditions.append(Condition(_filled(condition.terms, given), below, at_least))
            constant = next(given)
            terms = _filled(branch.terms, given)
            branches.append(
                replace(branch, conditions=tuple(conditions), constant=constant, terms=terms)
            )
        rules.append(replace(rule, branches=tuple(branches)))
    return Policy(policy.name, tuple(rules))


def places(rule: Rule, program: Program) -> tuple[list[int], dict[Any, list[int]]]:
    """The positions in a program's numbers of a rule's weights, and of each of its conditions.

    A condition goes by the path of tests that ends in it, and has a copy in each branch under it.
    """
    at, of_conditions = program.spots[rule], defaultdict(list)
    of_weights: list[int] = []
    for branch in rule.branches:
        for depth, condition in enumerate(branch.conditions, 1):
            if isinstance(condition, Condition):
                of_conditions[branch.conditions[:depth]].append(at)
            at += 2 + (len(condition.terms) if isinstance(condition, Condition) else 1)
        of_weights += range(at, at + 1 + len(branch.terms))
        at += 1 + len(branch.terms)
    return of_weights, of_conditions


def two_digits(values: np.ndarray) -> np.ndarray:
    plain = np.where(np.isfinite(values) & (values != 0), values, 1.0)
    exponent = np.floor(np.log10(np.abs(plain))) - 1
    up, down = 10.0 ** np.maximum(exponent, 0), 10.0 ** np.maximum(-exponent, 0)
    return np.where(plain == values, np.round(plain * down / up) * up / down, values)


def is_round(rule: Rule) -> bool:
    coefficients = weights(rule)[is_term(rule)]
    return np.allclose(two_digits(coefficients), coefficients, rtol=1e-12, atol=0)


def is_term(rule: Rule) -> np.ndarray:
    """Which of a rule's weights are coefficients, not constants."""
    return np.array([at > 0 for branch in rule.branches for at in range(1 + len(branch.terms))])


def twins(rule: Rule) -> Iterator[tuple[int, int, bool]]:
    """Each two weights of one branch and property, and whether only one is of the part below 0."""
    first = 1
    for branch in rule.branches:
        inputs = [(at, term.input) for at, term in enumerate(branch.terms, first)]
        for (at, one), (other_at, other) in combinations(inputs, 2):
            if one.about == other.about and one.at_least is other.at_least is None:
                yield at, other_at, ("Negative" in one.transform) != ("Negative" in other.transform)
        first += 1 + len(branch.terms)


def sharpened(rule: Rule, sample: Sample) -> Rule:
    """Normalise a rule's scores, which changes no choice, so that tuning steps are comparable."""
    values, constants = weights(rule), ~is_term(rule)
    values[constants] -= values[constants][-1]
    return with_weights(rule, values * sample.sharpness(sample.design(rule) @ values))


def without(rule: Rule, names: set[str]) -> Rule:
    """The rule less its terms about these properties. If none weighs the wait, it stops waiting."""
    branches = tuple(
        replace(branch, terms=tuple(term for term in branch.terms if term.input.about not in names))
        for branch in rule.branches
    )
    waits = any(term.input.about in WAITING for branch in branches for term in branch.terms)
    return replace(rule, branches=branches, waits_up_to=rule.waits_up_to if waits else 0.0)


def with_rule(policy: Policy, rule: Rule) -> Policy:
    """The policy with ``rule`` in place of the one that decides the same thing."""
    others = (r for r in policy.rules if (r.decides, r.machines) != (rule.decides, rule.machines))
    return Policy(policy.name, tuple(sorted((*others, rule), key=lambda one: one.decides)))
