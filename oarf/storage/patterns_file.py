"""Keeps mined patterns as individuals in ``shop.patterns.ttl``, with what users did to them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyoxigraph import BlankNode, NamedNode

from oarf.files import locked
from oarf.ontologies.fingerprints import fingerprint
from oarf.ontologies.graph import Graph
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDFS, Term, Triple, local_name
from oarf.ontologies.writing import Properties, Turtle
from oarf.reasoning.classes import Classes
from oarf.reasoning.derivation.beliefs import distinct
from oarf.reasoning.names import refuse_others
from oarf.sim.errors import did_you_mean
from oarf.sim.objective import Pattern
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Policy, Rule
from oarf.storage.rule_individuals import RuleReader, RuleWriter
from oarf.storage.sidecar import Sidecar
from oarf.verify.mining.found import Mined, policy_of
from oarf.words import counted

_OPENING = """\
Written by oarf mine. To weigh a pattern, change its oarf:weight; to leave it out, set
oarf:switchedOn to false. Mining again keeps both, and any pattern that you edit or add."""
_OWN_PROPERTIES: dict[Term, str] = {
    OARF.OrderPattern: "firstOrder laterOrder atMachine",
    OARF.PropertyPattern: "about lowestFirst atMachine",
    OARF.ScorePattern: "scoredBy",
}
_SETTINGS = (OARF.weight, OARF.switchedOn)
_UNSET = (1.0, True)
_TO_PARTS = (OARF.scoredBy, OARF.hasBranch, OARF.hasCondition, OARF.hasTerm)


@dataclass(frozen=True)
class StoredPattern:
    """A pattern as its file has it. One written by hand may have no support or confidence."""

    name: str
    statement: str  # the pattern in words
    support: int | None  # the cases in which it applied
    confidence: float | None  # the share of those that followed it
    weight: float
    switched_on: bool
    pattern: Pattern | Rule


def read_patterns(classes: Classes) -> tuple[Pattern, ...]:
    """The patterns that the reward counts: those over orders and properties that are in use."""
    return tuple(one for one in _in_use(classes) if isinstance(one, Pattern))


def starting_policy(classes: Classes) -> Policy | None:
    """The patterns in use as the rule ``mined``, from which a search can start."""
    return policy_of(classes.shop, _in_use(classes))


def _in_use(classes: Classes) -> list[Pattern | Rule]:
    return [one.pattern for one in stored_patterns(classes) if one.switched_on and one.weight]


def stored_patterns(classes: Classes) -> list[StoredPattern]:
    """The patterns of the file and any that the shop's own files state, the surest first."""
    graphs = [*filter(None, [Sidecar(classes.ontology, "patterns").read()]), classes.ontology]
    found = [_read(classes, graph, *typed) for graph in graphs for typed in _nodes(graph)]
    return sorted(found, key=lambda one: -(one.confidence or 1))


def _nodes(graph: Graph) -> list[tuple[Term, Term]]:
    """Each pattern with its kind. One typed only ``oarf:Pattern`` is known by its properties."""
    kinds: dict[Term, Term] = dict.fromkeys(graph.instances(OARF.Pattern), OARF.PropertyPattern)
    kinds |= {node: OARF.OrderPattern for node, _ in graph.pairs(OARF.firstOrder)}
    kinds |= {node: OARF.ScorePattern for node, _ in graph.pairs(OARF.scoredBy)}
    kinds |= {node: kind for kind in _OWN_PROPERTIES for node in graph.instances(kind)}
    return sorted(kinds.items(), key=str)


def _read(classes: Classes, graph: Ontology, node: Term, kind: Term) -> StoredPattern:
    shared = "support confidence weight switchedOn"
    refuse_others(graph, node, f"an oarf:{local_name(kind)}", f"{_OWN_PROPERTIES[kind]} {shared}")
    weight, is_on = _settings(graph, node)
    pattern: Pattern | Rule
    if kind == OARF.ScorePattern:
        reader, rule = RuleReader(classes, [graph]), graph.value(node, OARF.scoredBy)
        if rule is None or rule not in reader.homes or len(rules := reader.policy(rule).rules) > 1:
            raise graph.error(node, f"{graph.show(node)} needs oarf:scoredBy with one rule.")
        (pattern,) = rules
    elif kind == OARF.OrderPattern:
        first, then = (graph.value(node, link) for link in (OARF.firstOrder, OARF.laterOrder))
        if first is None or then is None or first == then:
            remedy = "oarf:firstOrder and oarf:laterOrder with the names of two orders"
            raise graph.error(node, f"{graph.show(node)} needs {remedy}.")
        pattern = Pattern(_place(classes, graph, node), first.value, then.value, weight=weight)
    else:
        pattern = Pattern(
            _place(classes, graph, node),
            about=classes.names.readable(graph, node, OARF.about),
            lowest_first=graph.truth(node, OARF.lowestFirst) is not False,
            weight=weight,
        )
    support, confidence = graph.number(node, OARF.support), graph.number(node, OARF.confidence)
    count = None if support is None else int(support)
    return StoredPattern(
        local_name(node), statement(pattern), count, confidence, weight, is_on, pattern
    )


def _settings(graph: Ontology, node: Term) -> tuple[float, bool]:
    weight = graph.number(node, OARF.weight)
    if weight is not None and not 0 <= weight < math.inf:
        message = f"{graph.show(node)} has weight {weight:g}; make it 0 or more."
        raise graph.error(node, message, OARF.weight)
    return 1.0 if weight is None else float(weight), graph.truth(node, OARF.switchedOn) is not False


