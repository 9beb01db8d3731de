"""Finds the classes that can begin or cease to hold between events, as time passes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import combinations

from oarf.sim.formulas import Apply, Formula, Leaf, leaves
from oarf.sim.formulas.tree import walk
from oarf.sim.kernel.compiler.sources import reachable
from oarf.sim.properties import expanded, property_of


@cache
def _runs_with_the_clock(leaf: Leaf) -> bool:
    if not (found := property_of(leaf)) or found.fixed:
        return False
    if not found.compute:
        return drifts(expanded(leaf))
    # It does if its code reads run.now, or a candidate's duration, which shrinks during a step.
    return any({"now", "duration"} & {*one.__code__.co_names} for one in reachable([found.compute]))


def drifts(formula: Formula) -> bool:
    """Whether a formula's value can change while nothing happens."""
    return any(map(_runs_with_the_clock, leaves(formula)))


def turning_tests(formula: Formula) -> list[Formula]:
    """Simple tests, of which one turns wherever the formula turns or changes its direction.

    An order can enter and leave "slack between 0 and 5" between two events, and the class looks
    the same at both. "Slack below 5" does not. Each test turns at most once between two turns of
    those that are listed before it.
    """
    inner_first = [node for node in walk(formula) if isinstance(node, Apply)][::-1]
    return [*dict.fromkeys(test for node in inner_first for test in _tests(node))]


def _tests(node: Apply) -> Iterator[Formula]:
    sign, operands = node.operator, node.operands
    moving = [*filter(drifts, operands)]
    if not moving:
        return
    if sign in ("<", "<=", ">", ">="):
        yield node
    elif sign in ("==", "!="):
        yield from (Apply("<", *operands), Apply(">", *operands))
    elif sign in ("min", "max"):
        yield from (Apply("<", *pair) for pair in combinations(moving, 2))
    elif sign in ("abs", "**") or (sign == "*" and len(moving) > 1):
        yield from (Apply("<", one, 0.0) for one in moving)
    elif sign == "/" and operands[1] in moving:
        yield Apply("<", operands[1], 0.0)
    elif sign == "mod":
        yield Apply("<", Apply("mod", operands[0], Apply("*", operands[1], 2.0)), operands[1])
