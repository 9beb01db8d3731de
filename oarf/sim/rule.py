"""Rules: scorers of candidates. The lowest score wins; a tie goes to the first in the queue."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.formulas import Apply, Formula, Read, parse, replaced

LOG_FLOOR = 1e-6
# What each transform does to x, a property's value divided by the term's scale.
TRANSFORMS = {
    "Identity": "x",
    "Log": f"ln(max(x, {LOG_FLOOR:f}))",
    "LogOnePlus": "ln(1 + max(x, 0))",
    "LogOnePlusNegative": "ln(1 + max(-x, 0))",
    "LogAtLeastOne": "ln(max(x, 1))",
    "PositivePart": "max(x, 0)",
    "NegativePart": "max(-x, 0)",
}
# A property on this scale stays below a tenth of a point, so on a card it only breaks ties.
TIE_SCALE = 1e10
MOST_PARTS = 5  # the factors of a short rule, or the questions of a card
_parsed = cache(parse)


def transformed(transform: str, x: Formula) -> Formula:
    return replaced(_parsed(TRANSFORMS[transform]), lambda _: x)


@dataclass(frozen=True)
class Input:
    """A property, or a numeric order attribute, divided by ``scale`` and then transformed.

    With ``at_least``, it is a step instead: 1 from that value on, and 0 below it.
    """

    about: str
    transform: str = "Identity"
    scale: float = 1.0
    at_least: float | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        return _repr(self)

    def __post_init__(self) -> None:
        if self.at_least is not None and (self.transform, self.scale) != ("Identity", 1):
            raise OarfError(f"The bands of {self.about} take no scale or transform.")
        if self.transform not in TRANSFORMS:
            raise OarfError(
                f"There is no transform {self.transform!r}."
                f"{did_you_mean(self.transform, TRANSFORMS)}"
            )
        if not 0 < self.scale < math.inf:
            raise OarfError(
                f"The term about {self.about} has scale {self.scale}", "make it above 0."
            )

    @property
    def formula(self) -> Formula:
        x = Read(self.about)
        if self.at_least is not None:
            return Apply(">=", x, self.at_least)
        return transformed(self.transform, x if self.scale == 1 else Apply("/", x, self.scale))

    @property
    def breaks_ties(self) -> bool:
        return self.scale == TIE_SCALE and self.transform == "Identity"


@dataclass(frozen=True)
class Term:
    coefficient: float
    input: Input

    def __post_init__(self) -> None:
        if not math.isfinite(self.coefficient):
            raise OarfError(f"The term about {self.input.about} needs a finite coefficient.")


def size_of(terms: Iterable[Term]) -> int:
    """All the bands of a property count as one term, and a tie-break as none."""
    inputs = [term.input for term in terms if not term.input.breaks_ties]
    banded = {one.about for one in inputs if one.at_least is not None}
    return len(banded) + sum(one.at_least is None for one in inputs)


def sum_of(terms: Iterable[Term], constant: float = 0.0) -> Formula:
    products = [Apply("*", term.coefficient, term.input.formula) for term in terms]
    return Apply("+", constant, *products) if products else constant


@dataclass(frozen=True)
class Condition:
    """Holds when ``at_least`` ≤ the sum of ``terms`` < ``below``."""

    terms: tuple[Term, ...]
    below: float = math.inf
    at_least: float = -math.inf

    @property
    def test(self) -> Formula:
        total = sum_of(self.terms)
        return Apply("and", Apply(">=", total, self.at_least), Apply("<", total, self.below))


@dataclass(frozen=True)
class Membership:
    """Holds when the candidate's order or machine, or the shop, is in a class."""

    of: DefinedClass

    @property
    def test(self) -> Formula:
        return self.of.test


@dataclass(frozen=True)
class Branch:
    """Scores the candidates that meet all its ``conditions`` and no earlier branch's."""

    terms: tuple[Term, ...] = ()
    constant: float = 0.0
    conditions: tuple[Condition | Membership, ...] = ()

    def all_terms(self) -> Iterator[Term]:
        for condition in self.conditions:
            if isinstance(condition, Condition):
                yield from condition.terms
        yield from self.terms


