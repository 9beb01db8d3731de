"""Checks axioms against orders, steps, machines and the shop, as they meet in a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyoxigraph import BlankNode

from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, operands
from oarf.reasoning.classes.dependence import Dependence, terms_of
from oarf.reasoning.classes.possibility import can_hold
from oarf.reasoning.classes.values import Named, TheOrder, Uncompilable, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.axioms import axioms_of
from oarf.reasoning.inference.clauses import Axiom
from oarf.reasoning.prohibitions.demands import (
    CHANGING,
    NEVER,
    Demand,
    Denial,
    Inclusion,
    about,
    asks_for_a_value,
    bounded_measure,
    demands_of,
    is_definition,
    names_in_rule,
)
from oarf.reasoning.prohibitions.probe import ROUTE_LINKS, Probe
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Formula, leaves
from oarf.sim.hard_rule_scope import is_about_a_place
from oarf.sim.visibility import changing
from oarf.sim.wording import formula_text

_OF_ORDERS = (OARF.forProduct, OARF.fromSource)


@dataclass(frozen=True)
class Prohibition:
    """The ``axiom`` says that ``test`` never holds, and that depends on what agents decide.

    ``involving`` tests that a choice involves what the axiom speaks of. For the shop it is None.
    """

    axiom: Axiom
    test: Formula
    involving: Formula | None


class Prohibitions:
    def __init__(self, classes: Classes) -> None:
        self.names, self.ontology, self.shop = classes.names, classes.ontology, classes.shop
        self.parts = classes.compiler.parts
        self.dependence = Dependence(self.names, ROUTE_LINKS)
        floor = (self.names.shop_node, *self.names.machines)
        self.measured: tuple[Value, ...] = (TheOrder(), *map(Named, floor))

    def probe(
        self, named: Iterable[Term], axiom: Axiom | None = None, is_strict: bool = False
    ) -> Probe:
        """A compiler for an axiom that names these terms."""
        found, dependence = {*named}, self.dependence
        for term in dependence.closure(*found):
            found.add(term)
            for whole in dependence.definitions(term):
                found.update(owl.names_in(whole))
            for rule, _ in dependence.rules_for(term):
                found.update(names_in_rule(rule))
        return Probe(self.parts, dependence, found, axiom, is_strict)

    def of_axioms(self) -> Iterator[Prohibition]:
        """Yield all but the ways into ``oarf:Forbidden`` of orders, machines and the shop.

        An axiom that forbids a choice but cannot be compiled is an error.
        """
        for axiom in axioms_of(self.ontology):
            document = self.ontology.document(axiom.triple)
            for demand in (
                () if document and document.built_in else demands_of(axiom, self.dependence)
            ):
                yield from self._of_demand(axiom, demand)

    def _of_demand(self, axiom: Axiom, demand: Demand) -> Iterator[Prohibition]:
        read = self.dependence.closure(*demand.terms)
        if not any(map(self.dependence.is_of_a_run, read)):
            return
        can_change = not read.isdisjoint(CHANGING)
        try:
            breaches = {*self._breaches(axiom, demand, read)}
        except Uncompilable as why:
            cause = f"cannot be tested as the shop runs: {why}."
            if OARF.atMachine in read or (can_change and isinstance(demand, Denial)):
                raise OarfError(about(axiom, cause, "Reword it or remove it.")) from None
            if can_change:
                self.ontology.note(about(axiom, f"is not enforced, as it {cause}", ""))
            return
        cases = {(case, who) for breach, who in breaches for case in operands("or", breach)}
        is_description = isinstance(demand, Inclusion) and self._describes(axiom, demand, read)
        link, predicate, value = axiom.triple
        # A named domain or range only gives things another name.
        is_demanding = link in _OF_ORDERS and isinstance(value, BlankNode)
        is_noted = predicate in (RDFS.domain, RDFS.range) and not is_demanding
        for case, who in sorted(cases, key=repr):
            if case == FALSE or not can_hold(self.shop, all_of([case, who or TRUE])):
                continue
            is_ban = is_about_a_place(case) or (changing(case) and not is_description)
            if is_ban or (demand.is_explicit and who != TRUE):
                yield Prohibition(axiom, case, who)
            elif leaves(case) and not is_noted:
                cause = f"is not enforced: nothing keeps out the case that {formula_text(case)}."
                remedy = "If that case must not occur, change the shop or the classes."
                self.ontology.note(about(axiom, cause, remedy))
                is_noted = True
            elif OARF.atMachine in demand.terms and not (is_description or is_noted):
                yield Prohibition(axiom, case, who)

    def _describes(self, axiom: Axiom, demand: Inclusion, read: set[Term]) -> bool:
        """Whether an axiom relates two definitions, and so may hold by the meaning of their terms.

        "No late order is early" is always true, but the compiler cannot prove it.
        """
        both_change = OARF.inShop not in read and all(
            not self.dependence.closure(*terms_of(side)).isdisjoint(CHANGING)
            for side in (demand.narrower, demand.wider)
        )
        return both_change or is_definition(axiom, demand.narrower)

    def _breaches(
        self, axiom: Axiom, demand: Demand, read: set[Term]
    ) -> Iterator[tuple[Formula, Formula | None]]:
        """Yield each way to break a demand, with the test that a choice involves its subject."""
        if isinstance(demand, Denial):
            yield from demand.breaches(self.probe(demand.names, axiom), self.measured)
            return
        narrower, wider, predicate = demand.narrower, demand.wider, axiom.triple[1]
        if bounded_measure(wider) and predicate in (RDFS.subClassOf, RDF.type):
            return
        is_strict = False
        if isinstance(wider, owl.Not):
            # "Order DisjointWith Breakdown" sorts things into kinds, and forbids nothing.
            is_strict = any(map(self._is_kind, (narrower, wider.part)))
        elif wider not in NEVER and not self._is_of_a_run(wider):
            return  # It only adds facts about its members, such as their customer.
        probe = self.probe(demand.names, axiom, is_strict)
        is_of_routes = not read.isdisjoint(ROUTE_LINKS)
        if is_of_routes and predicate == RDFS.range:
            return
        is_applied = wider in NEVER and predicate in (RDFS.subClassOf, OWL.equivalentClass)
        subjects = [*(() if is_applied else self.measured)]
        if not (is_of_routes and asks_for_a_value(wider)):
            subjects += self.other_subjects(read, narrower)
        elif not self._is_about_orders(probe, narrower):
            return  # "Each step runs on some machine" excludes none.
        for subject in subjects:
            if (breach := demand.breach(probe, subject)) != FALSE:
                yield breach, probe.involving(subject)
        if OARF.atMachine in terms_of(wider) and isinstance(narrower, owl.Named):
            self._note_if_empty(probe, axiom, narrower)

    def other_subjects(self, read: set[Term], narrower: owl.Expression = owl.THING) -> list[Value]:
        """The steps, products and other things that an axiom may speak of."""
        names, ontology = self.names, self.ontology
        users = {*self.parts.steps, *ontology.instances(OARF.Alternative), *names.products}
        found = {node for term in read for node in ontology.instances(term)}
        found &= {*users, *names.sources, *names.groups}
        found |= users if not read.isdisjoint(ROUTE_LINKS) else set()
        found |= names.products.keys() if self.shop.market else set()
        found -= names.orders.keys()
        found |= {node for part in owl.parts_of(narrower) for node in getattr(part, "members", ())}
        found -= {names.shop_node, *names.machines}
        return [Named(node, node in names.products) for node in sorted(found, key=str)]

    def _is_about_orders(self, probe: Probe, cls: owl.Expression) -> bool:
        is_plain = cls != owl.THING and self.dependence.closure(*terms_of(cls)).isdisjoint(
            ROUTE_LINKS
        )
        return is_plain and probe.member(cls, TheOrder()) != FALSE

    def _is_of_a_run(self, whole: owl.Expression) -> bool:
        return any(map(self.dependence.is_of_a_run, self.dependence.closure(*terms_of(whole))))

    def _is_kind(self, cls: owl.Expression) -> bool:
        return isinstance(cls, owl.Named) and (cls.iri in OARF or not self._is_of_a_run(cls))

    def _note_if_empty(self, probe: Probe, axiom: Axiom, cls: owl.Named) -> None:
        if not self.ontology.instances(cls.iri) and probe.member(cls, TheOrder()) == FALSE:
            cause = f"has no effect, as nothing can be in {self.ontology.show(cls.iri)}."
            remedy = "To recognise members by a restriction, state it under Equivalent To."
            self.ontology.note(about(axiom, cause, remedy))
