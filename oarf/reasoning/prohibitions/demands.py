"""Reads an axiom as cases that must never occur."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oarf.ontologies.graph import Graph
from oarf.ontologies.quantities import quantity
from oarf.ontologies.terms import OARF, OWL, SWRL, Term
from oarf.reasoning.classes.algebra import FALSE, all_of, any_of
from oarf.reasoning.classes.dependence import Dependence, terms_of, terms_of_atom
from oarf.reasoning.classes.joins import solutions, value_in
from oarf.reasoning.classes.values import Named, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom
from oarf.reasoning.inference.explanation import reason_for
from oarf.reasoning.inference.swrl import Argument, Atom, ClassAtom, PropertyAtom, SwrlRule
from oarf.reasoning.names import OBSERVED
from oarf.reasoning.prohibitions.probe import Probe
from oarf.sim.errors import Message, OarfError
from oarf.sim.formulas import Formula
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES

NOT_ENFORCED = "oarf cannot make a rule obey that."
REMEDY = (
    "To keep work off a machine, give its steps an oarf:runsOn without that machine. To bound a "
    "measure, state an oarf:Limit. Then remove this statement."
)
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

    def breach(self, probe: Probe, left_out: tuple[Value, ...] = ()) -> Formula:
        probe.steps = 0
        return any_of(
            when
            for when, bound in solutions(probe, self.rule, OWL.Thing, Named(OWL.Thing))
            if self.forbidden is None
            or _plain(value_in(probe.ontology, bound, self.forbidden)) not in left_out
        )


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


def refusal(axiom: Axiom, what: str, why: str = NOT_ENFORCED) -> OarfError:
    return OarfError(about(axiom, f"forbids {what}. {why}", REMEDY))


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
