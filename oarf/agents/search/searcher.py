"""Sampling, racing and tuning, with one count of the runs that they spend."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator, Sequence

import numpy as np

from oarf.agents.search.sample import take_samples
from oarf.agents.search.structures import Samples, Structures
from oarf.agents.search.tuner import Tuner
from oarf.agents.task import Task
from oarf.evaluation.race import Strictness, evaluate_in_time, race, runs_of
from oarf.sim.rule import Policy

TREE_EFFORT = 2.5  # the time of a tree's run over a textbook rule's
FIRST_STEP, LATER_STEP = 0.7, 0.4

# Yields whenever it could be stopped, and returns a policy.
Work = Generator[None, None, Policy]


def finish(work: Work) -> Policy:
    while True:
        try:
            next(work)
        except StopIteration as done:
            return done.value


class Searcher:
    """Every race and every generation gets runs that none before it has had."""

    def __init__(self, task: Task) -> None:
        self.task, self.evaluator, self.structures = task, task.evaluator, Structures(task)
        self.rng = np.random.default_rng([task.settings.seed, 1])
        self.runs = self.generations = self.batches_raced = 0
        self.tuner: Tuner | None = None
        self.snapshots = [(0, task.baseline)]
        self.multipliers = np.full(len(self.evaluator.objective.constraints), 0.3)
        self._sampled: dict[Policy, Samples] = {}
        self.budget, self.is_cut_short = task.budget, False
        runs = runs_of(self.evaluator, 0, 6)
        pilot = evaluate_in_time(self.evaluator, [task.baseline], runs, "tune", self.budget)
        self.most_in_shop = int(2 * pilot.peak.max() + 20)
        self.seconds_per_run = (
            TREE_EFFORT * pilot.seconds / pilot.runs / self.evaluator.workers.count
        )

    @property
    def runs_per_batch(self) -> float:
        return len(runs_of(self.evaluator, 0, 10)) / 10

    def batches(self, runs: float, policies: int) -> int:
        """How many batches each of the policies gets from so many runs."""
        return int(np.clip(runs / policies / self.runs_per_batch, 3, 200))

    def has_time(self, runs: float = 0) -> bool:
        """Whether the search may go on for so many more runs."""
        needed = runs * self.seconds_per_run
        return not self.task.stop.is_set() and self.budget.allows("learning", needed)

    def samples(self, policy: Policy) -> Samples:
        if policy not in self._sampled:
            columns, machines = self.structures.columns(policy), self.task.settings.machines
            recent = [self.task.baseline, *[*self._sampled][-3:]]
            self._sampled = {one: kept for one, kept in self._sampled.items() if one in recent}
            self._sampled[policy] = take_samples(self.evaluator, policy, columns, machines)
        return self._sampled[policy]

    def best_of(
        self, policies: Sequence[Policy], batches: int, limits: Strictness = "lenient"
    ) -> Policy:
        """Race policies on runs of their own; the first wins a tie."""
        return self.leaders(policies, batches, 1, limits)[0]

    def leaders(
        self, policies: Sequence[Policy], batches: int, count: int, limits: Strictness = "lenient"
    ) -> list[Policy]:
        policies = [*dict.fromkeys(policies)]
        if len(policies) > 1 and not self.has_time(len(policies)):
            return policies[:count]
        rounds = [(max(batches // 3, 1), 2 * count + 1), (batches - batches // 3, count)]
        best, spent = race(
            self.evaluator, policies, rounds, "race", self.batches_raced, limits, self.budget
        )
        self.batches_raced += batches
        self.runs += spent
        return [policies[at] for at in best[:count]]

    def tune(
        self,
        policy: Policy,
        generations: float,
        step: float,
        runs: float = math.inf,
        new_tuner: Callable[..., Tuner] = Tuner,
    ) -> Work:
        samples = self.samples(policy)
        trees = [rule for rule in self.structures.trees(policy) if rule.decides in samples]
        tuner = new_tuner(self.evaluator, policy, trees, samples, self.rng, step, self.multipliers)
        self.tuner, last = tuner, self.runs + runs
        while len(tuner.means) <= generations and self.runs < last:
            if not self.has_time(tuner.runs_a_step):
                self.is_cut_short = True
                yield
                break
            started = time.monotonic()
            tuner.step(runs_of(self.evaluator, self.generations, 1), self.most_in_shop)
            self.seconds_per_run = (time.monotonic() - started) / tuner.runs_a_step
            self.generations += 1
            self.runs += tuner.runs_a_step
            if self.generations % 10 == 0:
                self.snapshots.append((self.runs, tuner.policy()))
            yield
        return tuner.policy()

    def tuned_for(
        self, policy: Policy, runs: float, step: float, new_tuner: Callable[..., Tuner] = Tuner
    ) -> Policy:
        return finish(self.tune(policy, math.inf, step, runs, new_tuner))
