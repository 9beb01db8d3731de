"""What a class expression or a SWRL variable can stand for, and how such values compare."""

from __future__ import annotations

from dataclasses import dataclass

from pyoxigraph import Literal

from oarf.ontologies.terms import INTEGERS, NUMBERS, RDF, RDFS, XSD, Term, as_number, as_truth
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, apply, negation
from oarf.reasoning.inference.expressions import FACET_SIGNS, Datatype
from oarf.sim.formulas import (
    Formula,
    Is,
)
from oarf.sim.formulas.operators import COMPARISONS


class Uncompilable(Exception):
    """Says, as the end of a sentence, what the kernel could not evaluate."""


@dataclass(frozen=True)
class TheOrder:
    """The order that the kernel is asking about."""


@dataclass(frozen=True)
class Named:
    """A named thing. A ``current`` machine or product is the one the kernel asks about."""

    node: Term
    current: bool = False


@dataclass(frozen=True)
class Number:
    formula: Formula


@dataclass(frozen=True)
class TextAttribute:
    name: str


Value = TheOrder | Named | Number | TextAttribute | Literal
# A value, and the condition under which it is the one.
Case = tuple[Formula, Value]


def value_of(term: Term) -> Value:
    return term if isinstance(term, Literal) else Named(term)


def number_in(value: Value) -> Formula | None:
    """A value as the kernel's number, where true is 1; None if it is no number."""
    if isinstance(value, Number):
        return value.formula
    if not isinstance(value, Literal):
        return None
    number = as_truth(value) if as_number(value) is None else as_number(value)
    return None if number is None else float(number)


def compare(sign: str, left: Value, right: Value) -> Formula:
    """Numbers compare by value, whatever their datatypes. Other things are equal or not."""
    first, second = number_in(left), number_in(right)
    if first is not None and second is not None:
        return apply(sign, first, second)
    if isinstance(left, Literal) and isinstance(right, Literal):
        return float(COMPARISONS[sign](left.value, right.value))
    if sign not in ("==", "!="):
        raise Uncompilable(f"it uses {sign} on something that is not a number")
    return _same(left, right) if sign == "==" else negation(_same(left, right))


def _same(left: Value, right: Value) -> Formula:
    for one, other in ((left, right), (right, left)):
        if isinstance(one, TextAttribute) and isinstance(other, Literal):
            return Is(one.name, other.value)
        if isinstance(one, TextAttribute) and one != other:
            raise Uncompilable(f"it compares the text {one.name} with something other than a text")
        if isinstance(one, Number) and isinstance(other, Literal):
            raise Uncompilable(f"it compares a number with the text {other}; drop the quotes")
    if isinstance(left, Named) and isinstance(right, Named):
        return float(left.node == right.node)
    return float(left == right)


def in_datatype(datatype: Datatype, value: Value) -> Formula:
    """Any number is in any numeric datatype, within the datatype's own range."""
    if isinstance(value, TheOrder | Named):
        return FALSE
    if unknown := [facet for facet, _ in datatype.facets if facet not in FACET_SIGNS]:
        raise Uncompilable(f"it uses the facet {unknown[0]}, and only <, ≤, > and ≥ can be tested")
    number = number_in(value)
    if datatype.iri in NUMBERS and isinstance(value, TextAttribute):
        raise Uncompilable(f"it treats the text {value.name} as a number")
    if datatype.iri in NUMBERS or datatype.iri == XSD.boolean:
        kind = FALSE if number is None else _within(number, *INTEGERS.get(datatype.iri, ()))
    elif isinstance(value, Literal):
        kind = float(datatype.iri in (value.datatype, RDFS.Literal, RDF.PlainLiteral))
    else:
        kind = float(isinstance(value, TextAttribute) or datatype.iri == RDFS.Literal)
    bounds = (
        compare(FACET_SIGNS[facet], value, value_of(bound)) for facet, bound in datatype.facets
    )
    return all_of([kind, *bounds]) if kind != FALSE else FALSE


def _within(number: Formula, *ends: float) -> Formula:
    # Only the ends that say something, as those of positiveInteger do.
    tests = (
        apply(s, number, float(end))
        for s, end in zip((">=", "<="), ends, strict=False)
        if abs(end) <= 1
    )
    return all_of([TRUE, *tests])
