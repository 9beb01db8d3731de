"""Finds what a shop's axioms forbid in a run, however they are written.

Inference applies an axiom only to the individuals in the files. Orders are not among them, nor is a
step's use of one machine of its group. So each axiom is also read as cases that must never occur,
which are compiled like classes. A case that can occur is a prohibition.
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
    """Yield the prohibitions that ``from_restrictions`` and ``from_forbidden`` do not cover.

    An axiom that forbids something but cannot be compiled is an error.
    """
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