def _place(classes: Classes, graph: Ontology, node: Term) -> str:
    if (term := graph.value(node, OARF.atMachine)) is None:
        return ""
    if name := classes.names.machines.get(term) or classes.names.groups.get(term):
        return name
    hint = did_you_mean(local_name(term), classes.shop.members) or " Mine again, or remove it."
    message = f"{graph.show(term)} is not a machine or a group of the shop.{hint}"
    raise graph.error(node, message, OARF.atMachine)


def statement(pattern: Pattern | Rule) -> str:
    """Such as ``at oven, the lowest work remaining goes first``."""
    at = ", ".join(pattern.machines) if isinstance(pattern, Rule) else pattern.at
    place = f"at {at}" if at else "anywhere"
    if isinstance(pattern, Rule):
        return f"{place}, the lowest score of {counted(pattern.size, 'term')} goes first"
    if not pattern.about:
        return f"{place}, order {pattern.first} goes before order {pattern.then}"
    label = PROPERTIES[pattern.about].label if pattern.about in PROPERTIES else pattern.about
    return f"{place}, the {'lowest' if pattern.lowest_first else 'highest'} {label} goes first"


def _name(pattern: Pattern | Rule) -> str:
    if isinstance(pattern, Rule):
        return "-".join([*pattern.machines, "score"])
    if pattern.about:
        side = "lowest" if pattern.lowest_first else "highest"
        return f"{pattern.at or 'anywhere'}-{side}-{pattern.about}"
    return f"{pattern.at}-{pattern.first}-before-{pattern.then}"


def store_patterns(classes: Classes, mined: Sequence[Mined]) -> Path:
    """Replace the patterns of an earlier mining, but not what the user set, edited or added."""
    file = Sidecar(classes.ontology, "patterns")
    names = distinct(_name(one.pattern) for one in mined)
    fresh = {file.namespace[name]: one for name, one in zip(names, mined, strict=True)}
    with locked(file.path):
        settings, kept = _earlier(file, set(fresh))
        for node in sorted(fresh.keys() & {subject for subject, _, _ in kept}, key=str):
            del fresh[node]
            file.shop.note(
                f"{local_name(node)} was edited in {file.path.name}, so it stays as it is. "
                "Delete it there and mine again to renew it."
            )
        draft = Graph(_turtle(classes, file, fresh, {}).triples())
        marks = {
            node: {
                **dict(zip(_SETTINGS, settings.get(node, _UNSET), strict=True)),
                OARF.digest: _digest(_described(draft, node)),
            }
            for node in fresh
        }
        file.write(_turtle(classes, file, fresh, marks), kept, "What you set, edited or added")
    return file.path


def _earlier(
    file: Sidecar, renewed: set[Term]
) -> tuple[dict[Term, tuple[float, bool]], list[Triple]]:
    """The settings of the file's patterns, and the triples that mining must not replace."""
    if (old := file.read()) is None:
        return {}, []
    graph = Graph(file.without_header(old))
    settings = {node: _settings(old, node) for node, _ in _nodes(graph)}
    mentioned = {value for _, link, value in graph if link not in _TO_PARTS}
    dropped: set[Triple] = set()
    for node, setting in settings.items():
        triples = _described(graph, node)
        is_untouched = setting == _UNSET and node not in mentioned
        if old.text(node, OARF.digest) == _digest(triples) and (node in renewed or is_untouched):
            dropped.update(triples)
    return settings, [triple for triple in graph if triple not in dropped]


def _described(graph: Graph, root: Term) -> list[Triple]:
    """The triples about a pattern and its parts."""
    nodes, triples = [root], []
    for node in nodes:
        for triple in graph.about(node):
            triples.append(triple)
            _, link, part = triple
            if (link in _TO_PARTS or isinstance(part, BlankNode)) and part not in nodes:
                nodes.append(part)
    return triples


def _digest(triples: list[Triple]) -> str:
    return fingerprint(triple for triple in triples if triple[1] not in (*_SETTINGS, OARF.digest))


def _turtle(
    classes: Classes,
    file: Sidecar,
    mined: Mapping[NamedNode, Mined],
    marks: Mapping[NamedNode, Properties],
) -> Turtle:
    turtle, names = file.start(_OPENING), classes.names
    places = {name: node for node, name in (names.machines | names.groups).items()}
    for node, one in mined.items():
        pattern, rule = one.pattern, f"{local_name(node)}-rule"
        own: Properties
        if isinstance(pattern, Rule):
            kind, own = OARF.ScorePattern, {OARF.scoredBy: file.namespace[rule]}
        elif pattern.about:
            kind = OARF.PropertyPattern
            own = {
                OARF.atMachine: places.get(pattern.at),
                OARF.about: names.property_node(pattern.about),
                OARF.lowestFirst: pattern.lowest_first,
            }
        else:
            kind = OARF.OrderPattern
            own = {
                OARF.atMachine: places[pattern.at],
                OARF.firstOrder: pattern.first,
                OARF.laterOrder: pattern.then,
            }
        figures = {OARF.support: one.support, OARF.confidence: round(one.confidence, 4)}
        described = {RDFS.label: statement(pattern), **own, **figures, **marks.get(node, {})}
        turtle.individual(node, kind, described)
        if isinstance(pattern, Rule):
            RuleWriter(classes, turtle, file.namespace, rule).policy(rule, Policy(rule, (pattern,)))
    return turtle
