"""Finds properties on the wrong kind of individual, and links to the wrong kind of value.

The vocabulary says what is right, with ``schema:domainIncludes`` and ``schema:rangeIncludes``.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.quantities import TIME_PROPERTIES
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term, local_name
from oarf.ontologies.vocabulary import data_property, observables
from oarf.shopfile.floor.orders import STATED_OF_AN_ORDER
from oarf.shopfile.mentions import placed
from oarf.shopfile.validation.glossary import SCHEMA, either, glossary, is_unknown, nearest, terms
from oarf.sim.errors import Message

# What a user probably wanted who puts one of these on a part of the shop.
_MEANT = {
    "duration": OARF.takes,
    "dueDate": OARF.dueAfter,
    "timeAllowed": OARF.dueAfter,
    "orderWeight": OARF.weightMix,
    "orderQuantity": OARF.quantityMix,
    "setupTime": OARF.hasSetup,
    "stock": OARF.initialStock,
    "utilisation": OARF.targetUtilisation,
    "weight": OARF.weightMix,
    "priority": OARF.weightMix,
}
_TAKE_QUANTITIES = {*TIME_PROPERTIES, OARF.atMost, OARF.atLeast}
_PARTS = (
    *(OARF.Shop, OARF.Machine, OARF.SecondResource, OARF.Group, OARF.WorkArea, OARF.Vehicle),
    *(OARF.Source, OARF.Sink, OARF.Product, OARF.Step, OARF.Event, OARF.Market),
)


def misplaced(ontology: Ontology) -> Iterator[Message]:
    observed = {OARF[data_property(name)] for name in observables()}
    for term in terms().values():
        kinds = glossary().held(term, RDF.type)
        if OWL.Class not in kinds:
            for holder in ontology.subjects(RDF.type, term):
                yield _not_a(ontology, (holder, RDF.type, term), "class")
        if term not in ontology.backward:
            continue
        pairs = ontology.pairs(term)
        if OWL.Class in kinds or OWL.NamedIndividual in kinds:
            yield from (_not_a(ontology, (one, term, value), "property") for one, value in pairs)
        elif term in observed:
            is_of_orders = local_name(term) in STATED_OF_AN_ORDER
            for one, value in pairs:
                if is_of_orders and ontology.is_a(one, OARF.Order):
                    continue
                if ontology.is_stated((one, term, value)) or _is_renamed(ontology, one, term):
                    yield _only_observed(ontology, one, term)
        else:
            yield from _wrong_subjects(ontology, term, pairs)
            yield from _not_for_the_floor(ontology, term, pairs)
            yield from _wrong_values(ontology, term, pairs)


def _not_a(ontology: Ontology, triple: tuple[Term, NamedNode, Term], role: str) -> Message:
    term = triple[2] if role == "class" else triple[1]
    fitting = [one for one in terms().values() if local_name(one)[0].isupper() == (role == "class")]
    message = f"uses {ontology.show(term)} as a {role}, which it is not."
    return placed(
        ontology, triple[0], message, *triple[1:], remedy=nearest(ontology, term, fitting)
    )


def _is_renamed(ontology: Ontology, node: Term, term: NamedNode) -> bool:
    """Whether a part of the shop is given a value under another name of the property."""
    return any(ontology.is_a(node, kind) for kind in (*_PARTS, OARF.Order)) and any(
        (triple[1], RDFS.subPropertyOf, term) in ontology and ontology.is_stated(triple)
        for triple in ontology.about(node)
    )


def _only_observed(ontology: Ontology, node: Term, term: NamedNode) -> Message:
    remedy = _remedy(ontology, term, "Use it in a class definition.")
    if local_name(term) in STATED_OF_AN_ORDER and not _our_types(ontology, node):
        remedy = "If it is one order, give it the type oarf:Order."
    message = f"has {ontology.show(term)}, which is observed as the shop runs and cannot be set."
    return placed(ontology, node, message, term, remedy=remedy)


def _wrong_subjects(
    ontology: Ontology, term: NamedNode, pairs: list[tuple[Term, Term]]
) -> Iterator[Message]:
    kinds = glossary().held(term, SCHEMA.domainIncludes)
    for node in dict.fromkeys(node for node, _ in pairs):
        if not kinds or _fits(ontology, node, kinds):
            continue
        if ontology.is_a(node, OWL.Class):
            remedy = "State it of each individual, or in a restriction with owl:hasValue."
        elif ours := _our_types(ontology, node):
            remedy = f"It has no effect on an {ontology.show(ours[0])}."
        else:
            remedy = f"Give it a type.{nearest(ontology, node, _instances(ontology, kinds))}"
        message = f"has {ontology.show(term)}, which belongs on an {either(ontology, kinds)}."
        yield placed(ontology, node, message, term, remedy=remedy)


def _not_for_the_floor(
    ontology: Ontology, term: NamedNode, pairs: list[tuple[Term, Term]]
) -> Iterator[Message]:
    """Report a property of beliefs or rules that is stated on a part of the shop."""
    if glossary().held(term, SCHEMA.domainIncludes) or glossary().is_a(
        term, OWL.AnnotationProperty
    ):
        return
    for kind in _PARTS:
        members = (
            {} if (kind, term) == (OARF.Step, OARF.position) else ontology.holders(RDF.type, kind)
        )
        for node in dict.fromkeys(node for node, _ in pairs if node in members):
            message = f"has {ontology.show(term)}, which has no effect on an {ontology.show(kind)}."
            yield placed(
                ontology, node, message, term, remedy=_remedy(ontology, term, "Remove it.")
            )


def _remedy(ontology: Ontology, term: NamedNode, otherwise: str) -> str:
    meant = _MEANT.get(local_name(term))
    return f"Did you mean {ontology.show(meant)}?" if meant else otherwise


def _wrong_values(
    ontology: Ontology, term: NamedNode, pairs: list[tuple[Term, Term]]
) -> Iterator[Message]:
    kinds = glossary().held(term, SCHEMA.rangeIncludes)
    needs_literal = glossary().is_a(term, OWL.DatatypeProperty) and term not in _TAKE_QUANTITIES
    for node, value in pairs:
        if needs_literal and not isinstance(value, Literal):
            cause, remedy = "but that takes a number, or a text in quotes.", ""
        elif kinds and not _fits(ontology, value, kinds):
            cause, remedy = _why_not(ontology, value, kinds)
        else:
            continue
        message = f"has {ontology.show(term)} {ontology.show(value)}, {cause}"
        yield placed(ontology, node, message, term, value, remedy=remedy)


def _why_not(ontology: Ontology, value: Term, kinds: list[Term]) -> tuple[str, str]:
    """The cause and the remedy."""
    wanted, guess = either(ontology, kinds), nearest(ontology, value, _instances(ontology, kinds))
    if isinstance(value, Literal):
        return f"but that takes an {wanted}, named without quotes.", guess
    if ours := _our_types(ontology, value):
        return f"which is an {ontology.show(ours[0])} and not an {wanted}.", guess
    if ontology.is_a(value, OWL.Class):
        return "which is a class.", f"Name one individual: an {wanted}."
    if not isinstance(value, NamedNode):
        return "which has no type.", f"Start it with `a {wanted} ;`."
    if any(glossary().instances(kind) for kind in kinds):
        return f"which is not an {wanted}.", guess
    new = f"If {ontology.show(value)} is new, give it the type {wanted}."
    return f"but no {wanted} has that name.", f"{guess} {new}"


def _fits(ontology: Ontology, node: Term, kinds: list[Term]) -> bool:
    """Whether a node is of one of the kinds. A misspelt one passes, as it is reported elsewhere."""
    return any(ontology.is_a(node, kind) for kind in kinds) or any(
        map(is_unknown, [node, *ontology.held(node, RDF.type)])
    )


def _our_types(ontology: Ontology, node: Term) -> list[Term]:
    """The individual's oarf classes, the stated ones before the inferred."""
    return [kind for kind in ontology.held(node, RDF.type) if kind in OARF]


def _instances(ontology: Ontology, kinds: list[Term]) -> list[Term]:
    return [node for kind in kinds for node in ontology.instances(kind)]
