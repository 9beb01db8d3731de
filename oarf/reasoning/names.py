"""Joins the terms of an ontology to the names that the frozen shop and the kernel use."""

from __future__ import annotations

from functools import cached_property
from typing import cast

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, SOSA, Term, local_name
from oarf.ontologies.vocabulary import data_property
from oarf.reasoning.domain import Domain, features
from oarf.reasoning.own_terms import OwnTerms
from oarf.sim.decisions import Decision
from oarf.sim.errors import did_you_mean
from oarf.sim.naming import spelling
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import Shop

# The data properties whose values exist only while the shop runs.
OBSERVED: dict[Term, str] = {OARF[data_property(name)]: name for name in (*PROPERTIES, *MEASURABLE)}
_PROPERTY_OF: dict[Term, str] = {**OBSERVED, **{OARF[name]: name for name in OBSERVED.values()}}


class Names:
    """The names of one shop's parts, properties and order attributes."""

    def __init__(self, ontology: Ontology, shop: Shop) -> None:
        self.ontology, self.shop = ontology, shop
        self.is_domain = isinstance(shop, Domain)
        # What can be in a situation: the shop, or the features of a domain.
        self.wholes = features(ontology) if self.is_domain else ontology.instances(OARF.Shop)[:1]
        self.shop_node = self.wholes[0]
        self.own = OwnTerms(ontology, self.is_domain)
        self.machines = self._parts(OARF.Machine, OARF.SecondResource)
        self.groups = self._parts(OARF.Group)
        self.products = self._parts(OARF.Product)
        self.orders: dict[Term, str] = {
            node: local_name(node)
            for node in ontology.instances(OARF.Order)
            if isinstance(node, NamedNode)
        }
        self.sources = self._parts(OARF.Source)
        # The shop knows an order's own steps as a product that is named after the order.
        self.own_routes = {
            node: name for node, name in self.orders.items() if ontology.held(node, OARF.hasStep)
        }

    def _parts(self, *classes: NamedNode) -> dict[Term, str]:
        shop = self.shop
        known = {*shop.members, *shop.product, *(source.name for source in shop.sources)}
        nodes = (node for cls in classes for node in self.ontology.instances(cls))
        return {node: local_name(node) for node in nodes if local_name(node) in known}

    @cached_property
    def attributes(self) -> dict[str, bool]:
        """The user's own order attributes, each with whether it is a number rather than text."""
        stated = (pair for product in self.shop.products for pair in product.attributes)
        columns = self.shop.orders.attributes if self.shop.orders is not None else {}
        return {name: not isinstance(value, str) for name, value in stated} | {
            name: column.dtype.kind in "fiub" for name, column in columns.items()
        }

    def texts_of(self, attribute: str) -> set[str]:
        """The values that a text attribute has among the shop's products and orders."""
        stated = (dict(product.attributes).get(attribute, "") for product in self.shop.products)
        columns = self.shop.orders.attributes if self.shop.orders is not None else {}
        return {*map(str, stated), *map(str, set(columns.get(attribute, ())))}

    def attribute(self, term: Term) -> str | None:
        """The order attribute that a term of the user's stands for, by its name or its label."""
        if term in OARF or not isinstance(term, NamedNode) or term in self.own.with_formula:
            return None
        if (name := local_name(term)) in self.attributes:
            return name
        loosely = {spelling(attribute): attribute for attribute in self.attributes}
        spellings = map(spelling, (name, *self.ontology.labels(term)))
        return next((loosely[spelt] for spelt in spellings if spelt in loosely), None)

    def property(self, term: Term) -> str | None:
        """The property, built in or the user's own, or the attribute that a term stands for."""
        for same in (term, *self.ontology.values(term, OWL.sameAs)):
            if same in _PROPERTY_OF:
                return _PROPERTY_OF[same]
        return self.attribute(term) or self.own.name(term)

    def is_own(self, name: str | None) -> bool:
        """Whether a name is that of a property of the user's own, and not of an attribute."""
        return name in self.own.terms and name not in self.attributes

    def is_formula(self, term: Term) -> bool:
        """Whether a term's values come from a formula or, in a domain, from the environment."""
        own = self.own
        if not (own.with_formula or self.is_domain) or term in own.computed:
            return False
        name = self.property(term) or ""
        is_stated = self.is_domain and term in self.ontology.backward
        return self.is_own(name) and own.terms[name] not in own.computed and not is_stated

    def readable(self, graph: Ontology, node: Term, predicate: NamedNode) -> str:
        """The name of a node's property, which must be a number that the kernel can read."""
        if (term := our_value(graph, node, predicate)) is None:
            raise graph.error(node, f"{graph.show(node)} needs {graph.show(predicate)}.")
        name = self.property(term) or ""
        if name in PROPERTIES or self.attributes.get(name) or self.is_own(name):
            return name
        self.refuse_own(graph, node, predicate, f"has {graph.show(predicate)}")
        message = (
            f"{graph.show(node)} has {graph.show(predicate)} {graph.show(term)}, which is neither "
            "a property that can be read as the shop runs nor a numeric order attribute."
        )
        hint = did_you_mean(local_name(term), {*PROPERTIES, *self.attributes} - {name})
        raise graph.error(node, message + hint, predicate)

    def refuse_own(self, graph: Ontology, node: Term, predicate: NamedNode, verb: str) -> None:
        """Refuse a node's property if the user has declared it, and it is no order attribute."""
        term = our_value(graph, node, predicate)
        kinds = (OWL.DatatypeProperty, SOSA.ObservableProperty)
        if term and not self.property(term) and any(self.ontology.is_a(term, k) for k in kinds):
            raise graph.error(
                node,
                f"{graph.show(node)} {verb} {graph.show(term)}, a property of your own, of which "
                "no product, order or machine has a value.",
                predicate,
                remedy="Give it an oarf:formula, or say with owl:sameAs which of oarf's it is.",
            )

    def property_node(self, name: str) -> NamedNode:
        """The term by which written files speak of a property or an order attribute."""
        if name not in self.attributes:
            return cast(NamedNode, self.own.terms.get(name, OARF[name]))
        declared = self.ontology.instances(OWL.DatatypeProperty)
        own = (t for t in declared if isinstance(t, NamedNode) and self.attribute(t) == name)
        return next(own, self.ontology.namespace[name])

    def machine_nodes(self, names: tuple[str, ...]) -> list[Term]:
        return [node for node, name in self.machines.items() if name in names]

    def machines_behind(self, term: Term) -> list[str]:
        """The machines that a machine or a group stands for; none for anything else."""
        name = self.machines.get(term) or self.groups.get(term)
        return [machine.name for machine in self.shop.members[name]] if name else []

    def machines_at(self, graph: Ontology, node: Term) -> tuple[str, ...]:
        """The machines to which ``oarf:atMachine`` confines a node."""
        found = set()
        for term in graph.values(node, OARF.atMachine):
            if not (behind := self.machines_behind(term)):
                hint = did_you_mean(local_name(term), self.shop.members)
                message = f"{graph.show(term)} is not a machine or a group of the shop.{hint}"
                raise graph.error(node, message, OARF.atMachine)
            found.update(behind)
        return tuple(sorted(found))


