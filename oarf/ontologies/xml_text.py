"""Checks XML and expands its entities, before a parser that would trust them sees it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from oarf.ontologies.iris import mended
from oarf.ontologies.size_limits import (
    LONGEST_ENTITY,
    MOST_BYTES,
    MOST_NESTING,
    Unreadable,
    too_deep,
)
from oarf.ontologies.terms import OWL

_BASE = "http://www.w3.org/XML/1998/namespace base"
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([^\s#&;]+);")


@dataclass
class Xml:
    """``text`` starts at the root element, has its entities expanded, and keeps its lines."""

    text: str = ""
    root: str = ""
    base: str | None = None
    prefixes: dict[str, str] = field(default_factory=dict)

    @property
    def is_owl_xml(self) -> bool:
        return self.root == f"{OWL.iri} Ontology"


def read_xml(text: str) -> Xml:
    parser = expat.ParserCreate(namespace_separator=" ")
    xml, entities, depth = Xml(), dict[str, str](), 0

    def expanded(source: str) -> str:
        return _REFERENCE.sub(lambda found: entities.get(found[1], found[0]), source)

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            problem = "refers to another file or to markup. Write its text in its place."
            raise Unreadable(f"the entity &{name}; {problem}", parser.CurrentLineNumber)
        entities[name] = value = expanded(value)
        if len(value) > LONGEST_ENTITY or "<" in value or _REFERENCE.search(value):
            problem = f"must stand for a plain text of at most {LONGEST_ENTITY} characters."
            raise Unreadable(f"the entity &{name}; {problem}", parser.CurrentLineNumber)

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if not depth:
            xml.root, xml.base = name, attributes.get(_BASE)
            body = text.encode()[parser.CurrentByteIndex :].decode()
            xml.text = "\n" * (parser.CurrentLineNumber - 1) + body
        if (depth := depth + 1) > MOST_NESTING and xml.is_owl_xml:
            raise too_deep(parser.CurrentLineNumber)

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser.EntityDeclHandler = declare
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.StartNamespaceDeclHandler = lambda name, iri: xml.prefixes.setdefault(
        name or "", mended(iri or "")
    )
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        problem = f"this is not valid XML: {expat.ErrorString(error.code)}"
        raise Unreadable(f"{problem} at column {error.offset + 1}.", error.lineno) from error
    if sum(len(entities.get(name, "")) for name in _REFERENCE.findall(text)) > 2 * MOST_BYTES:
        raise Unreadable(f"its entities expand to over {2 * MOST_BYTES // 10**6} MB.")
    xml.text = expanded(xml.text)
    return xml
