"""Finds what a shop's axioms rule out as it runs, in whichever way they are written.

Inference applies an axiom to the individuals of the files. An order is none of those, nor is a
step's use of one machine of its group. So each axiom is read as cases that must never occur, and
these are compiled as classes are. A case that can occur is a prohibition.
"""

from __future__ import annotations

from collections.abc import Iterator

from oarf.ontologies.terms import OARF, RDF
from oarf.reasoning.classes import Classes
from oarf.reasoning.inference.axioms import axioms_of
from oarf.reasoning.inference.explanation import explain
from oarf.reasoning.prohibitions.demands import NOT_ENFORCED, REMEDY, demands_of
from oarf.reasoning.prohibitions.routes import RouteCheck
from oarf.reasoning.prohibitions.running import Prohibition, RunCheck
from oarf.sim.errors import OarfError


def prohibitions(classes: Classes) -> Iterator[Prohibition]:
    """Yield what ``from_restrictions`` and ``from_forbidden`` leave; refuse what has no test."""
    ontology, routes, runs = classes.ontology, RouteCheck(classes), RunCheck(classes)
    for axiom in axioms_of(ontology):
        if (document := ontology.document(axiom.triple)) and document.built_in:
            continue
        for demand in demands_of(axiom, classes.compiler.dependence):
            routes.refuse(axiom, demand)
            yield from runs.prohibitions(axiom, demand)
    if forbidden := ontology.instances(OARF.Forbidden):
        reason = explain(ontology, (forbidden[0], RDF.type, OARF.Forbidden))[-1]
        cause = f"{ontology.show(forbidden[0])} is oarf:Forbidden, by {reason.text}. {NOT_ENFORCED}"
        raise OarfError(cause, REMEDY, reason.place)