def our_values(graph: Ontology, node: Term, predicate: NamedNode) -> list[Term]:
    """A node's values, leaving out the user's ``owl:sameAs`` aliases of oarf terms."""
    return [
        value
        for value in graph.values(node, predicate)
        if value in OARF or not any(same in OARF for same in graph.held(value, OWL.sameAs))
    ]


def our_value(graph: Ontology, node: Term, predicate: NamedNode) -> Term | None:
    values = our_values(graph, node, predicate)
    return values[0] if len(values) == 1 else graph.value(node, predicate)


def one_of(graph: Ontology, node: Term, predicate: NamedNode, choices: list[str]) -> str | None:
    """The local name of a node's value, which must be one of the vocabulary's ``choices``."""
    if (value := our_value(graph, node, predicate)) is None:
        return None
    if value not in OARF or local_name(value) not in choices:
        message = f"{graph.show(node)} has {graph.show(predicate)} {graph.show(value)}."
        hint = f"{did_you_mean(local_name(value), choices)} Use one of: {', '.join(choices)}."
        raise graph.error(node, message + hint, predicate)
    return local_name(value)


def decision_of(graph: Ontology, node: Term, predicate: NamedNode) -> Decision | None:
    name = one_of(graph, node, predicate, [kind.term for kind in Decision])
    return Decision[name.upper()] if name else None


def refuse_others(graph: Ontology, node: Term, kind: str, allowed: str) -> None:
    """Refuse any ``oarf:`` property of a node that is not among the ``allowed`` local names."""
    names = [*allowed.split(), "reason", "derivedFrom", "digest", "shopDigest", "revision"]
    for triple in graph.about(node):
        predicate = triple[1]
        if predicate in OARF and local_name(predicate) not in names and graph.is_stated(triple):
            message = f"{graph.show(node)} is {kind}, which takes no {graph.show(predicate)}."
            hint = did_you_mean(local_name(predicate), names) or " Remove it."
            raise graph.error(node, message + hint, predicate)
