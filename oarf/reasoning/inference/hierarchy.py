"""Completes ``rdfs:subClassOf`` and ``rdfs:subPropertyOf`` between named terms."""

from __future__ import annotations

from collections.abc import Iterable

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OWL, RDF, RDFS, Term
from oarf.reasoning.inference.clauses import Axiom, Clause, Pattern
from oarf.reasoning.inference.translation import X, Y, distinct


def hierarchy(axioms: Iterable[Axiom]) -> list[Clause]:
    """Return clauses for each step "every A is a B" that the axioms take, and for its chains."""
    clauses = []
    steps = set()
    for clause in (clause for axiom in axioms for clause in axiom.clauses):
        if (step := _step(clause)) and step not in steps:
            steps.add(step)
            narrower, relation, wider = step
            below = (Pattern(X, relation, narrower), distinct(X, wider))
            clauses.append(Clause((), Pattern(*step), clause.axiom))
            clauses.append(Clause(below, Pattern(X, relation, wider), clause.axiom))
    return clauses


def _step(clause: Clause) -> tuple[Term, NamedNode, Term] | None:
    match clause.body, clause.head:
        case (Pattern(a, RDF.type, NamedNode() as sub),), Pattern(b, RDF.type, NamedNode() as sup):
            is_step = a == b == X and sub not in (sup, OWL.Thing)
            return (sub, RDFS.subClassOf, sup) if is_step else None
        case (Pattern() as body,), Pattern() as head if body.arguments == head.arguments == (X, Y):
            is_step = body.predicate != head.predicate
            return (body.predicate, RDFS.subPropertyOf, head.predicate) if is_step else None
    return None
