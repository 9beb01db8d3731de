"""Tests a shop against the history that it was imported from."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oarf.api.base import Base
from oarf.ontologies.terms import OARF
from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.plant.replay import Replay


class Replaying(Base):
    def replay(self, rule: str | None = None) -> Replay:
        """Run the history's orders under the current rule, or another, and compare with the log."""
        from oarf.plant.replay import replay

        if self._history_file is None:
            raise OarfError(
                f"{self.path} has no history to replay. Import a production log, or give the shop "
                "an oarf:historyFile with the columns order, step, machine, start and end."
            )
        return replay(self.shop, self.policy(rule), self._history_file)

    def replay_verdict(self) -> str | None:
        """How far the model can be trusted, in a few sentences; None if it has no history."""
        return self._verdict

    @cached_property
    def _verdict(self) -> str | None:
        return self.replay().verdict if self._history_file else None

    @cached_property
    def _history_file(self) -> Path | None:
        for shop in self.ontology.instances(OARF.Shop):
            if name := self.ontology.text(shop, OARF.historyFile):
                return self.path.parent / name
        return None
