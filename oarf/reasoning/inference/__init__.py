"""Adds to an ontology what follows from it, by OWL 2 RL, datatype facets and SWRL."""

from __future__ import annotations

from pyoxigraph import NamedNode

from oarf.ontologies.graph import in_bulk
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL, RDF, is_reserved
from oarf.reasoning.inference import notes
from oarf.reasoning.inference.axioms import axioms_of, equality, individuals_of
from oarf.reasoning.inference.chaining import Chainer, Contradiction, NoFixedPoint
from oarf.reasoning.inference.clauses import Clause
from oarf.reasoning.inference.explanation import reason_for, reasons_for
from oarf.reasoning.inference.hierarchy import hierarchy
from oarf.sim.errors import Message, OarfError, Place


@in_bulk()
def infer(ontology: Ontology) -> None:
    """Infer in place. A contradiction, or inference that would never end, raises an OarfError."""
    axioms = axioms_of(ontology)
    clauses = [clause for axiom in axioms for clause in axiom.clauses] + hierarchy(axioms)
    if any(map(_ranges_over_everything, clauses)):
        for individual in individuals_of(ontology):
            ontology.insert((individual, RDF.type, OWL.Thing), None)
    engine = Chainer(ontology)
    try:
        # The shop's time unit may itself be inferred, and comparisons of times need it.
        engine.run([clause for clause in clauses if not _has_checks(clause)])
        engine.run([clause for clause in clauses if _has_checks(clause)])
        if OWL.sameAs in ontology.backward:
            engine.run(equality(ontology, _predicates(ontology, clauses)).clauses)
    except Contradiction as contradiction:
        reasons = reasons_for(ontology, contradiction.derivation)
        cause = "the ontology is inconsistent. These statements cannot all hold"
        listed = tuple(Message(str(reason)) for reason in reasons)
        raise OarfError(Message(cause, "change one:", Place(str(ontology.path)), listed)) from None
    except NoFixedPoint as stop:
        reason = reason_for(ontology, stop.clause.axiom)
        raise OarfError(
            "inference does not settle, and was stopped at "
            f"{reason.text or 'owl:sameAs'}, which {stop.symptom}.",
            "Narrow its conditions, or write its result to a property that it does not read.",
            reason.place,
        ) from None
    notes.name_gaps(ontology, axioms)
    notes.warn_of_floats(ontology, axioms)
    notes.warn_of_aliases(ontology)


def _has_checks(clause: Clause) -> bool:
    return len(clause.patterns) < len(clause.body)


def _ranges_over_everything(clause: Clause) -> bool:
    return any(pattern.value == OWL.Thing for pattern in clause.patterns)


def _predicates(ontology: Ontology, clauses: list[Clause]) -> list[NamedNode]:
    """Return every predicate that can state a fact about an individual."""
    used = dict.fromkeys([*ontology.backward, *(c.head.predicate for c in clauses if c.head)])
    return [RDF.type, OWL.differentFrom, *(p for p in used if not is_reserved(p))]
