"""Runs side by side, each stopped at a decision, whose state can be read as whole arrays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from oarf.agents.neural.candidates import Candidates
from oarf.sim.decisions import Decision
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.compiled import drive
from oarf.sim.objective import Measure, Objective
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Policy
from oarf.sim.simulation import Simulation
from oarf.sim.world import World

OWN, HOLD = -1, -2  # in place of a choice: take the policy's own, or leave the run where it is


class Runs:
    """Unlike the Gymnasium environment, it shows whole queues and lets some runs wait for others.

    The tables that a learner reads are rows of shared arrays, so a step copies next to nothing.
    """

    def __init__(
        self,
        worlds: Sequence[World],
        objective: Objective,
        policy: Policy,
        asks: Mapping[Decision, Ask],
        measures: Sequence[Measure] = (),
    ) -> None:
        self.asks = asks
        self.simulations = [
            Simulation(world, objective, policy, asks=asks, measures=measures) for world in worlds
        ]
        self._tables = [simulation.engine.tables for simulation in self.simulations]
        self._addresses = np.array([tables.address for tables in self._tables])
        self._columns = int(self._tables[0].program["columns"])
        run, terms = self._share("run", 1)[:, 0], self._share("terms", len(self._tables[0].terms))
        self.now, self.values = run["now"], terms["value"]
        self._status, self._kind = run["status"], run["decision"]
        self._count, self.suggested = run["count"], run["choice"]
        self._share_features()
        self._advance(self._addresses)

    def __len__(self) -> int:
        return len(self.simulations)

    @property
    def ended(self) -> np.ndarray:
        return self._status != k.DECISION

    @property
    def stalled(self) -> np.ndarray:
        return self._status == k.STALLED

    def waiting_for(self, kind: Decision) -> np.ndarray:
        return np.flatnonzero((self._kind == int(kind)) & ~self.ended)

    def candidates(self, kind: Decision, runs: np.ndarray | None = None) -> Candidates:
        """The inputs of the decision at which each of these runs waits; by default, of all runs."""
        runs = np.arange(len(self)) if runs is None else runs
        counts = self._count[runs].astype(np.int64)
        ends = counts.cumsum()
        rows = (runs * self._most + counts - ends).repeat(counts) + np.arange(ends[-1])
        inputs = self._features.take(rows, axis=0)[:, : len(self.asks[kind].inputs)]
        return Candidates(inputs.astype(np.float32), counts)

    def step(self, choices: np.ndarray) -> None:
        """Take a choice in each run, and go on to its next decision or its end."""
        # Compiled code does not check its indices.
        if (choices >= self._count).any():
            raise IndexError("A choice names a candidate that its decision does not have.")
        np.copyto(self.suggested, choices, casting="unsafe", where=choices >= 0)
        self._advance(self._addresses[(choices != HOLD) & ~self.ended])

    def restart(self, runs: np.ndarray, worlds: Sequence[World]) -> None:
        for run, world in zip(runs, worlds, strict=True):
            self.simulations[run].engine.start(world)
        self._advance(self._addresses[runs])

    def _advance(self, addresses: np.ndarray) -> None:
        while k.FULL in [drive(address, math.inf) for address in addresses.tolist()]:
            full = np.flatnonzero(self._status == k.FULL)
            for run in full:
                self.simulations[run].engine.make_room()
            if any(len(self._tables[run].features) > self._most * self._columns for run in full):
                self._share_features()
            addresses = self._addresses[full]

    def _share_features(self) -> None:
        self._most = -(-max(len(tables.features) for tables in self._tables) // self._columns)
        shared = self._share("features", self._most * self._columns)
        self._features = shared.reshape(-1, self._columns)

    def _share(self, name: str, length: int) -> np.ndarray:
        """Move every run's table of that name into a row of one array."""
        shared = np.zeros((len(self), length), k.TABLES[name])
        for row, tables in zip(shared, self._tables, strict=True):
            own = np.atleast_1d(getattr(tables, name))
            row[: len(own)] = own
            tables.put(**{name: row})
        return shared
