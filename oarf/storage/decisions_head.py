"""Tells a file of decisions from other ontologies, without reading all of it."""

from __future__ import annotations

from pathlib import Path

from oarf.ontologies.documents import Document
from oarf.ontologies.syntaxes import parse_text, refuse_newer_format

OPENING = "The decisions of a simulated run."
BODY = "# The orders and the choices\n"
_LONGEST_HEAD = 5_000_000


def head_of(path: Path) -> Document | None:
    """What a file of decisions says before its choices; None for any other file."""
    with path.open("rb") as file:
        start = file.read(_LONGEST_HEAD).decode("utf-8", "replace").replace("\r\n", "\n")
    head, found, _ = start.partition(BODY)
    if not (found and head.startswith(f"# {OPENING}")):
        return None
    refuse_newer_format(document := parse_text(head, str(path), path))
    return document
