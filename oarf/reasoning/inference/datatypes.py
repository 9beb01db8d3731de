"""Says whether a literal lies in a data range. Numbers count by value, whatever their type."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from functools import partial

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import (
    DURATIONS,
    INTEGERS,
    MOMENTS,
    NUMBERS,
    RDF,
    RDFS,
    XSD,
    Term,
    as_duration,
    as_number,
    by_value,
    literal,
)
from oarf.reasoning.inference.clauses import NotApplicable
from oarf.reasoning.inference.comparison import TEXTS, amount, compare
from oarf.reasoning.inference.expressions import And, Datatype, Expression, Not, OneOf, Or, parts_of
from oarf.reasoning.inference.patterns import pattern_of

Test = Callable[[Term], bool]

_BOUNDS = {
    "minInclusive": operator.ge,
    "minExclusive": operator.gt,
    "maxInclusive": operator.le,
    "maxExclusive": operator.lt,
}
_LENGTHS = {"length": operator.eq, "minLength": operator.ge, "maxLength": operator.le}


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


def membership(ontology: Ontology, data_range: Expression) -> Test:
    """Return the test of whether a term is in the range."""
    match data_range:
        case And(parts) | Or(parts):
            tests = [membership(ontology, part) for part in parts]
            join = all if isinstance(data_range, And) else any
            return lambda term: join(test(term) for test in tests)
        case Not(part):
            inside = membership(ontology, part)
            return lambda term: isinstance(term, Literal) and not inside(term)
        case OneOf(members):
            values = set(map(by_value, members))
            return lambda term: by_value(term) in values
        case Datatype(iri, facets):
            tests = [_facet(ontology, *facet) for facet in facets]
            is_bounded = any(name in _BOUNDS for name, _ in facets)
            fits = partial(_is_amount, ontology) if is_bounded else _has_type
            # Test the facets first, as they report a unit that is not understood.
            return lambda term: all(test(term) for test in tests) and fits(term, iri)
    raise NotApplicable("it mixes classes with datatypes")


def _is_amount(ontology: Ontology, term: Term, datatype: NamedNode) -> bool:
    """Where a range has bounds, a number and a time with its unit can stand for each other."""
    if _has_type(term, datatype):
        return True
    if (number := amount(ontology, term)) is None:
        return False
    as_plain = literal(int(number) if math.isfinite(number) and number % 1 == 0 else number)
    return datatype in DURATIONS or _has_type(as_plain, datatype)


def _has_type(term: Term, datatype: NamedNode) -> bool:
    if not isinstance(term, Literal):
        return False
    if datatype in INTEGERS:
        number, (least, most) = as_number(term), INTEGERS[datatype]
        return isinstance(number, int) and least <= number <= most
    if datatype in NUMBERS:
        return as_number(term) is not None
    if datatype in DURATIONS and (duration := as_duration(term)):
        months, seconds = duration
        return not {XSD.dayTimeDuration: months, XSD.yearMonthDuration: seconds}.get(datatype)
    if datatype == RDF.PlainLiteral:
        return term.datatype in TEXTS or term.language is not None
    families = [family for family in (TEXTS, MOMENTS) if datatype in family]
    return datatype in (RDFS.Literal, term.datatype) or any(term.datatype in f for f in families)


def _facet(ontology: Ontology, name: str, limit: Term) -> Test:
    if name in _BOUNDS:
        return lambda term: compare(ontology, _BOUNDS[name], term, limit)
    if name in _LENGTHS and (length := as_number(limit)) is not None:
        return lambda term: _LENGTHS[name](len(term.value), length)
    if name == "pattern":
        pattern = _pattern(ontology, limit)
        return lambda term: pattern.fullmatch(term.value) is not None
    raise NotApplicable(f"the facet {name} is not supported")


def _pattern(ontology: Ontology, text: Term) -> re.Pattern[str]:
    """A bad pattern is an error in the user's own file, and only a gap in an imported one."""
    stated = ((node, XSD.pattern, text) for node in ontology.holders(XSD.pattern, text))
    is_own = ontology.documents[0] in map(ontology.document, stated)
    if is_own and re.search(r"^\^|(?<!\\)\$$", text.value):
        cause = f"in the xsd:pattern {ontology.show(text)}, ^ and $ stand for themselves."
        ontology.note(cause, "Leave them out: a pattern always matches the whole text.", text)
    try:
        return pattern_of(text.value, is_facet=True)
    except NotApplicable as gap:
        if not is_own:
            raise
        cause = f"the facet xsd:pattern {ontology.show(text)} cannot be applied: {gap}."
        remedy = "Leave out flags, look-ahead and back references, which XML Schema lacks."
        raise ontology.error(text, cause, remedy=remedy) from None
