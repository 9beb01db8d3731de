"""Lets a running shop take a new belief, though nothing here can read an ontology."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from oarf.sim.errors import OarfError
from oarf.sim.objective import Objective


class Adaptive(ABC):
    """A host whose ``_derive`` adds a belief to its ontology and returns the new objective."""

    _derive: Callable[..., Objective] | None = None

    @abstractmethod
    def set_objective(self, objective: Objective) -> None: ...

    def add_belief(self, *belief: Any, **details: Any) -> Objective:
        """Add a belief, derive the reward again, and charge that from now on. No file changes."""
        if self._derive is None:
            raise OarfError(
                "This shop was not loaded from an ontology, so it cannot derive a reward; "
                "call set_objective instead."
            )
        objective = self._derive(*belief, **details)
        self.set_objective(objective)
        return objective
