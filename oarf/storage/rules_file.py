"""Stores learned rules in ``shop.rules.ttl`` without ever losing what a user did there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from hashlib import sha256
from itertools import count
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from oarf.evaluation.evidence import Evidence
from oarf.files import locked
from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OARF, RDFS, Term, Triple, local_name
from oarf.ontologies.writing import Turtle
from oarf.reasoning.classes import Classes
from oarf.sim.formulas import Node, as_stored
from oarf.sim.objective import Objective
from oarf.sim.rule import Policy
from oarf.sim.run_length import FEWEST_ORDERS
from oarf.sim.shop import Shop
from oarf.storage.evidence_individuals import write_evidence
from oarf.storage.families import behaviour, family_digest, family_of
from oarf.storage.rule_individuals import RuleWriter, rule_nodes
from oarf.storage.sidecar import Sidecar

_OPENING = """\
Written by oarf learn. A candidate takes the first branch whose conditions it meets,
and the lowest score wins. You may edit these rules and add your own: when oarf learns
again, it keeps an edited rule under another name."""


def shop_digest(shop: Shop, objective: Objective) -> str:
    """A fingerprint of all that a learned rule was fitted to."""
    if shop.orders_per_run == FEWEST_ORDERS:  # which format 1 does not tell from no length at all
        shop = replace(shop, orders_per_run=None)
    aims = sorted(repr(_digested(aim)) for aim in (*objective.costs, *objective.constraints))
    return sha256(repr((_digested(shop), aims)).encode()).hexdigest()[:16]


def _digested(part: Any) -> Any:
    """A part as plain data for a digest. Defaults are left out, so a new field changes nothing."""
    if part is None or isinstance(part, str | float | int):
        return part
    if isinstance(part, Node):
        return _digested(as_stored(part))
    if is_dataclass(part):
        kind: type = type(part)
        found = ((name, getattr(part, name), usual) for name, usual in _defaults(kind))
        stated = ((n, _digested(value), usual) for n, value, usual in found if value is not usual)
        return type(part).__name__, [(n, value) for n, value, usual in stated if value != usual]
    if isinstance(part, np.ndarray):
        data = part.tobytes() if part.dtype.kind in "fiub" else repr(part.tolist()).encode()
        return sha256(data).hexdigest()
    if isinstance(part, Mapping):
        return _digested(tuple(sorted(part.items())))
    return [*map(_digested, part)] if isinstance(part, tuple) else part


@cache
def _defaults(kind: type) -> list[tuple[str, Any]]:
    return [(f.name, _digested(f.default)) for f in fields(kind) if f.compare and f.name != "label"]


def store(
    classes: Classes,
    policy: Policy,
    evidence: Evidence | None,
    learned_for: str,
    replaces: str = "",
) -> None:
    """Make ``policy`` the rule of its name.

    Every other rule in the file stays, but for the one that it ``replaces``, if that is as written.
    """
    file = Sidecar(classes.ontology, "rules")
    draft = _turtle(classes, file, policy, evidence, learned_for).triples()
    root = file.namespace[policy.name]
    digest = family_digest(Graph(draft), family_of(Graph(draft), root))
    with locked(file.path):
        old = file.read()
        taken = {subject for subject, _, _ in draft if subject in file.namespace}
        graph = Graph(file.without_header(old) if old else [])
        _, family, is_free = _family(graph, replaces)
        graph = Graph(triple for triple in graph if not (is_free and triple[0] in family))
        kept = _make_room(file, graph, policy.name, taken)
        turtle = _turtle(classes, file, policy, evidence, learned_for, digest)
        file.write(turtle, kept, "Earlier rules, and your own additions")


def _turtle(
    classes: Classes,
    file: Sidecar,
    policy: Policy,
    evidence: Evidence | None,
    learned_for: str,
    digest: str | None = None,
) -> Turtle:
    turtle, name = file.start(_OPENING), policy.name
    rules = RuleWriter(classes, turtle, file.namespace, name)
    marks = {
        OARF.hasEvidence: file.namespace[f"{name}-evidence"] if evidence else None,
        OARF.shopDigest: learned_for,
        OARF.digest: digest,
    }
    rules.policy(name, policy, marks)
    rules.classes.describe(turtle)
    if evidence:
        turtle.comment(f"What is known of {name}")
        write_evidence(
            rules,
            name,
            evidence,
            {OARF.ruleDigest: behaviour(Graph(turtle.triples()), file.namespace[name])},
        )
    rules.classes.describe(turtle)
    return turtle


def _family(graph: Graph, name: str) -> tuple[list[Term], set[Term], bool]:
    """The rule of a name, its parts, and whether they hold none of the user's work."""
    roots = [node for node in rule_nodes(graph) if local_name(node) == name]
    family = {part for root in roots for part in family_of(graph, root)}
    digest = Literal(family_digest(graph, family))
    is_intact = all((root, OARF.digest, digest) in graph for root in roots)
    # A reference to the rule may move to its successor, but one to a part needs that part kept.
    is_needed = any(
        s not in family and value in family and value not in roots for s, _, value in graph
    )
    return roots, family, is_intact and not is_needed


def _make_room(file: Sidecar, graph: Graph, name: str, taken: set[Term]) -> list[Triple]:
    """The triples to keep: the old rule goes, or is renamed if it holds the user's work."""
    roots, family, is_free = _family(graph, name)
    clashing = (taken & graph.forward.keys()) - family
    if is_free and not clashing:
        return [triple for triple in graph if triple[0] not in family]
    used = {local_name(subject) for subject in graph.forward}
    stems = (f"{name}-edited-{number}" for number in count(1))
    stem = next(stem for stem in stems if not any(other.startswith(stem) for other in used))
    renamed: dict[Term, Term] = {
        node: file.namespace[stem + local_name(node).removeprefix(name)]
        for node in family | clashing
        if isinstance(node, NamedNode) and local_name(node).startswith(name)
    }
    file.shop.note(f"{name} had been edited in {file.path.name}, so it is kept as {stem}.")
    return [
        _renamed(triple, renamed, family, roots)
        for triple in graph
        if triple[1] != OARF.digest or triple[0] not in roots
    ]


def _renamed(
    triple: Triple, names: dict[Term, Term], family: set[Term], roots: list[Term]
) -> Triple:
    subject, predicate, value = triple
    if subject in names and predicate == RDFS.label and value.value == local_name(subject):
        value = Literal(local_name(names[subject]))
    elif subject in family or value not in roots:
        value = names.get(value, value)
    return names.get(subject, subject), predicate, value
