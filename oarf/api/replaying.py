"""Tests a shop against the history that it was imported from."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from oarf.api.outputs import refuse_existing
from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.api.project import Project
    from oarf.plant.history.replay import Replay
    from oarf.sim.shop import Shop


def replay(project: Project, rule: str | None = None, refit: Path | str | None = None) -> Replay:
    """Run the history's orders under the current rule, or another, and compare with the log.

    With ``refit``, the delays are first fitted again, and the orders written to that new file.
    The ``backtest`` says how well ``plan`` would have forecast the later orders' ends.
    """
    from oarf.plant.history.logged import read_history
    from oarf.plant.planning.backtest import backtest

    shop, found = _replayed(project, rule, refit)
    assert project.model.history_file
    history = read_history(project.model.history_file, shop)[1]
    return replace(found, backtest=backtest(shop, project.policy(rule), history))


def _replayed(
    project: Project, rule: str | None = None, refit: Path | str | None = None
) -> tuple[Shop, Replay]:
    from oarf.plant.history import replay as history

    if project.model.history_file is None:
        raise OarfError(
            f"{project.path} has no history to replay. Import a production log, or give the shop "
            "an oarf:historyFile with the columns order, step, machine, start and end."
        )
    shop, policy = project.shop, project.policy(rule)
    if refit is not None:
        from oarf.plant.history.refitting import refit_delays

        refuse_existing(Path(refit))
        shop = refit_delays(shop, policy, project.model.history_file, Path(refit))
    return shop, history.replay(shop, policy, project.model.history_file)


def replay_verdict(project: Project) -> str | None:
    """How far the model can be trusted, in a few sentences; None if it runs no history."""
    found = replay_of(project)
    return found.verdict if found else None


def replay_of(project: Project) -> Replay | None:
    """The replay under the current rule, if the shop runs the orders of a history."""
    has_history = project.model.history_file and not project.model.orders
    return _replayed(project)[1] if has_history else None
