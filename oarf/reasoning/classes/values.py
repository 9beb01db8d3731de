"""What a class expression or a SWRL variable can stand for, and how such values compare."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pyoxigraph import Literal

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import (
    DURATIONS,
    INTEGERS,
    MOMENTS,
    NUMBERS,
    OARF,
    RDF,
    RDFS,
    XSD,
    Term,
    as_number,
    as_truth,
)
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, apply, negation
from oarf.reasoning.inference.comparison import comparable, holds
from oarf.reasoning.inference.expressions import FACET_SIGNS, Datatype
from oarf.sim.formulas import (
    Formula,
    Is,
    Read,
)
from oarf.sim.formulas.operators import COMPARISONS
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES
from oarf.sim.units import SECONDS_IN, seconds_in


class Uncompilable(Exception):
    """The kernel cannot evaluate an expression. The message is a clause that says why."""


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


@dataclass(frozen=True)
class Time:
    """A ``term`` such as ``"2 h"``, which is so many of the shop's units."""

    amount: float
    term: Term


Value = TheOrder | Named | Number | Time | TextAttribute | Literal
# A possible value, and the condition under which it applies.
Case = tuple[Formula, Value]
TIME_OF_DAY = Number(Read("TimeOfDay"))


def value_of(ontology: Ontology, term: Term) -> Value:
    if term not in OARF and (amount := ontology.as_time(term)) is not None:
        return Time(amount, term)
    return term if isinstance(term, Literal) else Named(term)


def beside(ontology: Ontology, value: Value, other: Value) -> Value:
    """A value that is compared with another. Beside the time of day, ``"22:00"`` is a time."""
    is_clock = isinstance(value, Literal) and re.fullmatch(r"\d\d?(:\d\d){1,2}", value.value)
    if isinstance(value, Literal) and is_clock and other == TIME_OF_DAY:
        seconds = seconds_in(value.value)
        if seconds is not None:
            return Time(float(seconds / SECONDS_IN[ontology.time_unit]), value)
    return value


def number_in(value: Value) -> Formula | None:
    """A value as the kernel's number, where true is 1; None if it is no number."""
    if isinstance(value, Number):
        return value.formula
    if isinstance(value, Time):
        return value.amount
    if not isinstance(value, Literal):
        return None
    number = as_truth(value) if as_number(value) is None else as_number(value)
    return None if number is None else float(number)


def compare(sign: str, left: Value, right: Value) -> Formula:
    """Numbers compare by value, whatever their datatypes. Other things are equal or not."""
    first, second = number_in(left), number_in(right)
    if first is not None and second is not None:
        _refuse_other_unit(left, right)
        _refuse_other_unit(right, left)
        return apply(sign, first, second)
    left, right = _as_written(left), _as_written(right)
    if isinstance(left, Literal) and isinstance(right, Literal):
        (kind, one), (other_kind, other) = comparable(left), comparable(right)
        values = (one, other) if kind == other_kind else (left.value, right.value)
        relation = COMPARISONS["==" if sign == "!=" else sign]
        return float(holds(relation, *values) != (sign == "!="))
    if sign not in ("==", "!="):
        texts = "".join(f": {one}" for one in (left, right) if isinstance(one, Literal))
        raise Uncompilable(
            f"it uses {sign} on something that is not a number or a known time{texts}"
        )
    return _same(left, right) if sign == "==" else negation(_same(left, right))


def _as_written(value: Value) -> Value:
    if isinstance(value, Time):
        return value.term if isinstance(value.term, Literal) else Named(value.term)
    return value


def _refuse_other_unit(reading: Value, time: Value) -> None:
    if (
        isinstance(reading, Number)
        and isinstance(read := reading.formula, Read)
        and isinstance(time, Time)
    ):
        known = PROPERTIES.get(read.name) or MEASURABLE.get(read.name)
        if known and known.unit != "time":
            raise Uncompilable(f"it compares {read.name}, which is no time, with {time.term}")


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


def in_datatype(ontology: Ontology, datatype: Datatype, value: Value) -> Formula:
    """Any number is in any numeric datatype, within the datatype's own range."""
    if isinstance(value, TheOrder | Named):
        return FALSE
    if unknown := [facet for facet, _ in datatype.facets if facet not in FACET_SIGNS]:
        raise Uncompilable(f"it uses the facet {unknown[0]}, and only <, ≤, > and ≥ can be tested")
    is_amount = datatype.iri in NUMBERS or datatype.iri in DURATIONS
    is_amount |= datatype.iri == XSD.time and value == TIME_OF_DAY
    if datatype.iri in MOMENTS and isinstance(value, Number) and not is_amount:
        raise Uncompilable("it takes a number for a date; count the time from the shop's start")
    if not is_amount or (not datatype.facets and datatype.iri not in DURATIONS):
        value = _as_written(value)
    number = number_in(value)
    if is_amount and isinstance(value, TextAttribute):
        raise Uncompilable(f"it treats the text {value.name} as a number")
    if is_amount or datatype.iri == XSD.boolean:
        kind = FALSE if number is None else _within(number, *INTEGERS.get(datatype.iri, ()))
    elif isinstance(value, Literal):
        kind = float(datatype.iri in (value.datatype, RDFS.Literal, RDF.PlainLiteral))
    else:
        kind = float(isinstance(value, TextAttribute) or datatype.iri == RDFS.Literal)
    bounds = (
        compare(FACET_SIGNS[facet], value, beside(ontology, value_of(ontology, bound), value))
        for facet, bound in datatype.facets
    )
    return all_of([kind, *bounds]) if kind != FALSE else FALSE


def _within(number: Formula, *ends: float) -> Formula:
    # Keep sign limits, as of positiveInteger, and ignore size limits, as of int.
    tests = (
        apply(s, number, float(end))
        for s, end in zip((">=", "<="), ends, strict=False)
        if abs(end) <= 1
    )
    return all_of([TRUE, *tests])
