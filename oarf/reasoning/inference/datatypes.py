"""Says whether a literal lies in a data range. Numbers count by value, whatever their type."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.terms import (
    INTEGERS,
    NUMBERS,
    RDF,
    RDFS,
    XSD,
    Term,
    as_number,
    as_truth,
    by_value,
)
from oarf.reasoning.inference.clauses import NotApplicable
from oarf.reasoning.inference.expressions import And, Datatype, Expression, Not, OneOf, Or, parts_of

Test = Callable[[Term], bool]

_MOMENTS = {XSD.dateTime, XSD.dateTimeStamp, XSD.date}
_TEXTS = {XSD[name] for name in ("string", "normalizedString", "token", "Name", "NCName")}
_BOUNDS = {
    "minInclusive": operator.ge,
    "minExclusive": operator.gt,
    "maxInclusive": operator.le,
    "maxExclusive": operator.lt,
}
_LENGTHS = {"length": operator.eq, "minLength": operator.ge, "maxLength": operator.le}


def comparable(term: Term) -> tuple[str, Any]:
    """Return a term's kind and value. Only terms of one kind can be put in order."""
    if not isinstance(term, Literal):
        return "individual", term.value
    if (number := as_number(term)) is not None:
        return "number", number
    if (truth := as_truth(term)) is not None:
        return "truth", truth
    if term.datatype in _MOMENTS:
        try:
            moment = datetime.fromisoformat(term.value)
            return "moment", moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        except ValueError:
            return "unreadable", term.value
    return "text" if term.datatype in _TEXTS else term.language or term.datatype.value, term.value


def compare(relation: Callable[[Any, Any], bool], left: Term, right: Term) -> bool:
    (left_kind, left_value), (right_kind, right_value) = comparable(left), comparable(right)
    return left_kind == right_kind and relation(left_value, right_value)


def is_data_range(whole: Expression) -> bool:
    match whole:
        case And(parts) | Or(parts):
            return any(map(is_data_range, parts))
        case Not(part):
            return is_data_range(part)
        case OneOf(members):
            return any(isinstance(member, Literal) for member in members)
    return isinstance(whole, Datatype)


def datatypes_in(whole: Expression) -> list[Datatype]:
    return [part for part in parts_of(whole) if isinstance(part, Datatype)]


def membership(data_range: Expression) -> Test:
    """Return the test of whether a term is in the range."""
    match data_range:
        case And(parts) | Or(parts):
            tests, join = list(map(membership, parts)), all if isinstance(data_range, And) else any
            return lambda term: join(test(term) for test in tests)
        case Not(part):
            inside = membership(part)
            return lambda term: isinstance(term, Literal) and not inside(term)
        case OneOf(members):
            values = set(map(by_value, members))
            return lambda term: by_value(term) in values
        case Datatype(iri, facets):
            limits = [_facet(*facet) for facet in facets]
            return lambda term: _has_type(term, iri) and all(limit(term) for limit in limits)
    raise NotApplicable("it mixes classes with datatypes")


def _has_type(term: Term, datatype: NamedNode) -> bool:
    if not isinstance(term, Literal):
        return False
    if datatype in INTEGERS:
        number, (least, most) = as_number(term), INTEGERS[datatype]
        return isinstance(number, int) and least <= number <= most
    if datatype in NUMBERS:
        return as_number(term) is not None
    if datatype == RDF.PlainLiteral:
        return term.datatype in _TEXTS or term.language is not None
    families = [family for family in (_TEXTS, _MOMENTS) if datatype in family]
    return datatype in (RDFS.Literal, term.datatype) or any(term.datatype in f for f in families)


def _facet(name: str, limit: Term) -> Test:
    if name in _BOUNDS:
        return lambda term: compare(_BOUNDS[name], term, limit)
    if name in _LENGTHS and (length := as_number(limit)) is not None:
        return lambda term: _LENGTHS[name](len(term.value), length)
    if name == "pattern":
        pattern = pattern_of(limit.value)
        return lambda term: pattern.fullmatch(term.value) is not None
    raise NotApplicable(f"the facet {name} is not supported")


def pattern_of(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise NotApplicable(f"its pattern cannot be read ({error})") from error
