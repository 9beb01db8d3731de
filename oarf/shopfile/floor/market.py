"""Reads a shop that makes to stock: its market, demands and markdowns."""

from __future__ import annotations

import math

from oarf.ontologies.ontology import Ontology
from oarf.shopfile.floor.individuals import Individual, given, individuals, refuse_twins
from oarf.sim.errors import OarfError
from oarf.sim.shop import Demand, Market


def read_market(ontology: Ontology) -> Market | None:
    markets, demands = individuals(ontology, "Market"), individuals(ontology, "Demand")
    refuse_twins(((market, None) for market in markets), "are both markets, and a shop has one")
    if not markets:
        if demands:
            raise demands[0].error(
                "is a demand, but the shop has no oarf:Market", remedy="add one."
            )
        return None
    (market,) = markets
    return Market(
        demands=tuple(sorted(map(_demand, demands), key=lambda demand: demand.product)),
        **given(
            customers=market.distribution("customers"),
            decide_every=market.number("decideEvery"),
            profile=market.parsed("profile", _rates),
            sells_in_part=market.truth("sellsInPart"),
            storage=market.whole("storage"),
        ),
    )


def read_markdowns(product: Individual) -> tuple[tuple[float, float], ...]:
    ages = {
        markdown: markdown.number("fromAge") or 0.0 for markdown in product.links("hasMarkdown")
    }
    refuse_twins(ages.items(), f"give {product} two prices at one age")
    return tuple(sorted((age, one.number("priceShare") or 0.0) for one, age in ages.items()))


def _demand(demand: Individual) -> Demand:
    fields = given(pieces=demand.distribution("pieces"), profile=demand.parsed("profile", _rates))
    return Demand(demand.named("forProduct"), **fields)


def _rates(text: str) -> tuple[float, ...]:
    try:
        rates = tuple(float(rate) for rate in text.strip().strip("[]").split(","))
    except ValueError:
        rates = ()
    if not any(rates) or not all(0 <= rate < math.inf for rate in rates):
        raise OarfError('Write rates of 0 or more, one above 0, with commas between: "1, 3, 2".')
    return rates
