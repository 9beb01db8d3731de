"""A shop together with all that oarf has written about it, for queries."""

from __future__ import annotations

from oarf.ontologies.documents import Document
from oarf.ontologies.graph import Graph
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.reading import add_file
from oarf.ontologies.terms import OARF
from oarf.reasoning.inference import infer
from oarf.reasoning.stored.beside import COMPANIONS, companion_iri, companion_path
from oarf.reasoning.stored.families import edited_rules


def with_companions(shop: Ontology, rewards: Document | None = None) -> Ontology:
    """``rewards`` that were derived in memory take the place of the rewards file."""
    whole = shop.copy()
    for kind in COMPANIONS:
        path = companion_path(shop.path, kind)
        if kind == "rewards" and rewards:
            whole.include(rewards)
        elif path.exists():
            _note_edits(whole, Graph(add_file(whole, path).triples))
        whole.prefixes.setdefault(kind, f"{companion_iri(shop, kind)}#")
    infer(whole)
    return whole


def _note_edits(whole: Ontology, file: Graph) -> None:
    for rule in edited_rules(file):
        # One that was kept under another name is the user's own by now, and has no digest.
        if file.held(rule, OARF.digest):
            whole.note(
                f"{whole.show(rule)} has been edited. Its labels and evidence still describe it as "
                "it was learned; the query terms shows it as it is."
            )
