"""A domain that is no shop: features of interest, whose properties an environment observes."""

from __future__ import annotations

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, RDF, SOSA, SSN, STANDARD, Term
from oarf.sim.shop import Shop

_OF_A_SHOP = (OARF.Shop, OARF.Machine, OARF.Product, OARF.Source)


class Domain(Shop):
    """What the derivation gets in place of a shop. It has no floor, and cannot be run."""

    def __post_init__(self) -> None:
        pass


def is_domain(ontology: Ontology) -> bool:
    """A file with machines or products but no ``oarf:Shop`` is a shop with a mistake."""
    wishes = ontology.pairs(OARF.about) or ontology.pairs(OARF.hasBelief)
    own = [one for one in ontology.instances(SOSA.ObservableProperty) if one not in OARF]
    return bool(wishes or own) and not any(map(ontology.instances, _OF_A_SHOP))


def features(ontology: Ontology) -> list[Term]:
    """What can be in a situation: the features of interest, and the members of users' classes."""
    found = {*ontology.instances(SOSA.FeatureOfInterest)}
    found |= {feature for feature, _ in ontology.pairs(SSN.hasProperty)}
    found |= {
        node
        for node, kind in ontology.pairs(RDF.type)
        if isinstance(node, NamedNode) and not node.value.startswith(STANDARD)
        if kind == OWL.Thing or not kind.value.startswith(STANDARD)
    }
    return sorted(found, key=str) or [ontology.iri]
