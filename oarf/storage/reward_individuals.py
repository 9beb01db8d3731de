"""A derivation as individuals, and the objective that such individuals state."""

from __future__ import annotations

from dataclasses import replace

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDFS, Namespace, Term, local_name
from oarf.ontologies.writing import Turtle
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.values import value_of
from oarf.reasoning.derivation.constraints import SENSES, bound_of
from oarf.reasoning.derivation.measures import MEASURE_PARTS, read_measure
from oarf.reasoning.derivation.results import (
    Derivation,
    DerivedConstraint,
    Grounds,
    Priority,
    Schema,
)
from oarf.reasoning.names import decision_of, refuse_others
from oarf.sim.objective import Constraint, Cost, Measure, Objective, Pattern
from oarf.storage.sidecar import ClassTerms, finite

DERIVED = (OARF.Schema, OARF.InferredBelief, OARF.Constraint, OARF.RewardFunction, OARF.RewardTerm)


class RewardWriter:
    def __init__(self, classes: Classes, turtle: Turtle, namespace: Namespace) -> None:
        self.names, self.turtle, self.own = classes.names, turtle, namespace
        self.classes = ClassTerms(classes, namespace)

    def write(self, derivation: Derivation) -> None:
        """What a user is most likely to edit comes first."""
        turtle = self.turtle
        turtle.comment("Stage 4: rewards. A reward is minus the sum of weight × statistic.")
        for term in derivation.terms:
            parts = {**self._measure(term.cost.measure), OARF.weight: term.cost.weight}
            turtle.individual(self._term(term.cost), OARF.RewardTerm, parts | _why(term.grounds))
        self._functions(derivation)
        turtle.comment("Stage 3: constraints")
        for deduced in derivation.constraints:
            self._constraint(deduced)
        turtle.comment("Stage 2: priorities, and the inferred beliefs that add to them")
        for one in derivation.priorities:
            turtle.add(_named(one.term), {OARF.priority: one.priority})
        for one in derivation.priorities:
            self._inferred(one)
        turtle.comment("Stage 1: what each kind of decision observes")
        for schema in derivation.schemas:
            self._schema(schema)
        self.classes.describe(turtle)

    def _term(self, cost: Cost) -> NamedNode:
        return self.own[f"term-{cost.name}"]

    def _measure(self, measure: Measure) -> dict[NamedNode, object]:
        weight = measure.weighted_by
        return {
            RDFS.label: str(measure),
            OARF.about: self.names.property_node(measure.about),
            OARF.statistic: OARF[measure.statistic] if measure.percentile is None else None,
            OARF.percentile: measure.percentile,
            OARF.weightedBy: self.names.property_node(weight) if weight else None,
            OARF.appliesTo: self.classes.term(measure.applies_to),
            OARF.during: self.classes.term(measure.during),
            OARF.atMachine: self.names.machine_nodes(measure.machines),
        }

    def _functions(self, derivation: Derivation) -> None:
        objective = derivation.objective
        limits = {OARF.subjectTo: [self.own[f"constraint-{c.name}"] for c in objective.constraints]}
        judged = {
            RDFS.label: "the objective by which rules are judged",
            OARF.hasTerm: [*map(self._term, objective.costs)],
        }
        self.turtle.individual(self.own.objective, OARF.RewardFunction, judged | limits)
        for reward in derivation.rewards:
            during = next(
                (cost.measure.during for cost in reward.costs if cost.measure.during), None
            )
            when = f" during {during.name}" if during else ""
            term = self.classes.term(during)
            kinds = [] if reward.decision is None else [reward.decision]
            parts = {
                RDFS.label: f"the reward{''.join(f' for {one.question}' for one in kinds)}{when}",
                OARF.forDecision: [OARF[one.term] for one in kinds],
                OARF.during: term,
                OARF.hasTerm: [*map(self._term, reward.costs)],
            }
            words = [*(one.term for one in kinds), *([local_name(term)] if term else [])]
            name = "-".join(["reward", *words])
            self.turtle.individual(self.own[name], OARF.RewardFunction, parts | limits)

    def _constraint(self, deduced: DerivedConstraint) -> None:
        constraint = deduced.constraint
        parts = self._measure(constraint.measure) | {
            RDFS.label: deduced.inequality,
            OARF.atMost if constraint.sense == "at most" else OARF.atLeast: constraint.bound,
            OARF.confidence: constraint.confidence if constraint.measure.is_maximum else None,
            OARF.settled: deduced.settled or None,
        }
        if deduced.of_available_time:
            parts |= {OARF.about: OARF.WorkingTime, OARF.ofAvailableTime: True}
        node = self.own[f"constraint-{constraint.name}"]
        self.turtle.individual(node, OARF.Constraint, parts | _why(deduced.grounds))

    def _inferred(self, priority: Priority) -> None:
        for part in (part for part in priority.beliefs if part.how):
            parts = {
                OARF.about: _named(priority.term),
                OARF.sign: part.sign,
                OARF.amount: part.amount,
                **_why(Grounds((f"{priority.about} {part.how}.",), part.source)),
            }
            node = self.own[f"inferred-{part.belief}-{priority.about}"]
            self.turtle.individual(node, OARF.InferredBelief, parts)

    def _schema(self, schema: Schema) -> None:
        names = (name for listed in schema.concepts.values() for name in listed)
        if schema.decides is None:
            observed = {OARF.observes: [*map(self.names.property_node, names)]}
            self.turtle.individual(self.own.schema, OARF.Schema, observed)
            return
        concepts = [
            *(OARF[name] for name in schema.concepts),
            *map(self.classes.term, schema.classes),
        ]
        parts = {
            RDFS.label: f"what is observed in deciding {schema.decides.question}",
            OARF.forDecision: OARF[schema.decides.term],
            OARF.hasConcept: concepts,
            OARF.observes: [*map(self.names.property_node, names)],
        }
        self.turtle.individual(self.own[f"schema-{schema.decides.term}"], OARF.Schema, parts)


