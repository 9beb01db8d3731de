"""Works out a formula in plain Python, for one candidate or for arrays of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from oarf.sim.formulas.operators import OPERATORS
from oarf.sim.formulas.tree import Apply, Formula, Leaf


def evaluate(formula: Formula, read: Callable[[Leaf], Any]) -> Any:
    """``read`` gives each leaf's value: a number, or an array with an entry for each candidate."""
    # NumPy's numbers overflow as the kernel's do, where Python's would raise.
    with np.errstate(all="ignore"):
        return _value(formula, read)


def _value(formula: Any, read: Callable[[Leaf], Any]) -> Any:
    if not isinstance(formula, Apply):
        return np.float64(read(formula) if isinstance(formula, Leaf) else formula)
    values = [_value(formula.operands[0], read)]
    if formula.operator == "if" and not values[0].ndim:
        # The other operand may read something that this candidate lacks.
        return _value(formula.operands[1 if values[0] else 2], read)
    values += [_value(operand, read) for operand in formula.operands[1:]]
    operator = OPERATORS[formula.operator]
    has_arrays = any(value.ndim for value in values)
    compute = operator.on_arrays if has_arrays and operator.on_arrays else operator.compute
    return np.float64(reduce(compute, values) if operator.chains else compute(*values))
