"""Reads an axiom as cases that must never occur."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pyoxigraph import NamedNode

from oarf.ontologies.graph import Graph
from oarf.ontologies.quantities import quantity
from oarf.ontologies.terms import OARF, OWL, SWRL, Term
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of
from oarf.reasoning.classes.dependence import Dependence, terms_of, terms_of_atom
from oarf.reasoning.classes.joins import solutions, value_in
from oarf.reasoning.classes.values import Named, TheOrder, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom
from oarf.reasoning.inference.explanation import reason_for
from oarf.reasoning.inference.swrl import (
    Argument,
    Atom,
    ClassAtom,
    PropertyAtom,
    SwrlRule,
    Variable,
)
from oarf.reasoning.names import OBSERVED
from oarf.reasoning.prohibitions.probe import Probe
from oarf.sim.errors import Message
from oarf.sim.formulas import Formula
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES

NEVER = (owl.Named(OARF.Forbidden), owl.Named(OWL.Nothing))
CHANGING = {OARF.atMachine} | {
    term for term, name in OBSERVED.items() if name not in PROPERTIES or not PROPERTIES[name].fixed
}
_OPPOSITE = {OWL.sameAs: OWL.differentFrom, OWL.differentFrom: OWL.sameAs}


@dataclass(frozen=True)
class Inclusion:
    """Whatever is a ``narrower`` must be a ``wider``."""

    narrower: owl.Expression
    wider: owl.Expression

    @property
    def terms(self) -> list[Term]:
        return [*terms_of(self.narrower), *terms_of(self.wider)]

    @property
    def names(self) -> list[Term]:
        return [*owl.names_in(self.narrower), *owl.names_in(self.wider)]

    @property
    def is_explicit(self) -> bool:
        return self.wider in NEVER

    def breach(self, probe: Probe, subject: Value) -> Formula:
        probe.steps = 0
        within = probe.member(self.narrower, subject)
        if within == FALSE or self.wider in NEVER:
            return within
        return all_of([within, probe.member(owl.Not(self.wider), subject)])


@dataclass(frozen=True)
class Denial:
    """The body of ``rule`` must never hold.

    ``forbidden`` is the argument that it forbids, if any.
    """

    rule: SwrlRule
    forbidden: Argument | None = None

    @property
    def terms(self) -> list[Term]:
        return [term for atom in self.rule.body for term in terms_of_atom(atom)]

    @property
    def names(self) -> list[Term]:
        return [name for name in names_in_rule(self.rule) if name != OARF.Forbidden]

    @property
    def is_explicit(self) -> bool:
        return self.forbidden is not None

    def breaches(
        self, probe: Probe, left_out: tuple[Value, ...]
    ) -> Iterator[tuple[Formula, Formula | None]]:
        """Yield when the body holds, with the test that a choice involves what it speaks of."""
        probe.steps = 0
        for when, bound in solutions(probe, self.rule, OWL.Thing, Named(OWL.Thing)):
            if self.forbidden is None:
                yield when, _involving_all(probe, [*bound.values()])
                continue
            value = value_in(probe.ontology, bound, self.forbidden)
            is_covered = (
                isinstance(self.forbidden, Variable)
                and getattr(value, "node", None) in probe.names.orders
            )
            if _plain(value) not in left_out and not is_covered:
                yield when, probe.involving(value)


def _involving_all(probe: Probe, values: list[Value]) -> Formula | None:
    """A rule with no head is about the order in it, or else about the parts that it ranges over."""
    if TheOrder() in values:
        return TRUE
    tests = [test for value in values if (test := probe.involving(value)) is not None]
    return all_of(tests) if tests else None


Demand = Inclusion | Denial


def demands_of(axiom: Axiom, dependence: Dependence) -> Iterator[Demand]:
    """Yield what an axiom requires, less what only adds members to a class."""
    for narrower, wider in axiom.inclusions:
        if isinstance(narrower, owl.Named) and is_definition(axiom, narrower):
            ways_in = dependence.definitions(narrower.iri)
            if len(ways_in) == 1 and not dependence.is_concluded(narrower.iri):
                continue
        for part in owl.conjuncts(wider):
            if part in NEVER or not isinstance(part, owl.Named):
                yield Inclusion(narrower, part)
    if axiom.rule:
        yield from _denials(axiom.rule)


def asks_for_a_value(wider: owl.Expression) -> bool:
    """Whether it only requires a value, like ``runsOn some Lathe``, and so excludes no machine."""
    return isinstance(wider, owl.Some | owl.HasValue) or (
        isinstance(wider, owl.Count) and wider.most != 0
    )


def names_in_rule(rule: SwrlRule) -> Iterator[Term]:
    """The classes, properties and individuals that a rule names."""
    for atom in (*rule.body, *rule.head):
        if isinstance(atom, ClassAtom):
            yield from owl.names_in(atom.cls)
        ends = (getattr(atom, end, None) for end in ("property", "subject", "value"))
        yield from (end for end in ends if isinstance(end, NamedNode))


def bounded_measure(part: owl.Expression) -> str | None:
    """The measure that a restriction such as ``flowTime only xsd:decimal[<= 900]`` is about."""
    is_bound = isinstance(part, owl.Some | owl.Only) or (
        isinstance(part, owl.HasValue) and _is_zero(part.value)
    )
    link = getattr(part, "property", None)
    return (
        OBSERVED[link]
        if is_bound and link in CHANGING and OBSERVED.get(link) in MEASURABLE
        else None
    )


def _is_zero(term: Term) -> bool:
    found = quantity(Graph(), term)
    return found is not None and found.amount == 0


def about(axiom: Axiom, cause: str, remedy: str) -> Message:
    reason = reason_for(axiom.ontology, axiom)
    name = reason.text if axiom.triple[2] == SWRL.Imp else f"the axiom {reason.text}"
    return Message(f"{name} {cause}", remedy, reason.place)


def _plain(value: Value) -> Value:
    return Named(value.node) if isinstance(value, Named) else value


def _denials(rule: SwrlRule) -> Iterator[Denial]:
    """Yield the bodies that must never hold: of a rule with no head, or body plus negated head."""

    def denying(atom: Atom) -> Denial:
        return Denial(replace(rule, body=(*rule.body, atom)))

    if not rule.head:
        yield Denial(rule)
    for atom in rule.head:
        if isinstance(atom, PropertyAtom) and atom.property in _OPPOSITE:
            yield denying(replace(atom, property=_OPPOSITE[atom.property]))
        if not isinstance(atom, ClassAtom):
            continue
        for part in owl.conjuncts(atom.cls):
            if part in NEVER:
                yield Denial(rule, atom.subject)
            elif isinstance(
                part, owl.Not | owl.Only | owl.Count | owl.OneOf | owl.Or | owl.Datatype
            ):
                yield denying(ClassAtom(owl.Not(part), atom.subject))


def is_definition(axiom: Axiom, narrower: owl.Expression) -> bool:
    """Whether an inclusion is a class's definition, read from the name to the meaning."""
    defining = (
        OWL.equivalentClass,
        OWL.disjointUnionOf,
        OWL.intersectionOf,
        OWL.unionOf,
        OWL.complementOf,
        OWL.oneOf,
    )
    is_equation = axiom.triple[1] in defining and len(axiom.inclusions) == 2
    return is_equation and isinstance(narrower, owl.Named) and narrower.iri not in OARF
