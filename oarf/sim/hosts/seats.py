"""Runs of one shop side by side, each stopped at a decision for an agent."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.figures import check_load, figures
from oarf.sim.hosts.inputs import default_inputs
from oarf.sim.hosts.stepping import SEAT, step_function
from oarf.sim.kernel import layout as k
from oarf.sim.naming import kind_of
from oarf.sim.objective import Objective
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input, Policy
from oarf.sim.shop import Shop
from oarf.sim.simulation import Candidate, Simulation
from oarf.sim.visibility import is_readable
from oarf.sim.world import World, draw

_ONE, _ZERO = -1, -2
SEATS_A_THREAD = 128  # with fewer, handing them to a thread costs more than it saves


class Seats:
    """``count`` runs in which an agent takes the kinds of decision in ``decides``, or all.

    With ``machines``, it takes the sequencing of those machines or groups only. ``policy`` takes
    the rest, and suggests a choice. The reward is the fall of the objective, or of the training
    cost of the kind of decision ``reward``. Episode ``n`` of a seed is ``worlds(seed, n)``: by
    default, run ``n`` of a simulation with that seed. ``log`` keeps each run's schedule.
    Many seats are shared among ``threads``, by default up to one a core.
    """

    def __init__(
        self,
        count: int,
        shop: Shop,
        objective: Objective,
        *,
        decides: Sequence[Decision | str] | Decision | str | None = None,
        machines: Sequence[str] = (),
        policy: Policy | None = None,
        inputs: Sequence[Input | DefinedClass | str] | None = None,
        slots: int = 8,
        reward: Decision | str | None = None,
        worlds: Callable[[int, int], World] | None = None,
        log: bool = False,
        threads: int | None = None,
    ) -> None:
        check_load(shop)
        if slots < 2:
            raise OarfError(f"A choice needs at least 2 slots, not {slots}.")
        self.decides = _kinds(shop, decides, machines)
        self.reward = None if reward is None else kind_of(reward)
        if inputs is None:
            inputs = default_inputs(shop, objective, self.decides)
        self.inputs = tuple(Input(one) if isinstance(one, str) else one for one in inputs)
        asks, self._sources, self.columns = _layout(self.inputs, self.decides, machines)
        self._worlds = worlds or partial(draw, shop)
        first = self._worlds(0, 0)
        self.simulations = [
            Simulation(first, objective, policy, asks=asks, log=log) for _ in range(count)
        ]
        self.seats = np.zeros(count, SEAT)
        self.seen = np.zeros((count, slots, len(self.columns)), np.float32)
        self.masks = np.zeros((count, slots), np.int8)
        self.seed, self.next_run = -1, 0
        threads = min(threads or min(os.cpu_count() or 1, count // SEATS_A_THREAD), count)
        self._shares = [*pairwise(np.linspace(0, count, max(threads, 1) + 1).astype(int).tolist())]
        self._connect()

    def _connect(self) -> None:
        """Set up what belongs to this process and to this object, and so cannot be copied."""
        helpers = len(self._shares) - 1
        self._pool = ThreadPoolExecutor(helpers, "oarf") if helpers else None
        self._step = step_function()
        self.seats["address"] = [one.engine.tables.address for one in self.simulations]
        self._bind()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_pool", "_step", "_arrays"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    def _bind(self) -> None:
        first = self.simulations[0]
        objective = first.objective
        costs = objective.costs if self.reward is None else objective.reward(self.reward)
        self.values = np.array([one.values for one in self.simulations])
        weights = first.weights(costs)
        self.seats["earlier"] = [
            one.cost(self.reward) - weights @ one.values for one in self.simulations
        ]
        self._arrays = (self.seats, self.seen, self.masks, self._sources, self.values, weights)

    def set_objective(self, objective: Objective) -> None:
        for simulation in self.simulations:
            simulation.set_objective(objective)
        self._bind()

    def restart(self, at: int) -> None:
        """Begin the next episode in a seat. What precedes its first decision is still owed."""
        self.simulations[at].restart(self._worlds(self.seed, self.next_run))
        self.next_run += 1
        seats = self.seats
        seats["status"][at], seats["earlier"][at] = k.FRESH, 0.0
        self.step(at, at + 1)
        seats["reward"][at] = seats["cost"][at] = seats["elapsed"][at] = 0.0

    def step(self, first: int, end: int) -> bool:
        """Take the actions of some seats. Return whether any of them may have ended."""
        if self._pool and end - first == len(self.simulations):
            own, *others = self._shares
            handed = [self._pool.submit(self._step, *share, *self._arrays) for share in others]
            stopped = self._step(*own, *self._arrays) + sum(one.result() for one in handed)
        else:
            stopped = self._step(first, end, *self._arrays)
        if not stopped:
            return False
        status = self.seats["status"]
        for at in first + np.flatnonzero(status[first:end] != k.DECISION):
            simulation = self.simulations[at]
            while status[at] == k.FULL:
                simulation.engine.make_room()
                self._step(at, at + 1, *self._arrays)
            simulation.require_not_stuck()
        return True

    def candidates(self, at: int) -> list[Candidate]:
        """What stands in each filled slot."""
        seat = self.seats[at]
        if seat.status != k.DECISION:
            return []
        rows = [*([seat.winner] if seat.winner >= 0 else []), *seat.first + np.arange(seat.shown)]
        return self.simulations[at].candidates(rows[: seat.shown])


def _kinds(shop: Shop, decides: Any, machines: Sequence[str]) -> tuple[Decision, ...]:
    has = figures(shop).decisions
    if decides is None:
        return (Decision.SEQUENCING,) if machines else has
    kinds = sorted({*map(kind_of, [decides] if isinstance(decides, str | int) else decides)})
    if not kinds or not {*kinds} <= {*has}:
        raise OarfError(
            f"The agent is to decide {', '.join(kind.term for kind in kinds) or 'nothing'}, but "
            f"this shop's decisions are {', '.join(kind.term for kind in has)}; choose from those."
        )
    if machines and Decision.SEQUENCING not in kinds:
        raise OarfError("Only sequencing can be kept to chosen machines; remove the machines.")
    return tuple(kinds)


def _layout(
    inputs: Sequence[Input | DefinedClass], decides: Sequence[Decision], machines: Sequence[str]
) -> tuple[dict[Decision, Ask], np.ndarray, tuple[str, ...]]:
    """What to ask the kernel, where each kind of decision finds each column, and their names."""
    names = [
        one.name if isinstance(one, DefinedClass) else f"{one.transform}({one.about})"
        for one in inputs
    ]
    for one, name in zip(inputs, names, strict=True):
        if not any(is_readable(one, kind) for kind in decides):
            raise OarfError(f"None of the agent's decisions can read {name}; remove that input.")
    flagged = decides if len(decides) > 1 else ()
    columns = ("Filled", *names, *(kind.term for kind in flagged))
    asks, sources = {}, np.full((len(Decision), len(columns)), _ZERO, np.int32)
    for kind in decides:
        readable = [at for at, one in enumerate(inputs) if is_readable(one, kind)]
        where = (machines,) if isinstance(machines, str) else tuple(machines)
        asks[kind] = Ask(tuple(inputs[at] for at in readable), where)
        sources[kind, [1 + at for at in readable]] = range(len(readable))
        sources[kind, 0] = _ONE
        sources[kind, 1 + len(inputs) :] = [_ONE if kind == one else _ZERO for one in flagged]
    return asks, sources, columns
