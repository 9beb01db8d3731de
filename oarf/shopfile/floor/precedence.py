"""Puts a product's steps in order, by ``oarf:position`` or by ``oarf:precedes``."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from oarf.ontologies.terms import OARF
from oarf.shopfile.floor.individuals import Individual


def positions(product: Individual) -> dict[Individual, float]:
    """Each step's position: the stated one, or else its place in the route, from 1."""
    before = predecessors(product)
    stated = {step: number for step in before if (number := step.number("position")) is not None}
    if len(stated) == len(before):
        _refuse_disagreement(before, stated)
        return stated
    route = [*TopologicalSorter(before).static_order()]
    for earlier, later in pairwise(route):
        if earlier not in before[later]:
            step, other = (later, earlier) if earlier in stated else (earlier, later)
            raise step.error(
                f"has no place in the route of {product}: nothing says whether it comes before or "
                f"after {other}.",
                remedy="Link the steps with oarf:precedes, or give each an oarf:position.",
            )
    _refuse_disagreement({step: route[:at] for at, step in enumerate(route)}, stated)
    return {step: float(at) for at, step in enumerate(route, 1)}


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
    before: dict[Individual, list[Individual]], stated: dict[Individual, float]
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
