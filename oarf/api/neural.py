"""The network that a neural method leaves beside a shop."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oarf.sim.errors import OarfError
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.agents.neural.agent import Agent
    from oarf.sim.shop import Shop


def network_path(shop_path: Path) -> Path:
    """``shop.network.npz`` for ``shop.ttl``."""
    return shop_path.with_name(f"{shop_path.stem}.network.npz")


def saved_agent(shop_path: Path, shop: Shop) -> Agent:
    """The saved networks, with the rules that take the other decisions. They run without torch."""
    from oarf.agents.neural.saving import load
    from oarf.sim.figures import figures
    from oarf.sim.packing.program import pack_program

    path = network_path(shop_path)
    if not path.exists():
        remedy = f"Train a network: oarf learn {shell_word(shop_path)} --method ppo"
        raise OarfError(f"There is no {path}.", remedy)
    agent = load(path)[0]
    try:
        for kind in agent.scorers.keys() - figures(shop).decisions:
            raise OarfError(f"The shop no longer decides {kind.question}.")
        pack_program(shop, (), agent.policy, agent.asks)
    except OarfError as error:
        raise OarfError(f"{path} was learned for another shop; learn again. {error}") from None
    return agent
