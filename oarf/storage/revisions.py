"""Keeps a rule that is replaced: as ``learned-v1``, or as ``learned-edited-1`` if it was edited."""

from __future__ import annotations

import re
from itertools import count

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OARF, PROV, RDFS, Term, Triple, literal, local_name
from oarf.storage.families import (
    behaviour,
    edited_rules,
    family_digest,
    family_of,
    is_edited_version,
)
from oarf.storage.rule_individuals import rule_nodes
from oarf.storage.sidecar import Sidecar

MOST_REVISIONS = 5


class _Family:
    """The rule of a name with all its ``parts``. ``rules`` includes its simpler versions."""

    def __init__(self, graph: Graph, name: str) -> None:
        nodes = rule_nodes(graph)
        self.roots = [node for node in nodes if local_name(node) == name]
        self.parts = {part for root in self.roots for part in family_of(graph, root)}
        self.rules = [node for node in nodes if node in self.parts]
        self.mentioned = {
            value
            for subject, link, value in graph
            if subject not in self.parts and value in self.parts and link != PROV.wasRevisionOf
        }
        digest = Literal(family_digest(graph, self.parts))
        is_intact = all((root, OARF.digest, digest) in graph for root in self.roots)
        # A reference to the rule may move to its successor, but one to a part needs that part kept.
        self.holds_users_work = not is_intact or bool(self.mentioned - {*self.roots})


def without_rule(graph: Graph, name: str) -> Graph:
    """The graph without a rule, unless that holds the user's work."""
    family = _Family(graph, name)
    return graph if family.holds_users_work else _without(graph, family)


def make_room(
    file: Sidecar, graph: Graph, name: str, new: Graph, has_history: bool
) -> tuple[Graph, str]:
    """What to keep beside the ``new`` rule of a name, and what the old one is now called."""
    family = _Family(graph, name)
    clashing = {node for node in new.forward if node in file.namespace and node in graph.forward}
    clashing -= family.parts
    used = {*map(local_name, graph.forward)}
    if family.holds_users_work or clashing:
        stems = (f"{name}-edited-{number}" for number in count(1))
        stem = next(stem for stem in stems if not any(other.startswith(stem) for other in used))
        file.shop.note(f"{name} had been edited in {file.path.name}, so it is kept as {stem}.")
        return _renamed(file, graph, family, name, stem, new, clashing), stem
    if not has_history or all(behaviour(graph, one) == behaviour(new, one) for one in family.rules):
        kept = (t for t in graph if t[0] not in family.parts or _is_link_from(new, t))
        return Graph(kept), ""
    found = (re.fullmatch(rf"{re.escape(name)}-v([0-9]+)(-.*)?", other) for other in used)
    earlier = sorted({int(match[1]) for match in found if match})
    number = max(earlier, default=0) + 1
    stem = f"{name}-v{number}"
    marks = [(rule, OARF.revision, literal(number)) for rule in family.rules]
    graph = _renamed(file, Graph([*graph, *marks]), family, name, stem, new, set())
    digest = Literal(family_digest(graph, family_of(graph, file.namespace[stem])))
    graph.insert((file.namespace[stem], OARF.digest, digest), None)
    for old in earlier[: 1 - MOST_REVISIONS]:
        graph = _forgotten(file, graph, _Family(graph, f"{name}-v{old}"))
    return graph, stem


def _is_link_from(new: Graph, triple: Triple) -> bool:
    return triple[1] == PROV.wasRevisionOf and triple[0] in new.forward


def _renamed(
    file: Sidecar,
    graph: Graph,
    family: _Family,
    name: str,
    stem: str,
    new: Graph,
    clashing: set[Term],
) -> Graph:
    """The family under the name ``stem``, with a link from each ``new`` rule to its forerunner."""
    names: dict[Term, Term] = {
        node: file.namespace[stem + local_name(node).removeprefix(name)]
        for node in family.parts | clashing
        if isinstance(node, NamedNode) and local_name(node).startswith(name)
    }
    texts = {local_name(old): Literal(local_name(now)) for old, now in names.items()}
    tested = [root for root in family.roots if root not in edited_rules(graph)]
    tests = {evidence: root for root in tested for evidence in graph.held(root, OARF.hasEvidence)}
    for figures, version in graph.pairs(OARF.runsAs):
        if figures in family.parts and version in names and not is_edited_version(graph, figures):
            tests[figures] = version

    def moved(subject: Term, link: NamedNode, value: Term) -> Triple:
        is_own_name = link == RDFS.label and value.value == local_name(subject)
        if subject in names and (is_own_name or link == OARF.recommended):
            value = texts.get(value.value, value)
        elif subject in family.parts or value not in family.roots:
            value = names.get(value, value)
        return names.get(subject, subject), link, value

    # Fingerprints cover the names, so they are taken again.
    void = {(root, OARF.digest) for root in family.roots} | {(e, OARF.ruleDigest) for e in tests}
    result = Graph(moved(*triple) for triple in graph if triple[:2] not in void)
    for evidence, root in tests.items():
        digest = Literal(behaviour(result, names[root]))
        result.insert((names.get(evidence, evidence), OARF.ruleDigest, digest), None)
    for rule in family.rules:
        if rule in names and rule in new.forward and not graph.holders(OARF.hasRule, rule):
            result.insert((rule, PROV.wasRevisionOf, names[rule]), None)
    return result


def _forgotten(file: Sidecar, graph: Graph, family: _Family) -> Graph:
    """The graph without an old revision, unless the user has edited it or names it anywhere."""
    links = (OARF.currentRule, OARF.hasRule)
    in_use = {local_name(rule) for link in links for _, rule in file.shop.pairs(link)}
    if family.holds_users_work or family.mentioned or in_use & {*map(local_name, family.rules)}:
        return graph
    return _without(graph, family)


def _without(graph: Graph, family: _Family) -> Graph:
    """A successor of the family is linked to its forerunner instead."""
    kept: list[Triple] = []
    for subject, link, value in graph:
        if subject not in family.parts:
            is_bridged = link == PROV.wasRevisionOf and value in family.parts
            values = graph.held(value, link) if is_bridged else [value]
            kept += [(subject, link, one) for one in values]
    return Graph(kept)
