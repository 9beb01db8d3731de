"""Rules and policies as named individuals: written by oarf, or by hand in a shop file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pyoxigraph import NamedNode

from oarf.ontologies.graph import Graph
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDFS, Namespace, local_name
from oarf.ontologies.terms import Term as Node
from oarf.ontologies.writing import Properties, Turtle
from oarf.reasoning.classes import Classes
from oarf.reasoning.derivation.beliefs import distinct
from oarf.reasoning.derivation.measures import blaming, class_at
from oarf.reasoning.names import decision_of, one_of, refuse_others
from oarf.sim.cards import Band, Question, questions_in, tie_break
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.distributions import number_text
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import TRANSFORMS, Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.rule_tree import Tests
from oarf.sim.textbook import TEXTBOOK, parameters_of, textbook
from oarf.storage.rule_labels import branch_label, condition_label
from oarf.storage.sidecar import ClassTerms, finite

BUILT_IN: dict[Node, str] = {OARF[one.term]: name for name, one in TEXTBOOK.items()}
_TIERS = {OARF.takesFirst: "first", OARF.takesLast: "last"}
_TIES = {OARF.tiesGoToLowest: True, OARF.tiesGoToHighest: False}


class RuleWriter:
    """Every part is named after the part that holds it: ``learned-branch1-term2``."""

    def __init__(self, classes: Classes, turtle: Turtle, namespace: Namespace, name: str) -> None:
        self.names, self.turtle, self.own = classes.names, turtle, namespace
        self.classes = ClassTerms(classes, namespace, f"{name}-class")

    def policy(self, name: str, policy: Policy, more: Properties | None = None) -> NamedNode:
        """A policy of one rule is written as that rule."""
        if len(policy.rules) == 1:
            return self._rule(name, policy.rules[0], more or {})
        names = distinct(f"{name}-{rule.decides.term}" for rule in policy.rules)
        parts = {RDFS.label: name, OARF.hasRule: [self.own[each] for each in names]}
        self.turtle.individual(self.own[name], OARF.Policy, {**parts, **(more or {})})
        for position, (each, rule) in enumerate(zip(names, policy.rules, strict=True), 1):
            self._rule(each, rule, {OARF.position: position})
        return self.own[name]

    def _rule(self, name: str, rule: Rule, more: Properties) -> NamedNode:
        branches = [f"{name}-branch{at}" for at in range(1, len(rule.branches) + 1)]
        parts: dict[NamedNode, Any] = {
            RDFS.label: name,
            OARF.decides: OARF[rule.decides.term],
            OARF.follows: OARF[TEXTBOOK[rule.textbook].term] if rule.textbook else None,
            OARF.parameters: ", ".join(map(number_text, rule.parameters)) or None,
            OARF.waitsUpTo: rule.waits_up_to or None,
            OARF.atMachine: self.names.machine_nodes(rule.machines),
            OARF.hasBranch: [self.own[branch] for branch in branches],
            OARF.during: self.classes.term(rule.during),
            OARF.unweighted: not rule.weighted_by or None,
        }
        if rule.weighted_by not in ("", "OrderWeight"):
            parts[OARF.weightedBy] = self.names.property_node(rule.weighted_by)
        tiers = [
            (link, self.own[f"{name}-{word}{at}"], at, one)
            for link, word in _TIERS.items()
            for at, one in enumerate(getattr(rule, word), 1)
        ]
        parts |= {link: [node for own, node, *_ in tiers if own == link] for link in _TIERS}
        self.turtle.individual(self.own[name], OARF.Rule, {**parts, **more})
        for _, node, at, one in tiers:
            member = {OARF.position: at, OARF.memberOf: self.classes.term(one)}
            self.turtle.individual(node, OARF.Condition, member)
        named: dict[Tests, str] = {}
        for position, (each, branch) in enumerate(zip(branches, rule.branches, strict=True), 1):
            self._branch(each, position, branch, named)
        return self.own[name]

    def _branch(self, name: str, position: int, branch: Branch, named: dict[Tests, str]) -> None:
        """Branches that start with the same tests share them, as the leaves of a tree do."""
        paths = [branch.conditions[: at + 1] for at in range(len(branch.conditions))]
        new = {path: f"{name}-condition{len(path)}" for path in paths if path not in named}
        named |= new
        parts = {
            RDFS.label: branch_label(branch, position == 1),
            OARF.position: position,
            OARF.hasCondition: [self.own[named[path]] for path in paths],
            OARF.constant: branch.constant,
        }
        tie = next(
            (t for t in branch.terms if t == tie_break(t.input.about, t.coefficient > 0)), None
        )
        if tie:
            link = OARF.tiesGoToLowest if tie.coefficient > 0 else OARF.tiesGoToHighest
            parts[link] = self.names.property_node(tie.input.about)
        self._sum(name, OARF.Branch, parts, tuple(t for t in branch.terms if t is not tie))
        for path, each in new.items():
            self._condition(each, len(path), path[-1])

    def _condition(self, name: str, position: int, condition: Condition | Membership) -> None:
        parts: dict[NamedNode, Any] = {
            RDFS.label: condition_label(condition),
            OARF.position: position,
        }
        if isinstance(condition, Membership):
            parts[OARF.memberOf] = self.classes.term(condition.of)
            self._sum(name, OARF.Condition, parts, ())
        else:
            bounds = {OARF.atLeast: condition.at_least, OARF.below: condition.below}
            parts |= {side: bound for side, bound in bounds.items() if math.isfinite(bound)}
            self._sum(name, OARF.Condition, parts, condition.terms)

    def _sum(self, name: str, cls: NamedNode, parts: Properties, terms: tuple[Term, ...]) -> None:
        plain = (term for term in terms if term.input.at_least is None)
        listed: list[Question | Term] = [*questions_in(terms), *plain]
        nodes = [self.own[f"{name}-term{at}"] for at in range(1, len(listed) + 1)]
        self.turtle.individual(self.own[name], cls, {**parts, OARF.hasTerm: nodes})
        for position, (node, term) in enumerate(zip(nodes, listed, strict=True), 1):
            if isinstance(term, Question):
                self._question(node, position, term)
                continue
            source = term.input
            described = {
                OARF.position: position,
                OARF.about: self.names.property_node(source.about),
                OARF.coefficient: term.coefficient,
                OARF.scale: None if source.scale == 1 else source.scale,
                OARF.transform: None if source.transform == "Identity" else OARF[source.transform],
            }
            self.turtle.individual(node, OARF.Term, described)

    def _question(self, node: NamedNode, position: int, question: Question) -> None:
        bands = {NamedNode(f"{node.value}-band{at}"): b for at, b in enumerate(question.bands, 1)}
        described = {
            OARF.position: position,
            OARF.about: self.names.property_node(question.about),
            OARF.hasBand: [*bands],
        }
        self.turtle.individual(node, OARF.Term, described)
        for each, band in bands.items():
            edge = band.at_least if math.isfinite(band.at_least) else None
            self.turtle.individual(each, OARF.Band, {OARF.atLeast: edge, OARF.points: band.points})


def rule_nodes(graph: Graph) -> list[Node]:
    """The rules and policies that a graph describes, other than the built-in ones."""
    found = {*graph.instances(OARF.Rule), *graph.instances(OARF.Policy)}
    found |= {
        s for link in (OARF.hasBranch, OARF.follows, OARF.hasRule) for s, _ in graph.pairs(link)
    }
    return sorted(found - BUILT_IN.keys(), key=str)


class RuleReader:
    """Reads from the first of the ``graphs`` that describes a rule: the rules file, or the shop."""

    def __init__(self, classes: Classes, graphs: list[Ontology]) -> None:
        self.classes, self.names = classes, classes.names
        self.homes = {node: graph for graph in reversed(graphs) for node in rule_nodes(graph)}

    def policy(self, node: Node, within: tuple[Node, ...] = ()) -> Policy:
        if node in BUILT_IN:
            return textbook(BUILT_IN[node])
        graph = self.homes[node]
        members = _in_order(graph, node, OARF.hasRule)
        if not members:
            return Policy(local_name(node), (self._rule(graph, node),))
        refuse_others(graph, node, "a policy", "hasRule hasEvidence position")
        for member in members:
            if member in (*within, node) or (member not in self.homes and member not in BUILT_IN):
                hint = did_you_mean(local_name(member), [*map(local_name, self.homes), *TEXTBOOK])
                message = (
                    f"{graph.show(node)} has {graph.show(member)}, which is no other rule.{hint}"
                )
                raise graph.error(node, message, OARF.hasRule)
        rules = [rule for member in members for rule in self.policy(member, (*within, node)).rules]
        with blaming(graph, node):
            return Policy(local_name(node), tuple(rules))

    def branches(self, node: Node) -> Iterator[tuple[Node, Branch, list[Node]]]:
        """Each branch of a rule, with its individual and those of its conditions."""
        graph = self.homes[node]
        for one, branch in zip(
            _branches(graph, node), self._rule(graph, node).branches, strict=True
        ):
            yield one, branch, _in_order(graph, one, OARF.hasCondition)

    def _rule(self, graph: Ontology, node: Node) -> Rule:
        allowed = "decides hasBranch follows parameters waitsUpTo atMachine hasEvidence position"
        refuse_others(
            graph, node, "a rule", f"{allowed} takesFirst takesLast weightedBy unweighted during"
        )
        stated = decision_of(graph, node, OARF.decides)
        followed = self._followed(graph, node, stated)
        decides = followed.decides if followed else stated or Decision.SEQUENCING
        branches = tuple(self._branch(graph, one, decides) for one in _branches(graph, node))
        waits, machines = graph.number(node, OARF.waitsUpTo), self.names.machines_at(graph, node)
        first, last = (self._tier(graph, node, link) for link in _TIERS)
        weight = self._weight(graph, node)
        during = class_at(self.classes, graph, node, OARF.during, "shop")
        with blaming(graph, node):
            rule = followed or Rule(decides, branches)
            rule = replace(rule, branches=branches, waits_up_to=waits or 0.0, machines=machines)
            rule = replace(rule, first=first, last=last, weighted_by=weight, during=during)
            if rule.textbook:
                parameters_of(rule)
        return rule

    def _tier(self, graph: Ontology, node: Node, link: NamedNode) -> tuple[DefinedClass, ...]:
        found = []
        for one in _in_order(graph, node, link):
            refuse_others(graph, one, "a test of membership", "position memberOf")
            if not (cls := class_at(self.classes, graph, one, OARF.memberOf, "machine", "order")):
                message = f"{graph.show(link)} takes a condition, such as [ oarf:memberOf :Rush ]."
                raise graph.error(node, message, link)
            found.append(cls)
        return tuple(found)

    def _weight(self, graph: Ontology, node: Node) -> str:
        is_unweighted = graph.truth(node, OARF.unweighted)
        if not graph.held(node, OARF.weightedBy):
            return "" if is_unweighted else "OrderWeight"
        if is_unweighted:
            raise graph.error(
                node, "a rule is either oarf:unweighted or oarf:weightedBy something."
            )
        return self.names.readable(graph, node, OARF.weightedBy)

    def _followed(self, graph: Ontology, node: Node, stated: Decision | None) -> Rule | None:
        name = one_of(graph, node, OARF.follows, [one.term for one in TEXTBOOK.values()])
        parameters = graph.value(node, OARF.parameters)
        with blaming(graph, node):
            if name is None and parameters is not None:
                raise OarfError("only a rule that oarf:follows a textbook rule has parameters.")
            if name is None:
                return None
            (rule,) = textbook(name if parameters is None else f"{name}({parameters.value})").rules
            if stated not in (None, rule.decides):
                raise OarfError(
                    f"{name} decides {rule.decides.term}; change or remove oarf:decides."
                )
        return rule

    def _branch(self, graph: Ontology, node: Node, decides: Decision) -> Branch:
        allowed = "position hasCondition hasTerm constant tiesGoToLowest tiesGoToHighest"
        refuse_others(graph, node, "a branch", allowed)
        if not graph.about(node):
            raise graph.error(node, f"the branch {graph.show(node)} is never described.")
        conditions = _in_order(graph, node, OARF.hasCondition)
        ties = [
            tie_break(self._about(graph, node, link, decides), lowest_first)
            for link, lowest_first in _TIES.items()
            if graph.held(node, link)
        ]
        if len(ties) > 1:
            raise graph.error(node, "a branch breaks ties by one property; remove the other.")
        return Branch(
            terms=(*self._terms(graph, node, decides), *ties),
            constant=finite(graph, node, OARF.constant) if graph.held(node, OARF.constant) else 0.0,
            conditions=tuple(self._condition(graph, one, decides) for one in conditions),
        )

    def _condition(self, graph: Ontology, node: Node, decides: Decision) -> Condition | Membership:
        if cls := class_at(self.classes, graph, node, OARF.memberOf, "shop", "machine", "order"):
            refuse_others(graph, node, "a test of membership", "position memberOf")
            return Membership(cls)
        refuse_others(graph, node, "a condition", "position hasTerm below atLeast")
        terms = self._terms(graph, node, decides)
        below, least = graph.number(node, OARF.below), graph.number(node, OARF.atLeast)
        if below is None and least is None:
            remedy = "terms with oarf:below or oarf:atLeast, or else oarf:memberOf with a class"
            raise graph.error(node, f"the condition {graph.show(node)} needs {remedy}.")
        return Condition(
            terms, math.inf if below is None else below, -math.inf if least is None else least
        )

    def _terms(self, graph: Ontology, node: Node, decides: Decision) -> tuple[Term, ...]:
        terms: list[Term] = []
        for one in _in_order(graph, node, OARF.hasTerm):
            if graph.held(one, OARF.hasBand):
                terms += self._question(graph, one, decides).terms
            else:
                terms.append(self._term(graph, one, decides))
        return tuple(terms)

    def _about(self, graph: Ontology, node: Node, link: NamedNode, decides: Decision) -> str:
        about = self.names.readable(graph, node, link)
        known = self.classes.own[about] if self.names.is_own(about) else PROPERTIES.get(about)
        if known and decides not in known.decisions:
            with blaming(graph, node):
                raise OarfError(f"{about} is not known in deciding {decides.question}.")
        return about

    def _question(self, graph: Ontology, node: Node, decides: Decision) -> Question:
        refuse_others(graph, node, "a term with bands", "position about hasBand")
        points: dict[float, float] = {}
        for band in graph.values(node, OARF.hasBand):
            refuse_others(graph, band, "a band", "atLeast points")
            edge = (
                finite(graph, band, OARF.atLeast) if graph.held(band, OARF.atLeast) else -math.inf
            )
            if edge in points:
                message = f"two bands of {graph.show(node)} start at the same value."
                raise graph.error(band, f"{message} Give each an oarf:atLeast of its own.")
            points[edge] = finite(graph, band, OARF.points)
        bands = (Band(*pair) for pair in sorted(({-math.inf: 0.0} | points).items()))
        return Question(self._about(graph, node, OARF.about, decides), tuple(bands))

    def _term(self, graph: Ontology, node: Node, decides: Decision) -> Term:
        refuse_others(graph, node, "a term", "position about coefficient scale transform")
        about = self._about(graph, node, OARF.about, decides)
        transform = one_of(graph, node, OARF.transform, [*TRANSFORMS]) or "Identity"
        coefficient, scale = finite(graph, node, OARF.coefficient), graph.number(node, OARF.scale)
        with blaming(graph, node):
            return Term(coefficient, Input(about, transform, 1.0 if scale is None else scale))


def _in_order(graph: Ontology, node: Node, link: NamedNode) -> list[Node]:
    """A node's parts by position. Those with none follow, in an order that no syntax changes."""

    def place(part: Node) -> tuple[float, str]:
        position = graph.number(part, OARF.position)
        content = (
            str(part) if isinstance(part, NamedNode) else str([t[1:] for t in graph.about(part)])
        )
        return math.inf if position is None else position, content

    return sorted(graph.values(node, link), key=place)


def _branches(graph: Ontology, node: Node) -> list[Node]:
    branches = _in_order(graph, node, OARF.hasBranch)
    positions = [graph.number(branch, OARF.position) for branch in branches]
    if len(branches) > 1 and (None in positions or len({*positions}) < len(positions)):
        message = f"each branch of {graph.show(node)} needs an oarf:position of its own."
        raise graph.error(node, message, OARF.hasBranch)
    return branches