@dataclass(frozen=True)
class Rule:
    """A tree of ``branches``, or the ``textbook`` rule of that name with its ``parameters``.

    With ``waits_up_to``, an order that is in process upstream and planned to come within that
    time is a candidate too; if it wins, the machine waits. With ``machines``, a sequencing rule
    decides only there, and another rule of the policy decides elsewhere.

    ``weighted_by`` is what a textbook rule reads as an order's weight: ``OrderWeight``,
    ``OrderQuantity``, a numeric attribute, or nothing (``""``), which makes every weight 1.

    Candidates are compared by tier before score: the members of each class of ``first`` in turn,
    then the others, and then the members of any class of ``last``, even if they are in ``first``
    too. The common queue is in the worst tier of its machines.

    With ``during``, it takes the place of its policy's general rule while that situation holds.
    Of several such rules, the first whose situation holds decides.
    """

    decides: Decision = Decision.SEQUENCING
    branches: tuple[Branch, ...] = ()
    textbook: str = ""
    parameters: tuple[float, ...] = ()
    waits_up_to: float = 0.0
    machines: tuple[str, ...] = ()
    # Digests are made from a rule's repr and record, which name these only when they are used.
    weighted_by: str = field(default="OrderWeight", repr=False)
    first: tuple[DefinedClass, ...] = field(default=(), repr=False)
    last: tuple[DefinedClass, ...] = field(default=(), repr=False)
    during: DefinedClass | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        return _repr(self)

    def __post_init__(self) -> None:
        if bool(self.branches) == bool(self.textbook):
            raise OarfError("A rule needs either branches or the name of a textbook rule.")
        if self.branches and self.branches[-1].conditions:
            raise OarfError(
                "The last branch of a rule has a condition, so some candidates would get no score",
                "add a last branch with none.",
            )
        if any(not branch.conditions for branch in self.branches[:-1]):
            raise OarfError(
                "A branch with no condition comes before others, which could never apply",
                "give it a condition or put it last.",
            )
        if not self.waits_up_to >= 0:
            raise OarfError(f"A rule waits up to {self.waits_up_to}", "make that 0 or more.")
        if (self.waits_up_to or self.machines) and self.decides != Decision.SEQUENCING:
            raise OarfError("Only a sequencing rule can wait, or hold at chosen machines.")
        if self.during and self.machines:
            raise OarfError(
                "A rule holds either at chosen machines or during a situation",
                "for both, give it branches whose conditions name the situation.",
            )
        if self.branches and self.weighted_by != "OrderWeight":
            raise OarfError("Only a textbook rule can be weighted by something", "use a term.")

    @property
    def size(self) -> int:
        """The number of a tree's terms, with those in conditions; a class counts as one."""
        tiers = len(self.first) + len(self.last) if self.branches else 0
        return tiers + sum(
            size_of(branch.all_terms()) + sum(isinstance(c, Membership) for c in branch.conditions)
            for branch in self.branches
        )

    @property
    def inputs(self) -> tuple[Input, ...]:
        found = (term.input for branch in self.branches for term in branch.all_terms())
        return tuple(dict.fromkeys(found))

    @property
    def branch_classes(self) -> tuple[DefinedClass, ...]:
        conditions = (condition for branch in self.branches for condition in branch.conditions)
        return tuple(dict.fromkeys(c.of for c in conditions if isinstance(c, Membership)))

    @property
    def classes(self) -> tuple[DefinedClass, ...]:
        """Every class that the rule reads, in its branches and its tiers, and its situation."""
        situation = filter(None, [self.during])
        return tuple(dict.fromkeys((*self.branch_classes, *self.first, *self.last, *situation)))

    @property
    def tiers(self) -> tuple[tuple[int, DefinedClass], ...]:
        """A candidate has the tier of the first of these classes that it is in, or else 0."""
        return (*((1, one) for one in self.last), *enumerate(self.first, -len(self.first)))


def stated(part: Any) -> dict[str, Any]:
    """The fields of a dataclass, less those with ``repr=False`` that hold their default."""
    values = ((one, getattr(part, one.name)) for one in fields(part))
    return {one.name: value for one, value in values if one.repr or value != one.default}


def _repr(part: Any) -> str:
    values = ", ".join(f"{name}={value!r}" for name, value in stated(part).items())
    return f"{type(part).__name__}({values})"


@dataclass(frozen=True)
class Policy:
    """A named set of rules, one for each kind of decision; a kind with none uses its default."""

    name: str
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        places = [
            (rule.decides, at, rule.during) for rule in self.rules for at in rule.machines or ("",)
        ]
        for decides, machine, during in places:
            if places.count((decides, machine, during)) > 1:
                where = f" at {machine}" if machine else f" during {during.name}" if during else ""
                raise OarfError(f"{self.name} has two rules for {decides.question}{where}.")

    def rule(self, decides: Decision) -> Rule | None:
        """The rule for a kind of decision, leaving aside those for machines or situations."""
        general = (rule for rule in self.rules if not (rule.machines or rule.during))
        return next((rule for rule in general if rule.decides == decides), None)

    def switches(self, decides: Decision) -> tuple[Rule, ...]:
        """The rules that take the general one's place in some situation."""
        return tuple(rule for rule in self.rules if rule.decides == decides and rule.during)

    def over(self, other: Policy) -> Policy:
        """This policy, with ``other``'s rules for the kinds of decision that it leaves open."""
        decided = {rule.decides for rule in self.rules if not (rule.machines or rule.during)}
        switched = {(rule.decides, rule.during) for rule in self.rules if rule.during}
        chosen = {machine for rule in self.rules for machine in rule.machines}
        kept = [
            replace(rule, machines=tuple(name for name in rule.machines if name not in chosen))
            for rule in other.rules
            if (rule.decides, rule.during) not in switched
            if rule.decides not in decided and not (rule.machines and {*rule.machines} <= chosen)
        ]
        return Policy(self.name, (*self.rules, *kept))

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)
