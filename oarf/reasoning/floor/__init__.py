"""Turns the individuals of an inferred and validated ontology into a Shop."""

from oarf.reasoning.floor.attributes import order_attributes
from oarf.reasoning.floor.shop import read_shop

__all__ = ["order_attributes", "read_shop"]
