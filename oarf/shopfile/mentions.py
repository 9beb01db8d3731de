"""How a message points at an individual, even at one that has no name."""

from __future__ import annotations

from pyoxigraph import BlankNode, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, Term
from oarf.sim.errors import Message


def mention(ontology: Ontology, node: Term) -> str:
    """Return ``:early``, or for an unnamed individual ``an oarf:hasShift of :days``."""
    if holder := _holder(ontology, node):
        return f"an {ontology.show(holder[1])} of {ontology.show(holder[0])}"
    return "an unnamed individual" if isinstance(node, BlankNode) else ontology.show(node)


def placed(ontology: Ontology, node: Term, cause: str, *details: Term, remedy: str = "") -> Message:
    """Return a message at an individual's place, whose cause starts with that individual."""
    place = ontology.place(*(_holder(ontology, node) or (node, *details)))
    return Message(f"{mention(ontology, node)} {cause}", remedy, place)


def _holder(ontology: Ontology, node: Term) -> tuple[Term, NamedNode] | None:
    if not isinstance(node, BlankNode):
        return None
    links = (link for link in ontology.backward if link in OARF)
    return next(((one, link) for link in links for one in ontology.subjects(link, node)), None)
