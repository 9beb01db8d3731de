"""The candidates of many decisions in one table, with no padding and so no cap on their number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oarf.sim.decisions import Decision
from oarf.sim.vector import VectorSimulation


@dataclass(frozen=True, eq=False)
class Candidates:
    """``rows`` holds the inputs of ``counts[0]`` candidates, then of ``counts[1]``, and so on."""

    rows: np.ndarray
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    @cached_property
    def owners(self) -> np.ndarray:
        """The decision that each row belongs to."""
        return np.arange(len(self)).repeat(self.counts)

    @property
    def log_counts(self) -> np.ndarray:
        return np.log(self.counts, dtype=np.float32)[:, None]

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values) / self.counts.astype(np.float32)[:, None]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Give each candidate its decision's row of ``values``."""
        return values.repeat(self.counts, axis=0)

    def highest(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Each decision's candidate with the highest score; a tie goes to the first."""
        beaten = scores < self.spread(self.highest(scores))
        rows = np.where(beaten, len(scores), np.arange(len(scores)))
        return np.minimum.reduceat(rows, self.starts) - self.starts

    def take(self, decisions: np.ndarray) -> Candidates:
        counts = self.counts[decisions]
        shifts = self.starts[decisions] - (counts.cumsum() - counts)
        return Candidates(self.rows[shifts.repeat(counts) + np.arange(counts.sum())], counts)


def waiting_in(
    runs: VectorSimulation, kind: Decision, which: np.ndarray, dtype: type = np.float32
) -> Candidates:
    return Candidates(*runs.features(kind, which, dtype))


def joined(parts: Sequence[Candidates]) -> Candidates:
    return Candidates(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.counts for part in parts]),
    )
