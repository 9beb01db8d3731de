"""Checks an axiom against orders, machines and the shop, as they change in a run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oarf.ontologies.terms import OARF, OWL, RDF, RDFS
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import FALSE, operands
from oarf.reasoning.classes.dependence import terms_of
from oarf.reasoning.classes.possibility import can_hold
from oarf.reasoning.classes.values import Named, TheOrder, Uncompilable, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom
from oarf.reasoning.prohibitions.demands import (
    CHANGING,
    NEVER,
    REMEDY,
    Demand,
    Denial,
    Inclusion,
    about,
    bounded_measure,
    is_definition,
    refusal,
)
from oarf.reasoning.prohibitions.probe import Probe
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Formula, Is, leaves
from oarf.sim.visibility import changing
from oarf.sim.wording import formula_text


@dataclass(frozen=True)
class Prohibition:
    """The ``axiom`` says that ``test`` never holds, and that depends on what rules decide."""

    axiom: Axiom
    test: Formula


class RunCheck:
    def __init__(self, classes: Classes) -> None:
        self.names, self.ontology, self.shop = classes.names, classes.ontology, classes.shop
        self.dependence = classes.compiler.dependence
        self.probe = Probe(self.names, self.dependence)
        self.strict_probe = Probe(self.names, self.dependence, is_strict=True)
        parts = (self.names.shop_node, *self.names.machines)
        self.measured: tuple[Value, ...] = (TheOrder(), *map(Named, parts))

    def prohibitions(self, axiom: Axiom, demand: Demand) -> Iterator[Prohibition]:
        read = self.dependence.closure(*demand.terms)
        if not any(map(self.dependence.is_of_a_run, read)):
            return
        can_change = not read.isdisjoint(CHANGING)
        try:
            breaches = {*self._breaches(axiom, demand)}
        except Uncompilable as why:
            cause = f"cannot be tested as the shop runs: {why}."
            if OARF.atMachine in read or (can_change and isinstance(demand, Denial)):
                raise OarfError(about(axiom, cause, REMEDY)) from None
            if can_change:
                self.ontology.note(about(axiom, f"is not enforced, as it {cause}", ""))
            return
        cases = {case for breach in breaches for case in operands("or", breach)}
        for case in sorted(cases, key=repr):
            if not can_hold(self.shop, case):
                continue
            is_choice = any(
                isinstance(leaf, Is) and leaf.attribute == "machine" for leaf in leaves(case)
            )
            is_description = isinstance(demand, Inclusion) and self._describes(axiom, demand)
            if is_choice or (changing(case) and not is_description):
                yield Prohibition(axiom, case)
            elif axiom.triple[1] in (RDFS.domain, RDFS.range):
                continue
            elif OARF.atMachine in demand.terms and not is_description:
                raise refusal(axiom, "an order to be at any machine")
            elif leaves(case):
                cause = f"is not enforced: nothing keeps out the case that {formula_text(case)}."
                remedy = "If that case must not occur, change the shop or the classes."
                self.ontology.note(about(axiom, cause, remedy))
                return

    def _describes(self, axiom: Axiom, demand: Inclusion) -> bool:
        """Whether an axiom relates two definitions, and so may hold by the meaning of their terms.

        "No late order is early" is always true, but the compiler cannot prove it.
        """
        sides = (demand.narrower, demand.wider)
        both_change = all(
            not self.dependence.closure(*terms_of(side)).isdisjoint(CHANGING) for side in sides
        )
        return both_change or is_definition(axiom, demand.narrower)

    def _breaches(self, axiom: Axiom, demand: Demand) -> Iterator[Formula]:
        if isinstance(demand, Denial):
            yield demand.breach(self.probe, self.measured)
            return
        narrower, wider, predicate = demand.narrower, demand.wider, axiom.triple[1]
        if bounded_measure(wider) and predicate in (RDFS.subClassOf, RDF.type):
            return
        probe = self.probe
        if isinstance(wider, owl.Not):
            # "Order DisjointWith Breakdown" sorts things into kinds, and forbids nothing.
            probe = self.strict_probe if any(map(self._is_kind, (narrower, wider.part))) else probe
        elif wider not in NEVER and not self._is_of_a_run(wider):
            return  # It only adds facts about its members, such as their customer.
        is_applied = wider in NEVER and predicate in (RDFS.subClassOf, OWL.equivalentClass)
        stocked = [Named(node, current=True) for node in self.names.products if self.shop.market]
        subjects = [*(() if is_applied else self.measured), *stocked]
        yield from (demand.breach(probe, subject) for subject in subjects)
        if self._is_unknown_individual(narrower) and OARF.atMachine in demand.terms:
            # The unknown individual may mean an order, or the orders of a class or a source.
            yield replace(demand, narrower=owl.THING).breach(probe, TheOrder())
        elif OARF.atMachine in terms_of(wider) and isinstance(narrower, owl.Named):
            self._note_if_empty(axiom, narrower)

    def _is_of_a_run(self, whole: owl.Expression) -> bool:
        return any(map(self.dependence.is_of_a_run, self.dependence.closure(*terms_of(whole))))

    def _is_kind(self, cls: owl.Expression) -> bool:
        return isinstance(cls, owl.Named) and (cls.iri in OARF or not self._is_of_a_run(cls))

    def _is_unknown_individual(self, cls: owl.Expression) -> bool:
        types = [self.ontology.held(node, RDF.type) for node in getattr(cls, "members", ())]
        return any(
            all(kind not in OARF or kind == OARF.Source for kind in kinds) for kinds in types
        )

    def _note_if_empty(self, axiom: Axiom, cls: owl.Named) -> None:
        if not self.ontology.instances(cls.iri) and self.probe.member(cls, TheOrder()) == FALSE:
            cause = f"has no effect, as nothing can be in {self.ontology.show(cls.iri)}."
            remedy = "To recognise members by a restriction, state it under Equivalent To."
            self.ontology.note(about(axiom, cause, remedy))
