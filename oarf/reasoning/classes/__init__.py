"""Compiles defined classes and SWRL conditions into tests that the kernel evaluates."""

from oarf.reasoning.classes.catalogue import Classes

__all__ = ["Classes"]
