"""Finds each way in which the ontology holds a belief, and the condition under which it does.

A belief is an individual; or a weighted relationship to a property that ``oarf:hasBelief``, as in
the paper. A SWRL rule can bring either into force.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, any_of, negation
from oarf.reasoning.classes.values import Named
from oarf.reasoning.inference.swrl import PropertyAtom
from oarf.reasoning.names import OBSERVED, our_value, our_values
from oarf.sim.formulas import Formula
from oarf.sim.naming import spelling

SIGNS = {OARF.PositiveBelief: 1, OARF.NegativeBelief: -1, OARF.NeutralBelief: 0}
_SIGN_OF: dict[object, int] = {OARF.Positive: 1, OARF.Negative: -1, OARF.Neutral: 0}
_RELATIONSHIPS = (OWL.ObjectProperty, OWL.DatatypeProperty, RDF.Property)


class Claim(NamedTuple):
    """``node`` holds the importance. A relationship's ``scope`` is its ``rdfs:domain``."""

    node: Term
    about: Term
    sign: int
    test: Formula = TRUE
    scope: Term | None = None


def claims(classes: Classes) -> list[Claim]:
    ontology = classes.ontology
    stated = {*ontology.instances(OARF.Belief)}
    ruled = {n for n, _ in ontology.pairs(OARF.about) if any(_concluded(classes, n).values())}
    found = [one for node in stated | ruled for one in _of_individual(classes, node)]
    weighted = _subjects(classes, OARF.importance) - stated - ruled
    believed = {_key(classes, about): about for about in _subjects(classes, OARF.hasBelief)}
    relationships = {node: about for node in weighted if (about := _related(classes, node))}
    for node, about in relationships.items():
        signs = _signs(classes, believed.get(_key(classes, about), about))
        domains = [one for one in ontology.values(node, RDFS.domain) if one != OWL.Thing]
        scope = next((one for one in domains if ontology.is_stated((node, RDFS.domain, one))), None)
        found += [Claim(node, about, sign, test, scope) for sign, test in signs.items()]
    reached = {_key(classes, about) for about in relationships.values()}
    for about in (about for key, about in believed.items() if key not in reached):
        shown, name = ontology.show(about), local_name(about)
        raise ontology.error(
            about,
            f"{shown} has a belief, but no relationship to it has a weight.",
            remedy=f"Add: :has{name[:1].upper()}{name[1:]} a owl:ObjectProperty ; "
            f"rdfs:range {shown} ; oarf:importance oarf:High .",
        )
    return found


def _subjects(classes: Classes, link: NamedNode) -> set[Term]:
    """What has a value of a property, or gets one from a rule as the shop runs."""
    heads = (head for _, head in classes.compiler.dependence.rules_for(link))
    ruled = (head.subject for head in heads if isinstance(head, PropertyAtom))
    named = {node for node in ruled if isinstance(node, NamedNode)}
    return {node for node, _ in classes.ontology.pairs(link)} | named


def _key(classes: Classes, about: Term) -> object:
    return classes.names.property(about) or about


def _concluded(classes: Classes, node: Term) -> dict[int, Formula]:
    """When rules make an individual a belief of each sign."""
    tests = {sign: classes.concluded_member(node, kind) for kind, sign in SIGNS.items()}
    return {sign: test for sign, test in tests.items() if test != FALSE}


def _of_individual(classes: Classes, node: Term) -> Iterator[Claim]:
    ontology = classes.ontology
    kinds, ruled = [kind for kind in SIGNS if ontology.is_a(node, kind)], _concluded(classes, node)
    if len(kinds) > 1 or not (kinds or ruled):
        found = " and ".join(map(ontology.show, kinds)) or "only an oarf:Belief"
        remedy = "Make it exactly one of oarf:PositiveBelief, NegativeBelief and NeutralBelief."
        raise ontology.error(node, f"{ontology.show(node)} is {found}. {remedy}")
    if (about := our_value(ontology, node, OARF.about)) is None:
        raise ontology.error(node, f"{ontology.show(node)} needs oarf:about with a property.")
    for sign, test in _overruled([SIGNS[kind] for kind in kinds], ruled).items():
        yield Claim(node, about, sign, test)


def _overruled(stated: list[int], ruled: dict[int, Formula]) -> dict[int, Formula]:
    """A stated sign holds except while a rule gives another."""
    others = any_of(test for sign, test in ruled.items() if sign not in stated)
    return ruled | {sign: negation(others) for sign in stated}


def _signs(classes: Classes, about: Term) -> dict[int, Formula]:
    ontology = classes.ontology

    def sign(value: object) -> int:
        if value not in _SIGN_OF:
            cause = f"{ontology.show(about)} has an oarf:hasBelief that is no sign."
            remedy = "Give it oarf:Positive, oarf:Negative or oarf:Neutral."
            raise ontology.error(about, cause, OARF.hasBelief, remedy=remedy)
        return _SIGN_OF[value]

    stated = [*map(sign, our_values(ontology, about, OARF.hasBelief))]
    if len(stated) > 1:
        ontology.value(about, OARF.hasBelief)  # which refuses several
    ruled: dict[int, Formula] = {}
    for one in classes.conclusions(about, OARF.hasBelief):
        key = sign(one.value.node if isinstance(one.value, Named) else one.value)
        ruled[key] = any_of([ruled.get(key, FALSE), all_of([one.test])])
    return _overruled(stated, ruled) or {0: TRUE}


def _related(classes: Classes, node: Term) -> Term | None:
    """The property that a relationship leads to; None for a node that is no relationship."""
    ontology, names = classes.ontology, classes.names
    is_relationship = any(ontology.is_a(node, kind) for kind in _RELATIONSHIPS)
    is_relationship |= bool(ontology.held(node, RDFS.range) or ontology.pairs(node))  # type: ignore[arg-type]
    if not is_relationship:
        return node if names.property(node) else None
    if stated := our_value(ontology, node, OARF.about):
        return stated
    links = (RDFS.range, OWL.equivalentProperty, RDFS.subPropertyOf)
    near = [value for link in links for value in ontology.values(node, link)]
    near += [value for _, value in ontology.pairs(node)]  # type: ignore[arg-type]
    called = spelling(local_name(node)).removeprefix("has")
    near += [node, *(term for term, name in OBSERVED.items() if spelling(name) == called)]
    for term in near:
        if name := names.property(term):
            return names.property_node(name)
        if ontology.held(term, OARF.hasBelief):
            return term
    cause = f"the relationship {ontology.show(node)} has a weight, but leads to no property."
    raise ontology.error(
        node, cause, remedy="Name one as its rdfs:range, such as oarf:WaitingTime."
    )
