"""Finds what a shop's axioms forbid in a run, however they are written.

Inference applies an axiom only to the individuals in the files. Most orders are not among them, nor
is a step's use of one machine of its group. So each axiom is also read as cases that must never
occur, which are compiled like classes. A case that can occur is a prohibition: a bound on a measure
becomes a constraint, and a choice a hard rule.
"""

from oarf.reasoning.prohibitions.running import Prohibition, Prohibitions

__all__ = ["Prohibition", "Prohibitions"]
