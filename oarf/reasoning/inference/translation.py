"""Turns class expressions and SWRL rules into clauses."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count, product
from math import prod

from pyoxigraph import Literal

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.quantities import TIME_PROPERTIES
from oarf.ontologies.terms import OWL, RDF, Term
from oarf.reasoning.inference.builtins import check_for
from oarf.reasoning.inference.clauses import (
    Axiom,
    Check,
    Condition,
    NotApplicable,
    Template,
    bound_by,
)
from oarf.reasoning.inference.comparison import compare
from oarf.reasoning.inference.datatypes import is_data_range, membership
from oarf.reasoning.inference.expressions import (
    THING,
    And,
    Count,
    Expression,
    HasSelf,
    HasValue,
    Inverse,
    Named,
    Not,
    OneOf,
    Only,
    Or,
    Property,
    Some,
)
from oarf.reasoning.inference.swrl import (
    Argument,
    Atom,
    ClassAtom,
    PropertyAtom,
    SwrlRule,
    Variable,
)

MOST_ALTERNATIVES = 1_000

Body = tuple[Condition, ...]
X, Y, Z = Variable("#x"), Variable("#y"), Variable("#z")
_numbers = count()


def fresh() -> Variable:
    return Variable(f"#{next(_numbers)}")


def link(subject: Argument, along: Property, value: Argument) -> Template:
    if isinstance(along, Inverse):
        return Template(value, along.property, subject)
    return Template(subject, along, value)


def among(subject: Argument, members: Sequence[Term]) -> Check:
    return Check((subject,), frozenset(members).__contains__, lambda: members)


def distinct(one: Argument, other: Argument) -> Check:
    return Check((one, other), operator.ne)


def include(axiom: Axiom, narrower: Expression, wider: Expression) -> str | None:
    """Add the clauses for "every ``narrower`` is a ``wider``". Return why any part is left out."""
    axiom.inclusions.append((narrower, wider))
    gaps = []
    for part in narrower.parts if isinstance(narrower, Or) else [narrower]:
        try:
            gaps += [conclude(axiom, body, wider, X) for body in premises(axiom.ontology, part, X)]
        except NotApplicable as gap:
            gaps.append(str(gap))
    return next(filter(None, gaps), None)


def premises(ontology: Ontology, whole: Expression, subject: Argument) -> list[Body]:
    """Return each body that shows ``subject`` to be a member."""
    if is_data_range(whole):
        return [(Check((subject,), membership(ontology, whole)),)]
    match whole:
        case Named(iri):
            return [()] if iri == OWL.Thing else [(Template(subject, RDF.type, iri),)]
        case And(parts):
            return all_of(premises(ontology, part, subject) for part in parts)
        case Or(parts):
            return [body for part in parts for body in premises(ontology, part, subject)]
        case OneOf(members):
            return [(among(subject, members),)]
        case HasValue(along, value):
            return [_with_value(ontology, link(subject, along, value))]
        case HasSelf(along):
            return [(link(subject, along, subject),)]
        case Some(along, filler) | Count(along, 1, None, filler):
            other = fresh()
            return [
                (link(subject, along, other), *body) for body in premises(ontology, filler, other)
            ]
        case Count(_, 0, None, _):
            return [()]
    word = {Not: "not", Only: "only"}.get(type(whole), "min, max or exactly")
    raise NotApplicable(f"members cannot be recognised by '{word}', as more facts could be stated")


def _with_value(ontology: Ontology, fact: Template) -> Body:
    """Match a fact. Where its value is a time, that may be stated in any unit."""
    if fact.predicate not in TIME_PROPERTIES or not isinstance(fact.value, Literal):
        return (fact,)
    stated = fresh()
    same = Check((stated, fact.value), partial(compare, ontology, operator.eq))
    return Template(fact.subject, fact.predicate, stated), same


def all_of(choices: Iterable[list[Body]]) -> list[Body]:
    choices = list(choices)
    if prod(map(len, choices)) > MOST_ALTERNATIVES:
        raise NotApplicable(f"it has over {MOST_ALTERNATIVES:,} alternatives; name some parts")
    return [sum(bodies, ()) for bodies in product(*choices)]


def conclude(axiom: Axiom, body: Body, whole: Expression, subject: Argument) -> str | None:
    """Add clauses for what follows when ``subject`` is a member. Return why any is left out."""

    def add(head: Template | None, *more: Condition) -> None:
        anything = isinstance(subject, Variable) and subject not in bound_by(body + more)
        axiom.add([*body, *more, *[Template(subject, RDF.type, OWL.Thing)] * anything], head)

    if is_data_range(whole):
        add(None, Check((subject,), membership(axiom.ontology, Not(whole))))
        return None
    match whole:
        case Named(iri) if iri != OWL.Thing:
            add(None if iri == OWL.Nothing else Template(subject, RDF.type, iri))
        case And(parts) | Or((_,) as parts):
            gaps = [conclude(axiom, body, part, subject) for part in parts]
            return next(filter(None, gaps), None)
        case HasValue(along, value) | Some(along, OneOf((value,))):
            add(link(subject, along, value))
        case HasSelf(along):
            add(link(subject, along, subject))
        case OneOf((member,)):
            add(Template(subject, OWL.sameAs, member), distinct(subject, member))
        case Only(along, filler):
            other = fresh()
            return conclude(axiom, (*body, link(subject, along, other)), filler, other)
        case Not(part):
            for more in premises(axiom.ontology, part, subject):
                add(None, *more)
        case Count(along, least, most, filler):
            for head, more in _at_most(axiom.ontology, subject, along, most, filler):
                add(head, *more)
            if least or most not in (None, 0, 1):
                return "values cannot be counted, as two names could mean one thing"
        case Some():
            return "'some' does not say which value is meant; 'value' does"
        case Or() | OneOf():
            return "it does not say which of the alternatives holds"
    return None


def _at_most(
    ontology: Ontology, subject: Argument, along: Property, most: int | None, filler: Expression
) -> list[tuple[Template | None, Body]]:
    one, other = fresh(), fresh()
    values = [
        [(link(subject, along, value), *body) for body in premises(ontology, filler, value)]
        for value in (one, other)
    ]
    if most == 0:
        return [(None, body) for body in values[0]]
    equal = partial(compare, ontology, operator.eq)
    clash = Check((one, other), lambda a, b: isinstance(a, Literal) and not equal(a, b))
    outcomes = [(None, clash), (Template(one, OWL.sameAs, other), distinct(one, other))]
    pairs = all_of(values) if most == 1 else []
    return [(head, (*body, check)) for body in pairs for head, check in outcomes]


def apply_rule(axiom: Axiom, rule: SwrlRule) -> str | None:
    """Add the clauses of a SWRL rule. Return why any part is left out."""
    gaps = []
    for body in all_of(_conditions(axiom.ontology, atom) for atom in rule.body):
        body = _with_individuals(rule, body)
        known = bound_by(body)
        used = [each for condition in body for each in condition.arguments]
        used += [each for atom in rule.head for each in _arguments(atom)]
        if unknown := [each for each in used if isinstance(each, Variable) and each not in known]:
            raise NotApplicable(f"nothing in its body gives ?{unknown[0].name} a value")
        if not rule.head:
            axiom.add(body, None)
        for atom in rule.head:
            if isinstance(atom, ClassAtom):
                gaps.append(conclude(axiom, body, atom.cls, atom.subject))
            elif isinstance(atom, PropertyAtom):
                axiom.add(body, Template(atom.subject, atom.property, atom.value))
            else:
                gaps.append(f"the built-in {atom.name} stands after the arrow")
    return next(filter(None, gaps), None)


def _with_individuals(rule: SwrlRule, body: Body) -> Body:
    """Let a variable that is only said to be an ``owl:Thing`` range over all individuals."""
    things = [a.subject for a in rule.body if isinstance(a, ClassAtom) and a.cls == THING]
    free = [thing for thing in things if thing not in bound_by(body)]
    return (*body, *(Template(thing, RDF.type, OWL.Thing) for thing in free))


def _arguments(atom: Atom) -> tuple[Argument, ...]:
    if isinstance(atom, ClassAtom):
        return (atom.subject,)
    return (atom.subject, atom.value) if isinstance(atom, PropertyAtom) else atom.arguments


def _conditions(ontology: Ontology, atom: Atom) -> list[Body]:
    if isinstance(atom, ClassAtom):
        return premises(ontology, atom.cls, atom.subject)
    if not isinstance(atom, PropertyAtom):
        return [(check_for(ontology, atom),)]
    stated = _with_value(ontology, Template(atom.subject, atom.property, atom.value))
    if atom.property != OWL.sameAs:
        return [stated]
    # Everything is the same as itself, though no triple says so.
    ends, equal = (atom.subject, atom.value), partial(compare, ontology, operator.eq)
    return [stated, tuple(Check(pair, equal, lambda same: [same]) for pair in (ends, ends[::-1]))]
