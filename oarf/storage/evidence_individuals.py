"""The evidence for a learned rule, as named individuals."""

from __future__ import annotations

import json
from typing import Any

from pyoxigraph import NamedNode

from oarf.evaluation.evidence import Contrast, Evidence, SideEffect, Simpler
from oarf.evaluation.statistics import Estimate, LimitCheck
from oarf.ontologies.graph import Graph
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDFS, Term, as_number
from oarf.ontologies.writing import Properties
from oarf.reasoning.derivation.beliefs import distinct
from oarf.storage.families import behaviour, is_edited_version
from oarf.storage.rule_individuals import RuleReader, RuleWriter

# For each record: its class, and the property and the type of each field that is one value.
# A tuple of texts is written as lines.
_FIELDS: dict[type, tuple[NamedNode, dict[str, tuple[NamedNode, type]]]] = {
    Estimate: (
        OARF.Estimate,
        {
            "mean": (OARF.amount, float),
            "low": (OARF.lowerBound, float),
            "high": (OARF.upperBound, float),
        },
    ),
    Contrast: (
        OARF.Comparison,
        {
            "rival": (OARF.rival, str),
            "role": (OARF.role, str),
            "rival_objective": (OARF.rivalObjective, float),
            "saving": (OARF.saving, Estimate),
            "gain": (OARF.gain, Estimate),
            "fault": (OARF.fault, str),
            "broken": (OARF.brokenLimits, tuple),
            "description": (RDFS.comment, str),
        },
    ),
    LimitCheck: (
        OARF.LimitCheck,
        {
            "name": (RDFS.label, str),
            "statement": (OARF.statement, str),
            "value": (OARF.measured, Estimate),
            "share_of_runs": (OARF.shareOfRuns, float),
            "verdict": (OARF.verdict, str),
            "cost": (OARF.costOfKeeping, float),
        },
    ),
    SideEffect: (
        OARF.SideEffect,
        {"statement": (OARF.statement, str), "limit": (OARF.preventedBy, str)},
    ),
    Simpler: (
        OARF.SimplerVersion,
        {
            "gain": (OARF.gain, Estimate),
            "form": (OARF.form, str),
            "objective": (OARF.amount, float),
        },
    ),
    Evidence: (
        OARF.Evidence,
        {
            "verdict": (OARF.verdict, str),
            "recommended": (OARF.recommended, str),
            "method": (OARF.method, str),
            "seed": (OARF.seed, int),
            "search_runs": (OARF.searchRuns, int),
            "test_runs": (OARF.testRuns, int),
            "confidence": (OARF.confidence, float),
            "objective": (OARF.objective, Estimate),
            "notes": (OARF.notes, tuple),
            "fault": (OARF.fault, str),
            "undecided": (OARF.undecidedAgainst, tuple),
            "shortened": (OARF.shortened, bool),
            "run": (OARF.testRun, str),
        },
    ),
}
_FIGURES = {"facts": OARF.hasFact, "trials": OARF.hasTrial}


def write_evidence(rules: RuleWriter, name: str, evidence: Evidence, more: Properties) -> None:
    """Write ``NAME-evidence``, and each simpler version as a rule named by its form or size."""
    own, stem = rules.own, f"{name}-evidence"
    versions = distinct(
        f"{name}-{simpler.form or simpler.policy.size}" for simpler in evidence.simpler
    )
    lists: dict[NamedNode, tuple[str, tuple[Any, ...]]] = {
        OARF.hasComparison: ("comparison", evidence.comparisons),
        OARF.hasLimitCheck: ("limit", evidence.limits),
        OARF.hasSimplerVersion: ("simpler", evidence.simpler),
        OARF.hasSideEffect: ("effect", evidence.side_effects),
        OARF.hasFact: ("fact", evidence.facts),
        OARF.hasTrial: ("trial", evidence.trials),
    }
    parts: dict[NamedNode, Any] = {
        link: [own[f"{stem}-{word}{at}"] for at in range(1, len(items) + 1)]
        for link, (word, items) in lists.items()
    }
    curve = [(int(runs), float(value)) for runs, value in evidence.curve]
    parts[OARF.curve] = json.dumps(curve) if curve else None
    _write(rules, stem, evidence, {**parts, **more})
    for link, (word, items) in lists.items():
        for at, item in enumerate(items, 1):
            each, place = f"{stem}-{word}{at}", {OARF.position: at}
            if link in _FIGURES.values():
                _write_figure(rules, own[each], at, *item)
            elif not isinstance(item, Simpler):
                _write(rules, each, item, place)
    for at, (version, simpler) in enumerate(zip(versions, evidence.simpler, strict=True), 1):
        rules.turtle.comment(f"A simpler version, which runs as {version}")
        node = rules.policy(version, simpler.policy)
        rules.classes.describe(rules.turtle)
        digest = behaviour(Graph(rules.turtle.triples()), node)
        marks = {OARF.position: at, OARF.runsAs: node, OARF.ruleDigest: digest}
        _write(rules, f"{stem}-simpler{at}", simpler, marks)


