"""Refuses statements that look like beliefs or limits, but that derivation would ignore."""

from __future__ import annotations

from collections.abc import Collection

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, Term

_DERIVED = (OARF.Constraint, OARF.RewardFunction, OARF.RewardTerm, OARF.InferredBelief)
_OF_BELIEFS_AND_LIMITS = (OARF.importance, OARF.atMost, OARF.atLeast, OARF.about, OARF.costPerUnit)


def refuse_misplaced(ontology: Ontology, beliefs: Collection[Term]) -> None:
    derived = [node for kind in _DERIVED for node in ontology.instances(kind)]
    derived += [node for node, _ in ontology.pairs(OARF.priority)]
    if derived:
        message = (
            f"{ontology.show(derived[0])} is stated here, but constraints, rewards and priorities "
            "are derived. State an oarf:Limit or a belief instead, or edit the rewards file."
        )
        raise ontology.error(derived[0], message)
    in_rules = {
        node
        for link in (OARF.hasTerm, OARF.hasCondition, OARF.hasBand)
        for _, node in ontology.pairs(link)
    }
    kinds = (OARF.Belief, OARF.Limit, OARF.Pattern, OARF.Term, OARF.Condition)
    for predicate in _OF_BELIEFS_AND_LIMITS:
        for node, _ in ontology.pairs(predicate):
            if (
                node not in in_rules
                and node not in beliefs
                and not any(ontology.is_a(node, kind) for kind in kinds)
            ):
                message = (
                    f"{ontology.show(node)} has {ontology.show(predicate)}, but is neither a "
                    "belief nor a limit. Give it a type, such as oarf:NegativeBelief."
                )
                raise ontology.error(node, message, predicate)
