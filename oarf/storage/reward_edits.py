"""Applies a user's edits of the rewards file to rewards that have been derived again.

The file holds a short digest of each statement as it was written. A statement without one is the
user's, and a digest without its statement marks what the user removed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from oarf.ontologies.fingerprints import fingerprint
from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term, Triple

_RECORDS = (OARF.Schema, OARF.InferredBelief)
_ANNOTATIONS = (RDFS.label, OARF.reason, OARF.derivedFrom)
_SEVERAL = (RDF.type, OARF.hasTerm, OARF.subjectTo, OARF.atMachine)  # values that one node may have


class Merge(NamedTuple):
    """``overruled`` are the nodes where an edit hides a change of the shop, and ``orphaned`` the
    edited ones that the shop no longer has."""

    triples: list[Triple]
    overruled: list[Term]
    orphaned: list[Term]


def counting(triples: Iterable[Triple]) -> dict[Triple, str]:
    """The statements that bear on the objective, each with its digest."""
    graph = Graph(triples)
    records = {node for kind in _RECORDS for node in graph.instances(kind)}
    return {
        triple: fingerprint([triple])[:6]
        for triple in graph
        if triple[0] not in records
        and triple[1] not in _ANNOTATIONS
        and triple[2] != OWL.NamedIndividual
    }


def part_digests(derived: Iterable[Triple]) -> str:
    return " ".join(sorted(counting(derived).values()))


def merged(
    fresh: list[Triple], edited: list[Triple], derived: Collection[Triple], digests: str | None
) -> Merge:
    """``derived`` are those of the ``edited`` triples that are of a kind that deriving writes.

    With no ``digests``, all that differs from the ``fresh`` triples counts as an edit.
    """
    now, own = counting(fresh), counting(derived)
    written = {*digests.split()} if digests else {*now.values()} & {*own.values()}
    removed = written - {*own.values()}
    added = [triple for triple, mark in own.items() if mark not in written]
    gone = {s for (s, p, _), mark in own.items() if p == RDF.type and mark in written}
    gone -= {subject for subject, _, _ in fresh}
    orphaned = {subject for subject, _, _ in added} & gone
    added = [triple for triple in added if not gone & {triple[0], triple[2]}]
    replaced = {(s, p) for s, p, _ in added if p not in _SEVERAL}
    changed = [
        triple for triple, mark in now.items() if mark not in written and triple not in added
    ]
    overruled = {subject for subject, link, _ in changed if (subject, link) in replaced}
    kept = [t for t in fresh if now.get(t) not in removed and t[:2] not in replaced]
    others = [triple for triple in edited if triple not in derived and triple[0] not in gone]
    return Merge([*kept, *added, *others], sorted(overruled, key=str), sorted(orphaned, key=str))
