"""Runs several policies in the same worlds, on all the workers."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from oarf.evaluation.workers import Workers, threads
from oarf.sim.engine import NEVER, Engine, Status, prepare
from oarf.sim.figures import check_load, figures
from oarf.sim.objective import Measure, Objective
from oarf.sim.packing.program import Program, pack_program
from oarf.sim.rule import Policy
from oarf.sim.shop import Shop
from oarf.sim.simulation import Simulation
from oarf.sim.world import World, draw

# Worlds are kept up to so many steps in all. Those longer than KEPT_UP_TO soon make way.
STEPS_KEPT, KEPT_UP_TO = 4_000_000, 6000
STEPS_A_TASK = 40_000  # enough that handing a task to a thread costs little


class Worlds:
    """Draws a shop's worlds, and keeps the latest so that the threads share them."""

    def __init__(self, shop: Shop, seed: int) -> None:
        self.shop, self.seed = shop, seed
        self._kept: OrderedDict[tuple[str, int], World] = OrderedDict()
        self._steps = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Worlds, (self.shop, self.seed)

    def draw(self, purpose: str, run: int) -> World:
        return draw(self.shop, self.seed, run, purpose)

    def get(self, purpose: str, run: int) -> World:
        with self._lock:
            if world := self._kept.get((purpose, run)):
                self._kept.move_to_end((purpose, run))
                return world
        world = self.draw(purpose, run)
        with self._lock:
            if self._kept.setdefault((purpose, run), world) is world:
                self._steps += _room(world)
            while self._steps > STEPS_KEPT and len(self._kept) > 1:
                self._steps -= _room(self._kept.popitem(last=False)[1])
        return world


def _room(world: World) -> int:
    steps = len(world.orders.step) + 500
    return steps if steps <= KEPT_UP_TO else 8 * steps


@dataclass(frozen=True)
class Scores:
    """Arrays with a row for each policy and a column for each run.

    ``objective`` is infinite for a run that stalled or was given up. ``values`` has a third axis
    for the measures, and ``excess`` one for the constraints: above 0, the run breaks it.
    """

    objective: np.ndarray
    values: np.ndarray
    excess: np.ndarray
    peak: np.ndarray  # the most orders in the shop at once
    # Over the whole run: steps started, orders finished, and the machines' working and setup time.
    steps: np.ndarray
    finished: np.ndarray
    worked: np.ndarray
    set_up: np.ndarray
    seconds: float  # CPU time in the kernel

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "seconds"}

    def of(self, rows: np.ndarray) -> Scores:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def above(self, other: Scores) -> Scores:
        """These rows, and then those of other policies on the same runs."""
        pairs = zip(self._arrays().items(), other._arrays().values(), strict=True)
        joined: dict[str, Any] = {name: np.concatenate([a, b]) for (name, a), b in pairs}
        return replace(self, **joined)


