"""Reads properties, and evaluates classes, on the plain mappings of somebody else's model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np

from oarf.sim.classes import Expression, leaves
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.kernel.expressions import BINARY, combine
from oarf.sim.kernel.layout import FAR
from oarf.sim.properties import PROPERTIES

Values = Mapping[str, Any]


def given(values: Values, name: str) -> Any:
    if name not in values:
        meaning = f" {PROPERTIES[name].definition}" if name in PROPERTIES else ""
        hint = did_you_mean(name, map(str, values)).replace("Did you mean", "Is it")
        raise OarfError(f"The values lack {name!r}; add it.{meaning}{hint}")
    return values[name]


def number(values: Values, name: str) -> float:
    """A value as a rule sees it: a date that never comes is far off, but finite."""
    value = given(values, name)
    if not isinstance(value, Real | np.bool_) or math.isnan(value):
        raise OarfError(f"{name} is {value!r}; give a number.")
    return math.copysign(FAR, value) if math.isinf(value) else float(value)


def keys_of(expression: Expression) -> list[str]:
    """The keys that an expression reads. A property of a named machine is ``machine.Property``."""

    def key(leaf: Expression) -> str:
        if not isinstance(leaf, tuple):
            return str(leaf)
        return ".".join(leaf[1:]) if leaf[0] == "at" else leaf[1]

    return [*map(key, leaves(expression))]


def evaluate(expression: Expression, values: Values) -> float:
    match expression:
        case str():
            return number(values, expression)
        case ("at", machine, name):
            return number(values, f"{machine}.{name}")
        case ("is", attribute, text):
            return float(str(given(values, attribute)) == text)
        case ("not", operand):
            return float(not evaluate(operand, values))
        case ("abs", operand):
            return abs(evaluate(operand, values))
        case (operator, *operands):
            # NumPy's numbers overflow as the kernel's do, where Python's would raise.
            numbers: list[float] = [np.float64(evaluate(one, values)) for one in operands]
            return float(reduce(partial(combine, BINARY.index(operator)), numbers))
    return float(expression)  # type: ignore[arg-type]
