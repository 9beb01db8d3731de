"""Which decisions a hard rule binds, and whether waiting can lift it."""

from __future__ import annotations

from oarf.sim.decisions import Decision
from oarf.sim.distributions import number_text
from oarf.sim.formulas import Apply, Formula, Is, Leaf, Read, Variable, evaluate, leaves
from oarf.sim.hard_rules import SECOND, STEP, HardRule, nowhere_to_go
from oarf.sim.properties import expanded, property_of
from oarf.sim.shop import Product, Shop, Step, once_a_shop
from oarf.sim.visibility import subject_of, unreadable

_RISING = (Read("Clock"), Read("TimeInQueue"))
_OF_THE_STEP = {
    *map(Read, ("Duration", "WorkRemaining", "StepsRemaining", "NextDuration", "DueDate")),
    *map(Read, ("ExtraDuration", "EligibleMachines")),
    Variable("Served"),
}


def decisions_of(shop: Shop, rule: HardRule) -> set[Decision]:
    """A ban on starting counts as one on sequencing; routing and assignment follow from that."""
    read = leaves(rule.test)
    is_of_products = bool(shop.market) and not unreadable(rule.test, Decision.PRODUCTION)
    production = {Decision.PRODUCTION} if is_of_products else set()
    if not rule.goes_first:
        # "No cake after 16:00" and "none while ten are in stock" let a cake in the oven go on.
        reads_stock = any(subject_of(one) == "product" and not is_still(one) for one in read)
        is_only_production = is_of_products and (reads_stock or is_lasting(rule.test))
        return production if is_only_production else production | {Decision.SEQUENCING}
    if rule.of == "machine":
        kinds = {Decision.ROUTING, Decision.ASSIGNMENT}
    elif rule.asks("machine") or rule.asks(SECOND):
        kinds = {Decision.SEQUENCING}
    else:
        kinds = {Decision.SEQUENCING, Decision.RELEASE, Decision.TRANSPORT}
    return production | {kind for kind in kinds if not unreadable(rule.test, kind)}


@once_a_shop
def bans_on_starting(shop: Shop) -> list[HardRule]:
    rules = (rule for rule in shop.hard_rules if not rule.goes_first)
    return [rule for rule in rules if Decision.SEQUENCING in decisions_of(shop, rule)]


def going_first(shop: Shop, kind: Decision) -> list[HardRule]:
    rules = (rule for rule in shop.hard_rules if rule.goes_first)
    return [rule for rule in rules if kind in decisions_of(shop, rule)]


def is_about_a_place(test: Formula) -> bool:
    """Whether a test asks for the machine, the second resource or the step by name."""
    asked = {one.attribute for one in leaves(test) if isinstance(one, Is)}
    return not asked.isdisjoint(("machine", SECOND, STEP))


def is_still(formula: Formula) -> bool:
    """Whether a formula keeps its value while an order waits for a machine."""
    return _trend(_primitive(formula)) == 0


def is_lasting(test: Formula) -> bool:
    """Whether a test, once it holds for a waiting order, holds however long that waits."""
    return _trend(_primitive(test)) in (0, 1)


def reads_the_floor(test: Formula) -> bool:
    """Whether a test can change by what happens to other orders and to machines."""
    return any(_trend(leaf) is None for leaf in leaves(_primitive(test)))


def _primitive(formula: Formula) -> Formula:
    return expanded(formula, kept=("DueDate",))


def _trend(formula: Formula) -> int | None:
    """1 if a formula never falls as an order waits, −1 if it never rises, 0 if neither."""
    if isinstance(formula, Leaf):
        found = property_of(formula)
        if not found or found.fixed or formula in _OF_THE_STEP:
            return 0
        return 1 if formula in _RISING else None
    if not isinstance(formula, Apply):
        return 0
    trends = [_trend(one) for one in formula.operands]
    if trends.count(0) == len(trends):
        return 0
    signs = _signs(formula)
    if signs is None or None in trends:
        return None
    moving = {sign * trend for sign, trend in zip(signs, trends, strict=True) if trend}
    return moving.pop() if len(moving) == 1 else None


def _signs(node: Apply) -> tuple[int, ...] | None:
    """For each operand, 1 if the result rises with it and −1 if it falls; None if that varies."""
    match node.operator, node.operands:
        case (("+" | "and" | "or" | "min" | "max"), operands):
            return (1,) * len(operands)
        case (("-" | ">" | ">="), _):
            return 1, -1
        case (("<" | "<="), _):
            return -1, 1
        case (("neg" | "not"), _):
            return (-1,)
        case (("*" | "/"), (_, float(factor))) | ("*", (float(factor), _)):
            return (1, 1) if factor >= 0 else (-1, -1)
    return None


def open_machines(shop: Shop, product: Product, step: Step) -> list[str] | None:
    """The machines that the bans leave to all orders of a product at a step; None for no ban."""
    facts = {name: value for name, value in product.attributes if isinstance(value, str)}
    facts |= {"product": product.name, STEP: number_text(step.position), "machine": ""}
    rules = [
        rule
        for rule in bans_on_starting(shop)
        if all(isinstance(one, Is) and one.attribute in facts for one in leaves(rule.test))
    ]

    def bans_at(machine: str) -> list[HardRule]:
        known = facts | {"machine": machine}
        return [
            rule
            for rule in rules
            if evaluate(rule.test, lambda leaf: known[leaf.attribute] == leaf.text)  # type: ignore[union-attr]
        ]

    ways = (way.resource for way in step.alternatives if way.resource and rules)
    bans = {one.name: bans_at(one.name) for name in ways for one in shop.members[name]}
    if not any(bans.values()):
        return None
    if all(bans.values()):
        named = dict.fromkeys(rule for found in bans.values() for rule in found)
        raise nowhere_to_go(f"step {step.name} of {product.name}", named, bans)
    return [machine for machine, found in bans.items() if not found]
