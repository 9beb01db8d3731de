"""A fingerprint of what triples say, which survives being saved again by an editor."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256
from itertools import combinations

from pyoxigraph import BlankNode, NamedNode

from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OWL, RDF, RDFS, SWRL, Term, Triple, by_value

# Editors add these types of their own accord.
_DECLARATIONS = {
    *(OWL[name] for name in ("NamedIndividual", "Class", "Restriction", "Thing")),
    *(OWL[f"{kind}Property"] for kind in ("Object", "Datatype", "Annotation")),
    *(RDFS.Datatype, RDF.List, SWRL.AtomList, SWRL.Variable),
}
_UNORDERED = {
    *(OWL[name] for name in ("intersectionOf", "unionOf", "oneOf", "members", "distinctMembers")),
    *(OWL.withRestrictions, OWL.disjointUnionOf, OWL.hasKey, SWRL.body, SWRL.head),
}
_PAIRWISE = {
    OWL.AllDisjointClasses: OWL.disjointWith,
    OWL.AllDisjointProperties: OWL.propertyDisjointWith,
    OWL.AllDifferent: OWL.differentFrom,
}
_MOST_PAIRED = 100
_SYMMETRIC = {
    *(OWL.equivalentClass, OWL.equivalentProperty, OWL.inverseOf, OWL.sameAs),
    *(OWL.disjointWith, OWL.propertyDisjointWith, OWL.differentFrom),
}


def fingerprint(triples: Iterable[Triple]) -> str:
    """Return 16 hex digits that ignore order, blank node names, declarations and number types."""
    graph = _plain(Graph(triples))
    nested = {value for _, _, value in graph if isinstance(value, BlankNode)}
    digests: dict[Term, str] = {}

    def spell(term: Term, predicate: NamedNode | None = None) -> str:
        if not isinstance(term, BlankNode):
            # Hash dates and durations by their spelling, so that stored fingerprints still match.
            return str(term if isinstance(key := by_value(term), tuple) else key)
        if term not in digests:
            digests[term] = "a cycle"
            if graph.held(term, RDF.first):
                parts = [spell(item) for item in graph.items(term)]
                digests[term] = _digest(sorted(parts) if predicate in _UNORDERED else parts)
            else:
                digests[term] = _digest(
                    sorted(f"{p} {spell(v, p)}" for _, p, v in graph.about(term))
                )
        return digests[term]

    lines = set()
    for subject, predicate, value in graph:
        if subject not in nested:
            ends = [spell(subject), spell(value, predicate)]
            lines.add(f"{predicate} {sorted(ends) if predicate in _SYMMETRIC else ends}")
    return _digest(sorted(lines))


def _plain(graph: Graph) -> Graph:
    """Drop declarations, and state disjointness pair by pair."""
    dropped, pairs = set(), list[Triple]()
    for kind, relation in _PAIRWISE.items():
        for node in graph.instances(kind):
            for head in [*graph.held(node, OWL.members), *graph.held(node, OWL.distinctMembers)]:
                if len(members := graph.items(head)) <= _MOST_PAIRED:
                    pairs += [(one, relation, other) for one, other in combinations(members, 2)]
                    dropped |= graph.with_parts([node])
    kept = (
        t for t in graph if t[0] not in dropped and (t[1] != RDF.type or t[2] not in _DECLARATIONS)
    )
    return Graph([*kept, *pairs])


def _digest(lines: list[str]) -> str:
    return sha256("\n".join(lines).encode()).hexdigest()[:16]
