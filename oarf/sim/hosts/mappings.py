"""Reads properties, and works out formulas, on the plain mappings of somebody else's model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from oarf.sim.constants import FAR
from oarf.sim.errors import OarfError, nearest
from oarf.sim.formulas import Formula, Is, Leaf
from oarf.sim.formulas.evaluation import Reader, scalar_function
from oarf.sim.properties import PROPERTIES

Values = Mapping[str, Any]
_scalar_function = lru_cache(scalar_function)


def given(values: Values, name: str) -> Any:
    if name not in values:
        meaning = f" {PROPERTIES[name].definition}" if name in PROPERTIES else ""
        hint = f" Is it {meant}?" if (meant := nearest(name, map(str, values))) else ""
        raise OarfError(f"The values lack {name!r}", f"add it.{meaning}{hint}")
    return values[name]


def number(values: Values, name: str) -> float:
    """A value as a rule sees it: a date that never comes is far off, but finite."""
    value = given(values, name)
    if not isinstance(value, (float, int, Real, np.bool_)) or math.isnan(value):
        raise OarfError(f"{name} is {value!r}", "give a number.")
    return math.copysign(FAR, value) if math.isinf(value) else float(value)


def key_of(leaf: Leaf) -> str:
    """The key that a leaf reads. A property of a named machine is ``machine.Property``."""
    if isinstance(leaf, Is):
        return leaf.attribute
    return f"{leaf.at}.{leaf.name}" if leaf.at else leaf.name


def reader(values: Values, known: Mapping[Leaf, float] | None = None) -> Reader:
    """Reads each leaf of a formula from ``values``, unless it is among those ``known``."""

    def read(leaf: Leaf) -> float:
        if known and leaf in known:
            return known[leaf]
        if isinstance(leaf, Is):
            return str(given(values, leaf.attribute)) == leaf.text
        return number(values, key_of(leaf))

    return read


def value_of(formula: Formula, values: Values, known: Mapping[Leaf, float] | None = None) -> float:
    return float(_scalar_function(formula)(reader(values, known)))