class Evaluator:
    """Evaluates policies on a shop. Runs with different ``purpose`` are independent."""

    def __init__(
        self,
        shop: Shop,
        objective: Objective,
        seed: int = 0,
        *,
        measures: Sequence[Measure] = (),
        workers: Workers | None = None,
    ) -> None:
        check_load(shop)
        self.shop, self.objective, self.seed = shop, objective, seed
        self.workers, self.worlds = workers or threads(), Worlds(shop, seed)
        self.measures = tuple(dict.fromkeys((*objective.judged, *measures)))
        self.weights = np.zeros(len(self.measures))
        for cost in objective.costs:
            self.weights[self.measures.index(cost.measure)] += cost.weight
        typical = figures(shop)
        self.is_random = typical.is_random
        self.steps_per_run = typical.steps + 50

    def program(self, policy: Policy) -> Program:
        return pack_program(self.shop, self.measures, policy)

    def evaluate(
        self,
        policies: Sequence[Policy],
        runs: int | Sequence[int],
        purpose: str = "simulate",
        most_in_shop: int = NEVER,
    ) -> Scores:
        programs = [self.program(policy) for policy in policies]
        alike: dict[Any, list[int]] = {}
        for at, program in enumerate(programs):
            alike.setdefault(program.structure, []).append(at)
        batches = [
            (programs[rows[0]], np.array([programs[at].numbers for at in rows]))
            for rows in alike.values()
        ]
        results, seconds = self._run(batches, runs, purpose, most_in_shop)
        return self.scores(results[np.argsort(np.concatenate([*alike.values()]))], seconds)

    def evaluate_numbers(
        self,
        program: Program,
        numbers: np.ndarray,
        runs: int | Sequence[int],
        purpose: str,
        most_in_shop: int = NEVER,
    ) -> Scores:
        """Evaluate one program with each row of ``numbers``, giving up runs that explode."""
        return self.scores(*self._run([(program, numbers)], runs, purpose, most_in_shop))

    def values(self, scores: Scores, measure: Measure) -> np.ndarray:
        return scores.values[..., self.measures.index(measure)]

    def require_finished(self, policies: Sequence[Policy], scores: Scores, purpose: str) -> None:
        """Raise the reason why the first run that stalled did so."""
        for policy, run in np.argwhere(np.isinf(scores.objective))[:1]:
            Simulation(self.worlds.get(purpose, int(run)), self.objective, policies[policy]).run()

    def _run(
        self,
        batches: list[tuple[Program, np.ndarray]],
        runs: int | Sequence[int],
        purpose: str,
        most_in_shop: int,
    ) -> tuple[np.ndarray, float]:
        runs = range(runs) if isinstance(runs, int) else runs
        count = sum(len(numbers) for _, numbers in batches)
        tasks = int(min(count * len(runs) * self.steps_per_run / STEPS_A_TASK + 1, 1e6))
        # Split by run first, so that each world is drawn once. Short runs stay together.
        by_length = int(len(runs) * self.steps_per_run / STEPS_A_TASK)
        run_parts = min(tasks, len(runs), max(4 * self.workers.count, by_length))
        row_parts = min(-(-min(tasks, 4 * self.workers.count) // run_parts), count)
        row_edges = np.linspace(0, count, row_parts + 1).astype(int)
        run_edges = np.linspace(0, len(runs), run_parts + 1).astype(int)
        jobs = [
            (self.worlds, _rows(batches, first, end), purpose, runs[start:stop], most_in_shop)
            for start, stop in pairwise(run_edges)
            for first, end in pairwise(row_edges)
        ]
        if len(jobs) == 1:
            return _simulate(*jobs[0])
        if row_parts > 1 and isinstance(self.workers.executor, ThreadPoolExecutor):
            for run in runs:  # or else each thread would draw it for itself
                prepare(self.worlds.get(purpose, run), batches[0][0])
        done = list(self.workers.executor.map(_simulate, *zip(*jobs, strict=True)))
        columns = [
            np.concatenate([results for results, _ in done[at : at + row_parts]])
            for at in range(0, len(done), row_parts)
        ]
        return np.concatenate(columns, axis=1), sum(seconds for _, seconds in done)

    def scores(self, results: np.ndarray, seconds: float) -> Scores:
        values = results["values"]
        limits = self.objective.constraints
        measured = values[..., [self.measures.index(limit.measure) for limit in limits]]
        excess = np.empty_like(measured)
        for at, limit in enumerate(limits):
            excess[..., at] = limit.excess(measured[..., at])
        finished = results["status"] == Status.DONE
        return Scores(
            objective=np.where(finished, values @ self.weights, np.inf),
            values=values,
            excess=np.where(finished[..., None], excess, np.inf),
            peak=results["peak"],
            steps=results["steps"],
            finished=results["finished"],
            worked=results["worked"],
            set_up=results["set_up"],
            seconds=seconds,
        )


def _rows(
    batches: list[tuple[Program, np.ndarray]], first: int, end: int
) -> list[tuple[Program, np.ndarray]]:
    """Slice the batches as if their rows were one list."""
    parts = []
    for program, numbers in batches:
        if len(part := numbers[max(first, 0) : max(end, 0)]):
            parts.append((program, part))
        first, end = first - len(numbers), end - len(numbers)
    return parts


def _simulate(
    worlds: Worlds,
    batches: list[tuple[Program, np.ndarray]],
    purpose: str,
    runs: Sequence[int],
    most_in_shop: int,
) -> tuple[np.ndarray, float]:
    # Drawing between the runs would push the kernel out of the processor's caches.
    drawn = [worlds.get(purpose, run) for run in runs]
    engine, rows, seconds = None, [], 0.0
    for program, numbers in batches:  # outermost, since a new program costs more than a new world
        columns = []
        for world in drawn:
            if engine is None or engine.shop is not world.shop:
                engine = Engine(world.shop, program)
            elif program is not engine.program:
                engine.set_program(program)
            engine.start(world)
            columns.append(engine.run_batch(numbers, most_in_shop))
            seconds += engine.batch_seconds
        rows.append(np.stack(columns, axis=1))
    return np.concatenate(rows), seconds
