"""One ontology file: its triples, its prefixes, and the line on which a term stands."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OWL, RDF, Term, Triple

# What stands before a term where its description starts, in each syntax.
_OPENINGS = (
    r"^[ \t]{0,3}<?"
    r"|\brdf:(?:about|ID)=[\"']"
    r"|^(?:Individual|Class|\w+Property|Datatype): +<?"
    r"|^Declaration\(\w+\(<?"
    r"|<Declaration>\s*<\w+ \w*IRI=\""
)


@dataclass(eq=False)
class Document:
    """``path`` is None for the built-in vocabulary and for triples added in memory."""

    name: str
    triples: list[Triple] = field(repr=False)
    path: Path | None = None
    text: str = field(default="", repr=False)
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)
    built_in: bool = False

    @property
    def iri(self) -> NamedNode | None:
        """The ontology's own name."""
        named = [s for s, p, o in self.triples if o == OWL.Ontology and p == RDF.type]
        own = [s for s in named if isinstance(s, NamedNode) and s not in self.imports]
        return own[0] if own else None

    @property
    def imports(self) -> list[NamedNode]:
        return [o for _, p, o in self.triples if p == OWL.imports and isinstance(o, NamedNode)]

    def line(self, term: Term, *details: Term) -> int | None:
        """Return the line that describes ``term``, or on which its ``details`` follow in turn."""
        if not isinstance(term, NamedNode):
            return None
        spelt = self._spellings(term)
        opening = re.search(rf"(?:{_OPENINGS})(?:{spelt})", self.text, re.MULTILINE)
        found = opening or self._mention(term, 0, len(self.text))
        if not found:
            return None
        at = found.end()
        # A description ends at a full stop, or where a line is indented no more than its first.
        ending = re.compile(r"\.[ \t\r]*$|\n\r?\n\r?\n", re.MULTILINE).search(self.text, at)
        for detail in details if opening else ():
            if later := self._mention(detail, at, ending.end() if ending else len(self.text)):
                at = later.end()
        return self.text.count("\n", 0, at) + 1

    def _mention(self, term: Term, start: int, end: int) -> re.Match[str] | None:
        if not isinstance(term, NamedNode):
            return None
        pattern = re.compile(rf"(?<![\w:/#-])(?:{self._spellings(term)})")
        for match in pattern.finditer(self.text, start, end):
            before = self.text[self.text.rfind("\n", 0, match.start()) + 1 : match.start()]
            if not re.search(r"(^|\s)#", before):
                return match
        return None

    def _spellings(self, term: NamedNode) -> str:
        forms = [term.value]
        for prefix, iri in self.prefixes.items():
            if (rest := term.value.removeprefix(iri)) not in (term.value, ""):
                forms += [f"{prefix}:{rest}", f"&{prefix};{rest}"]
                forms += [] if prefix else [f"#{rest}", rest]
        return rf"(?:{'|'.join(map(re.escape, forms))})(?![\w:%-])"
