"""A stored rule with all its parts, and the fingerprints by which edits to them are told."""

from __future__ import annotations

from collections.abc import Iterable

from pyoxigraph import BlankNode, Literal

from oarf.ontologies.fingerprints import fingerprint
from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OARF, PROV, Term

# The links from a rule to its parts, and from its evidence to the parts of that.
_TO_PARTS = (
    OARF.hasRule,
    OARF.hasBranch,
    OARF.hasCondition,
    OARF.hasTerm,
    OARF.hasBand,
    OARF.memberOf,
    OARF.takesFirst,
    OARF.takesLast,
)
_TO_EVIDENCE = (
    *(OARF.hasEvidence, OARF.hasComparison, OARF.hasLimitCheck, OARF.hasSimplerVersion),
    *(OARF.hasFact, OARF.hasTrial, OARF.runsAs, OARF.hasMean, OARF.hasSideEffect),
    *(OARF.objective, OARF.saving, OARF.gain, OARF.measured),
)


def family_of(
    graph: Graph, root: Term, links: Iterable[Term] = (*_TO_PARTS, *_TO_EVIDENCE)
) -> set[Term]:
    """A rule and all its parts that the file describes."""
    found, waiting = {root}, [root]
    while waiting:
        for _, link, part in graph.about(waiting.pop()):
            is_part = link in links or isinstance(part, BlankNode)
            is_shops = link == OARF.memberOf and not graph.held(part, OARF.holdsWhen)
            if (
                is_part
                and not is_shops
                and part not in found
                and part in graph.forward
                and part not in OARF
            ):
                found.add(part)
                waiting.append(part)
    return found


def family_digest(graph: Graph, family: set[Term]) -> str:
    marks = (OARF.digest, PROV.wasRevisionOf)
    return fingerprint(t for t in graph if t[0] in family and t[1] not in marks)


def behaviour(graph: Graph, root: Term) -> str:
    """A fingerprint of what a rule does. Labels, comments and evidence are no part of that."""
    parts, marks = (
        family_of(graph, root, _TO_PARTS),
        (OARF.digest, OARF.shopDigest, OARF.hasEvidence, OARF.revision),
    )
    return fingerprint(t for t in graph if t[0] in parts and t[1] in OARF and t[1] not in marks)


def edited_rules(graph: Graph) -> list[Term]:
    """The learned rules that no longer do what they did when they were tested."""
    return [
        rule
        for rule, evidence in graph.pairs(OARF.hasEvidence)
        if (evidence, OARF.ruleDigest, Literal(behaviour(graph, rule))) not in graph
    ]


def is_edited_version(graph: Graph, figures: Term) -> bool:
    """Whether the simpler version that has these figures was edited after its test."""
    digests, rules = graph.held(figures, OARF.ruleDigest), graph.held(figures, OARF.runsAs)
    return bool(digests) and any(Literal(behaviour(graph, one)) not in digests for one in rules)
