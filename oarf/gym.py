"""Importing this module registers ``oarf/Shop-v0`` with Gymnasium.

It stands apart so that ``import oarf`` does not import Gymnasium.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import gymnasium

from oarf.sim.hosts.environments import ShopEnv, ShopVectorEnv
from oarf.sim.shop import Shop


def _options(shop: Shop | str | Path, options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(shop, Shop):
        return {"shop": shop, **options}
    from oarf.api.project import Project

    return Project(shop).host_options(**options)


def make(shop: Shop | str | Path, **options: Any) -> ShopEnv:
    """Make the environment of an ontology, or of a ``Shop`` with an ``objective``."""
    return ShopEnv(**_options(shop, options))


def make_vector(shop: Shop | str | Path, **options: Any) -> ShopVectorEnv:
    return ShopVectorEnv(**_options(shop, options))


# With no wrappers, action_masks() can be called on what gymnasium.make returns.
gymnasium.register(
    "oarf/Shop-v0",
    entry_point="oarf.gym:make",
    vector_entry_point="oarf.gym:make_vector",
    order_enforce=False,
    disable_env_checker=True,
)
