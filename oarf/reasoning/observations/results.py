"""Reads the result of an observation, in the unit in which the shop knows its property."""

from __future__ import annotations

import re
from dataclasses import replace

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.quantities import Quantity, quantity, unit_of
from oarf.ontologies.terms import SOSA, Term, local_name
from oarf.sim.formulas import Read
from oarf.sim.properties import property_of
from oarf.sim.units import SECONDS_IN, TIME_HINT

# The names and codes that QUDT, OM, UCUM and UN/CEFACT have for a plain number.
_PLAIN = r"(?i)num|number|unitless|count|one|1|c62|h87|ea|each|pcs?|pieces?|orders?|fraction"
_PERCENT = r"(?i)percent|%|p1"


def result_of(shop: Ontology, graph: Ontology, node: Term, read: Read) -> float:
    """``graph`` holds the observation ``node``. A domain's own property keeps its own unit."""
    found, known, name = _quantity(shop, graph, node), property_of(read), read.name
    if found.unit is None or known is None:
        return float(found.amount)
    unit, kind = local_name(found.unit), known.unit
    if kind == "time":
        if found.seconds is not None:
            return float(found.seconds / SECONDS_IN[graph.time_unit])
        cause, remedy = "which is no known, fixed length of time", TIME_HINT
    elif re.fullmatch(_PLAIN, unit) or (kind == "money" and found.seconds is None):
        return float(found.amount)
    elif re.fullmatch(_PERCENT, unit) and kind in ("share", "ratio"):
        return float(found.amount / 100)
    else:
        cause, remedy = f"but that is a {kind}", "Give a plain number."
    cause = f"{graph.show(node)} gives {name} in the unit {unit}, {cause}."
    raise graph.error(node, cause, SOSA.hasResult, remedy=remedy)


def _quantity(shop: Ontology, graph: Ontology, node: Term) -> Quantity:
    """The unit may stand with the number, or on the observation, its property or its sensor."""
    results = (graph.value(node, link) for link in (SOSA.hasSimpleResult, SOSA.hasResult))
    found = [one for result in results if result and (one := quantity(graph, result))]
    if not found:
        cause = "needs a number, or true or false, without quotes, as its sosa:hasSimpleResult."
        raise graph.error(node, f"{graph.show(node)} {cause}", SOSA.hasSimpleResult)
    if with_unit := [one for one in found if one.unit]:
        return with_unit[0]
    links = (SOSA.hasResult, SOSA.observedProperty, SOSA.madeBySensor)
    holders = [node, *(value for link in links for value in graph.held(node, link))]
    units = (unit_of(where, holder) for holder in holders for where in (graph, shop))
    return replace(found[0], unit=next(filter(None, units), None))
