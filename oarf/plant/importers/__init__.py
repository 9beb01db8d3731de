"""Turns a plant's files into a draft of a shop: one module for each kind of file."""
