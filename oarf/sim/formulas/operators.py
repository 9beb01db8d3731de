"""What each operator of a formula computes. True is 1 and false is 0."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SMALLEST = 1e-300  # ln takes any number below this for this


@dataclass(frozen=True)
class Operator:
    """``compute`` works on numbers, in Python and compiled; on arrays too, unless ``on_arrays``.

    One that ``chains`` takes two operands or more. A test gives true or false.
    """

    compute: Callable[..., Any]
    on_arrays: Callable[..., Any] | None = None
    operands: int = 2
    chains: bool = False
    is_test: bool = False


def _both(a: float, b: float) -> bool:
    return (a != 0) & (b != 0)


def _either(a: float, b: float) -> bool:
    return (a != 0) | (b != 0)


def _not(a: float) -> bool:
    return a == 0


def _if(test: float, a: float, b: float) -> float:
    return a if test != 0 else b


def _divide(a: float, b: float) -> float:
    return a / b if b != 0 else 0.0


def _mod(a: float, b: float) -> float:
    return a % b if b != 0 else 0.0


def _ln(a: float) -> float:
    return math.log(max(a, SMALLEST))


COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
OPERATORS = {
    **{sign: Operator(compare, is_test=True) for sign, compare in COMPARISONS.items()},
    "and": Operator(_both, chains=True, is_test=True),
    "or": Operator(_either, chains=True, is_test=True),
    "not": Operator(_not, operands=1, is_test=True),
    "if": Operator(_if, np.where, operands=3),
    "+": Operator(operator.add, chains=True),
    "-": Operator(operator.sub),
    "neg": Operator(operator.neg, operands=1),
    "*": Operator(operator.mul, chains=True),
    "/": Operator(_divide, lambda a, b: np.where(b != 0, a / b, 0.0)),
    "mod": Operator(_mod, lambda a, b: np.where(b != 0, a % b, 0.0)),
    "**": Operator(np.float_power),
    "min": Operator(min, np.minimum, chains=True),
    "max": Operator(max, np.maximum, chains=True),
    "abs": Operator(abs, operands=1),
    "ln": Operator(_ln, lambda a: np.log(np.maximum(a, SMALLEST)), operands=1),
    "exp": Operator(np.exp, operands=1),
}


def takes(name: str, count: int) -> bool:
    """Whether there is an operator of that name that takes so many operands."""
    found = OPERATORS.get(name)
    return found is not None and (count == found.operands or (found.chains and count > 2))
