"""RDF terms: the namespaces in use, names as IRIs, and Python values as literals."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from urllib.parse import unquote

from pyoxigraph import BlankNode, Literal, NamedNode

from oarf.sim.units import seconds_in

Node = NamedNode | BlankNode
Term = NamedNode | BlankNode | Literal
Triple = tuple[Term, NamedNode, Term]

# What every syntax allows in a name, in the Latin, Greek, Cyrillic and Asian scripts.
_LETTERS = "A-Za-z0-9_À-ÖØ-öø-ɏ\u0386-\u167f\u1e00-\u1fff\u3041-\ud7a3"


class Namespace:
    """``OARF.Machine`` and ``OARF["Machine"]`` are terms; ``term in OARF`` tests one."""

    def __init__(self, iri: str) -> None:
        self.iri = iri

    def __getattr__(self, name: str) -> NamedNode:
        if name.startswith("_"):
            raise AttributeError(name)
        term = self.__dict__[name] = NamedNode(self.iri + name)
        return term

    def __getitem__(self, name: str) -> NamedNode:
        """Return the term for any text. Different texts give different terms."""
        return NamedNode(self.iri + re.sub(f"[^{_LETTERS}-]", _percent_encoded, name))

    def __contains__(self, term: object) -> bool:
        return isinstance(term, NamedNode) and term.value.startswith(self.iri)


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode())


OARF = Namespace("https://w3id.org/oarf#")
RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
PROV = Namespace("http://www.w3.org/ns/prov#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
SOSA = Namespace("http://www.w3.org/ns/sosa/")
SSN = Namespace("http://www.w3.org/ns/ssn/")
SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
SWRLB = Namespace("http://www.w3.org/2003/11/swrlb#")
SWRLA = Namespace("http://swrl.stanford.edu/ontologies/3.3/swrla.owl#")

_RESERVED = (RDF.iri, RDFS.iri, OWL.iri, XSD.iri, SWRL.iri)
VOCABULARY = NamedNode("https://w3id.org/oarf")
# No term of these vocabularies is an attribute or a property of the user's own.
STANDARD = (OARF.iri, "http://www.w3.org/", "http://purl.org/dc/")
PREFIXES = {
    "oarf": OARF.iri,
    "owl": OWL.iri,
    "prov": PROV.iri,
    "rdf": RDF.iri,
    "rdfs": RDFS.iri,
    "skos": SKOS.iri,
    "sosa": SOSA.iri,
    "ssn": SSN.iri,
    "swrl": SWRL.iri,
    "swrlb": SWRLB.iri,
    "xsd": XSD.iri,
}

# The least and greatest value of each whole-number datatype.
INTEGERS: dict[NamedNode, tuple[float, float]] = {
    XSD.integer: (-math.inf, math.inf),
    XSD.nonNegativeInteger: (0, math.inf),
    XSD.positiveInteger: (1, math.inf),
    XSD.nonPositiveInteger: (-math.inf, 0),
    XSD.negativeInteger: (-math.inf, -1),
    XSD.long: (-(2**63), 2**63 - 1),
    XSD.int: (-(2**31), 2**31 - 1),
    XSD.short: (-(2**15), 2**15 - 1),
    XSD.byte: (-(2**7), 2**7 - 1),
    XSD.unsignedLong: (0, 2**64 - 1),
    XSD.unsignedInt: (0, 2**32 - 1),
    XSD.unsignedShort: (0, 2**16 - 1),
    XSD.unsignedByte: (0, 2**8 - 1),
}
FLOATS = frozenset({XSD.float, XSD.double})
NUMBERS = frozenset({*INTEGERS, *FLOATS, XSD.decimal, OWL.real, OWL.rational})
DURATIONS = frozenset({XSD.duration, XSD.dayTimeDuration, XSD.yearMonthDuration})
MOMENTS = frozenset({XSD.dateTime, XSD.dateTimeStamp, XSD.date})

_DURATION = re.compile(r"(-?)P(?=.)(?:([0-9]{1,18})Y)?(?:([0-9]{1,18})M)?(.*)")
_MOMENT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)?[T ]?(?P<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
    r"(?P<zone>Z|[+-]\d\d:?\d\d)?"
)


def is_reserved(term: Term) -> bool:
    """Say whether a term belongs to RDF, OWL or SWRL themselves."""
    return isinstance(term, NamedNode) and term.value.startswith(_RESERVED)


def local_name(term: Term) -> str:
    """Return what follows the namespace: ``lathe1``. It undoes ``Namespace[name]``."""
    if not isinstance(term, NamedNode):
        return term.value
    return unquote(re.split(r"[#/]", term.value.rstrip("#/"))[-1])


def prefixed(term: NamedNode, prefixes: dict[str, str]) -> str:
    """Return the term as Turtle spells it: ``:lathe1``, or in full if no prefix fits."""
    for prefix, iri in prefixes.items():
        rest = term.value.removeprefix(iri)
        if rest != term.value and re.fullmatch(rf"(?!-)([{_LETTERS}-]|%\w\w)+", rest):
            return f"{prefix}:{rest}"
    return str(term)


@lru_cache(maxsize=2**16)
def as_number(term: Term) -> float | None:
    """Return a literal's value if it is a number of any datatype. A whole one is an ``int``."""
    if not isinstance(term, Literal) or term.datatype not in NUMBERS:
        return None
    try:
        if term.datatype == OWL.rational:
            above, _, below = term.value.partition("/")
            return int(above) / int(below)
        number = float(term.value)
        # Going through Decimal keeps whole numbers exact beyond 2**53.
        return int(Decimal(term.value)) if number.is_integer() else number
    except (ValueError, ArithmeticError):
        return None


