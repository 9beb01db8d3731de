"""Puts the parts together into a Shop, with its order table."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL
from oarf.reasoning.floor.attributes import order_attributes
from oarf.reasoning.floor.dates import clock_of
from oarf.reasoning.floor.effects import check_effects
from oarf.reasoning.floor.events import read_event
from oarf.reasoning.floor.individuals import Individual, individuals, refuse_twins
from oarf.reasoning.floor.layout import read_sink, read_travel, read_vehicle
from oarf.reasoning.floor.machines import read_group, read_machines
from oarf.reasoning.floor.market import read_market
from oarf.reasoning.floor.products import read_product, read_source
from oarf.reasoning.floor.tables import table_options
from oarf.sim.errors import OarfError
from oarf.sim.shop import Shop

# The model knows these by local name alone. Names must differ within a row.
_NAMED_KINDS = (
    ("Machine", "SecondResource", "Group"),
    *((kind,) for kind in ("Product", "Source", "Sink", "Vehicle", "WorkArea", "Event")),
)


def read_shop(ontology: Ontology, orders: Path | str | None = None, **options: Any) -> Shop:
    """Read the shop. A table of ``orders`` replaces whatever it would generate or read.

    ``options`` say how to read that table, or else the shop's own.
    """
    whole = _the_shop(ontology)
    _check_names(ontology)
    order_attributes(ontology)  # Refuses an attribute that is a number here and a text there.
    try:
        shop = _without_table(whole)
    except OarfError as error:
        raise _located(ontology, error) from None
    if table := orders or _declared_table(whole):
        from oarf.plant.orders.reading import read_orders

        own = (
            ontology.file_named((whole.node, OARF.orderFile, v)) for v in whole.values("orderFile")
        )
        is_stored = Path(table).name.endswith(".orders.csv") or Path(table).resolve() in map(
            Path.resolve, own
        )
        listed = read_orders(table, shop, table_options(ontology, is_stored=is_stored, **options))
        shop = replace(shop, orders=listed, resample=bool(whole.truth("resample")) and not orders)
    check_effects(whole, shop, is_replaced=bool(orders))
    return shop


def _without_table(whole: Individual) -> Shop:
    ontology = whole.ontology
    clock = clock_of(whole)
    return Shop(
        whole.name,
        machines=read_machines(whole, "Machine", clock),
        groups=tuple(map(read_group, individuals(ontology, "Group"))),
        second_resources=read_machines(whole, "SecondResource", clock),
        products=tuple(map(read_product, individuals(ontology, "Product"))),
        sources=tuple(map(read_source, individuals(ontology, "Source"))),
        sinks=tuple(map(read_sink, individuals(ontology, "Sink"))),
        vehicles=tuple(map(read_vehicle, individuals(ontology, "Vehicle"))),
        travel=read_travel(ontology),
        events=tuple(read_event(event, clock) for event in individuals(ontology, "Event")),
        market=read_market(ontology),
        time_unit=clock.unit,
        start=clock.start,
        time_zone=clock.zone,
        orders_per_run=whole.whole("ordersPerRun"),
        warm_up_orders=whole.whole("warmUpOrders"),
        horizon=whole.number("horizon"),
    )


def _the_shop(ontology: Ontology) -> Individual:
    shops = individuals(ontology, "Shop")
    if not shops:
        raise OarfError(
            f"{ontology.documents[0].name}: nothing here has the type oarf:Shop. "
            "Add `:shop a oarf:Shop .`, or start from an example with `oarf init`."
        )
    refuse_twins(((shop, None) for shop in shops), "are both shops, and an ontology describes one")
    return shops[0]


def _check_names(ontology: Ontology) -> None:
    for kinds in _NAMED_KINDS:
        parts = [part for kind in kinds for part in individuals(ontology, kind)]
        refuse_twins(
            ((part, part.name) for part in parts), "have the same local name", "rename one"
        )
        for part in parts:
            for twin in set(ontology.held(part.node, OWL.sameAs)) - {part.node}:
                raise part.error(
                    f"is the same individual as {ontology.show(twin)}, but a part of the shop "
                    "can have one name only; remove the owl:sameAs or what implies it."
                )


def _declared_table(whole: Individual) -> Path | None:
    for value in whole.values("orderFile"):
        table = whole.ontology.file_named((whole.node, OARF.orderFile, value))
        if not table.is_file():
            raise whole.error(
                f"has the oarf:orderFile {value.value!r}, but there is no file {table}. "
                "Put the table there, or name another with --orders.",
                "orderFile",
            )
        return table
    return None


def _located(ontology: Ontology, error: OarfError) -> OarfError:
    """Give an error of the model the place of the part that it starts with: ``Step 'turn'``."""
    message = str(error)
    if any(message.startswith(f"{document.name}:") for document in ontology.documents):
        return error
    kind, name = "Market" if message.startswith("The market") else "Shop", ""
    if part := re.match(
        r"(Machine|Group|Product|Step|Source|Sink|Vehicle|Event) '(.*?)' ", message
    ):
        kind, name = part.groups()
    kinds = ("Machine", "SecondResource") if kind == "Machine" else (kind,)
    found = (one for k in kinds for one in individuals(ontology, k) if name in ("", one.name))
    if culprit := next(found, None):
        return ontology.error(culprit.node, message)
    return OarfError(f"{ontology.documents[0].name}: {message}")
