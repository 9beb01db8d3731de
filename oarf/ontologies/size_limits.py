"""How large an ontology may be. Each limit lies well above what a real plant needs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from pyoxigraph import BlankNode

from oarf.ontologies.terms import RDF, Term, Triple
from oarf.sim.errors import OarfError, Place

MOST_BYTES = 50_000_000
MOST_TRIPLES = 1_000_000
MOST_NESTING = 100
MOST_NESTED_PARTS = 100_000
LONGEST_ENTITY = 500

# Texts, IRIs and comments, in which brackets and keywords mean nothing.
QUOTED = r'''"""(?:\\.|[^\\])*?"""|"(?:[^"\\]|\\.)*+"|<[^<>\s"]*+>|\#.*'''


class Unreadable(Exception):
    """A fault in a file, with its line if that is known."""

    def __init__(self, cause: str, line: int | None = None, remedy: str = "") -> None:
        self.cause, self.line, self.remedy = cause, line, remedy

    def in_file(self, name: str) -> OarfError:
        return OarfError(self.cause, self.remedy, Place(name, self.line or 0))


def too_deep(line: int | None = None) -> Unreadable:
    return Unreadable(f"it is nested more than {MOST_NESTING} deep. Give some parts a name.", line)


def check_brackets(text: str, opening: str = r"\(", closing: str = r"\)", words: str = "") -> None:
    """Refuse nesting that would overflow the stack of a compiled parser.

    ``words`` finds nesting without brackets: its group ``deeper`` opens a level, ``ends`` closes.
    """
    depth, outer = 0, [0]
    tokens = f"(?P<opens>{opening})|(?P<closes>{closing})|{QUOTED}"
    for token in re.finditer(f"{tokens}|{words}" if words else tokens, text):
        match token.lastgroup:
            case "opens":
                outer.append(depth := depth + 1)
            case "closes" if len(outer) > 1:
                outer.pop()
                depth = outer[-1]
            case "deeper":
                depth += 1
            case "ends":
                depth = outer[-1]
        if depth > MOST_NESTING:
            raise too_deep(text.count("\n", 0, token.start()) + 1)


def check_unnamed_nodes(triples: Iterable[Triple]) -> None:
    """Refuse unnamed nodes that nest too deep, or that multiply by sharing their parts."""
    parts: dict[Term, list[Term]] = defaultdict(list)
    rests: dict[Term, Term] = {}
    for subject, predicate, value in triples:
        if type(value) is BlankNode and type(subject) is BlankNode:
            if predicate == RDF.rest:
                rests[subject] = value
            else:
                parts[subject].append(value)
    # However long a list is, its members lie only one level below its first cell.
    for head in rests.keys() - rests.values():
        cell = head
        while cell in rests:
            cell = rests.pop(cell)
            parts[head] += parts.get(cell, ())
    measured: dict[Term, tuple[int, int]] = {}

    def measure(node: Term, depth: int) -> tuple[int, int]:
        if depth > MOST_NESTING:
            raise too_deep()
        if node not in measured:
            measured[node] = 0, 0
            below = [measure(part, depth + 1) for part in parts.get(node, ())]
            measured[node] = 1 + max((h for h, _ in below), default=0), 1 + sum(n for _, n in below)
        return measured[node]

    for height, size in [measure(node, 0) for node in parts]:
        if height > MOST_NESTING:
            raise too_deep()
        if size > MOST_NESTED_PARTS:
            raise Unreadable(f"an expression has over {MOST_NESTED_PARTS:,} parts. Name some.")
