"""What the four stages give."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from oarf.ontologies.terms import Term, Triple
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.hard_rules import HardRule
from oarf.sim.objective import Constraint, Cost, Objective, Pattern
from oarf.sim.wording import inequality_text, number, reward_text


@dataclass(frozen=True)
class Grounds:
    """Why something was derived: ``reasons`` in words, and the statements that they rest on."""

    reasons: tuple[str, ...]
    source: Term | None = field(default=None, repr=False)
    facts: tuple[Triple, ...] = field(default=(), repr=False)

    def plus(self, reason: str, *facts: Triple) -> Grounds:
        return replace(self, reasons=(*self.reasons, reason), facts=(*self.facts, *facts))


@dataclass(frozen=True)
class Schema:
    """Stage 1: the concepts that a kind of decision observes, each with its properties.

    A domain that is no shop has one schema, with no kind of decision.
    """

    decides: Decision | None
    concepts: dict[str, tuple[str, ...]]
    classes: tuple[DefinedClass, ...]


@dataclass(frozen=True)
class Contribution:
    """What one belief adds to a priority. An inferred one says ``how`` it got there."""

    belief: str
    sign: int
    amount: float
    how: str = ""
    source: Term | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Priority:
    """Stage 2: the sum of the importances of the beliefs about a property."""

    about: str
    priority: float
    beliefs: tuple[Contribution, ...]
    term: Term = field(repr=False)


@dataclass(frozen=True)
class DerivedConstraint:
    """Stage 3: a constraint. ``settled`` says why no rule bears on it, if that is so.

    A target is measured as utilisation, and shown as working time ``of_available_time``.
    """

    constraint: Constraint
    grounds: Grounds
    settled: str = ""
    of_available_time: bool = False

    @property
    def inequality(self) -> str:
        if not self.of_available_time:
            return inequality_text(self.constraint)
        machine = ", ".join(self.constraint.measure.machines)
        return f"{number(self.constraint.bound)} × available time − WorkingTime of {machine} ≤ 0"


@dataclass(frozen=True)
class RewardTerm:
    """Stage 4: a cost, for the objective or only for the training reward of one ``decision``."""

    cost: Cost
    decision: Decision | None
    grounds: Grounds


@dataclass(frozen=True)
class Reward:
    """The reward for a kind of decision, in a situation or (if that is empty) outside all."""

    decision: Decision | None
    situation: str
    formula: str  # the reward in words
    costs: tuple[Cost, ...]  # their sum, negated, is the reward


def reward_for(
    objective: Objective, decision: Decision | None, holding: list[DefinedClass]
) -> Reward:
    """The reward while exactly the situations ``holding`` hold."""
    active = [None, *holding]
    costs = tuple(cost for cost in objective.reward(decision) if cost.measure.during in active)
    return Reward(decision, " and ".join(one.name for one in holding), reward_text(costs), costs)


@dataclass(frozen=True)
class Derivation:
    """The four stages for one shop. Iterating over it gives the rewards.

    ``objective`` is what agents use. If the file at ``path`` is ``edited``, it has the
    user's edits. The file is ``stale`` if the shop has changed since; those changes count too.
    """

    schemas: tuple[Schema, ...]  # what each kind of decision observes
    priorities: tuple[Priority, ...]  # the highest first
    constraints: tuple[DerivedConstraint, ...]
    terms: tuple[RewardTerm, ...]  # a cost for each belief
    objective: Objective
    path: Path | None = None
    edited: bool = False
    stale: bool = False
    hard_rules: tuple[HardRule, ...] = ()

    @property
    def formula(self) -> str:
        """Minus the objective by which rules are judged."""
        return reward_text(self.objective.costs)

    @property
    def situations(self) -> list[DefinedClass]:
        costs = (*self.objective.costs, *(cost for _, cost in self.objective.training))
        return list(dict.fromkeys(cost.measure.during for cost in costs if cost.measure.during))

    @property
    def rewards(self) -> list[Reward]:
        """A reward for each kind of decision, outside all situations and in each that matters."""
        found = []
        for schema in self.schemas:
            named = {cost.measure.during for cost in self.objective.reward(schema.decides)}
            cases = [[], *([one] for one in self.situations if one in named)]
            found += [reward_for(self.objective, schema.decides, case) for case in cases]
        return found

    def __iter__(self) -> Iterator[Reward]:
        return iter(self.rewards)


def objective_of(
    terms: list[RewardTerm],
    constraints: list[DerivedConstraint],
    priorities: list[Priority],
    patterns: tuple[Pattern, ...],
) -> Objective:
    return Objective(
        costs=tuple(term.cost for term in terms if term.decision is None),
        constraints=tuple(deduced.constraint for deduced in constraints),
        training=tuple((term.decision, term.cost) for term in terms if term.decision is not None),
        priorities=tuple((one.about, one.priority) for one in priorities),
        patterns=patterns,
    )
