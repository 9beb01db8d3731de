"""What some rules scored on some runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Scores:
    """Arrays with a row for each rule and a column for each run.

    ``objective`` is infinite for a run that stalled or was ``given_up``. ``values`` has a third
    axis for the measures, and ``excess`` one for the constraints: above 0, the run breaks it.
    """

    objective: np.ndarray
    values: np.ndarray
    excess: np.ndarray
    given_up: np.ndarray
    peak: np.ndarray  # the most orders in the shop at once
    # Over the whole run: steps started, orders finished, and the machines' working and setup time.
    steps: np.ndarray
    finished: np.ndarray
    worked: np.ndarray
    set_up: np.ndarray
    seconds: float  # CPU time in the kernel

    @property
    def runs(self) -> int:
        return self.objective.shape[1]

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "seconds"}

    def of(self, rows: Sequence[int] | np.ndarray) -> Scores:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def first(self, runs: int) -> Scores:
        return replace(self, **{name: array[:, :runs] for name, array in self._arrays().items()})


def _joined(parts: Sequence[Scores], axis: int) -> Scores:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts], axis)
        for name in parts[0]._arrays()
    }
    return Scores(**arrays, seconds=sum(part.seconds for part in parts))


def join_rules(parts: Sequence[Scores]) -> Scores:
    """Different rules on the same runs."""
    return _joined(parts, 0)


def join_runs(parts: Sequence[Scores]) -> Scores:
    """The same rules on different runs."""
    return _joined(parts, 1)
