"""Describe a shop floor in an ontology; get a short, tested dispatching rule back.

``oarf.load("shop.ttl")`` returns an object with a method for each command.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.sim.errors import OarfError, Place
from oarf.version import VERSION

if TYPE_CHECKING:
    from oarf.api.importing import import_files
    from oarf.api.project import Project
    from oarf.api.starting import init
    from oarf.api.sweeping import sweep

__version__ = VERSION
__all__ = ["OarfError", "Project", "import_files", "init", "load", "sweep"]

# Imported on first use, so that the command starts quickly.
_HOMES = {
    "Project": "project",
    "import_files": "importing",
    "init": "starting",
    "sweep": "sweeping",
}


def load(path: Path | str, orders: Path | str | None = None, **options: Any) -> Project:
    """Open a shop. ``orders`` is a table that replaces those that it would generate or read.

    ``options`` say how to read the table, here and in every method that takes one: ``columns``,
    ``ignore``, ``units``, ``dates``, ``decimal``, ``sheet`` and ``encoding``.
    """
    from oarf.api.project import Project

    if not Path(path).is_file():
        raise OarfError(
            "there is no such file.", "Start a shop with: oarf init DIR", Place(str(path))
        )
    return Project(path, orders, **options)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'oarf' has no attribute {name!r}")
    return getattr(import_module(f"oarf.api.{_HOMES[name]}"), name)
