"""A class compiler that sees one choice: an order at one of its steps, on one machine."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, OWL, RDF, Term, Triple, local_name
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of
from oarf.reasoning.classes.compiler import Compiler
from oarf.reasoning.classes.dependence import Dependence
from oarf.reasoning.classes.parts import Parts
from oarf.reasoning.classes.values import Case, Named, TheOrder, Uncompilable, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom, Origin
from oarf.sim.formulas import Formula, Is
from oarf.sim.properties import PROPERTIES

# The properties by which a route says where a step may be done.
ROUTE_LINKS = (OARF.runsOn, OARF.needs, OARF.randomAmong)


class Probe(Compiler):
    """Here a step runs on the one machine that is chosen, and a group stands for its machines.

    ``named`` holds the classes and individuals that the ``axiom`` rests on. If ``is_strict``, an
    order has only the properties of orders, and a machine those of machines.
    """

    def __init__(
        self,
        parts: Parts,
        dependence: Dependence,
        named: Collection[Term],
        axiom: Axiom | None = None,
        is_strict: bool = False,
    ) -> None:
        super().__init__(parts.names, dependence)
        self.parts, self._mentioned = parts, named
        self._axiom, self._is_strict = axiom, is_strict

    def involving(self, value: Value) -> Formula | None:
        """The test that a choice involves something. A name of no known kind is an order's."""
        if not isinstance(value, Named):
            return TRUE if isinstance(value, TheOrder) else None
        node = value.node
        if (test := self.parts.involving(node)) is not None or node not in self._mentioned:
            return test
        if self.ontology.is_a(node, OWL.Class) and isinstance(node, NamedNode):
            return self.member(owl.Named(node), TheOrder())
        is_ours = node in OARF or any(kind in OARF for kind in self.ontology.held(node, RDF.type))
        return None if is_ours else Is("order", local_name(node))

    @cached_property
    def machine_cases(self) -> list[Case]:
        """An axiom about machines leaves second resources alone, unless it names some."""
        seconds, machines = self.parts.seconds, self.names.machines.keys() - self.parts.seconds
        named = {one for node in self._mentioned for one in self.parts.behind(node)}
        for members in map(self.ontology.instances, self._mentioned):
            named |= {*members} if machines.isdisjoint(members) else set()
        return self._chosen(machines | (seconds & named))

    def _chosen(self, resources: Collection[Term], guard: Formula = TRUE) -> list[Case]:
        return [
            (all_of([guard, self.parts.involving(one) or FALSE]), Named(one, is_machine))
            for one in sorted(resources, key=str)
            for is_machine in [one not in self.parts.seconds]
        ]

    def member(self, cls: owl.Expression, value: Value) -> Formula:
        match cls:
            case owl.OneOf(nodes) if self._is_chosen(value):
                behind = (one for node in nodes for one in self.parts.behind(node))
                cls = owl.OneOf((*nodes, *behind))
            case owl.Count(along, least, most) if most or least > 1:
                if any(isinstance(found, TheOrder) for _, found in self.values(along, value)):
                    raise Uncompilable("it counts orders, and a test sees one at a time")
        return super().member(cls, value)

    def _is_chosen(self, value: Value) -> bool:
        return isinstance(value, Named) and (value.current or value.node in self.parts.seconds)

    def _is_stated_member(self, cls: NamedNode, value: Value) -> bool:
        if not isinstance(value, Named):
            return super()._is_stated_member(cls, value)
        fact = (value.node, RDF.type, cls)
        if self._is_chosen(value) and value.node in self.names.machines:
            stations = (value.node, *self.ontology.held(value.node, OARF.inGroup))
            return any(self._is_known(station, cls) for station in stations)
        # What follows from a route as a whole is worked out again for the one machine.
        return fact in self.ontology and not (
            self.rests_on_a_route(fact) and not self.dependence.closure(cls).isdisjoint(ROUTE_LINKS)
        )

    def rests_on_a_route(self, fact: Triple) -> bool:
        seen, waiting = {fact}, [fact]
        while waiting:
            if isinstance(origin := self.ontology.origin(waiting.pop()), Origin):
                waiting += (new := {*origin.premises()} - seen)
                seen |= new
        return any(link in ROUTE_LINKS for _, link, _ in seen)

    def _is_known(self, station: Term, cls: Term) -> bool:
        """Whether a machine or a group is in a class, other than by this axiom's wish.

        From ``turn Type runsOn only Quiet``, inference makes all of that step's machines quiet. If
        some of them are quiet in their own right, the author means to rule out the others.
        """
        if not self._follows_from_the_axiom(station, cls):
            return self.ontology.is_a(station, cls)
        users = [user for link in ROUTE_LINKS for user in self.ontology.holders(link, station)]
        users += [step for one in users for step in self.ontology.holders(OARF.hasAlternative, one)]
        others = (
            one for u in users for link in ROUTE_LINKS[:2] for one in self.parts.resources(u, link)
        )
        return not any(
            self.ontology.is_a(one, cls) and not self._follows_from_the_axiom(one, cls)
            for one in others
        )

    def _follows_from_the_axiom(self, node: Term, cls: Term) -> bool:
        fact = (node, RDF.type, cls)
        origin = self.ontology.origin(fact) if fact in self.ontology else None
        if self._axiom is None or not isinstance(origin, Origin):
            return False
        return origin.clause.axiom.triple == self._axiom.triple

    def values(self, along: owl.Property, subject: Value) -> list[Case]:
        if isinstance(along, owl.Inverse):
            return [*self._holders(along.property, subject)]
        inverses = self.dependence.inverses(along)
        backwards = (case for one in inverses for case in self._holders(one, subject))
        cases = [*dict.fromkeys([*self._values(along, subject), *backwards])]
        is_unknown = not (along in OARF or inverses or along in self.ontology.backward)
        # The usual compiler says why an order lacks a property, with the nearest name.
        return cases if cases or self._axiom or not is_unknown else super().values(along, subject)

    def _own_values(self, along: NamedNode, subject: TheOrder | Named) -> list[Case]:
        if along not in (*ROUTE_LINKS, OARF.atMachine):
            return super()._own_values(along, subject)
        node = subject.node if isinstance(subject, Named) else None
        is_station = node in self.names.machines or node in self.names.groups
        # Any other order that is an individual is covered by the order in question.
        is_covered = node in self.names.orders and node not in self._mentioned
        if is_station or is_covered or (guard := self.involving(subject)) is None:
            return []
        link = OARF.needs if along == OARF.needs else OARF.runsOn
        if node is not None and self._has_a_route(node):
            resources = self.parts.resources(node, link)
            if along == OARF.atMachine:
                named = (one.node for _, one in self.machine_cases if isinstance(one, Named))
                resources += self.parts.seconds.intersection(named)
            return self._chosen(resources, guard)
        cases = self._chosen(self.parts.seconds) if link == OARF.needs else self.machine_cases
        return [(all_of([guard, when]), value) for when, value in cases]

    def _has_a_route(self, node: Term) -> bool:
        """The orders of a table may take other routes than their products."""
        if node in self.names.products:
            return self.names.shop.orders is None
        return node in self.parts.steps or self.ontology.is_a(node, OARF.Alternative)

    def _holders(self, link: NamedNode, value: Value) -> Iterator[Case]:
        if not isinstance(value, Named):
            return
        if link in ROUTE_LINKS:
            there = {*self.parts.behind(value.node)}
            for step, at_step in self.parts.steps.items():
                for when, _ in self._chosen(there & {*self.parts.resources(step, link)}, at_step):
                    yield when, Named(step)
            return
        yield from super().values(owl.Inverse(link), value)
        if self.dependence.is_of_a_run(link):
            wanted = {value.node, *self.parts.behind(value.node)}
            for when, found in self._values(link, TheOrder()):
                if isinstance(found, Named) and found.node in wanted:
                    yield when, TheOrder()

    def _reading(self, name: str, subject: TheOrder | Named) -> Formula | None:
        if self._is_strict and name in PROPERTIES:
            of, is_shop = PROPERTIES[name].of, subject == Named(self.names.shop_node)
            if (of == "shop") != is_shop or (of == "machine" and isinstance(subject, TheOrder)):
                return None
        return super()._reading(name, subject)
