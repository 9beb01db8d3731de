"""Compiles class membership into a formula over the properties that the kernel observes.

Stated facts are evaluated here, so only run-time values are left in the formula. The closed-world
assumption applies: an order that is not known to be a rush order is not one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, OWL, RDFS, SSN, Term, local_name
from oarf.reasoning.classes import algebra
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, any_of, negation
from oarf.reasoning.classes.dependence import CONCLUDED, Dependence
from oarf.reasoning.classes.joins import solutions, value_in
from oarf.reasoning.classes.own_properties import OwnProperties
from oarf.reasoning.classes.parts import Parts
from oarf.reasoning.classes.values import (
    Case,
    Named,
    Number,
    TextAttribute,
    TheOrder,
    Uncompilable,
    Value,
    compare,
    in_datatype,
    value_of,
)
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.swrl import ClassAtom, PropertyAtom, SwrlRule
from oarf.reasoning.names import OBSERVED, Names
from oarf.sim.errors import nearest
from oarf.sim.formulas import (
    Formula,
    Is,
    Read,
    Sensed,
    named,
)
from oarf.sim.properties import PROPERTIES, Property
from oarf.sim.properties.catalogue import at_machine

MOST_STEPS = 500_000
MOST_DEPTH = 60


class Compiler:
    def __init__(self, names: Names, dependence: Dependence | None = None) -> None:
        self.names, self.ontology = names, names.ontology
        self.dependence = dependence or Dependence(names)
        self._open: set[tuple[Term, Value]] = set()
        self._done: dict[tuple[Term, Value], Formula] = {}
        self.steps = self._circles = 0
        self.own = OwnProperties(self)

    @cached_property
    def machine_cases(self) -> list[Case]:
        """One case for each machine, which holds when the kernel is asking about that machine."""
        return self._cases("machine", self.names.machines)

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.names)

    def _cases(self, attribute: str, parts: dict[Term, str]) -> list[Case]:
        return [(Is(attribute, name), Named(node, True)) for node, name in parts.items()]

    def member(self, cls: owl.Expression, value: Value) -> Formula:
        """The condition under which a value is in a class or a data range."""
        self.count_step()
        match cls:
            case owl.Named(iri):
                return self._named(iri, value)
            case owl.Datatype():
                return in_datatype(self.ontology, cls, value)
            case owl.And(parts):
                # Named parts go first: "Machine and ..." is then not tried on an order.
                ordered = sorted(parts, key=lambda part: not isinstance(part, owl.Named))
                return all_of(self.member(part, value) for part in ordered)
            case owl.Or(parts):
                return any_of(self.member(part, value) for part in parts)
            case owl.Not(part):
                return negation(self.member(part, value))
            case owl.OneOf(members):
                return any_of(
                    compare("==", value, value_of(self.ontology, member)) for member in members
                )
            case owl.Some(along, filler):
                return self.some(self.values(along, value), filler)
            case owl.Only(along, filler):
                return negation(self.some(self.values(along, value), owl.Not(filler)))
            case owl.HasValue(along, wanted):
                return self.some(self.values(along, value), owl.OneOf((wanted,)))
            case owl.HasSelf(along):
                cases = self.values(along, value)
                return any_of(all_of([when, compare("==", v, value)]) for when, v in cases)
        cases = self.values(cls.property, value)
        count = algebra.apply("+", 0.0, *(self.some([case], cls.filler) for case in cases))
        most = TRUE if cls.most is None else algebra.apply("<=", count, float(cls.most))
        return all_of([algebra.apply(">=", count, float(cls.least)), most])

    def some(self, cases: Iterable[Case], cls: owl.Expression) -> Formula:
        """The condition under which the value of one of the cases is in a class."""
        whens = defaultdict(set)
        for when, value in cases:
            whens[self.member(cls, value)].add(when)
        anywhere = {when for when, _ in self.machine_cases}
        return any_of(
            test if guards == anywhere else all_of([any_of(guards), test])
            for test, guards in whens.items()
        )

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS or len(self._open) > MOST_DEPTH:
            raise Uncompilable("its definition is too large or too deeply nested")

    @contextmanager
    def _opening(self, term: Term, value: Value) -> Iterator[None]:
        self._open.add((term, value))
        try:
            yield
        finally:
            self._open.remove((term, value))

    def _named(self, cls: NamedNode, value: Value) -> Formula:
        if cls == OWL.Thing or self._is_stated_member(cls, value):
            return TRUE
        if cls in OARF and cls not in CONCLUDED:
            return FALSE
        if (cls, value) in self._open:
            # A circular definition adds no members.
            self._circles += 1
            return FALSE
        if (cls, value) in self._done:
            return self._done[cls, value]
        circles = self._circles
        with self._opening(cls, value):
            test = any_of(way for _, way in self.ways_in(cls, value))
        if isinstance(value, TheOrder):
            test = any_of([test, self._listed(cls)])
        if circles == self._circles or not self._open:
            self._done[cls, value] = test
        return test

    def _listed(self, cls: NamedNode) -> Formula:
        """The test for the orders that the ontology names one by one as members."""
        listed, orders = self.dependence.listed_orders.get(cls, set()), self.names.shop.orders
        if orders is not None and len(listed) == len(orders) and listed == {*orders.name}:
            return TRUE
        return any_of(Is("order", name) for name in listed)

    def _is_stated_member(self, cls: NamedNode, value: Value) -> bool:
        if isinstance(value, TheOrder):
            return cls == OARF.Order or (OARF.Order, RDFS.subClassOf, cls) in self.ontology
        return isinstance(value, Named) and self.ontology.is_a(value.node, cls)

    def ways_in(
        self, cls: NamedNode, value: Value
    ) -> Iterator[tuple[SwrlRule | owl.Expression, Formula]]:
        """Yield each definition or SWRL rule of a class, and when it makes ``value`` a member."""
        for definition in self.dependence.definitions(cls):
            yield definition, self.member(definition, value)
        for rule, head in self.dependence.rules_for(cls):
            if isinstance(head, ClassAtom):
                yield rule, any_of(when for when, _ in solutions(self, rule, head.subject, value))

    def values(self, along: owl.Property, subject: Value) -> list[Case]:
        """Each value that a subject may have for a property."""
        if isinstance(along, owl.Inverse):
            if not isinstance(subject, Named):
                raise Uncompilable(f"it follows {self.ontology.show(along.property)} backwards")
            holders = self.ontology.subjects(along.property, subject.node)
            return [(TRUE, value_of(self.ontology, holder)) for holder in holders]
        cases = self._values(along, subject)
        if not cases and isinstance(subject, TheOrder) and not self.dependence.sources(along):
            raise Uncompilable(self._no_value(along))
        return cases

    def cases_of(self, along: Term, subject: Value) -> list[Case]:
        """Like ``values``, for a subject that need not have any."""
        return self._values(along, subject) if isinstance(along, NamedNode) else []

    def read_by(self, along: Term) -> Property | None:
        """The property whose value a term holds, unless statements or rules give that."""
        if self.names.is_formula(along):
            return self.own[self.names.property(along) or ""]
        return None if self.names.is_domain else PROPERTIES.get(OBSERVED.get(along, ""))

    def _values(self, along: NamedNode, subject: Value) -> list[Case]:
        if (along, subject) in self._open or not isinstance(subject, TheOrder | Named):
            return []
        with self._opening(along, subject):
            cases = [*self._own_values(along, subject), *self._derived_values(along, subject)]
        return list(dict.fromkeys(cases))

    def _no_value(self, along: NamedNode) -> str:
        known = [*map(local_name, OBSERVED), *self.names.attributes, "forProduct", "fromSource"]
        hint = nearest(local_name(along), known)
        return (
            f"an order has no {self.ontology.show(along)}: it is not an observable property, no "
            f"product has a value for it, and no column of the order table has its name"
            + (f" (did you mean {hint}?)" if hint else "")
        )

    def _own_values(self, along: NamedNode, subject: TheOrder | Named) -> list[Case]:
        names = self.names
        if along in OBSERVED:
            reading = self._reading(OBSERVED[along], subject)
            return [] if reading is None else [(TRUE, Number(reading))]
        if names.is_formula(along) and (found := self.read_by(along)):
            reading = self._own_reading(found, subject)
            return [] if reading is None else [(TRUE, Number(reading))]
        if along == OARF.inShop:
            return [(TRUE, Named(names.shop_node))]
        if isinstance(subject, Named):
            stated = self.ontology.values(subject.node, along)
            whole = along == OARF.hasMachine and subject.node == names.shop_node
            machines = [m for m in names.machines if whole and self.ontology.is_a(m, OARF.Machine)]
            return [(TRUE, value_of(self.ontology, term)) for term in (*stated, *machines)]
        if along == OARF.atMachine:
            return self.machine_cases
        if along == OARF.atStep:
            return [(test, Named(step)) for step, test in self.parts.steps.items()]
        if along == OARF.forProduct:
            return [(test, Named(node, True)) for node, test in self.parts.products.items()]
        if along == OARF.fromSource:
            return self._cases("source", names.sources)
        name = names.attribute(along)
        return self._attribute(along, name) if name else self._values_of_listed(along)

    def _values_of_listed(self, along: NamedNode) -> list[Case]:
        """What the ontology says of single orders, apart from what is compiled from its sources."""
        tests: dict[Term, list[Formula]] = defaultdict(list)
        is_derived = bool(self.dependence.sources(along))
        for node, name in self.names.orders.items():
            for term in self.ontology.held(node, along):
                if not is_derived or self.ontology.is_stated((node, along, term)):
                    tests[term].append(Is("order", name))
        return [(any_of(tests[term]), value_of(self.ontology, term)) for term in tests]

    def _reading(self, name: str, subject: TheOrder | Named) -> Formula | None:
        if self.names.is_domain:
            return Sensed(name)
        if name not in PROPERTIES:
            raise Uncompilable(f"{name} is known only when a run has ended")
        of = PROPERTIES[name].of
        if isinstance(subject, TheOrder):
            return Read(name)
        if subject.node in self.names.machines and of == "machine":
            return Read(name, "" if subject.current else self.names.machines[subject.node])
        if subject.node in self.names.products and of == "product":
            if not subject.current:
                raise Uncompilable(f"it reads {name} of a product other than the order's own")
            return Read(name)
        is_on_floor = subject.node == self.names.shop_node or subject.node in self.names.machines
        return Read(name) if of == "shop" and is_on_floor else None

    def _own_reading(self, own: Property, subject: TheOrder | Named) -> Formula | None:
        names, formula = self.names, own.formula or 0.0
        if isinstance(subject, TheOrder):
            return formula
        if names.is_domain:
            owners = self.ontology.holders(SSN.hasProperty, names.property_node(own.name))
            return formula if subject.node in owners or not owners else None
        machine = names.machines.get(subject.node)
        if machine and own.of == "machine" and not subject.current:
            return named(at_machine(formula, machine), f"{own.name} at {machine}")
        is_its_own = {
            "machine": bool(machine),
            "product": subject.node in names.products and subject.current,
            "shop": bool(machine) or subject.node == names.shop_node,
        }
        return formula if is_its_own.get(own.of) else None

    def _attribute(self, along: NamedNode, name: str) -> list[Case]:
        if not self.ontology.is_a(along, OWL.ObjectProperty):
            is_number = self.names.attributes[name]
            return [(TRUE, Number(Read(name)) if is_number else TextAttribute(name))]
        # The column names individuals, such as customers, of which the ontology knows more.
        orders = self.names.shop.orders
        texts = set(orders.attributes.get(name, ())) if orders is not None else set()
        return [
            (Is(name, text), Named(node))
            for node in sorted(self.ontology.forward, key=str)
            if isinstance(node, NamedNode) and node not in OARF
            for text in {local_name(node), *self.ontology.labels(node)} & texts
        ]

    def _derived_values(self, along: NamedNode, subject: Value) -> Iterator[Case]:
        for chain in self.dependence.chains(along):
            cases: list[Case] = [(TRUE, subject)]
            for link in chain:
                cases = [(all_of([a, b]), w) for a, v in cases for b, w in self.values(link, v)]
            yield from cases
        for rule, head in self.dependence.rules_for(along):
            if isinstance(head, PropertyAtom):
                for when, bound in solutions(self, rule, head.subject, subject):
                    yield when, value_in(self.ontology, bound, head.value)
