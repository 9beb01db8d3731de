"""The rules that ship with the package. They were trained on generated shops alone.

``python -m training.shipped`` makes them. They are stored for a mean step and weight of 1.
"""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from oarf.sim.decisions import Decision
from oarf.sim.figures import figures
from oarf.sim.objective import Objective
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Input, Policy, Rule, Term
from oarf.sim.shop import Shop

FOLDER = Path(__file__).with_name("rules")


def shipped(name: str, shop: Shop) -> Policy:
    typical = figures(shop)
    step, weight = (float(f"{x:.2g}") or 1.0 for x in (typical.mean_step, typical.mean_weight))
    return rescaled(read(name), step, weight)


def for_makespan(shop: Shop) -> Policy:
    flexible = Decision.ROUTING in figures(shop).decisions
    return shipped("flexible-makespan" if flexible else "makespan", shop)


def suited_to(shop: Shop, objective: Objective) -> list[Policy]:
    """The shipped rules that were trained for something in this objective."""
    names = []
    for measure in (cost.measure for cost in objective.costs):
        if measure.about in ("Tardiness", "Lateness") and measure.is_maximum:
            names.append("maximum-tardiness")
        elif measure.about == "Tardiness":
            names += ["tardiness", "busy-tardiness"]
        elif measure.about in ("FlowTime", "WaitingTime", "WorkInProgress", "Lateness"):
            names += [] if measure.is_maximum else ["flow-time"]
    usable = [name for name in names if figures(shop).has_due_dates or name == "flow-time"]
    found = [shipped(name, shop) for name in dict.fromkeys(usable)]
    if any(cost.measure.about == "Makespan" for cost in objective.costs):
        found.append(for_makespan(shop))
    return found


def rescaled(policy: Policy, time: float, weight: float) -> Policy:
    """The same policy for a shop whose times and weights are so many times as large."""

    def longer(value: float, factor: float = time) -> float:
        return float(f"{value * factor:.6g}")

    def scaled(one: Input) -> Input:
        if one.about == "OrderWeight":
            return replace(one, scale=longer(one.scale, weight))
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
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps([asdict(rule) for rule in policy.rules], indent=1)
    (FOLDER / f"{name}.json").write_text(text + "\n", encoding="utf-8")


@cache
def read(name: str) -> Policy:
    def terms(rows: list[dict[str, Any]]) -> tuple[Term, ...]:
        return tuple(Term(row["coefficient"], Input(**row["input"])) for row in rows)

    def branch(row: dict[str, Any]) -> Branch:
        sums = (Condition(**one | {"terms": terms(one["terms"])}) for one in row["conditions"])
        return Branch(terms(row["terms"]), row["constant"], tuple(sums))

    rules = (
        Rule(
            Decision(row["decides"]),
            tuple(map(branch, row["branches"])),
            row["textbook"],
            tuple(row["parameters"]),
            row["waits_up_to"],
        )
        for row in json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    )
    return Policy(f"the shipped {name} rule", tuple(rules))
