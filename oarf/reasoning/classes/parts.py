"""The parts of a shop that a choice involves: its order, product, source, step and machine."""

from __future__ import annotations

from functools import cached_property

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, Term, local_name
from oarf.reasoning.classes.algebra import all_of, any_of
from oarf.reasoning.names import Names
from oarf.sim.distributions import number_text
from oarf.sim.formulas import Formula, Is
from oarf.sim.hard_rules import SECOND, STEP


class Parts:
    def __init__(self, names: Names) -> None:
        self.names, self.ontology = names, names.ontology
        self.seconds = {
            node for node in names.machines if self.ontology.is_a(node, OARF.SecondResource)
        }
        self._nodes = {name: node for node, name in names.machines.items()}

    @cached_property
    def steps(self) -> dict[Term, Formula]:
        """For each step, the test that an order is at it. Products may share a step."""
        ways: dict[Term, list[Formula]] = {}
        for product, name in (self.names.products | self.names.own_routes).items():
            positions = {step.name: step.position for step in self.names.shop.product[name].steps}
            for step in self.ontology.held(product, OARF.hasStep):
                is_named = isinstance(step, NamedNode)
                at = positions[local_name(step)] if is_named else self._stated_position(step)
                ways.setdefault(step, []).append(
                    all_of([Is("product", name), Is(STEP, number_text(at))])
                )
        return {step: any_of(tests) for step, tests in ways.items()}

    @cached_property
    def products(self) -> dict[Term, Formula]:
        """For each product, the test that an order is for it, by its route or by one of its own."""
        names = {node: [name] for node, name in self.names.products.items()}
        for order, name in self.names.own_routes.items():
            for product in self.ontology.held(order, OARF.forProduct):
                names[product].append(name)
        return {node: any_of(Is("product", name) for name in names[node]) for node in names}

    def _stated_position(self, step: Term) -> float:
        return self.ontology.number(step, OARF.position) or 1.0

    def involving(self, node: Term) -> Formula | None:
        """The test that a choice involves a part of the shop; None for anything else."""
        names, ontology = self.names, self.ontology
        if node in names.machines:
            return Is(SECOND if node in self.seconds else "machine", names.machines[node])
        if node in names.groups:
            return self._any(self.behind(node))
        if node in names.orders:
            return Is("order", names.orders[node])
        if node in names.products:
            return self.products[node]
        if node in names.sources:
            return Is("source", names.sources[node])
        if steps := ontology.holders(OARF.hasAlternative, node):
            return all_of([self._any([*steps]), self._any(self.resources(node, OARF.runsOn))])
        return self.steps.get(node)

    def _any(self, nodes: list[Term]) -> Formula:
        return any_of(filter(None, map(self.involving, nodes)))

    def behind(self, station: Term) -> list[Term]:
        return [self._nodes[name] for name in self.names.machines_behind(station)]

    def resources(self, user: Term, link: NamedNode) -> list[Term]:
        """What a step, an alternative or a product may run on, or else may need."""
        held = self.ontology.held
        stations = [*held(user, link)]
        if link == OARF.needs:
            stations += held(user, OARF.needsForSetup)
            stations = [named for one in stations for named in held(one, OARF.of) or [one]]
        if link == OARF.runsOn and held(user, OARF.randomSteps):
            stations += held(user, OARF.randomAmong) or self.names.machines.keys() - self.seconds
        found = [machine for station in stations for machine in self.behind(station)]
        for part in (*held(user, OARF.hasAlternative), *held(user, OARF.hasStep)):
            found += self.resources(part, link)
        return sorted({*found}, key=str)
