"""Importing this module registers ``oarf/Shop-v0`` with Gymnasium. It also has ``DerivedReward``.

It stands apart so that ``import oarf`` does not import Gymnasium.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import gymnasium

from oarf.sim.errors import OarfError
from oarf.sim.hosts.derived_reward import ObjectiveReward, Observe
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


class DerivedReward(ObjectiveReward, gymnasium.utils.RecordConstructorArgs):
    """Gives any environment the reward that is derived from an ontology with no shop.

    ``observe(observation, info)`` returns the properties' values by their local names.
    """

    def __init__(
        self, env: gymnasium.Env, ontology: str | Path, observe: Observe, penalty: float = 0.0
    ) -> None:
        from oarf.api.project import Project

        gymnasium.utils.RecordConstructorArgs.__init__(
            self, ontology=ontology, observe=observe, penalty=penalty, _disable_deepcopy=True
        )
        project = Project(ontology)
        if not project.model.is_domain:
            _ = project.shop  # which says what is wrong with a file that describes neither
            raise OarfError(
                f"{ontology} describes a shop, whose measures are taken over orders and machines.",
                'Use gymnasium.make("oarf/Shop-v0"), or a ledger for a model of your own.',
            )
        super().__init__(env, project.objective, observe, penalty, project)


# With no wrappers, action_masks() can be called on what gymnasium.make returns.
gymnasium.register(
    "oarf/Shop-v0",
    entry_point="oarf.gym:make",
    vector_entry_point="oarf.gym:make_vector",
    order_enforce=False,
    disable_env_checker=True,
)
