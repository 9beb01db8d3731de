"""Reads a file, with all that it imports, without touching the network."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from oarf.ontologies.documents import Document
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import parse_file, parse_text


def read(path: Path | str, *more: Path) -> Ontology:
    """Return the stated triples of the files, their imports and the vocabulary."""
    return Ontology([parse_file(Path(path)), *map(parse_file, more), _vocabulary()])


def read_text(text: str, name: str = "text") -> Ontology:
    """Like ``read``, for an ontology that is not in a file."""
    return Ontology([parse_text(text, name), _vocabulary()])


def add_file(ontology: Ontology, path: Path) -> Document:
    """Add one more file and its imports. Infer again afterwards."""
    document = parse_file(path)
    ontology.include(document)
    return document


@cache
def _vocabulary() -> Document:
    from oarf.ontologies import vocabulary

    document = parse_text(vocabulary.turtle(), "the oarf vocabulary")
    document.built_in = True
    return document
