"""Compares literals by what they mean: numbers, durations and dates, whatever their spelling."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import UTC, date
from fractions import Fraction
from typing import Any

from pyoxigraph import Literal

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.quantities import TIME_PROPERTIES, quantity
from oarf.ontologies.terms import (
    DURATIONS,
    MOMENTS,
    XSD,
    Term,
    as_duration,
    as_moment,
    as_number,
    as_truth,
)
from oarf.sim.units import TIME_HINT

Relation = Callable[[Any, Any], bool]

TEXTS = {XSD[name] for name in ("string", "normalizedString", "token", "Name", "NCName")}
# XML Schema orders two durations only if they end in that order from each of these months.
_REFERENCE_MONTHS = ((1696, 9), (1697, 2), (1903, 3), (1903, 7))
_DAYS_IN_400_YEARS = 146_097


def compare(ontology: Ontology, relation: Relation, left: Term, right: Term) -> bool:
    """Values of different kinds are neither equal nor in order. A number can be a time, though."""
    kinds, values = zip(comparable(left), comparable(right), strict=True)
    if kinds[0] == kinds[1] and kinds[0] not in ("text", "individual", "unreadable"):
        return holds(relation, *values)
    amounts = [amount(ontology, left), amount(ontology, right)]
    if None not in amounts:
        return relation(*amounts)
    if kinds[0] == kinds[1] == "text" and None not in (
        times := [*map(ontology.as_time, (left, right))]
    ):
        return relation(*times)
    if relation is not operator.eq:
        _report_unreadable(ontology, left, right)
        _report_unreadable(ontology, right, left)
    return kinds[0] == kinds[1] and holds(relation, *values)


def holds(relation: Relation, left: Any, right: Any) -> bool:
    """Apply a relation to two values of one kind, as ``comparable`` gives them."""
    return all(map(relation, left, right)) if isinstance(left, tuple) else relation(left, right)


def comparable(term: Term) -> tuple[str, Any]:
    """Return a term's kind and value."""
    if not isinstance(term, Literal):
        return "individual", term.value
    if (number := as_number(term)) is not None:
        return "number", number
    if (truth := as_truth(term)) is not None:
        return "truth", truth
    if duration := as_duration(term):
        return "duration", tuple(_seconds_from(*month, *duration) for month in _REFERENCE_MONTHS)
    if moment := as_moment(term):
        kind = "time of day" if term.datatype == XSD.time else "moment"
        return kind, moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if term.datatype in (*DURATIONS, *MOMENTS, XSD.time):
        return "unreadable", term.value
    return "text" if term.datatype in TEXTS else term.language or term.datatype.value, term.value


def _seconds_from(year: int, month: int, months: int, seconds: Fraction) -> Fraction:
    cycles, rest = divmod(month - 1 + months, 400 * 12)
    days = (date(year + rest // 12, rest % 12 + 1, 1) - date(year, month, 1)).days
    return (cycles * _DAYS_IN_400_YEARS + days) * 86_400 + seconds


def amount(ontology: Ontology, term: Term) -> float | None:
    """Return a number, or a time as a number in the shop's unit."""
    if (number := as_number(term)) is not None:
        return number
    could_be_metres_or_watts = re.fullmatch(r"(?i)[\d.,\s]+[mw]", term.value)
    if could_be_metres_or_watts and not _is_time_of_shop(ontology, term):
        return None
    return ontology.as_time(term)


def _is_time_of_shop(ontology: Ontology, term: Term) -> bool:
    return any(ontology.holders(link, term) for link in TIME_PROPERTIES)


def _report_unreadable(ontology: Ontology, term: Term, other: Term) -> None:
    """Say so if ``term`` fails a comparison only because its unit or its form is not understood."""
    found = quantity(ontology, term)
    is_malformed = comparable(term)[0] == "unreadable"
    has_strange_unit = found and found.unit and amount(ontology, term) is None
    if not is_malformed and not (
        has_strange_unit and comparable(other)[0] in ("number", "duration")
    ):
        return
    cause = f"{ontology.show(term)} cannot be compared with {ontology.show(other)}."
    if is_malformed:
        remedy = 'Write a duration as "PT1H30M", and a date as "2027-01-04T06:00:00".'
        ontology.note(
            f"{ontology.show(term)} is not valid, so no comparison with it holds.", remedy, term
        )
    elif as_number(other) is None or _is_time_of_shop(ontology, other):
        raise ontology.error(term, cause, remedy=TIME_HINT)
    else:
        cause = f"{ontology.show(term)} is not a time, so it is compared with no number."
        ontology.note(cause, "Write it as a plain number.", term)
