"""A file that oarf writes beside a shop, and that its user may edit and save in any syntax."""

from __future__ import annotations

import math
from collections.abc import Iterable

from pyoxigraph import BlankNode, NamedNode

from oarf.files import write_text
from oarf.ontologies.graph import Graph
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import FORMAT_VERSION, parse_file
from oarf.ontologies.terms import (
    OARF,
    OWL,
    RDF,
    RDFS,
    VOCABULARY,
    Namespace,
    Term,
    Triple,
    is_reserved,
)
from oarf.ontologies.writing import Properties, Turtle
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.generated import description
from oarf.shopfile.validation.glossary import is_unknown, nearest, terms
from oarf.sim.classes import DefinedClass
from oarf.storage.paths import sidecar_iri, sidecar_path

_DECLARATIONS = (
    OWL.NamedIndividual,
    OWL.Class,
    RDFS.Datatype,
    OWL.ObjectProperty,
    OWL.DatatypeProperty,
    OWL.AnnotationProperty,
)


class Sidecar:
    """The file of one ``kind``, as an ontology that imports the shop."""

    def __init__(self, shop: Ontology, kind: str) -> None:
        self.shop, self.kind = shop, kind
        self.path = sidecar_path(shop.path, kind)
        self.iri = NamedNode(sidecar_iri(shop, kind))
        self.namespace = Namespace(f"{self.iri.value}#")

    def read(self) -> Ontology | None:
        """The file's own triples, without its imports; None if there is no file."""
        if not self.path.exists():
            return None
        graph = Ontology([parse_file(self.path)], self.shop.time_unit)
        for triple in graph:
            for term in triple:
                if isinstance(term, NamedNode) and term in OARF and is_unknown(term):
                    hint = nearest(graph, term, list(terms().values()))
                    message = f"{graph.show(term)} is not in the oarf vocabulary.{hint}"
                    raise graph.error(triple[0], message, triple[1])
        self._note_misplaced(graph)
        return graph

    def _note_misplaced(self, graph: Ontology) -> None:
        """Protégé puts what is typed into the ontology that is open, which may be this one."""
        misplaced = {
            s
            for s, p, _ in graph
            if p in OARF
            and s in self.shop.namespace
            and p != OARF.priority
            and self.shop.held(s, RDF.type)
        }
        for kind in (OARF.Belief, OARF.Limit, OARF.Machine, OARF.Product, OARF.Source, OARF.Group):
            for cls in (kind, *self.shop.subjects(RDFS.subClassOf, kind)):
                misplaced.update(graph.instances(cls))
        for node in sorted(misplaced, key=str):
            self.shop.note(
                f"{graph.place(node)}: what this file says of {graph.show(node)} is kept, but has "
                f"no effect here. Move it to {self.shop.path.name}."
            )

    def start(self, comment: str, header: Properties | None = None) -> Turtle:
        prefixes = {self.kind: self.namespace.iri, "": self.shop.namespace.iri}
        properties = {OARF.formatVersion: FORMAT_VERSION, **(header or {})}
        return Turtle(self.iri, prefixes, [self.shop.iri, VOCABULARY], comment, properties)

    def without_header(self, graph: Ontology) -> list[Triple]:
        """A file's triples, less what ``start`` wrote. The rest of its header moves to ours."""
        old, imported = graph.iri, (self.shop.iri, VOCABULARY)
        # The shop may have had another name when the file was written.
        former = NamedNode(old.value.removesuffix(f"/{self.kind}"))
        return [
            (self.iri if subject == old else subject, predicate, value)
            for subject, predicate, value in graph
            if subject != old
            or not (predicate in OARF or predicate == RDF.type or value in (*imported, former))
        ]

    def _is_repeated(self, triple: Triple) -> bool:
        """Whether a triple only declares an imported term again, as editors do when they save."""
        subject, predicate, kind = triple
        is_imported = is_reserved(subject) or subject in self.shop.forward
        return is_imported and predicate == RDF.type and kind in _DECLARATIONS

    def write(self, turtle: Turtle, kept: Iterable[Triple] = (), heading: str = "") -> None:
        """Write the file, followed by the triples that are ``kept`` from the one before."""
        kept = [triple for triple in kept if not self._is_repeated(triple)]
        named = [t for t in kept if not any(isinstance(term, BlankNode) for term in t)]
        if kept:
            turtle.comment(heading)
        graph = Graph(named)
        for subject, described in graph.forward.items():
            turtle.add(subject, dict(described))  # type: ignore[arg-type]
        write_text(self.path, turtle.text() + _plain_lines(t for t in kept if t not in graph))


def _plain_lines(triples: Iterable[Triple]) -> str:
    """Unnamed nodes may be shared or circular, so each gets a number and each triple a line."""
    numbers: dict[Term, str] = {}

    def spell(term: Term) -> str:
        is_unnamed = isinstance(term, BlankNode)
        return numbers.setdefault(term, f"_:n{len(numbers) + 1}") if is_unnamed else str(term)

    lines = "".join(f"{' '.join(map(spell, triple))} .\n" for triple in triples)
    return lines and f"\n{lines}"


class ClassTerms:
    """Names classes in a written file: by the shop's own term, or else by one described here."""

    def __init__(self, classes: Classes, namespace: Namespace, stem: str = "class") -> None:
        self._classes, self._namespace, self._stem = classes, namespace, stem
        self._generated: dict[DefinedClass, NamedNode] = {}
        self._described = 0

    def term(self, cls: DefinedClass | None) -> NamedNode | None:
        if cls is None:
            return None
        if cls in self._classes.terms:
            return self._classes.terms[cls]
        return self._generated.setdefault(
            cls, self._namespace[f"{self._stem}{len(self._generated) + 1}"]
        )

    def describe(self, turtle: Turtle) -> None:
        """Write the classes that have been named since the last call."""
        for cls, term in [*self._generated.items()][self._described :]:
            turtle.add(term, description(cls))
        self._described = len(self._generated)


def finite(graph: Ontology, node: Term, predicate: NamedNode) -> float:
    """A node's number, which it must have."""
    value = graph.number(node, predicate)
    if value is None or not math.isfinite(value):
        message = f"{graph.show(node)} needs {graph.show(predicate)} with a finite number."
        raise graph.error(node, message)
    return value
