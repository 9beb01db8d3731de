"""The statement from which a prohibition comes, in words and with its place."""

from __future__ import annotations

from dataclasses import dataclass

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import RDFS, SWRL, Triple
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Axiom, Origin
from oarf.reasoning.inference.explanation import reason_for
from oarf.reasoning.inference.swrl import SwrlRule, rule_wording
from oarf.sim.errors import Place


@dataclass(frozen=True)
class Source:
    """An axiom is its own ``name``. A SWRL rule may have a label."""

    name: str
    statement: str
    place: Place

    def __str__(self) -> str:
        return f"the rule {self.name!r}" if "->" in self.statement else f"the axiom {self.name}"


def source_of_axiom(axiom: Axiom) -> Source:
    if axiom.rule and axiom.triple[2] == SWRL.Imp:
        return _of_rule(axiom.ontology, axiom.rule)
    reason = reason_for(axiom.ontology, axiom)
    return Source(reason.text, reason.text, reason.place)


def source_of_way(ontology: Ontology, way: SwrlRule | owl.Expression, cls: NamedNode) -> Source:
    """``way`` is a rule that concludes the class, or a class expression that lies within it."""
    if isinstance(way, SwrlRule):
        return _of_rule(ontology, way)
    text = f"{owl.wording(ontology, way)} SubClassOf {ontology.show(cls)}"
    if isinstance(way, owl.Named):
        return Source(text, text, ontology.place(way.iri, RDFS.subClassOf, cls))
    stated = (
        one for one in ontology.holders(RDFS.subClassOf, cls) if not isinstance(one, NamedNode)
    )
    node = next((one for one in stated if owl.expression(ontology, one) == way), cls)
    return Source(text, text, ontology.place(node))


def source_of_fact(ontology: Ontology, fact: Triple) -> Source:
    """The fact itself, or the axiom that gave it last."""
    if isinstance(origin := ontology.origin(fact), Origin):
        return source_of_axiom(origin.clause.axiom)
    reason = reason_for(ontology, fact)
    return Source(reason.text, reason.text, reason.place)


def _of_rule(ontology: Ontology, rule: SwrlRule) -> Source:
    statement = rule_wording(ontology, rule.body, rule.head)
    return Source(rule.name, statement, ontology.place(rule.node))
