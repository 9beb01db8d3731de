"""Parses one ontology file."""

from __future__ import annotations

import re
from pathlib import Path

from pyoxigraph import RdfFormat, parse

from oarf.ontologies.documents import Document
from oarf.sim.errors import OarfError


def parse_file(path: Path) -> Document:
    return parse_text(path.read_text(encoding="utf-8-sig"), str(path), path)


def parse_text(text: str, name: str, path: Path | None = None) -> Document:
    syntax = RdfFormat.RDF_XML if re.match(r"\s*<[?!r]", text) else RdfFormat.TURTLE
    base = (path or Path(name)).resolve().as_uri()
    parser = parse(text, syntax, base_iri=base, rename_blank_nodes=True)
    try:
        triples = [(quad.subject, quad.predicate, quad.object) for quad in parser]
    except SyntaxError as error:
        raise OarfError(f"{name}:{error.lineno}: {error.msg}") from error
    return Document(name, triples, path, text, dict(parser.prefixes))
