"""Trains one learner for one kind of decision, and keeps the best network on the way."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np
import torch

from oarf.agents.neural.agent import Agent, standing
from oarf.agents.neural.environment import Environment
from oarf.agents.neural.network import Network, device_named
from oarf.agents.neural.options import Q_LEARNERS
from oarf.agents.neural.policy_gradient import GradientLearner
from oarf.agents.neural.q_learning import QLearner
from oarf.agents.neural.rewards import repriced, reward_for
from oarf.agents.neural.saving import Checkpoint, TrainingSpec, under
from oarf.agents.neural.scorer import Scorer
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.scores import Scores

VALIDATIONS = 6  # points on the learning curve
VALIDATIONS_WITH_LIMITS = 16  # each also sets the limits' prices
VALIDATION_RUNS = (8, 64)
VALIDATION_STEPS = 30_000


class Learner(Protocol):
    """``module`` holds all that ``optimiser`` changes; ``network`` is the part that decides."""

    @property
    def network(self) -> Network: ...
    @property
    def module(self) -> torch.nn.Module: ...
    @property
    def optimiser(self) -> torch.optim.Optimizer: ...
    def learn(self, done: float) -> int: ...


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and keep it to one thread, so that results do not depend on the cores."""
    threads, state = torch.get_num_threads(), np.random.get_state()
    torch.set_num_threads(1)
    np.random.seed(seed)  # stable-baselines3 shuffles with NumPy's global generator
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        np.random.set_state(state)


def validation_runs(evaluator: Evaluator) -> int:
    return (
        int(np.clip(VALIDATION_STEPS / evaluator.steps_per_run, *VALIDATION_RUNS))
        if evaluator.is_random
        else 1
    )


class Training:
    """``agent`` takes the other decisions. Training goes on from an ``earlier`` checkpoint."""

    def __init__(
        self,
        evaluator: Evaluator,
        agent: Agent,
        spec: TrainingSpec,
        seed: int = 0,
        device: str = "cpu",
        earlier: Checkpoint | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.budget = budget or Budget()
        self.evaluator, self.agent, self.spec = evaluator, agent, spec
        self.steps, self.curve = (earlier.steps, earlier.curve) if earlier else (0, ())
        self.standing, self.seconds = (np.inf, np.inf), 0.0
        self._seed = int(np.random.SeedSequence([seed, spec.kind, self.steps]).generate_state(1)[0])
        reward = reward_for(evaluator, spec.kind, spec.form, agent.policy)
        is_ours = spec.method in Q_LEARNERS
        self.environment = Environment(
            evaluator,
            agent,
            spec.kind,
            spec.ask,
            reward,
            seed=self._seed,
            by_time=is_ours,
            budget=self.budget.part(0.15),
        )
        self.learner: Learner
        with seeded(self._seed):
            if is_ours:
                self.learner = QLearner(spec.method, self.environment, device_named(device))
            else:
                self.learner = GradientLearner(spec.method, self.environment, device_named(device))
        if earlier:
            self._restore(earlier.arrays)
            if scores := self._validate(agent):
                self.standing = standing(evaluator, scores)

    def run(
        self,
        steps: int,
        *,
        validations: int | None = None,
        watch: Callable[[float], bool] = lambda done: True,
        save: Callable[[Training], None] = lambda training: None,
    ) -> Agent:
        """Train for some more steps, or until ``watch`` returns False. Return the best agent."""
        validations = validations or (
            VALIDATIONS_WITH_LIMITS if self.evaluator.objective.constraints else VALIDATIONS
        )
        first, going = self.steps, True
        with seeded(self._seed):
            for edge in first + np.linspace(0, steps, validations + 1)[1:]:
                if self.steps >= edge or not going:
                    continue
                started = time.process_time()
                while self.steps < edge and going:
                    self.steps += self.learner.learn(self.steps / (first + steps))
                    going = watch(min((self.steps - first) / steps, 1.0))
                self.seconds += time.process_time() - started
                self._keep_if_best()
                save(self)
        return self.agent

    @property
    def best_scorer(self) -> Scorer:
        """The best network so far or, before the first validation, the one that is learning."""
        found = self.agent.scorers.get(self.spec.kind)
        return found or Scorer(self.spec.ask, self.learner.network.arrays())

    def checkpoint(self) -> Checkpoint:
        """The replay memory is left out: it fills again within a few seconds."""
        arrays = {"prices": self.environment.prices}
        arrays |= {f"scales/{name}": one for name, one in self.environment.scales.items()}
        for name, tensor in self.learner.module.state_dict().items():
            arrays[f"weights/{name}"] = tensor.cpu().numpy().copy()
        for number, moments in self.learner.optimiser.state_dict()["state"].items():
            arrays |= {
                f"moments/{number}/{n}": one.cpu().numpy().copy() for n, one in moments.items()
            }
        return Checkpoint(self.spec, self.steps, self.curve, arrays)

    def _restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.environment.prices = arrays["prices"]
        self.environment.use_scales(under("scales", arrays))
        self.learner.module.load_state_dict(_tensors(under("weights", arrays)))
        state = self.learner.optimiser.state_dict()
        for name, tensor in _tensors(under("moments", arrays)).items():
            number, moment = name.split("/")
            state["state"].setdefault(int(number), {})[moment] = tensor
        self.learner.optimiser.load_state_dict(state)

    def _validate(self, agent: Agent) -> Scores | None:
        runs = validation_runs(self.evaluator)
        return agent.validate(self.evaluator, runs, "validate", self.budget.part(0.4))

    def _keep_if_best(self) -> None:
        scorer = Scorer(self.spec.ask, self.learner.network.arrays())
        scores = self._validate(agent := self.agent.using(self.spec.kind, scorer))
        if scores is None:  # No time to validate: use it unless an earlier one was validated.
            self.agent = (
                self.agent if self.curve and self.spec.kind in self.agent.scorers else agent
            )
            return
        reached = standing(self.evaluator, scores)
        self.curve += ((self.steps, reached[1]),)
        if reached <= self.standing:
            self.agent, self.standing = agent, reached
        self.environment.prices = repriced(
            self.environment.prices, self.evaluator, scores.excess[0]
        )


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(one) for name, one in arrays.items()}
