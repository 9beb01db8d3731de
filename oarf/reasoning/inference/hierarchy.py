"""Completes ``rdfs:subClassOf`` and ``rdfs:subPropertyOf`` between named terms."""

from __future__ import annotations

from collections.abc import Iterable

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OWL, RDF, RDFS, Term
from oarf.reasoning.inference.clauses import Axiom, Clause, Template
from oarf.reasoning.inference.translation import X, Y, distinct


def hierarchy(axioms: Iterable[Axiom]) -> list[Clause]:
    """Return clauses for each step "every A is a B" that the axioms take, and for its chains."""
    clauses = []
    steps = set()
    for clause in (clause for axiom in axioms for clause in axiom.clauses):
        if (step := _step(clause)) and step not in steps:
            steps.add(step)
            narrower, relation, wider = step
            below = (Template(X, relation, narrower), distinct(X, wider))
            clauses.append(Clause((), Template(*step), clause.axiom))
            clauses.append(Clause(below, Template(X, relation, wider), clause.axiom))
    return clauses


def _step(clause: Clause) -> tuple[Term, NamedNode, Term] | None:
    match clause.body, clause.head:
        case (Template(a, RDF.type, NamedNode() as sub),), Template(
            b, RDF.type, NamedNode() as sup
        ):
            is_step = a == b == X and sub not in (sup, OWL.Thing)
            return (sub, RDFS.subClassOf, sup) if is_step else None
        case (Template() as body,), Template() as head if (
            body.arguments == head.arguments == (X, Y)
        ):
            is_step = body.predicate != head.predicate
            return (body.predicate, RDFS.subPropertyOf, head.predicate) if is_step else None
    return None
