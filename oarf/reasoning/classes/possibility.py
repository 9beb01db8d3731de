"""Says whether a compiled test can ever hold in a shop.

When that is undecided, the answer is yes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

from oarf.reasoning.classes.algebra import FALSE, OPPOSITE, TRUE, apply, negation, simplified
from oarf.sim.formulas import Apply, Formula, Is, Read, leaves
from oarf.sim.formulas.tree import walk
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import Product, Shop

MOST_CASES = 5_000


def can_hold(shop: Shop, test: Formula) -> bool:
    waiting, tried = [*{*_on_routes(shop, test)}], 0
    while waiting:
        case = waiting.pop()
        if isinstance(case, float):
            if case:
                return True
        elif (tried := tried + 1) > MOST_CASES:
            return True
        else:
            waiting += {*_cases(case)}
    return False


def _on_routes(shop: Shop, test: Formula) -> Iterator[Formula]:
    """The test for each product at each machine that it may visit."""
    everywhere = frozenset(machine.name for machine in shop.machines)
    routes = {one.name: _machines_of(shop, one) or everywhere for one in shop.products}
    if shop.orders is not None or not routes:
        routes = dict.fromkeys([*routes, ""], everywhere)
    products, machines = _texts(test, "product"), _texts(test, "machine")
    # The test cannot tell apart names that it does not mention, so "" stands for them all.
    visits: dict[str, set[str]] = {}
    for product, route in routes.items():
        seen = {machine if machine in machines else "" for machine in route}
        visits.setdefault(product if product in products else "", set()).update(seen)
    for product, seen in visits.items():
        of_product = _given(test, "product", product)
        yield from (_given(of_product, "machine", machine) for machine in seen)


def _machines_of(shop: Shop, product: Product) -> frozenset[str]:
    stations = {way.resource for step in product.steps for way in step.alternatives if way.resource}
    stations |= {*product.random_among}
    return frozenset(machine.name for name in stations for machine in shop.members[name])


def _texts(test: Formula, attribute: str) -> set[str]:
    return {one.text for one in leaves(test) if isinstance(one, Is) and one.attribute == attribute}


def _given(test: Formula, attribute: str, text: str | None) -> Formula:
    texts = _texts(test, attribute)
    return simplified(test, {Is(attribute, other): float(other == text) for other in texts})


def _cases(test: Formula) -> list[Formula]:
    """Split a test by the values of one thing that it reads."""
    if asked := next((leaf for leaf in leaves(test) if isinstance(leaf, Is)), None):
        texts = [*_texts(test, asked.attribute), None]
        return [_given(test, asked.attribute, text) for text in texts]
    comparisons = [n for n in walk(test) if isinstance(n, Apply) and n.operator in OPPOSITE]
    if not comparisons:
        return [TRUE]
    match comparisons[-1].operands:
        case (Read() as read, float()) | (float(), Read() as read):
            ends = {
                n
                for c in comparisons
                if read in c.operands
                for n in c.operands
                if isinstance(n, float)
            }
            if _is_only_bounded(read, comparisons):
                return [simplified(test, {read: value}) for value in _samples(read, ends)]
    # Arithmetic is not solved: such a comparison may come out either way.
    free = next((c for c in reversed(comparisons) if not _is_bound(c)), comparisons[-1])
    return [_assuming(test, free), _assuming(test, negation(free))]


def _is_bound(comparison: Apply) -> bool:
    return {*map(type, comparison.operands)} == {Read, float}


def _is_only_bounded(read: Read, comparisons: list[Apply]) -> bool:
    return all(_is_bound(one) for one in comparisons if read in leaves(one))


def _assuming(test: Formula, fact: Formula) -> Formula:
    if test in (fact, negation(fact)):
        return TRUE if test == fact else FALSE
    if isinstance(test, Apply):
        return apply(test.operator, *(_assuming(part, fact) for part in test.operands))
    return test


def _samples(read: Read, ends: set[float]) -> set[float]:
    """Values to try for a property: each of ``ends``, and one in each gap between and beyond."""
    unit = PROPERTIES[read.name].unit if read.name in PROPERTIES else ""
    may_be_negative = read.name in ("Lateness", "DueDate", "Profit", "StockPosition")
    is_size = unit in ("count", "share", "flag") or read.name in MEASURABLE
    least = 0.0 if is_size and not may_be_negative else -math.inf
    most = 1.0 if unit in ("share", "flag") else math.inf
    points = sorted(filter(math.isfinite, {0.0, 1.0, *ends}))
    values = {points[0] - 1, *points, *((a + b) / 2 for a, b in pairwise(points)), points[-1] + 1}
    if unit == "flag" or read.name in ("QueueLength", "MachinesDown", "WorkInProgress"):
        values = {float(whole(value)) for value in values for whole in (math.floor, math.ceil)}
    return {value for value in values if least <= value <= most}
