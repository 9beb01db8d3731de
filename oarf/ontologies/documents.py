"""One ontology file: its triples, its prefixes, and the line on which a term stands."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from pyoxigraph import BlankNode, Literal, NamedNode

from oarf.ontologies.terms import OWL, RDF, Term, Triple, is_reserved
from oarf.sim.errors import Place

_MOST_MENTIONS = 200

# The text that precedes a term at the start of its own description, in each syntax.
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
        """Whether an import of ``iri`` refers to this ontology."""
        return iri.value.rstrip("#/") in self._names

    def place(self, term: Term, *details: Term) -> Place:
        """Return the file and line of a term's description, or of the ``details`` within it.

        Parsers give no positions, so this searches the text. Failing that, it gives the file.
        """
        at = self._in_axiom(term, details) or self._in_description(term, details)
        at = at or next(self._mentions(term), None)
        return self._place_at(at)

    def place_of_statement(self, terms: Collection[Term]) -> Place:
        """Return the place of an unnamed statement: the first that holds all ``terms``."""
        mentions = [[*islice(self._mentions(term), _MOST_MENTIONS)] for term in terms]
        rarest = min(filter(None, mentions), key=len, default=[])
        present = [term for term, found in zip(terms, mentions, strict=True) if found]
        ending = re.compile("$", re.MULTILINE) if self.syntax == "functional" else _ENDING
        ends = [0, *(found.end() for found in ending.finditer(self.text)), len(self.text)]
        for at in rarest:
            after = bisect_left(ends, at)
            start, end = ends[after - 1], ends[after]
            firsts = [next(self._mentions(term, start, end), 0) for term in present]
            if all(firsts):
                return self._place_at(min(firsts))
        return Place(self.name)

    def _place_at(self, at: int | None) -> Place:
        return Place(self.name, self.text.count("\n", 0, at) + 1 if at else 0)

    def _in_description(self, term: Term, details: tuple[Term, ...]) -> int | None:
        """Turtle, RDF/XML and Manchester syntax keep all that is said of a term together."""
        if not isinstance(term, NamedNode):
            return None
        opening = re.search(rf"(?:{_OPENINGS}){self._spellings(term)}", self.text, re.MULTILINE)
        if not opening:
            return None
        at = opening.end()
        ending = _ENDING.search(self.text, at)
        for detail in (each for each in details if isinstance(each, NamedNode)):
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
        if not isinstance(term, BlankNode):
            pattern = re.compile(rf"(?<![\w:/#-]){self._spellings(term)}")
            for match in pattern.finditer(self.text, start, end or len(self.text)):
                before = self.text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
                if not re.search(r"(?i)(^|\s)#|^\s*[@<]?(prefix|base)\b|xmlns\S*$", before):
                    yield match.end()

    def _spellings(self, term: NamedNode | Literal) -> str:
        if isinstance(term, Literal):
            return rf'(?<=[">]){re.escape(term.value)}(?=["<])'
        forms = [term.value]
        for prefix, iri in self.prefixes.items():
            if (rest := term.value.removeprefix(iri)) not in (term.value, ""):
                forms += [f"{prefix}:{rest}", f"&{prefix};{rest}"]
                forms += [] if prefix else [f"#{rest}", rest]
        return rf"(?:{'|'.join(map(re.escape, forms))})(?![\w:%#-])"
