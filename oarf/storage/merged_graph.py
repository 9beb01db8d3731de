"""A shop together with all that oarf has written about it, for queries."""

from __future__ import annotations

from oarf.ontologies.documents import Document
from oarf.ontologies.graph import Graph
from oarf.ontologies.loading import add_file
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF
from oarf.reasoning.inference import infer
from oarf.storage.families import edited_rules
from oarf.storage.paths import SIDECARS, sidecar_iri, sidecar_path


def merged_graph(shop: Ontology, rewards: Document | None = None) -> Ontology:
    """``rewards`` that were derived in memory take the place of the rewards file."""
    merged = shop.copy()
    for kind in SIDECARS:
        path = sidecar_path(shop.path, kind)
        if kind == "rewards" and rewards:
            merged.include(rewards)
        elif path.exists():
            _note_edits(merged, Graph(add_file(merged, path).triples))
        merged.prefixes.setdefault(kind, f"{sidecar_iri(shop, kind)}#")
    infer(merged)
    return merged


def _note_edits(merged: Ontology, file: Graph) -> None:
    for rule in edited_rules(file):
        # One that was kept under another name is the user's own by now, and has no digest.
        if file.held(rule, OARF.digest):
            merged.note(
                f"{merged.show(rule)} has been edited. Its labels and evidence still describe it "
                "as it was learned; the query terms shows it as it is."
            )
