"""The one expression tree for derived properties, textbook rules, classes, measures and terms.

``tree`` has its nodes, ``operators`` what they compute, and ``parsing`` reads one from text.
Back ends walk it: ``evaluation`` in plain Python, ``sim.kernel.generating`` and
``sim.kernel.expressions`` in the kernel, ``plant.export`` for the exports, and ``sim.wording``.
"""

# ruff: noqa: F401
from oarf.sim.formulas.evaluation import evaluate
from oarf.sim.formulas.operators import OPERATORS
from oarf.sim.formulas.parsing import parse
from oarf.sim.formulas.tree import (
    Apply,
    Formula,
    Is,
    Leaf,
    Node,
    Read,
    Sensed,
    Variable,
    as_stored,
    from_stored,
    leaves,
    named,
    names_read,
    replaced,
)
