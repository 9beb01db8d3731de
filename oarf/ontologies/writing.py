"""Writes Turtle that people can read and edit. The same calls give the same bytes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode

from oarf.files import write_text
from oarf.ontologies.syntaxes import parse_text
from oarf.ontologies.terms import OWL, PREFIXES, RDF, XSD, Triple, literal, prefixed

Properties = Mapping[NamedNode, Any]

# Literals that Turtle can spell without quotes.
_BARE = {
    XSD.integer: r"[+-]?[0-9]+",
    XSD.decimal: r"[+-]?[0-9]*\.[0-9]+",
    XSD.double: r"[+-]?[0-9]+(\.[0-9]*)?[eE][+-]?[0-9]+",
    XSD.boolean: "true|false",
}


@dataclass(frozen=True)
class RdfList:
    items: Iterable[Any]


class Turtle:
    """An ontology that is written block by block, in the order of the calls.

    A property's value is a term, a ``str``, a number, a ``bool``, a list of values, a dict (an
    unnamed node), an ``RdfList``, or None to leave the property out.
    """

    def __init__(
        self,
        iri: NamedNode,
        prefixes: Mapping[str, str] | None = None,
        imports: Iterable[NamedNode] = (),
        comment: str = "",
        properties: Properties | None = None,
    ) -> None:
        self._prefixes = {**(prefixes or {}), **PREFIXES}
        self._used = set(prefixes or ())
        self._opening = _comment(comment)
        self._blocks: list[str] = []
        self.add(iri, {RDF.type: OWL.Ontology, OWL.imports: list(imports), **(properties or {})})

    def declare(self, *prefixes: str) -> None:
        """Declare prefixes that are not used yet, for text that will follow."""
        self._used.update(prefixes)

    def comment(self, text: str) -> None:
        """Add a comment that stands alone, such as a heading."""
        self._blocks.append(_comment(text))

    def add(self, subject: NamedNode | None, properties: Properties, comment: str = "") -> None:
        """Describe a subject, which is unnamed if None."""
        name = "[]" if subject is None else self._spell(subject)
        if lines := self._lines(properties):
            self._blocks.append(f"{_comment(comment)}{name} " + " ;\n    ".join(lines) + " .\n")

    def individual(
        self,
        subject: NamedNode,
        cls: NamedNode | list[NamedNode],
        properties: Properties,
        comment: str = "",
    ) -> None:
        classes = cls if isinstance(cls, list) else [cls]
        self.add(subject, {RDF.type: [OWL.NamedIndividual, *classes], **properties}, comment)

    def text(self) -> str:
        lines = [f"@prefix {name}: <{self._prefixes[name]}> .\n" for name in sorted(self._used)]
        return "\n".join([self._opening + "".join(lines), *self._blocks])

    def triples(self) -> list[Triple]:
        """Return what a reader of the text would find."""
        return parse_text(self.text(), "written text").triples

    def write(self, path: Path) -> None:
        write_text(path, self.text())

    def _lines(self, properties: Properties) -> list[str]:
        lines = []
        for predicate, value in properties.items():
            values = value if isinstance(value, list | tuple) else [value]
            if spelt := [self._spell(each) for each in values if each is not None]:
                verb = "a" if predicate == RDF.type else self._spell(predicate)
                gap = " , " if sum(map(len, spelt)) < 70 else " ,\n        "
                lines.append(f"{verb} {gap.join(spelt)}")
        return lines

    def _spell(self, value: Any) -> str:
        if isinstance(value, NamedNode):
            name = prefixed(value, self._prefixes)
            self._used.update(() if name.startswith("<") else [name.partition(":")[0]])
            return name
        if isinstance(value, Mapping):
            return f"[ {' ; '.join(self._lines(value))} ]"
        if isinstance(value, RdfList):
            return f"( {' '.join(map(self._spell, value.items))} )"
        term = value if isinstance(value, Literal) else literal(value)
        if term.language or term.datatype == XSD.string:
            return str(term)
        if term.datatype in _BARE and re.fullmatch(_BARE[term.datatype], term.value):
            return term.value
        return f"{Literal(term.value)}^^{self._spell(term.datatype)}"


def _comment(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())
