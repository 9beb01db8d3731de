"""Works out a formula in plain Python, for one candidate or for arrays of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from oarf.sim.formulas.operators import OPERATORS
from oarf.sim.formulas.tree import Apply, Formula, Leaf

Reader = Callable[[Leaf], Any]
ScalarFunction = Callable[[Reader], float]


def evaluate(formula: Formula, read: Reader) -> Any:
    """``read`` gives each leaf's value: a number, or an array with an entry for each candidate."""
    if not isinstance(formula, Apply):
        return np.float64(read(formula) if isinstance(formula, Leaf) else formula)  # type: ignore[arg-type]
    operator = OPERATORS[formula.operator]
    compute = operator.on_arrays or operator.compute
    values = [evaluate(operand, read) for operand in formula.operands]
    with np.errstate(all="ignore"):
        return np.float64(reduce(compute, values) if operator.chains else compute(*values))


def scalar_function(formula: Formula) -> ScalarFunction:
    """A function of ``read`` for one candidate at a time, several times quicker than ``evaluate``.

    Its ``if`` reads only the operand that it takes, since a candidate may lack the other.
    """
    if not isinstance(formula, Apply):
        return partial(_read if isinstance(formula, Leaf) else _constant, formula)  # type: ignore[arg-type]
    compute, parts = OPERATORS[formula.operator].compute, [*map(scalar_function, formula.operands)]
    if formula.operator == "if":
        return partial(_if, parts[0], parts[1], parts[2])
    return partial(_fold, compute, parts[0], parts[1:])


def _read(leaf: Leaf, read: Reader) -> float:
    return read(leaf)


def _constant(value: float, read: Reader) -> float:
    return value


def _if(test: ScalarFunction, a: ScalarFunction, b: ScalarFunction, read: Reader) -> float:
    return a(read) if test(read) else b(read)


def _fold(compute: Any, first: ScalarFunction, others: list[ScalarFunction], read: Reader) -> float:
    value = first(read)
    for other in others:
        value = compute(value, other(read))
    return value if others else compute(value)
