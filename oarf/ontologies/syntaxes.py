"""Parses one ontology file, in any of the five syntaxes that Protégé saves."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, RdfFormat

from oarf.files import read_text
from oarf.ontologies import owl_syntaxes
from oarf.ontologies.documents import Document
from oarf.ontologies.graph import in_bulk
from oarf.ontologies.iris import mended_in_brackets, mended_in_xml
from oarf.ontologies.owl_syntaxes import Parsed
from oarf.ontologies.size_limits import (
    MOST_BYTES,
    MOST_TRIPLES,
    Unreadable,
    check_brackets,
    check_unnamed_nodes,
)
from oarf.ontologies.terms import OARF, PREFIXES, Term, Triple, as_number
from oarf.ontologies.xml_text import read_xml
from oarf.sim.errors import OarfError, Place

FORMAT_VERSION = 1  # of every ontology that oarf writes

# How a file starts, after any comments. Whatever else is Turtle.
_OPENING = re.compile(
    r"(?:\s|#.*)*+(?:(?P<xml><[?!]|<[\w:.-]+\s+[\w:]+\s*=)"
    r"|(?P<functional>(?:Prefix|Ontology)\s*\()"
    r"|(?P<manchester>(?:Prefix|Ontology):)"
    r"|(?P<other>\{|\[\s*\{|format-version:)"
    r"|(?P<empty>\Z))?"
)


def parse_file(path: Path) -> Document:
    if not path.is_file():
        raise OarfError("there is no such file.", place=Place(str(path)))
    if (size := path.stat().st_size) > MOST_BYTES:
        cause = (
            f"{path} has {size / 1e6:.0f} MB, and an ontology may have {MOST_BYTES // 10**6} MB."
        )
        raise OarfError(cause, "Keep orders and logs in tables.")
    document = parse_text(read_text(path), str(path), path)
    refuse_newer_format(document)
    return document


def refuse_newer_format(document: Document) -> None:
    key = OARF.formatVersion
    for subject, predicate, value in document.triples:
        if predicate == key and (as_number(value) or 0) > FORMAT_VERSION:
            raise OarfError(
                f"the file has format {as_number(value):g}, from a newer oarf.",
                "Upgrade oarf to read it.",
                document.place(subject, key),
            )


@in_bulk()
def parse_text(text: str, name: str, path: Path | None = None) -> Document:
    opening = _OPENING.match(text)
    syntax = opening and opening.lastgroup
    try:
        found, prefixes = _parse(text, syntax, (path or Path(name)).resolve().as_uri())
        if len(found) > MOST_TRIPLES:
            raise Unreadable(f"it has over {MOST_TRIPLES:,} triples. Keep orders in a table.")
        triples = _interned(found, sha256(text.encode()).hexdigest()[:8])
        check_unnamed_nodes(triples)
    except Unreadable as fault:
        raise fault.in_file(name) from fault
    usable = {prefix: iri for prefix, iri in prefixes.items() if _is_usable(prefix, iri)}
    return Document(name, triples, path, text, usable, syntax=syntax)


def _is_usable(prefix: str, iri: str | None) -> bool:
    """XML allows namespaces that are no IRIs, and often makes OWL's the default one."""
    try:
        NamedNode(iri or "")
    except ValueError:
        return False
    return bool(prefix) or iri not in PREFIXES.values()


def _parse(text: str, syntax: str | None, base: str) -> Parsed:
    match syntax:
        case "xml":
            xml = read_xml(text.lstrip() if text.lstrip().startswith("<?xml") else text)
            if xml.is_owl_xml:
                return owl_syntaxes.parse_owl_xml(xml, base)
            return _parse_rdf(mended_in_xml(xml.text), RdfFormat.RDF_XML, base)[0], xml.prefixes
        case "functional":
            return owl_syntaxes.parse_functional(mended_in_brackets(text))
        case "manchester":
            return owl_syntaxes.parse_manchester(mended_in_brackets(text))
        case "other":
            raise Unreadable(
                "JSON-LD and OBO are not supported. Save it as Turtle, RDF/XML, OWL/XML, "
                "Functional or Manchester syntax."
            )
        case "empty":
            raise Unreadable("it holds no statements. `oarf init` starts a shop.")
    if "<<" in text:
        check_brackets(text, "<<", ">>")
    return _parse_rdf(mended_in_brackets(text), RdfFormat.TURTLE, base)


def _parse_rdf(text: str, syntax: RdfFormat, base: str) -> Parsed:
    parser = pyoxigraph.parse(text, syntax, base_iri=base)
    try:
        quads = islice(parser, MOST_TRIPLES + 1)
        return [(quad.subject, quad.predicate, quad.object) for quad in quads], parser.prefixes
    except SyntaxError as error:
        cause = re.sub(r"^Parser error (at|between) [^:]*: ", "", error.msg).rstrip(".")
        line = error.lineno or _line_of_fault(text, syntax, base)
        column = f" at column {error.offset}" if error.offset else ""
        hint = _full_stop_hint(text, line) if line and syntax == RdfFormat.TURTLE else ""
        raise Unreadable(
            f"this is not valid {syntax.name}{column}: {cause}.", line, hint
        ) from error
    except MemoryError as error:
        raise Unreadable("one of its texts or names is too long to read.") from error


def _full_stop_hint(text: str, line: int) -> str:
    """A forgotten full stop shows only where the next statement starts."""
    *before, faulty = [*text.split("\n"), ""][:line]
    if not faulty[:1].isspace():
        for number, earlier in reversed(list(enumerate(before, 1))):
            if code := re.sub(r"(^|\s)#.*", "", earlier).strip():
                return "" if code.endswith(".") else f"Should line {number} end with a full stop?"
    return ""


class _LineByLine(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)


def _line_of_fault(text: str, syntax: RdfFormat, base: str) -> int | None:
    """The RDF/XML parser gives no line, so see how far it reads before it fails."""
    source = _LineByLine(data := text.encode())
    try:
        for _ in pyoxigraph.parse(source, syntax, base_iri=base):
            pass
    except SyntaxError:
        return data.count(b"\n", 0, source.tell() - 1) + 1
    return None


def _interned(triples: Iterable[Triple], stamp: str) -> list[Triple]:
    """Keep one object for each term, and number unnamed nodes the same way every time."""
    terms: dict[Term, Any] = {}

    def first_met(term: Term) -> Any:
        if isinstance(term, pyoxigraph.Triple):
            raise Unreadable("statements about statements (<< >>) are not part of OWL.")
        kept = BlankNode(f"n{stamp}x{len(terms):07}") if isinstance(term, BlankNode) else term
        terms[term] = kept
        return kept

    known = terms.get
    return [
        (known(s) or first_met(s), known(p) or first_met(p), known(o) or first_met(o))
        for s, p, o in triples
    ]
