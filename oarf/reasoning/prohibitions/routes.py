"""Checks an axiom against steps and products, at each machine that they can use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, RDF, RDFS, Term
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, negation
from oarf.reasoning.classes.dependence import Dependence
from oarf.reasoning.classes.possibility import can_hold
from oarf.reasoning.classes.values import Case, Named, TheOrder, Uncompilable, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom, Origin
from oarf.reasoning.names import Names
from oarf.reasoning.prohibitions.demands import (
    Demand,
    Denial,
    Inclusion,
    refusal,
)
from oarf.reasoning.prohibitions.probe import Probe
from oarf.sim.formulas import Formula, Is

# The properties by which an axiom can say where a step or a product is made.
ROUTE_LINKS = (OARF.runsOn, OARF.needs, OARF.randomAmong, OARF.atMachine)


class Routes:
    """For each machine, the steps, alternatives and products that can use it."""

    def __init__(self, names: Names) -> None:
        ontology, everywhere = names.ontology, names.ontology.instances(OARF.Machine)
        self.dependence = Dependence(names, ROUTE_LINKS)
        # For each machine and user: the machine or group that the route names.
        self.users: dict[Term, dict[Term, Term]] = defaultdict(dict)
        named = [pair for link in ROUTE_LINKS[:3] for pair in ontology.pairs(link)]
        for product, _ in ontology.pairs(OARF.randomSteps):
            if not ontology.held(product, OARF.randomAmong):
                named += [(product, machine) for machine in everywhere]
        for user, station in named:
            steps = [user, *ontology.holders(OARF.hasAlternative, user)]
            products = [
                product for step in steps for product in ontology.holders(OARF.hasStep, step)
            ]
            for machine in ontology.holders(OARF.inGroup, station) or [station]:
                self.users[machine] |= dict.fromkeys([*steps, *products], station)


class RouteProbe(Probe):
    """Compiles as if every route that can use ``machine`` named it directly, not by its group."""

    def __init__(self, names: Names, routes: Routes, machine: Term) -> None:
        super().__init__(names, routes.dependence)
        self._machine, self._users = machine, routes.users.get(machine, {})

    def _is_link_to_machine(self, link: NamedNode) -> bool:
        is_second = self.ontology.is_a(self._machine, OARF.SecondResource)
        return link in ROUTE_LINKS and (link == OARF.needs) == is_second

    def _own_values(self, along: NamedNode, subject: TheOrder | Named) -> list[Case]:
        if not self._is_link_to_machine(along):
            return super()._own_values(along, subject)
        if isinstance(subject, Named) and subject.node in self._users:
            return [(TRUE, Named(self._machine))]
        if isinstance(subject, TheOrder) and along != OARF.atMachine:
            products = (name for node, name in self.names.products.items() if node in self._users)
            return [(Is("product", name), Named(self._machine)) for name in products]
        return super()._own_values(along, subject)

    def _holders(self, link: NamedNode, value: Value) -> Iterator[Case]:
        if (
            value == Named(self._machine)
            and self._is_link_to_machine(link)
            and link != OARF.atMachine
        ):
            steps = (user for user in self._users if user not in self.names.products)
            yield from ((TRUE, Named(step)) for step in steps)
        else:
            yield from super()._holders(link, value)


class RouteCheck:
    def __init__(self, classes: Classes) -> None:
        self.names, self.ontology, self.shop = classes.names, classes.ontology, classes.shop
        self.dependence = classes.compiler.dependence

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.names)

    def refuse(self, axiom: Axiom, demand: Demand) -> None:
        read = self.dependence.closure(*demand.terms)
        if (
            read.isdisjoint(ROUTE_LINKS)
            or _asks_for_a_value(demand)
            or axiom.triple[1] == RDFS.range
        ):
            return
        plain = Probe(self.names, self.routes.dependence)
        for machine, users in sorted(self.routes.users.items(), key=lambda pair: str(pair[0])):
            probe, name = RouteProbe(self.names, self.routes, machine), self.ontology.show(machine)
            if isinstance(demand, Denial):
                if self._is_new(demand.breach, probe, plain):
                    raise refusal(axiom, f"work at {name} that the routes allow")
                continue
            for user in [*sorted(users, key=str), machine, None]:
                if self._is_about_group(
                    axiom, demand, [users[user]] if user in users else [*users.values()]
                ):
                    continue
                subject = TheOrder() if user is None else Named(user)
                if self._is_new(partial(demand.breach, subject=subject), probe, plain):
                    who = self.ontology.show(user) if user in users else "work"
                    raise refusal(axiom, f"{who} at {name}, which the routes allow")

    def _is_new(self, breach: Callable[[Probe], Formula], probe: Probe, plain: Probe) -> bool:
        """Whether a violation can occur on a route although the stated facts show none."""
        try:
            found = breach(probe)
            return found != FALSE and can_hold(self.shop, all_of([found, negation(breach(plain))]))
        except Uncompilable:
            return False  # RunCheck reports it, if it matters in a run.

    def _is_about_group(self, axiom: Axiom, demand: Inclusion, stations: list[Term]) -> bool:
        """``Step SubClassOf runsOn only WorkCentre`` speaks of groups, not of their machines."""
        fillers = [part.filler for part in owl.parts_of(demand.wider) if isinstance(part, owl.Only)]
        allowed = {name for filler in fillers for name in _allowed_by(filler)}
        for group in {*stations} & self.names.groups.keys():
            machines = self.ontology.holders(OARF.inGroup, group)
            for cls in allowed & {*self.ontology.held(group, RDF.type)}:
                if self._is_known(axiom, group, cls) or not any(
                    self._is_known(axiom, m, cls) for m in machines
                ):
                    return True
        return not allowed.isdisjoint({*stations} & self.names.groups.keys())

    def _is_known(self, axiom: Axiom, node: Term, cls: Term) -> bool:
        """Whether a node is in a class by something other than this axiom."""
        if not self.ontology.is_a(node, cls):
            return False
        origin = self.ontology.origin((node, RDF.type, cls))
        return not isinstance(origin, Origin) or origin.clause.axiom.triple != axiom.triple


def _asks_for_a_value(demand: Demand) -> bool:
    """Whether it only requires a value, like ``runsOn some Lathe``, and so excludes no machine."""
    match demand:
        case Inclusion(_, owl.Some() | owl.HasValue()):
            return True
        case Inclusion(_, owl.Count(most=most)):
            return most != 0
    return False


def _allowed_by(filler: owl.Expression) -> list[Term]:
    """The classes and individuals that a filler names, other than under ``not``."""
    match filler:
        case owl.And(parts) | owl.Or(parts):
            return [name for part in parts for name in _allowed_by(part)]
        case owl.Named() | owl.OneOf():
            return owl.names_in(filler)
    return []
