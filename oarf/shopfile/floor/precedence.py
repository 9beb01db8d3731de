"""Puts a product's steps in order, by ``oarf:position`` or by ``oarf:precedes``."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from oarf.ontologies.terms import OARF
from oarf.shopfile.floor.individuals import Individual
from oarf.sim.precedence import in_working_order


class RoutePlace(NamedTuple):
    """As in ``Step``: ``after`` is None for a step that waits for the one before it."""

    position: float
    after: tuple[float, ...] | None = None


def route_of(product: Individual) -> dict[Individual, RoutePlace]:
    """Each step's stated position, or else its place in the route, from 1; and what it waits for.

    A step that ``oarf:precedes`` does not mention follows the position before it.
    """
    before = predecessors(product)
    steps, linked = (
        [*before],
        {one for step, near in before.items() if near for one in (step, *near)},
    )
    stated = {step: number for step in steps if (number := step.number("position")) is not None}
    _refuse_disagreement(before, stated)
    if len(steps) > 1 and (loose := [step for step in steps if step not in linked | {*stated}]):
        other = next(step for step in steps if step != loose[0])
        raise loose[0].error(
            f"has no place in the route of {product}: nothing says whether it comes before or "
            f"after {other}.",
            remedy="Link the steps with oarf:precedes, or give each an oarf:position.",
        )
    by_position = sorted(stated, key=stated.__getitem__)
    for earlier, later in pairwise(by_position):
        if earlier not in linked or later not in linked:
            before[later] = [*before[later], earlier]
    steps = [*by_position, *(step for step in steps if step not in stated)]
    index = {step: at for at, step in enumerate(steps)}
    awaited = [[index[one] for one in before[step]] for step in steps]
    route = [steps[at] for at in in_working_order(awaited, lambda at: str(steps[at]), str(product))]
    if len(stated) < len(steps):
        _refuse_disagreement({step: _reached(step) for step in stated}, stated)
        stated = {step: float(at) for at, step in enumerate(route, 1)}
    is_chain = all(earlier in before[later] for earlier, later in pairwise(route))
    return {
        step: RoutePlace(
            stated[step], None if is_chain else (*sorted(stated[s] for s in before[step]),)
        )
        for step in route
    }


def predecessors(product: Individual) -> dict[Individual, list[Individual]]:
    """For each step of a product, those that come directly before it by ``oarf:precedes``.

    Links that follow from others are left out, so a transitive property gives the same result.
    """
    steps = product.links("hasStep")
    if not any(step.has("precedes") for step in steps):
        return {step: [] for step in steps}
    earlier = {step: _reached(step) & {*steps} for step in steps}
    try:
        TopologicalSorter(earlier).prepare()
    except CycleError as error:
        step = min(error.args[1], key=steps.index)
        circle = ", ".join(
            str(one) for one in steps if step in earlier[one] and one in earlier[step]
        )
        raise step.error(
            f"comes before itself, as oarf:precedes runs in a circle through {circle}.",
            "precedes",
            remedy="Remove a link. A second visit to a machine is a step of its own.",
        ) from None
    indirect = {step: {one for near in earlier[step] for one in earlier[near]} for step in steps}
    return {step: sorted(earlier[step] - indirect[step], key=steps.index) for step in steps}


def _reached(step: Individual) -> set[Individual]:
    """Every step from which a chain of links leads to this one, in any product."""
    found: set[Individual] = set()
    waiting = [step]
    while waiting:
        waiting += (new := {*waiting.pop().holders("precedes")} - found)
        found |= new
    return found


def _refuse_disagreement(
    before: Mapping[Individual, Collection[Individual]], stated: dict[Individual, float]
) -> None:
    for later in stated:
        for earlier in before[later]:
            if earlier in stated and stated[earlier] > stated[later]:
                raise earlier.error(
                    f"precedes {later}, but has the higher oarf:position",
                    "precedes",
                    remedy="correct one of the two.",
                )


def refuse_stray_links(step: Individual) -> None:
    for later in step.links("precedes"):
        is_stated = step.ontology.is_stated((step.node, OARF.precedes, later.node))
        if is_stated and {*step.holders("hasStep")}.isdisjoint(later.holders("hasStep")):
            raise step.error(
                f"precedes {later}, but no product has both steps.",
                "precedes",
                remedy="Add one of them to the other's product, or remove the link.",
            )
