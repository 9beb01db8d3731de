"""Classes and situations: conditions that the kernel evaluates as the shop runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from oarf.sim.formulas import Formula


@dataclass(frozen=True)
class DefinedClass:
    """The orders or machines for which ``test`` holds. A class of shops is a situation."""

    name: str
    of: Literal["order", "machine", "shop"]
    test: Formula
