"""The rules that ship with the package. They were trained on generated shops alone.

``python -m training.shipped`` makes them. They are stored for a mean step and weight of 1.
"""

from __future__ import annotations

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from oarf.agents.records import as_record, from_record
from oarf.files import write_text
from oarf.sim.decisions import Decision
from oarf.sim.formulas import names_read
from oarf.sim.objective import Objective
from oarf.sim.packing.scenario import order_attribute
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Input, Policy, Term
from oarf.sim.scenario import draw
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics
from oarf.words import rounded

FOLDER = Path(__file__).with_name("rules")
FORMAT_VERSION = 1


def shipped(name: str, shop: Shop, weighted_by: str = "OrderWeight") -> Policy:
    """A rule for this shop's times, which reads ``weighted_by`` as the orders' weight."""
    typical, weight = shop_statistics(shop), shop_statistics(shop).mean_weight
    if weighted_by != "OrderWeight":
        values = order_attribute(draw(shop).orders, weighted_by)
        weight = float(values.sum()) / max(len(values), 1)
    step, weight = (rounded(abs(x), 2) or 1.0 for x in (typical.mean_step, weight))
    return rescaled(read(name), step, weight, weighted_by)


def for_makespan(shop: Shop) -> Policy:
    flexible = Decision.ROUTING in shop_statistics(shop).decisions
    return shipped("flexible-makespan" if flexible else "makespan", shop)


def suited_to(shop: Shop, objective: Objective) -> list[Policy]:
    """The shipped rules that were trained for something in this objective."""
    found = []
    for measure in (cost.measure for cost in objective.costs):
        names: tuple[str, ...] = ()
        if measure.about in ("Tardiness", "Lateness") and measure.is_maximum:
            names = ("maximum-tardiness",)
        elif measure.about == "Tardiness" or "Tardiness" in names_read(measure.formula or 0.0):
            names = ("tardiness", "busy-tardiness")
        elif measure.about in ("FlowTime", "WaitingTime", "WorkInProgress", "Lateness"):
            names = () if measure.is_maximum else ("flow-time",)
        usable = [
            name for name in names if shop_statistics(shop).has_due_dates or name == "flow-time"
        ]
        found += [shipped(name, shop, measure.weighted_by or "OrderWeight") for name in usable]
    if any(cost.measure.about == "Makespan" for cost in objective.costs):
        found.append(for_makespan(shop))
    return [*dict.fromkeys(found)]


def rescaled(
    policy: Policy, time: float, weight: float, weighted_by: str = "OrderWeight"
) -> Policy:
    """The same policy for a shop whose times and weights are so many times as large."""

    def longer(value: float, factor: float = time) -> float:
        return rounded(value * factor, 6)

    def scaled(one: Input) -> Input:
        if one.about == "OrderWeight":
            return replace(one, about=weighted_by, scale=longer(one.scale, weight))
        return (
            replace(one, scale=longer(one.scale)) if PROPERTIES[one.about].unit == "time" else one
        )

    def terms(old: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(Term(term.coefficient, scaled(term.input)) for term in old)

    def branch(old: Branch) -> Branch:
        sums = (
            replace(c, terms=terms(c.terms)) for c in old.conditions if isinstance(c, Condition)
        )
        return Branch(terms(old.terms), old.constant, tuple(sums))

    rules = (
        replace(
            rule, branches=tuple(map(branch, rule.branches)), waits_up_to=longer(rule.waits_up_to)
        )
        for rule in policy.rules
    )
    return Policy(policy.name, tuple(rules))


def write(name: str, policy: Policy) -> None:
    record = {"formatVersion": FORMAT_VERSION, "rules": as_record(policy.rules)}
    write_text(FOLDER / f"{name}.json", json.dumps(record, indent=1) + "\n")


@cache
def read(name: str) -> Policy:
    record = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    return Policy(f"the shipped {name} rule", from_record(record["rules"]))
