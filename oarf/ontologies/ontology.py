"""A shop's files, their imports and the vocabulary as one graph, with names and places."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from pyoxigraph import BlankNode, Literal, NamedNode

from oarf.ontologies.documents import Document
from oarf.ontologies.graph import Graph, in_bulk
from oarf.ontologies.terms import (
    PREFIXES,
    RDFS,
    XSD,
    Namespace,
    Term,
    Triple,
    as_number,
    as_truth,
    local_name,
    prefixed,
)
from oarf.sim.errors import OarfError


class Ontology(Graph):
    """Every stated triple has a Document as its origin. Inference adds the others."""

    def __init__(self, documents: Iterable[Document]) -> None:
        super().__init__()
        self.documents: list[Document] = []
        self.prefixes = dict(PREFIXES)
        self.notes: list[str] = []
        for document in documents:
            self.include(document)

    @in_bulk()
    def include(self, document: Document) -> None:
        self.documents.append(document)
        self.documents.sort(key=lambda each: each.built_in)
        for prefix, iri in document.prefixes.items():
            if not document.built_in:
                self.prefixes.setdefault(prefix, iri)
        for triple in document.triples:
            if not self.insert(triple, document) and not self.is_stated(triple):
                self.holders(triple[1], triple[2])[triple[0]] = document

    def add(self, triples: Iterable[Triple], name: str = "added statements") -> None:
        """State more triples. Infer again afterwards."""
        self.include(Document(name, list(triples)))

    def copy(self) -> Ontology:
        """Return the stated triples as a new ontology, with nothing inferred."""
        other = Ontology(sorted(self.documents, key=lambda each: not each.built_in))
        other.notes = self.notes
        return other

    @property
    def path(self) -> Path:
        return self.documents[0].path or Path(self.documents[0].name)

    @property
    def iri(self) -> NamedNode:
        """The first file's ontology IRI, or its address if it has none."""
        return self.documents[0].iri or NamedNode(self.path.resolve().as_uri())

    @property
    def namespace(self) -> Namespace:
        """Where the first file's own names live."""
        own = self.iri.value if self.iri.value.endswith(("#", "/")) else self.iri.value + "#"
        return Namespace(self.documents[0].prefixes.get("", own))

    def document(self, triple: Triple) -> Document | None:
        """Return the document that states a triple, or None if it is inferred or absent."""
        origin = self.holders(triple[1], triple[2]).get(triple[0])
        return origin if isinstance(origin, Document) else None

    def file_named(self, triple: Triple) -> Path:
        """Return the file that a triple's value names, from the folder of the one that says so."""
        document = self.document(triple)
        return ((document and document.path) or self.path).parent / triple[2].value

    def is_stated(self, triple: Triple) -> bool:
        return self.document(triple) is not None

    def stated(self) -> list[Triple]:
        """Return the user's own triples: nothing inferred and nothing built in."""
        return [t for document in self.documents if not document.built_in for t in document.triples]

    def value(self, subject: Term, predicate: NamedNode) -> Term | None:
        """Return the only value, or None. Several are an error."""
        values = self.values(subject, predicate)
        if len(values) > 1:
            listed = ", ".join(map(self.show, values[:5]))
            message = f"has {len(values)} values of {self.show(predicate)} ({listed}). Keep one."
            raise self.error(subject, f"{self.show(subject)} {message}", predicate)
        return values[0] if values else None

    def number(self, subject: Term, predicate: NamedNode) -> float | None:
        """Return the only value as a number, whatever its numeric datatype."""
        if (value := self.value(subject, predicate)) is None:
            return None
        if (number := as_number(value)) is None or number != number:
            raise self._not_a("a number, without quotes", (subject, predicate, value))
        return float(number)

    def truth(self, subject: Term, predicate: NamedNode) -> bool | None:
        if (value := self.value(subject, predicate)) is None:
            return None
        if (truth := as_truth(value)) is None:
            raise self._not_a("true or false, without quotes", (subject, predicate, value))
        return truth

    def text(self, subject: Term, predicate: NamedNode) -> str | None:
        value = self.value(subject, predicate)
        if value is not None and not isinstance(value, Literal):
            raise self._not_a("a text in quotes", (subject, predicate, value))
        return None if value is None else value.value

    def _not_a(self, expected: str, triple: Triple) -> OarfError:
        subject, predicate, value = map(self.show, triple)
        message = f"{subject} has {predicate} {value}, but that must be {expected}."
        return self.error(triple[0], message, *triple[1:])

    def labels(self, term: Term) -> list[str]:
        """Return the term's labels, those in English or in no language first."""
        labels = [label for label in self.values(term, RDFS.label) if isinstance(label, Literal)]
        labels.sort(key=lambda label: not (label.language or "en").startswith("en"))
        return [label.value for label in labels]

    def label(self, term: Term) -> str:
        """Return the term's label, or else its local name."""
        return next(iter(self.labels(term)), local_name(term))

    def show(self, term: Term) -> str:
        """Return a term as its author would type it: ``:lathe1``, ``oarf:takes``, ``25``."""
        if isinstance(term, NamedNode):
            return prefixed(term, {"": self.prefixes.get("", "\0"), **self.prefixes})
        if isinstance(term, BlankNode):
            return "[unnamed]"
        if as_number(term) is not None or as_truth(term) is not None:
            return term.value
        plain = term.language or term.datatype == XSD.string
        return str(term) if plain else f"{Literal(term.value)}^^{self.show(term.datatype)}"

    def place(self, term: Term, *details: Term) -> str:
        """Return ``file:line`` of a term, or only the file if the line is not known.

        ``details`` narrow it down: a predicate of the term, and perhaps its value.
        """
        if not isinstance(term, NamedNode):
            return self._place_of_unnamed(term)
        sought = (term, *details)
        about = sorted(self.about(term), key=lambda triple: triple[: len(sought)] != sought)
        mentions = (triple for triple in self.log if term in triple)
        documents = map(self.document, chain(about, mentions))
        document = next((d for d in documents if d and not d.built_in), self.documents[0])
        return document.place(term, *details)

    def _place_of_unnamed(self, node: Term) -> str:
        """A literal or an unnamed node stands where the named thing that holds it does."""
        passed = {node}
        while owners := [(s, p) for p in self.backward for s in self.holders(p, node)]:
            node, predicate = owners[0]
            if isinstance(node, NamedNode):
                return self.place(node, predicate)
            if node in passed:
                break
            passed.add(node)
        return next(filter(None, map(self.document, self.about(node))), self.documents[0]).name

    def note(self, message: str) -> None:
        """Tell the user something once, however often it is found."""
        if message not in self.notes:
            self.notes.append(message)
            logging.getLogger(__name__).warning(message)

    def error(self, term: Term, message: str, *details: Term) -> OarfError:
        """Return an error that starts with the place of ``term``."""
        return OarfError(f"{self.place(term, *details)}: {message}")
