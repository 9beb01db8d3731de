"""Traces derived terms and constraints back to the lines of the user's files."""

from __future__ import annotations

from collections.abc import Iterator

from oarf.ontologies.terms import OARF, RDF, SWRL, Term, Triple
from oarf.reasoning.classes import Classes
from oarf.reasoning.derivation.results import Derivation, Grounds
from oarf.reasoning.inference.explanation import explain
from oarf.reasoning.inference.expressions import Named, wording
from oarf.reasoning.inference.swrl import SwrlRule, rule_wording, swrl_rule
from oarf.sim.formulas import Apply
from oarf.sim.formulas.tree import walk


def statements(classes: Classes, derived: Derivation) -> dict[str, list[str]]:
    """The statements behind each term and constraint, by its name in the rewards file."""
    named = {f"term-{one.cost.name}": one.grounds for one in derived.terms}
    named |= {f"constraint-{one.constraint.name}": one.grounds for one in derived.constraints}
    return {name: [*dict.fromkeys(_behind(classes, grounds))] for name, grounds in named.items()}


def _behind(classes: Classes, grounds: Grounds) -> Iterator[str]:
    ontology, source = classes.ontology, grounds.source
    facts: list[Triple] = [*grounds.facts]
    facts += [
        t
        for _, p, degree in grounds.facts
        if p == OARF.importance
        for t in ontology.about(degree)
        if t[1] == OARF.standsFor
    ]
    for fact in facts:
        yield from map(str, explain(ontology, fact))
    for _, predicate, cls in grounds.facts:
        if predicate in (OARF.about, OARF.appliesTo, OARF.during):
            yield from _defining(classes, cls, set())
    if source is None:
        return
    if (source, RDF.type, SWRL.Imp) in ontology:
        yield _rule(classes, swrl_rule(ontology, source))
    for predicate in (OARF.importance, OARF.atMost, OARF.atLeast):
        yield from (_rule(classes, one.rule) for one in classes.conclusions(source, predicate))


def _defining(classes: Classes, term: Term, seen: set[Term]) -> Iterator[str]:
    """Yield what defines a class, and the classes and properties that this rests on."""
    ontology, dependence = classes.ontology, classes.compiler.dependence
    if term in seen or term in OARF:
        return
    seen.add(term)
    if text := ontology.text(term, OARF.formula):
        yield f"{ontology.show(term)} is {text.strip()} ({ontology.place(term, OARF.formula)})"
        whole = classes.own[classes.names.own.names[term]].formula or 0.0
        parts = {node.name for node in walk(whole) if isinstance(node, Apply)}
        for name in sorted(parts & classes.names.own.terms.keys()):
            yield from _defining(classes, classes.names.own.terms[name], seen)
    for definition in dependence.definitions(term):
        verb = "takes in" if isinstance(definition, Named) else "takes in whatever is"
        said = f"{ontology.show(term)} {verb} {wording(ontology, definition)}"
        yield f"{said} ({ontology.place(term)})"
    yield from (_rule(classes, rule) for rule, _ in dependence.rules_for(term))
    for source in sorted(dependence.sources(term), key=str):
        yield from _defining(classes, source, seen)


def _rule(classes: Classes, rule: SwrlRule) -> str:
    ontology = classes.ontology
    return f"{rule_wording(ontology, rule.body, rule.head)} ({ontology.place(rule.node)})"
