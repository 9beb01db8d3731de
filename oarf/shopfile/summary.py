"""What ``oarf check`` says of a shop in which it finds no mistake."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field

from oarf.evaluation.wording import run_text
from oarf.plant.history.loads import expected_load, length_text
from oarf.sim.calendars import Span
from oarf.sim.decisions import Decision
from oarf.sim.load import order_rates
from oarf.sim.packing.floor import pack_floor
from oarf.sim.scenario import draw
from oarf.sim.setups import setup_load
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import check_load, shop_statistics
from oarf.verify.checks.hard_rules import require_somewhere_to_go

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckResult:
    """``parts`` counts what the shop has. ``load`` is expected work over capacity, by machine.

    ``load_with_setups`` adds the setups that orders cause if they are taken as they come.
    """

    shop: str  # its name
    time_unit: str
    parts: dict[str, int]
    run: str  # what one run is, in words
    decisions: tuple[Decision, ...]  # the kinds that come up
    load: dict[str, float]
    load_with_setups: dict[str, float] = field(default_factory=dict)


def summarise(shop: Shop, logged: Span | None = None) -> CheckResult:
    """Describe a shop without simulating it. An overloaded one is an error.

    The load of a shop that runs the orders of its history is over the ``logged`` period.
    """
    counts = {
        "machine": len(shop.machines),
        "second resource": len(shop.second_resources),
        "group": len(shop.groups),
        "product": len(shop.products),
        "source": len(shop.sources),
        "sink": len(shop.sinks),
        "vehicle": len(shop.vehicles),
        "event": len(shop.events),
        "hard rule": len({rule.name for rule in shop.hard_rules}),
    }
    parts = {kind: count for kind, count in counts.items() if count}
    if shop.orders is None and not any(order_rates(shop).values()):
        log.warning("The shop gets no orders; give it a source or a table, or pass --orders.")
        return CheckResult(shop.name, shop.time_unit, parts, "no orders", (), {})
    check_load(shop)
    # Some mistakes show only as a run is set up: a missing travel time, an unknown order.
    pack_floor(shop)
    require_somewhere_to_go(shop, draw(shop).orders)
    typical = shop_statistics(shop)
    run, load = run_text(shop), typical.load
    if logged:
        run += f", logged over {length_text(logged[1] - logged[0], shop.time_unit)}"
        load = expected_load(shop, logged)
    setups = setup_load(shop, logged[1] - logged[0] if logged else typical.window)
    with_setups = {name: load[name] + setups.get(name, 0.0) for name in load if setups}
    return CheckResult(shop.name, shop.time_unit, parts, run, typical.decisions, load, with_setups)