def _write_figure(rules: RuleWriter, node: NamedNode, at: int, label: str, amount: float) -> None:
    parts = {OARF.position: at, RDFS.label: label, OARF.amount: float(amount)}
    rules.turtle.individual(node, OARF.Figure, parts)


def _write(rules: RuleWriter, name: str, record: Any, more: Properties) -> None:
    cls, fields = _FIELDS[type(record)]
    parts: dict[NamedNode, Any] = {}
    nested = {}
    for field, (link, kind) in fields.items():
        if (value := getattr(record, field)) is None or (kind in (tuple, bool) and not value):
            continue
        if kind is Estimate:
            nested[f"{name}-{field}"], parts[link] = value, rules.own[f"{name}-{field}"]
        elif field not in ("fault", "description", "run", "form") or value:
            parts[link] = "\n".join(value) if kind is tuple else kind(value)
    means = getattr(record, "measures", {})
    parts[OARF.hasMean] = [rules.own[f"{name}-mean{at}"] for at in range(1, len(means) + 1)]
    rules.turtle.individual(rules.own[name], cls, {**parts, **more})
    for each, estimate in nested.items():
        _write(rules, each, estimate, {})
    for at, (node, mean) in enumerate(zip(parts[OARF.hasMean], means.items(), strict=True), 1):
        _write_figure(rules, node, at, *mean)


def _listed(graph: Ontology, node: Term, link: NamedNode) -> list[Term]:
    return sorted(graph.values(node, link), key=lambda one: graph.number(one, OARF.position) or 0)


def _figures(graph: Ontology, node: Term, link: NamedNode) -> tuple[tuple[str, float], ...]:
    found = _listed(graph, node, link)
    return tuple((graph.label(one), _value(graph, one, OARF.amount, float)) for one in found)


def _means(graph: Ontology, node: Term) -> dict[str, float]:
    return dict(_figures(graph, node, OARF.hasMean))


def read_evidence(rules: RuleReader, graph: Ontology, node: Term) -> Evidence:
    def listed(link: NamedNode) -> list[Term]:
        return _listed(graph, node, link)

    try:
        curve = json.loads(graph.text(node, OARF.curve) or "[]")
        return _read(
            graph,
            node,
            Evidence,
            comparisons=tuple(
                _read(graph, one, Contrast, measures=_means(graph, one))
                for one in listed(OARF.hasComparison)
            ),
            limits=tuple(_read(graph, one, LimitCheck) for one in listed(OARF.hasLimitCheck)),
            simpler=tuple(
                _read(
                    graph, one, Simpler, policy=rules.policy(version), measures=_means(graph, one)
                )
                for one in listed(OARF.hasSimplerVersion)
                for version in graph.values(one, OARF.runsAs)
                if version in rules.homes and not is_edited_version(graph, one)
            ),
            curve=tuple((runs, value) for runs, value in curve),
            measures=_means(graph, node),
            side_effects=tuple(_read(graph, one, SideEffect) for one in listed(OARF.hasSideEffect)),
            **{field: _figures(graph, node, link) for field, link in _FIGURES.items()},
        )
    except (TypeError, json.JSONDecodeError):
        message = f"a part of {graph.show(node)} is missing or damaged. Learn again to replace it."
        raise graph.error(node, message) from None


def _read(graph: Ontology, node: Term, record: type, **more: Any) -> Any:
    values = {field: _value(graph, node, *how) for field, how in _FIELDS[record][1].items()}
    return record(**{field: value for field, value in values.items() if value is not None}, **more)


def _value(graph: Ontology, node: Term, link: NamedNode, kind: type) -> Any:
    if (term := graph.value(node, link)) is None:
        return None
    if kind is Estimate:
        return _read(graph, term, Estimate)
    if kind is tuple:
        return tuple(filter(None, term.value.split("\n")))
    if kind is bool:
        return graph.truth(node, link)
    return term.value if kind is str else kind(as_number(term))