def as_truth(term: Term) -> bool | None:
    """Return a literal's value if it is a boolean."""
    if not isinstance(term, Literal) or term.datatype != XSD.boolean:
        return None
    return {"true": True, "1": True, "false": False, "0": False}.get(term.value)


def as_duration(term: Term) -> tuple[int, Fraction] | None:
    """Return the months and the seconds of an ``xsd:duration``, or of one of its subtypes."""
    if not isinstance(term, Literal) or term.datatype not in DURATIONS:
        return None
    parts = _DURATION.fullmatch(term.value.strip())
    if not parts or (seconds := seconds_in(f"P{parts[4] or '0D'}")) is None:
        return None
    sign = -1 if parts[1] else 1
    return sign * (12 * int(parts[2] or 0) + int(parts[3] or 0)), sign * seconds


def as_moment(term: Term) -> datetime | None:
    """Return the value of a date, of a date and time, or of a time of day on one fixed day."""
    if not isinstance(term, Literal) or (
        term.datatype not in MOMENTS and term.datatype != XSD.time
    ):
        return None
    parts = _MOMENT.fullmatch(term.value.strip())
    if not parts or not parts["time" if term.datatype == XSD.time else "day"]:
        return None
    day, time = parts["day"] or "1972-12-31", parts["time"] or "00:00"
    ends_day = bool(re.fullmatch("24[0:.]+", time))
    try:
        moment = datetime.fromisoformat(f"{day}T{'00' if ends_day else time}{parts['zone'] or ''}")
        return moment + timedelta(days=ends_day and bool(parts["day"]))
    except (ValueError, OverflowError):
        return None


def by_value(term: Term) -> Hashable:
    """Return a key that is equal for terms that mean the same: 4 and 4.0e0, PT2H and PT120M."""
    return _literal_by_value(term) if type(term) is Literal else term


@lru_cache(maxsize=2**16)
def _literal_by_value(term: Literal) -> Hashable:
    if (number := as_number(term)) is not None and number == number:
        return number
    if duration := as_duration(term):
        return duration
    if moment := as_moment(term):
        return {XSD.dateTimeStamp: XSD.dateTime}.get(term.datatype, term.datatype), moment
    return term if (truth := as_truth(term)) is None else Literal(truth)


def literal(value: str | float | bool) -> Literal:
    """Return the literal that reads back as exactly this value."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, str | bool | int) or not math.isfinite(value):
        return Literal(value)
    digits = repr(value)
    # A decimal is easier to read, but SPARQL engines keep only 18 places of one.
    if re.fullmatch(r"-?\d+\.\d{1,18}", digits):
        return Literal(digits, datatype=XSD.decimal)
    return Literal(format(Decimal(digits), "e"), datatype=XSD.double)
