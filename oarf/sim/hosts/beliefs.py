"""Lets a running shop take a new belief, though nothing here can read an ontology."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

from oarf.sim.errors import OarfError
from oarf.sim.objective import Objective


class Reasoner(Protocol):
    """Adds to an ontology in memory, and returns the objective that is then derived."""

    @property
    def believe(self) -> Callable[..., Objective]: ...

    def state(self, turtle: str) -> Objective: ...

    def copy(self) -> Reasoner: ...


class Adaptive(ABC):
    """A host whose reward can be derived again as it runs. No file changes."""

    _reasoner: Reasoner | None = None

    @abstractmethod
    def set_objective(self, objective: Objective) -> None: ...

    def add_belief(self, *belief: Any, **details: Any) -> Objective:
        """Add a belief, derive the reward again, and charge that from now on."""
        return self._derive(lambda reasoner: reasoner.believe(*belief, **details))

    def add_statements(self, turtle: str) -> Objective:
        """Add statements with the shop's prefixes, such as a class and a belief about it."""
        return self._derive(lambda reasoner: reasoner.state(turtle))

    def _derive(self, add: Callable[[Reasoner], Objective]) -> Objective:
        if self._reasoner is None:
            raise OarfError(
                "This shop was not loaded from an ontology, so it cannot derive a reward",
                "call set_objective instead.",
            )
        # Work on a copy, so that statements which the simulator refuses leave no trace.
        changed = self._reasoner.copy()
        objective = add(changed)
        self.set_objective(objective)
        self._reasoner = changed
        return objective
