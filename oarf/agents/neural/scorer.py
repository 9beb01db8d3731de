"""A network's arithmetic, written once for NumPy arrays, which decide, and tensors, which learn.

Every candidate is scored with the same weights, however many there are. The highest score wins.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oarf.agents.neural.candidates import Candidates
from oarf.sim.packing.program import Ask

WIDTH = 32
MOST_DEVIATIONS = 8.0  # an input is cut off this far from its mean

Array = Any
Weights = Any  # arrays by name, or a torch Network


def shapes(inputs: int, compares: bool) -> dict[str, tuple[int, ...]]:
    """The weights of a network. If it ``compares``, a score depends on the other candidates too."""
    own = {"own": (WIDTH, WIDTH), "own_bias": (WIDTH,), "others": (WIDTH, WIDTH), "count": (WIDTH,)}
    return {
        "centre": (inputs,),
        "deviation": (inputs,),
        "first": (inputs, WIDTH),
        "first_bias": (WIDTH,),
        "second": (WIDTH, WIDTH),
        "second_bias": (WIDTH,),
        **(own if compares else {}),
        "score": (WIDTH,),
    }


def encode(w: Weights, rows: Array) -> Array:
    standard = ((rows - w["centre"]) / w["deviation"]).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    hidden = (standard @ w["first"] + w["first_bias"]).clip(0, None)
    return (hidden @ w["second"] + w["second_bias"]).clip(0, None)


def score(w: Weights, batch: Any, codes: Array) -> Array:
    """Score the candidates. ``batch`` is ``Candidates``, or the same as tensors."""
    if "others" in w:
        # Centre each candidate on its decision's mean. Otherwise the network learns that late
        # orders go with high costs, and takes them for bad choices.
        mean = batch.means(codes)
        context = mean @ w["others"] + batch.log_counts * w["count"] + w["own_bias"]
        codes = ((codes - batch.spread(mean)) @ w["own"] + batch.spread(context)).clip(0, None)
    return codes @ w["score"]


@dataclass(frozen=True, eq=False)
class Scorer:
    """A trained network, with what it reads and where it decides. It runs without torch."""

    ask: Ask
    weights: Mapping[str, np.ndarray]
    dtype: ClassVar[type] = np.float32

    def scores(self, candidates: Candidates) -> np.ndarray:
        return score(self.weights, candidates, encode(self.weights, candidates.rows))

    def lowest_first(self, rows: np.ndarray) -> np.ndarray:
        """The scores of one decision's candidates as a rule gives them: the lowest wins."""
        return -self.scores(Candidates(rows.astype(self.dtype), np.array([len(rows)])))

    def choose(self, candidates: Candidates) -> np.ndarray:
        return candidates.best(self.scores(candidates))
