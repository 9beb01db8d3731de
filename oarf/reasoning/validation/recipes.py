"""Finds the numbers and distributions that cannot be read, so that all are listed at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from pyoxigraph import Literal

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, XSD
from oarf.reasoning.mentions import placed
from oarf.sim.distributions import parse_distribution
from oarf.sim.errors import OarfError

RECIPES = (
    *("takes", "takesPerPiece", "actualFactor", "randomSteps", "weightMix", "quantityMix"),
    *("dueFactor", "dueAfter", "timeBetweenOrders", "ordersAtOnce", "timeBetweenFailures"),
    *("timeToRepair", "every", "count", "lasts", "movesBy", "customers", "pieces"),
)


def unreadable(ontology: Ontology) -> Iterator[str]:
    for name in RECIPES:
        for node, value in ontology.pairs(OARF[name]):
            is_text = isinstance(value, Literal) and value.datatype == XSD.string
            if is_text and (fault := _fault(value.value)):
                yield placed(ontology, node, f"has a bad oarf:{name}. {fault}", OARF[name])


@lru_cache(maxsize=4096)
def _fault(text: str) -> str:
    try:
        parse_distribution(text)
    except OarfError as error:
        return str(error)
    return ""
