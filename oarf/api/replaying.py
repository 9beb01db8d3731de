"""Tests a shop against the history that it was imported from."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oarf.api.base import Base
from oarf.api.outputs import refuse_existing
from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.plant.history.replay import Replay


class Replaying(Base):
    def replay(self, rule: str | None = None, refit: Path | str | None = None) -> Replay:
        """Run the history's orders under the current rule, or another, and compare with the log.

        With ``refit``, the delays are first fitted again, and the orders written to that new file.
        """
        from oarf.plant.history.replay import replay

        if self._history_file is None:
            raise OarfError(
                f"{self.path} has no history to replay. Import a production log, or give the shop "
                "an oarf:historyFile with the columns order, step, machine, start and end."
            )
        shop, policy = self.shop, self.policy(rule)
        if refit is not None:
            from oarf.plant.history.refitting import refit_delays

            refuse_existing(Path(refit))
            shop = refit_delays(shop, policy, self._history_file, Path(refit))
        return replay(shop, policy, self._history_file)

    def replay_verdict(self) -> str | None:
        """How far the model can be trusted, in a few sentences; None if it runs no history."""
        return self._verdict

    @cached_property
    def _verdict(self) -> str | None:
        return self.replay().verdict if self._history_file and not self.orders else None
