"""Runs the four stages."""

from __future__ import annotations

from oarf.reasoning.classes import Classes
from oarf.reasoning.derivation.beliefs import Belief
from oarf.reasoning.derivation.constraints import constraints
from oarf.reasoning.derivation.priorities import priorities, schemas
from oarf.reasoning.derivation.results import Derivation, objective_of
from oarf.reasoning.derivation.terms import reward_terms
from oarf.sim.objective import Pattern


def derive(classes: Classes, beliefs: list[Belief], patterns: tuple[Pattern, ...]) -> Derivation:
    classes.refuse_model_changes()
    observed = schemas(classes.names, beliefs)
    ranked = priorities(classes.names, beliefs)
    deduced = constraints(classes)
    terms = reward_terms(classes, beliefs, patterns)
    objective = objective_of(terms, deduced, ranked, patterns)
    return Derivation(
        tuple(observed),
        tuple(ranked),
        tuple(deduced),
        tuple(terms),
        objective,
        hard_rules=classes.shop.hard_rules,
    )
