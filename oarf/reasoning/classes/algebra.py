"""Builds the kernel's expressions, working out at once whatever is already known."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from oarf.sim.classes import Expression, leaves
from oarf.sim.properties import PROPERTIES

TRUE, FALSE = 1.0, 0.0
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        return math.nan


OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else 0.0,
    "**": _power,
    "min": min,
    "max": max,
}


def apply(name: str, *operands: Expression) -> Expression:
    if name in ("and", "or"):
        return _joined(name, operands)
    if name == "not":
        return negation(operands[0])
    numbers = [operand for operand in operands if isinstance(operand, float)]
    if len(numbers) < len(operands):
        return (name, *operands)
    return abs(numbers[0]) if name == "abs" else float(reduce(OPERATIONS[name], numbers))


def all_of(parts: Iterable[Expression]) -> Expression:
    return _joined("and", parts)


def any_of(parts: Iterable[Expression]) -> Expression:
    return _joined("or", parts)


def _joined(name: str, parts: Iterable[Expression]) -> Expression:
    neutral, deciding = (TRUE, FALSE) if name == "and" else (FALSE, TRUE)
    kept: set[Expression] = set()
    for part in parts:
        if not isinstance(part, float):
            kept.update(operands(name, part))
        elif bool(part) == bool(deciding):
            return deciding
    # Sorted, so that the order in which a file lists the parts changes nothing.
    ordered = sorted(kept, key=repr)
    return (name, *ordered) if len(ordered) > 1 else ordered[0] if ordered else neutral


def operands(name: str, test: Expression) -> tuple[Expression, ...]:
    """The parts of an ``and`` or an ``or``; anything else is its own only part."""
    return test[1:] if isinstance(test, tuple) and test[0] == name else (test,)


def negation(test: Expression) -> Expression:
    if isinstance(test, float):
        return float(not test)
    if isinstance(test, tuple) and test[0] in OPPOSITE:
        return (OPPOSITE[test[0]], *test[1:])
    return test[1] if isinstance(test, tuple) and test[0] == "not" else ("not", test)


def evaluate(test: Expression, known: Mapping[Expression, float]) -> Expression:
    """Put in the ``known`` leaves. The result is a number if they settle it."""
    if not isinstance(test, tuple) or test[0] in ("is", "at"):
        return known.get(test, test)
    return apply(test[0], *(evaluate(operand, known) for operand in test[1:]))


def subjects(test: Expression) -> set[str]:
    """What a test reads: the ``order``, the ``machine`` in question, or the ``shop``."""
    return {_subject(leaf) for leaf in leaves(test)}


def _subject(leaf: Expression) -> str:
    if isinstance(leaf, tuple):
        return "shop" if leaf[0] == "at" else "machine" if leaf[1] == "machine" else "order"
    of = PROPERTIES[leaf].of if isinstance(leaf, str) and leaf in PROPERTIES else "order"
    return "order" if of == "product" else of


def changing(test: Expression) -> list[Expression]:
    """The leaves of a test that may change after an order's release."""
    return [
        leaf
        for leaf in leaves(test)
        if _subject(leaf) != "order"
        or (isinstance(leaf, str) and leaf in PROPERTIES and not PROPERTIES[leaf].fixed)
    ]


def properties_read(test: Expression) -> list[str]:
    """The names of the properties and numeric attributes that a test reads."""
    found = (
        leaf[2] if isinstance(leaf, tuple) and leaf[0] == "at" else leaf for leaf in leaves(test)
    )
    return sorted({name for name in found if isinstance(name, str)})
