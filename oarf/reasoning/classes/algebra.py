"""Builds formulas, folding constants as it goes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from oarf.sim.formulas import Apply, Formula, Leaf, evaluate

TRUE, FALSE = 1.0, 0.0
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def apply(name: str, *operands: Formula) -> Formula:
    if name in ("and", "or"):
        return _joined(name, operands)
    if name == "not":
        return negation(operands[0])
    formula = Apply(name, *operands)
    is_known = all(isinstance(operand, float) for operand in operands)
    return float(evaluate(formula, lambda leaf: math.nan)) if is_known else formula


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined("and", parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined("or", parts)


def _joined(name: str, parts: Iterable[Formula]) -> Formula:
    neutral, deciding = (TRUE, FALSE) if name == "and" else (FALSE, TRUE)
    kept: set[Formula] = set()
    for part in parts:
        if not isinstance(part, float):
            kept.update(operands(name, part))
        elif bool(part) == bool(deciding):
            return deciding
    # Sorted, so that the order in which a file lists the parts changes nothing.
    ordered = sorted(kept, key=repr)
    return Apply(name, *ordered) if len(ordered) > 1 else ordered[0] if ordered else neutral


def operands(name: str, test: Formula) -> tuple[Formula, ...]:
    """The parts of an ``and`` or an ``or``; anything else is its own only part."""
    return test.operands if isinstance(test, Apply) and test.operator == name else (test,)


def negation(test: Formula) -> Formula:
    match test:
        case float():
            return float(not test)
        case Apply(sign, compared) if sign in OPPOSITE:
            return Apply(OPPOSITE[sign], *compared)
        case Apply("not", (denied,)):
            return denied
    return Apply("not", test)


def simplified(test: Formula, known: Mapping[Leaf, float]) -> Formula:
    """Substitute the ``known`` leaves and fold constants. The result may be a plain number."""
    if isinstance(test, Apply):
        return apply(test.operator, *(simplified(operand, known) for operand in test.operands))
    return known.get(test, test) if isinstance(test, Leaf) else test
