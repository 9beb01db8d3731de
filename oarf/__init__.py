"""Describe a shop floor in an ontology; get a short, tested dispatching rule back."""

__version__ = "0.1.0"