def _named(term: Term | None) -> NamedNode | None:
    return term if isinstance(term, NamedNode) else None


def _why(grounds: Grounds) -> dict[NamedNode, object]:
    return {OARF.derivedFrom: _named(grounds.source), OARF.reason: " ".join(grounds.reasons)}


def read_objective(classes: Classes, graph: Ontology, patterns: tuple[Pattern, ...]) -> Objective:
    """The objective that the individuals of a rewards file state, edits and all."""
    listed: dict[object, set[Term]] = {}
    for function in graph.instances(OARF.RewardFunction):
        refuse_others(graph, function, "a reward function", "hasTerm subjectTo forDecision during")
        terms = listed.setdefault(decision_of(graph, function, OARF.forDecision), set())
        terms.update(graph.values(function, OARF.hasTerm))
    judged = listed.pop(None, set())
    if not judged:
        message = (
            "no reward function without oarf:forDecision has a term, so nothing says which rule is "
            "better. Restore the objective, or run oarf derive with --fresh."
        )
        raise graph.error(graph.iri, message)
    _note_unused(classes.ontology, graph, judged.union(*listed.values()))
    training = [
        (kind, _cost(classes, graph, term))
        for kind, terms in listed.items()
        for term in terms - judged
    ]
    nodes = {*graph.instances(OARF.Constraint), *(node for _, node in graph.pairs(OARF.subjectTo))}
    bounds = [one for node in sorted(nodes, key=str) for one in _constraints(classes, graph, node)]
    ranks = {
        classes.names.property(term) or local_name(term): graph.number(term, OARF.priority) or 0.0
        for term, _ in graph.pairs(OARF.priority)
    }
    return Objective(
        costs=tuple(sorted((_cost(classes, graph, term) for term in judged), key=lambda c: c.name)),
        constraints=tuple(sorted(bounds, key=lambda one: one.name)),
        training=tuple(sorted(training, key=lambda pair: (pair[1].name, pair[0]))),  # type: ignore[arg-type]
        priorities=tuple(sorted(ranks.items(), key=lambda pair: (-pair[1], pair[0]))),
        patterns=patterns,
    )


def _note_unused(shop: Ontology, graph: Ontology, used: set[Term]) -> None:
    for term in graph.instances(OARF.RewardTerm):
        if term not in used:
            shop.note(
                f"{graph.place(term)}: {graph.show(term)} counts for nothing, as no reward "
                "function has it as an oarf:hasTerm."
            )


def _cost(classes: Classes, graph: Ontology, node: Term) -> Cost:
    refuse_others(graph, node, "a reward term", f"{MEASURE_PARTS} weight")
    measure = read_measure(classes, graph, node)
    return Cost(measure, finite(graph, node, OARF.weight), local_name(node).removeprefix("term-"))


def _constraints(classes: Classes, graph: Ontology, node: Term) -> list[Constraint]:
    allowed = f"{MEASURE_PARTS} atMost atLeast confidence ofAvailableTime settled"
    refuse_others(graph, node, "a constraint", allowed)
    measure = read_measure(classes, graph, node)
    if graph.truth(node, OARF.ofAvailableTime):
        if measure.about != "WorkingTime":
            raise graph.error(node, "only WorkingTime has a bound that is oarf:ofAvailableTime.")
        measure = replace(measure, about="Utilisation")
    confidence = graph.number(node, OARF.confidence)
    if confidence is not None and not 0 < confidence <= 1:
        raise graph.error(node, "oarf:confidence is a share above 0 and up to 1.", OARF.confidence)
    name = local_name(node).removeprefix("constraint-")
    stated = [predicate for predicate in SENSES if graph.held(node, predicate)] or [OARF.atMost]
    return [
        Constraint(
            measure, SENSES[side], _bound(graph, measure, node, side), confidence or 0.9, name
        )
        for side in stated
    ]


def _bound(graph: Ontology, measure: Measure, node: Term, side: NamedNode) -> float:
    if (term := graph.value(node, side)) is None:
        return finite(graph, node, side)
    return bound_of(graph, measure, node, side, value_of(graph, term))
