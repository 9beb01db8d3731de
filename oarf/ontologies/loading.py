"""Reads a file, with all that it imports, without touching the network."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from pyoxigraph import NamedNode

from oarf.ontologies import vocabulary
from oarf.ontologies.alignments import ALIGNMENTS, STANDS_FOR
from oarf.ontologies.documents import Document
from oarf.ontologies.imports import CATALOG, catalogued, find_import
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.size_limits import MOST_TRIPLES
from oarf.ontologies.syntaxes import parse_file, parse_text
from oarf.ontologies.terms import OWL, RDF, SWRL, SWRLA, VOCABULARY
from oarf.sim.errors import Message, OarfError, Place

# Imports that need no file: the languages themselves, vocabularies that only annotate, and those
# whose terms oarf knows. A copy that is there is read all the same.
_NEEDS_NO_FILE = re.compile(
    r"""https?://(
        www\.w3\.org/(
            1999/02/22-rdf-syntax-ns | 2000/01/rdf-schema | 2002/07/owl | 2001/XMLSchema
            | 2003/11/swrlb? | [Ss]ubmissions?/([\w/-]*SWRL[\d-]*)/swrlb?
            | ns/sosa | ns/ssn | ns/prov(-o)? | 2004/02/skos/core | 2006/time(\#2016)?
        )
        | www\.daml\.org/(rules/proposal | \d+/\d+/swrl)/swrlb?
        | (swrl|sqwrl)\.stanford\.edu/ontologies/[\w./-]+
        | protege\.stanford\.edu/plugins/owl/(protege | dc/protege-dc)
        | purl\.org/dc/(terms | elements/1\.1)
        | qudt\.org/([\d.]+/)?(schema/(facade/)?qudt | vocab/unit)
    )(\.owl|\.rdf)?[\#/]?""",
    re.VERBOSE,
)


def read(path: Path | str, *more: Path) -> Ontology:
    """Return the stated triples of the files, their imports and the vocabulary."""
    ontology = _start(parse_file(Path(path)))
    _warn_of_edited_vocabulary(ontology)
    for other in more:
        add_file(ontology, other)
    return ontology


def read_text(text: str, name: str = "text") -> Ontology:
    """Like ``read``, for an ontology that is not in a file."""
    return _start(parse_text(text, name))


def add_file(ontology: Ontology, path: Path) -> Document:
    """Add one more file and its imports. Infer again afterwards."""
    return add_document(ontology, parse_file(path))


def add_document(ontology: Ontology, document: Document) -> Document:
    ontology.include(document)
    _follow_imports(ontology, document)
    return document


def _start(document: Document) -> Ontology:
    # The vocabulary goes first, so that declarations which Protégé repeats count as built in.
    ontology = Ontology([_vocabulary(), document])
    _follow_imports(ontology, document)
    return ontology


@cache
def _vocabulary() -> Document:
    document = parse_text(vocabulary.turtle(), "the oarf vocabulary")
    document.built_in = True
    return document


def _follow_imports(ontology: Ontology, first: Document) -> None:
    documents, missing = [first], {}
    for document in documents:
        _warn_of_lost_switches(ontology, document)
        for iri in document.imports:
            if iri in missing or any(other.answers_to(iri) for other in ontology.documents):
                continue
            if found := _find(iri, document, first):
                if not any(found.text == other.text for other in ontology.documents):
                    ontology.include(found)
                    documents.append(found)
            elif not _NEEDS_NO_FILE.fullmatch(iri.value):
                missing[iri] = Message(f"cannot find the import {iri}.", place=document.place(iri))
            if sum(len(each.triples) for each in documents) > MOST_TRIPLES:
                raise OarfError(f"{first.name} has over {MOST_TRIPLES:,} triples with its imports.")
    for alignment in filter(None, (one.iri for one in ontology.documents if one.built_in)):
        if stands_for := STANDS_FOR.get(alignment):
            missing = {iri: missing[iri] for iri in missing if not stands_for.fullmatch(iri.value)}
    if missing:
        remedy = f"Nothing is downloaded: save a copy beside the file, or name one in {CATALOG}."
        first_missing, *others = missing.values()
        raise OarfError(replace(first_missing, remedy=remedy, details=tuple(others)))


def _find(iri: NamedNode, *importers: Document) -> Document | None:
    if path := ALIGNMENTS.get(NamedNode(iri.value.rstrip("#/"))):
        document = parse_text(path.read_text(encoding="utf-8"), f"the alignment {iri}")
        document.built_in = True
        return document
    folders = dict.fromkeys(document.path.parent for document in importers if document.path)
    return next(filter(None, (find_import(iri, folder) for folder in folders)), None)


def _warn_of_lost_switches(ontology: Ontology, document: Document) -> None:
    """Protégé saves a disabled rule in Manchester syntax just like an enabled one."""
    triples = document.triples if document.syntax == "manchester" else []
    declared = (SWRLA.isRuleEnabled, RDF.type, OWL.AnnotationProperty) in triples
    used = any(predicate == SWRLA.isRuleEnabled for _, predicate, _ in triples)
    if declared and not used and any(value == SWRL.Imp for _, _, value in triples):
        cause = (
            "Manchester syntax does not record which SWRL rules are disabled, so all are applied."
        )
        remedy = "Delete the disabled ones, or save in another syntax."
        ontology.note(Message(cause, remedy, Place(document.name)))


def _warn_of_edited_vocabulary(ontology: Ontology) -> None:
    """Protégé puts an axiom in whichever ontology is active, which may be its copy of ours."""
    with suppress(OarfError, OSError):
        for copy in catalogued(VOCABULARY, ontology.path.parent):
            if copy.is_file() and ontology.namespace.iri.encode() in copy.read_bytes():
                ontology.note(
                    f"{copy.name} says something of your shop, but it is only Protégé's copy of "
                    "the vocabulary and is not read.",
                    f"Move those axioms to {ontology.path.name}.",
                )
