"""Compiles defined classes and SWRL conditions into tests that the kernel evaluates."""

from oarf.reasoning.classes.catalogue import Classes, with_own_properties

__all__ = ["Classes", "with_own_properties"]
