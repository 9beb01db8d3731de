"""SWRL rules, read from triples into plain structures."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL, RDF, SWRL, SWRLA, SWRLB, Term, local_name
from oarf.reasoning.inference.expressions import (
    Expression,
    Inverse,
    expression,
    property_of,
    wording,
)


@dataclass(frozen=True)
class Variable:
    name: str


Argument = Term | Variable


@dataclass(frozen=True)
class ClassAtom:
    """The subject is in a class, or in a data range."""

    cls: Expression
    subject: Argument


@dataclass(frozen=True)
class PropertyAtom:
    """``sameAs`` and ``differentFrom`` atoms are those of OWL's properties of the same name."""

    property: NamedNode
    subject: Argument
    value: Argument


@dataclass(frozen=True)
class Builtin:
    """``name`` is ``greaterThan`` for ``swrlb:greaterThan``, and the IRI of any other's."""

    name: str
    arguments: tuple[Argument, ...]


Atom = ClassAtom | PropertyAtom | Builtin


@dataclass(frozen=True)
class SwrlRule:
    """``name`` is the rule's label or local name; a rule with neither is named by its text."""

    name: str
    body: tuple[Atom, ...]
    head: tuple[Atom, ...]
    node: Term = field(compare=False, repr=False)


def swrl_rules(ontology: Ontology) -> list[SwrlRule]:
    """Return the rules that are not disabled, in an order that no syntax changes."""
    rules = (
        swrl_rule(ontology, n) for n in ontology.instances(SWRL.Imp) if _is_enabled(ontology, n)
    )
    return sorted(filter(None, map(_without_repeats, rules)), key=repr)


def _without_repeats(rule: SwrlRule) -> SwrlRule | None:
    """Drop from the head what the body says already. A rule that says no more is dropped whole."""
    news = tuple(atom for atom in rule.head if atom not in rule.body)
    return replace(rule, head=news) if news or not rule.head else None


def _is_enabled(ontology: Ontology, node: Term) -> bool:
    return all(
        flag.value not in ("false", "0") for flag in ontology.held(node, SWRLA.isRuleEnabled)
    )


def swrl_rule(ontology: Ontology, node: Term) -> SwrlRule:
    def atoms(side: NamedNode) -> tuple[Atom, ...]:
        listed = ontology.items(ontology.value(node, side) or RDF.nil)
        return tuple(sorted({_atom(ontology, atom) for atom in listed}, key=_reading_order))

    body, head = atoms(SWRL.body), atoms(SWRL.head)
    named = isinstance(node, NamedNode) or ontology.labels(node)
    name = ontology.label(node) if named else rule_wording(ontology, body, head)
    return SwrlRule(name, body, head, node)


def _reading_order(atom: Atom) -> tuple[int, str]:
    return (ClassAtom, PropertyAtom, Builtin).index(type(atom)), repr(atom)


def _atom(ontology: Ontology, node: Term) -> Atom:
    def part(predicate: NamedNode) -> Term:
        if (value := ontology.value(node, predicate)) is None:
            raise ontology.error(node, f"an atom of a SWRL rule lacks {ontology.show(predicate)}.")
        return value

    def argument(term: Term) -> Argument:
        return Variable(local_name(term)) if ontology.is_a(term, SWRL.Variable) else term

    if builtin := ontology.value(node, SWRL.builtin):
        arguments = tuple(map(argument, ontology.items(part(SWRL.arguments))))
        return Builtin(builtin.value.removeprefix(SWRLB.iri), arguments)
    first = argument(part(SWRL.argument1))
    if cls := ontology.value(node, SWRL.classPredicate) or ontology.value(node, SWRL.dataRange):
        return ClassAtom(expression(ontology, cls), first)
    second = argument(part(SWRL.argument2))
    if ontology.is_a(node, SWRL.SameIndividualAtom):
        return PropertyAtom(OWL.sameAs, first, second)
    if ontology.is_a(node, SWRL.DifferentIndividualsAtom):
        return PropertyAtom(OWL.differentFrom, first, second)
    along = property_of(ontology, part(SWRL.propertyPredicate))
    if isinstance(along, Inverse):
        return PropertyAtom(along.property, second, first)
    return PropertyAtom(along, first, second)


def rule_wording(ontology: Ontology, body: tuple[Atom, ...], head: tuple[Atom, ...]) -> str:
    """Return a rule as Protégé's SWRL tab shows it."""

    def call(name: str, *arguments: Argument) -> str:
        spelt = (f"?{a.name}" if isinstance(a, Variable) else ontology.show(a) for a in arguments)
        return f"{name}({', '.join(spelt)})"

    def say(atom: Atom) -> str:
        if isinstance(atom, ClassAtom):
            name = wording(ontology, atom.cls)
            return call(f"({name})" if " " in name else name, atom.subject)
        if isinstance(atom, PropertyAtom):
            return call(ontology.show(atom.property), atom.subject, atom.value)
        return call(atom.name if ":" in atom.name else f"swrlb:{atom.name}", *atom.arguments)

    return " -> ".join(" ^ ".join(map(say, side)) for side in (body, head))
