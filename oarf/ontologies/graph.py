"""An indexed set of triples, each with its origin. Numbers are compared by value."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyoxigraph import BlankNode, NamedNode

from oarf.ontologies.terms import RDF, Term, Triple, by_value
from oarf.sim.errors import OarfError

_NOTHING: dict[Any, Any] = {}


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the garbage collector while many triples are added.

    It would take a third of the time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Graph:
    """Lookups return lists in a fixed order, whatever the order of the triples."""

    def __init__(self, triples: Iterable[Triple] = ()) -> None:
        self.log: list[Triple] = []  # in the order of arrival
        self.forward: dict[Term, dict[NamedNode, list[Term]]] = {}  # by subject, then predicate
        # Indexed by predicate, then ``by_value(value)``, then subject. Holds the triple's origin.
        self.backward: dict[NamedNode, dict[Any, dict[Term, Any]]] = {}
        for triple in triples:
            self.insert(triple, None)

    def __len__(self) -> int:
        return len(self.log)

    def __iter__(self) -> Iterator[Triple]:
        return iter(self.log)

    def __contains__(self, triple: Triple) -> bool:
        return triple[0] in self.holders(triple[1], triple[2])

    def insert(self, triple: Triple, origin: object) -> bool:
        """Add a triple, and say whether it is new."""
        subject, predicate, value = triple
        holders = self.backward.setdefault(predicate, {}).setdefault(by_value(value), {})
        if subject in holders:
            return False
        holders[subject] = origin
        self.forward.setdefault(subject, {}).setdefault(predicate, []).append(value)
        self.log.append(triple)
        return True

    def holders(self, predicate: NamedNode, value: Term) -> dict[Term, Any]:
        """Return the subjects that have this value, in no fixed order, each with its origin."""
        return self.backward.get(predicate, _NOTHING).get(by_value(value), _NOTHING)

    def held(self, subject: Term, predicate: NamedNode) -> list[Term]:
        """Return the subject's values, in no fixed order."""
        return self.forward.get(subject, _NOTHING).get(predicate, [])

    def origin(self, triple: Triple) -> Any:
        return self.holders(triple[1], triple[2])[triple[0]]

    def values(self, subject: Term, predicate: NamedNode) -> list[Term]:
        return sorted(self.held(subject, predicate), key=str)

    def subjects(self, predicate: NamedNode, value: Term) -> list[Term]:
        return sorted(self.holders(predicate, value), key=str)

    def instances(self, cls: Term) -> list[Term]:
        return self.subjects(RDF.type, cls)

    def is_a(self, subject: Term, cls: Term) -> bool:
        return subject in self.holders(RDF.type, cls)

    def all_pairs(self, predicate: NamedNode) -> list[tuple[Term, Term]]:
        """Return every (subject, value) of a property, in no fixed order."""
        groups = self.backward.get(predicate, _NOTHING).values()
        subjects = dict.fromkeys(subject for group in groups for subject in group)
        return [(s, value) for s in subjects for value in self.forward[s][predicate]]

    def pairs(self, predicate: NamedNode) -> list[tuple[Term, Term]]:
        return sorted(self.all_pairs(predicate), key=lambda pair: (str(pair[0]), str(pair[1])))

    def about(self, subject: Term) -> list[Triple]:
        """Return every triple with this subject."""
        predicates = sorted(self.forward.get(subject, _NOTHING), key=str)
        return [(subject, p, value) for p in predicates for value in self.values(subject, p)]

    def items(self, head: Term) -> list[Term]:
        """Return the members of an RDF list."""
        cells: dict[Term, Term] = {}
        while head != RDF.nil:
            first, rest = self.held(head, RDF.first), self.held(head, RDF.rest)
            if len(first) != 1 or len(rest) != 1 or head in cells:
                raise self.error(head, "a list is expected here, such as ( :a :b ).")
            cells[head], head = first[0], rest[0]
        return list(cells.values())

    def with_parts(self, nodes: Iterable[Term]) -> set[Term]:
        """Return the nodes, and the unnamed nodes that are nested in them."""
        waiting, found = list(nodes), set()
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += [part for _, _, part in self.about(node) if isinstance(part, BlankNode)]
        return found

    def error(self, term: Term, message: str) -> OarfError:
        return OarfError(f"{term}: {message}")
