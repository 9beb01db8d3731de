"""Traces an inferred triple back to the statements behind it."""

from __future__ import annotations

from dataclasses import dataclass

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL, RDF, Triple
from oarf.reasoning.inference.clauses import Axiom, Origin
from oarf.sim.errors import Place


@dataclass(frozen=True)
class Reason:
    """A stated fact, axiom or rule."""

    text: str
    place: Place
    triple: Triple

    def __str__(self) -> str:
        return f"{self.text} ({self.place})"


def explain(ontology: Ontology, triple: Triple) -> list[Reason]:
    """Return statements from which a triple follows, premises first. A stated one is its own."""
    return reasons_for(ontology, triple) if triple in ontology else []


def reasons_for(ontology: Ontology, start: Triple | Origin) -> list[Reason]:
    found: list[Triple | Axiom] = []
    seen: set[Triple] = set()
    waiting: list[Triple | Origin | Axiom] = [start]
    while waiting:
        step = waiting.pop()
        if isinstance(step, Origin):
            waiting += [step.clause.axiom, *reversed(step.premises())]
        elif isinstance(step, Axiom):
            found.append(step)
        elif step not in seen and step[1:] != (RDF.type, OWL.Thing):
            seen.add(step)
            if isinstance(origin := ontology.origin(step), Origin):
                waiting.append(origin)
            else:
                found.append(step)
    reasons = (reason_for(ontology, each) for each in dict.fromkeys(found))
    return [reason for reason in reasons if reason.text]


def reason_for(ontology: Ontology, statement: Triple | Axiom) -> Reason:
    if isinstance(statement, Axiom):
        text, triple = statement.wording(), statement.triple
    else:
        words = ("a" if term == RDF.type else ontology.show(term) for term in statement)
        text, triple = " ".join(words), statement
    document = ontology.document(triple)
    place = Place(document.name) if document and document.built_in else ontology.place(*triple)
    return Reason(text, place, triple)
