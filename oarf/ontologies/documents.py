"""One ontology file: its triples, its prefixes, and the line on which a term stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OWL, RDF, Term, Triple, is_reserved

# What stands before a term where its description starts, in each syntax.
_OPENINGS = (
    r"^[ \t]{0,3}<?"
    r"|(?<!Description) rdf:(?:about|ID)=[\"']"
    r"|^(?:Individual|Class|\w+Property|Datatype): +<?"
    r"|^Declaration\(\w+\(<?"
    r"|<Declaration>\s*<\w+ \w*IRI=\""
)

# A description ends at a full stop, at the next frame, or at the next outer element.
_ENDING = re.compile(r"\.[ \t]*$|^\w+: |^ {4}</", re.MULTILINE)


@dataclass(eq=False)
class Document:
    """``path`` is None for the built-in vocabulary and for triples added in memory."""

    name: str
    triples: list[Triple] = field(repr=False)
    path: Path | None = None
    text: str = field(default="", repr=False)
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)
    built_in: bool = False
    syntax: str | None = None

    @cached_property
    def iri(self) -> NamedNode | None:
        """The ontology's own name."""
        named = [s for s, p, o in self.triples if o == OWL.Ontology and p == RDF.type]
        own = [s for s in named if isinstance(s, NamedNode) and s not in self.imports]
        return own[0] if own else None

    @cached_property
    def imports(self) -> list[NamedNode]:
        return [o for _, p, o in self.triples if p == OWL.imports and isinstance(o, NamedNode)]

    @cached_property
    def _names(self) -> set[str]:
        names = [self.iri, *(o for _, p, o in self.triples if p == OWL.versionIRI)]
        return {name.value.rstrip("#/") for name in names if name}

    def answers_to(self, iri: NamedNode) -> bool:
        """Say whether an import of ``iri`` means this ontology."""
        return iri.value.rstrip("#/") in self._names

    def place(self, term: Term, *details: Term) -> str:
        """Return ``file:line`` of a term's description, or of the ``details`` within it.

        Parsers give no positions, so this searches the text. Failing that, it gives the file.
        """
        at = self._in_axiom(term, details) or self._in_description(term, details)
        at = at or next(self._mentions(term), None)
        line = at and self.text.count("\n", 0, at) + 1
        return f"{self.name}:{line}" if line else self.name

    def _in_description(self, term: Term, details: tuple[Term, ...]) -> int | None:
        """Turtle, RDF/XML and Manchester syntax keep all that is said of a term together."""
        if not isinstance(term, NamedNode):
            return None
        opening = re.search(rf"(?:{_OPENINGS}){self._spellings(term)}", self.text, re.MULTILINE)
        if not opening:
            return None
        at = opening.end()
        ending = _ENDING.search(self.text, at)
        for detail in details:
            at = next(self._mentions(detail, at, ending.end() if ending else None), at)
        return at

    def _in_axiom(self, term: Term, details: tuple[Term, ...]) -> int | None:
        """Functional syntax has an axiom on each line, and OWL/XML one in each outer element."""
        named = [d for d in details if isinstance(d, NamedNode) and not is_reserved(d)]
        is_owl_xml = self.syntax == "xml" and "<Declaration>" in self.text
        if not named or not (is_owl_xml or self.syntax == "functional"):
            return None
        boundary = "\n    <" if is_owl_xml else "\n"
        for at in self._mentions(term):
            start, end = self.text.rfind(boundary, 0, at), self.text.find(boundary, at)
            if all(any(self._mentions(detail, start, end)) for detail in named):
                return at
        return None

    def _mentions(self, term: Term, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Yield where each mention of a term ends, outside comments and prefix declarations."""
        if isinstance(term, NamedNode):
            pattern = re.compile(rf"(?<![\w:/#-]){self._spellings(term)}")
            for match in pattern.finditer(self.text, start, end or len(self.text)):
                before = self.text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
                if not re.search(r"(?i)(^|\s)#|^\s*[@<]?(prefix|base)\b|xmlns\S*$", before):
                    yield match.end()

    def _spellings(self, term: NamedNode) -> str:
        forms = [term.value]
        for prefix, iri in self.prefixes.items():
            if (rest := term.value.removeprefix(iri)) not in (term.value, ""):
                forms += [f"{prefix}:{rest}", f"&{prefix};{rest}"]
                forms += [] if prefix else [f"#{rest}", rest]
        return rf"(?:{'|'.join(map(re.escape, forms))})(?![\w:%#-])"
