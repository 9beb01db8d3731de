"""Validates the description of a shop, and reads it into a ``Shop``."""
