"""Users' own order attributes: any data property of theirs that has a value on a product."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Literal as OneOf

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import (
    OWL,
    RDFS,
    STANDARD,
    as_duration,
    as_number,
    as_truth,
    local_name,
)
from oarf.ontologies.vocabulary import observables
from oarf.shopfile.floor.individuals import Individual, individuals
from oarf.sim.distributions import FAMILIES, Distribution, constant, parse_distribution
from oarf.sim.errors import OarfError, nearest
from oarf.sim.units import TIME_HINT

Kind = OneOf["number", "text"]
_TAKEN = ("product", "source", "order", "machine")


def order_attributes(ontology: Ontology) -> dict[str, Kind]:
    """Return the name of each attribute, and whether it holds numbers or text."""
    kinds: dict[str, Kind] = {}
    for product in individuals(ontology, "Product"):
        for name, value in attributes_of(product):
            kind: Kind = "text" if isinstance(value, str) else "number"
            if kinds.setdefault(name, kind) != kind:
                raise product.error(
                    f"has a {kind} for {name}, but another product has a {kinds[name]}",
                    remedy="use one kind for all.",
                )
    return dict(sorted(kinds.items()))


def declared_attributes(ontology: Ontology) -> list[str]:
    """The names of the user's data properties, which columns of an order table may fill."""
    links = (
        link for link in ontology.instances(OWL.DatatypeProperty) if isinstance(link, NamedNode)
    )
    return [local_name(link) for link in links if is_attribute(ontology, link)]


def attributes_of(product: Individual) -> tuple[tuple[str, Distribution | str], ...]:
    links = product.ontology.forward.get(product.node, ())
    return own_values(product, [link for link in links if is_attribute(product.ontology, link)])


def own_values(
    product: Individual, links: Collection[NamedNode]
) -> tuple[tuple[str, Distribution | str], ...]:
    """The numbers, distributions and texts that a product or an order has for these links."""
    ontology = product.ontology
    attributes: dict[str, Distribution | str] = {}
    for _, link, value in ontology.about(product.node):
        if not isinstance(value, Literal) or link not in links:
            continue
        name = local_name(link)
        if name in attributes:
            raise product.error(
                f"has several values of the order attribute {name}", remedy="keep one."
            )
        if name in _TAKEN or name[:1].upper() + name[1:] in observables():
            raise product.error(
                f"has the attribute {name}, a name that oarf uses",
                remedy="rename it, or make it an rdfs:subPropertyOf the oarf property it means.",
            )
        try:
            attributes[name] = _value(ontology, value)
        except OarfError as error:
            raise product.blamed(error, ontology.show(link)) from None
    return tuple(sorted(attributes.items()))


def is_attribute(ontology: Ontology, link: NamedNode) -> bool:
    """A property that is another name for one of ours, or a mere annotation, is not."""
    wider = [link, *ontology.held(link, RDFS.subPropertyOf)]
    return not ontology.is_a(link, OWL.AnnotationProperty) and not any(
        one.value.startswith(STANDARD) and one != OWL.topDataProperty for one in wider
    )


def _value(ontology: Ontology, literal: Literal) -> Distribution | str:
    if as_duration(literal):
        if (time := ontology.as_time(literal)) is None:
            raise OarfError(f"It is {ontology.why_no_time(literal)}.", TIME_HINT)
        return constant(time)
    for number in (as_number(literal), as_truth(literal)):
        if number is not None:
            return constant(number)
    # "unifrom(1, 5)" is a misspelt distribution, but "Steel (304)" is a text.
    call = re.fullmatch(r"\s*([A-Za-z]+)(\s*)\(.*\)\s*", literal.value)
    known = [*FAMILIES, "choice"]
    if call and (call[1].lower() in known or (not call[2] and nearest(call[1], known))):
        return parse_distribution(literal.value)
    return literal.value
