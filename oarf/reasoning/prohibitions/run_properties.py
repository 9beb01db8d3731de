"""Names the axioms about properties that only a run gives values, which inference never meets."""

from __future__ import annotations

from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Triple
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import TRUE
from oarf.reasoning.classes.dependence import terms_of
from oarf.reasoning.classes.values import TheOrder
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.axioms import axioms_of
from oarf.reasoning.names import OBSERVED
from oarf.reasoning.prohibitions.demands import about

_LINKS = (OARF.forProduct, OARF.fromSource, OARF.atStep, OARF.atMachine)
_UNTRUE_OF_THEM = (OWL.InverseFunctionalProperty, OWL.SymmetricProperty, OWL.ReflexiveProperty)
_BETWEEN_PROPERTIES = (RDFS.subPropertyOf, OWL.equivalentProperty, OWL.inverseOf)


def note_unapplied(classes: Classes) -> None:
    ontology = classes.ontology
    for axiom in axioms_of(ontology):
        document = ontology.document(axiom.triple)
        if document and not document.built_in and _is_unapplied(classes, axiom.triple):
            cause = "is not applied to the orders of a run, whose properties are oarf's to set."
            remedy = "To define a class or forbid a choice by them, use a restriction."
            ontology.note(about(axiom, cause, remedy))


def _is_unapplied(classes: Classes, triple: Triple) -> bool:
    link, predicate, value = triple
    if predicate in _BETWEEN_PROPERTIES:
        are_ours = link in OARF and value in OARF and link != value
        return are_ours and any(term in _LINKS or term in OBSERVED for term in (link, value))
    if link not in _LINKS or predicate != RDFS.domain:
        return link in _LINKS and predicate == RDF.type and value in _UNTRUE_OF_THEM
    # A domain that nothing else defines only gives orders another name.
    cls = owl.expression(classes.ontology, value)
    is_defined = classes.compiler.dependence.is_of_a_run(*terms_of(cls))
    with classes.compiling(link):
        return is_defined and classes.compiler.member(cls, TheOrder()) != TRUE
