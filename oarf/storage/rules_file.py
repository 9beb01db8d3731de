"""Stores learned rules in ``shop.rules.ttl`` without ever losing what a user did there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np

from oarf.evaluation.evidence import Evidence
from oarf.files import locked
from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OARF
from oarf.ontologies.writing import Turtle
from oarf.reasoning.classes import Classes
from oarf.sim.formulas import Node, as_stored
from oarf.sim.objective import Objective
from oarf.sim.rule import Policy
from oarf.sim.run_length import FEWEST_ORDERS
from oarf.sim.shop import Shop
from oarf.storage.evidence_individuals import write_evidence
from oarf.storage.families import behaviour, family_digest, family_of
from oarf.storage.revisions import make_room, without_rule
from oarf.storage.rule_individuals import RuleWriter
from oarf.storage.sidecar import Sidecar

_OPENING = """\
Written by oarf learn. A candidate takes the first branch whose conditions it meets,
and the lowest score wins. You may edit these rules and add your own: when oarf learns
again, it keeps the rule that it replaces under another name."""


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
    has_history: bool = True,
) -> str:
    """Make ``policy`` the rule of its name. Return the name that its forerunner is kept under.

    Every other rule in the file stays, but for the one that it ``replaces``, if that is as written.
    """
    file = Sidecar(classes.ontology, "rules")
    draft = Graph(_turtle(classes, file, policy, evidence, learned_for).triples())
    digest = family_digest(draft, family_of(draft, file.namespace[policy.name]))
    with locked(file.path):
        old = file.read()
        graph = without_rule(Graph(file.without_header(old) if old else []), replaces)
        graph, kept_as = make_room(file, graph, policy.name, draft, has_history)
        turtle = _turtle(classes, file, policy, evidence, learned_for, digest)
        file.write(turtle, graph, "Earlier rules, and your own additions")
    return kept_as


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
