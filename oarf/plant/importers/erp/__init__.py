"""Importers for the exports of particular planning systems, whose columns have fixed names."""
