"""Neural learners. Importing this package does not import torch; ``load`` does."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.agents.task import Method


def require_extra() -> None:
    for package in ("torch", "stable_baselines3", "sb3_contrib", "sklearn"):
        if find_spec(package) is None:
            raise OarfError(
                f"Neural methods need {package}, which is not installed; in the checkout, "
                'pip install ".[neural]".'
            )


def load() -> Method:
    """The function that all the learners go through."""
    require_extra()
    from oarf.agents.neural.method import learn

    return learn
