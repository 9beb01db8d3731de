"""Every property that a rule or a class can read, and only what a dispatcher could know.

A ``primitive`` one is a function of the shop's state, and a ``derived`` one is a formula.
"""

from oarf.sim.properties import derived as _  # noqa: F401
from oarf.sim.properties.catalogue import (
    PROPERTIES,
    VARIABLES,
    Property,
    expanded,
    property_of,
    subject_of,
)

__all__ = ["PROPERTIES", "VARIABLES", "Property", "expanded", "property_of", "subject_of"]
