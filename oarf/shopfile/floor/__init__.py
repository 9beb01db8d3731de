"""Turns the individuals of an inferred and validated ontology into a Shop."""

from oarf.shopfile.floor.attributes import order_attributes
from oarf.shopfile.floor.shop import read_shop

__all__ = ["order_attributes", "read_shop"]
