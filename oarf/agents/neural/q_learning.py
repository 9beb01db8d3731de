"""Fitted Q, DQN, Double DQN and Dueling DQN: one learner, with a switch for each."""

from __future__ import annotations

import copy
from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from oarf.agents.neural.candidates import Candidates, joined
from oarf.agents.neural.environment import STATE, Environment
from oarf.agents.neural.network import Network, head
from oarf.agents.neural.scorer import WIDTH, Scorer, encode, score

ROLLOUT = 32  # steps of every run that are remembered together
MEMORY, MOST_CELLS = 32, 15_000_000  # rollouts, and the inputs of all their candidates
REPLAYS = 4  # how often a step is learned from, on average
FITTED_AT_ONCE = 3  # rollouts
BATCH = 256
LEARNING_RATE = 3e-3
LEAST_EXPLORED = 0.1  # the share of choices that stay random
TARGET_LAG = 2  # rollouts between copies to the target network


@dataclass(frozen=True)
class Rollout:
    """Arrays have a row for each step and a column for each run; observations have one more."""

    candidates: Candidates
    states: np.ndarray
    choices: np.ndarray
    costs: np.ndarray
    discounts: np.ndarray
    traces: np.ndarray


class QFunction(nn.Module):
    """The value of each choice: the network's score, plus a part that all the candidates share."""

    def __init__(self, network: Network, dueling: bool) -> None:
        super().__init__()
        self.network, self.dueling = network, dueling
        self.shared = head(STATE + dueling * WIDTH)

    def forward(self, candidates: Candidates, states: np.ndarray) -> Tensor:
        batch, state = self.network.batch(candidates), self.network.tensor(states)
        codes = encode(self.network, batch.rows)
        scores = score(self.network, batch, codes)[:, None]
        if self.dueling:
            shared = self.shared(torch.cat([state, batch.means(codes)], 1)) - batch.means(scores)
        else:
            shared = self.shared(state)
        return (scores + batch.spread(shared))[:, 0]

    @torch.inference_mode()
    def of(self, rollout: Rollout) -> np.ndarray:
        return self(rollout.candidates, rollout.states).cpu().numpy()


class QLearner:
    """Learns from λ-returns, which carry a cost back over many decisions at once.

    Only real candidates are ever scored, so no mask is needed. Fitted Q has no target network: it
    gathers several rollouts, works out their returns and those of a sample of its memory, and
    fits the network to them.
    """

    by_time = True

    def __init__(
        self, method: str, environment: Environment, device: torch.device, compares: bool = True
    ) -> None:
        self.method, self.environment = method, environment
        self.network = Network(environment.seen.rows, compares)
        self.module = QFunction(self.network, method == "dueling-dqn").to(device)
        self.optimiser = torch.optim.Adam(self.module.parameters(), fused=True)
        self._target = self.module
        self._memory: deque[Rollout] = deque(maxlen=MEMORY)
        self._stretches = 0

    def learn(self, done: float) -> int:
        """Take some steps and learn from them, when the share ``done`` of training has passed."""
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * max(1 - done, 0.03)
        fitted = self.method == "fitted-q"
        if not fitted and self._stretches % TARGET_LAG == 0:
            self._target = copy.deepcopy(self.module)
        gathered = FITTED_AT_ONCE if fitted else 1
        for _ in range(gathered):
            self._memory.append(self._gather(exploring=max(1 - 2.5 * done, LEAST_EXPLORED)))
        self._stretches += gathered
        while len(self._memory) > gathered and self._cells() > MOST_CELLS:
            self._memory.popleft()
        older = self.environment.random.integers(len(self._memory), size=gathered * (REPLAYS - 1))
        self._fit([self._memory[at] for at in (*range(-gathered, 0), *older)])
        return gathered * ROLLOUT * len(self.environment)

    def _cells(self) -> int:
        return sum(rollout.candidates.rows.size for rollout in self._memory)

    def _gather(self, exploring: float) -> Rollout:
        environment, random = self.environment, self.environment.random
        scorer = Scorer(environment.ask, self.network.arrays())
        seen, steps = [environment.observation], []
        for _ in range(ROLLOUT):
            candidates = seen[-1].candidates
            explored = random.random(len(candidates)) < exploring
            choices = np.where(
                explored, random.integers(candidates.counts), scorer.choose(candidates)
            )
            outcome = environment.step(choices)
            steps.append((choices, outcome.costs, outcome.discount, outcome.trace))
            seen.append(environment.observation)
        return Rollout(
            joined([one.candidates for one in seen]),
            np.concatenate([one.state for one in seen]),
            *map(np.array, zip(*steps, strict=True)),
        )

    def _returns(self, rollout: Rollout) -> np.ndarray:
        candidates, values = rollout.candidates, self._target.of(rollout)
        # Double Q-learning lets one network choose and the other value the choice.
        chooser = self.module.of(rollout) if self.method == "double-dqn" else values
        best = values[candidates.starts + candidates.best(chooser)].reshape(ROLLOUT + 1, -1)
        rewards = self.environment.rewards(rollout.costs)
        return lambda_returns(rewards, rollout.discounts, rollout.traces, best[1:]).ravel()

    def _fit(self, rollouts: list[Rollout]) -> None:
        candidates = joined([one.candidates for one in rollouts])
        states = np.concatenate([one.states for one in rollouts])
        choices = np.concatenate([one.choices.ravel() for one in rollouts])
        returns = np.concatenate([self._returns(one) for one in rollouts]).astype(np.float32)
        runs, tensor = len(self.environment), self.network.tensor
        for steps in self.environment.random.permutation(len(choices)).reshape(-1, BATCH):
            decisions = steps + steps // (ROLLOUT * runs) * runs
            batch = candidates.take(decisions)
            values = self.module(batch, states[decisions])
            chosen = values.index_select(0, tensor(batch.starts + choices[steps]))
            self.optimiser.zero_grad()
            nn.functional.mse_loss(chosen, tensor(returns[steps])).backward()
            self.optimiser.step()


def lambda_returns(
    rewards: np.ndarray, discounts: np.ndarray, traces: np.ndarray, best_next: np.ndarray
) -> np.ndarray:
    """Peng's Q(λ): a blend of what did follow each step and the best value of the next decision.

    A maximum over noisy values is too high. One-step targets add that error at every decision,
    and so come to favour long queues, which bring more decisions; here it enters by the time.
    """
    returns, later = np.empty(rewards.shape), best_next[-1]
    for at in reversed(range(len(rewards))):
        blend = traces[at] * later + (1 - traces[at]) * best_next[at]
        later = returns[at] = rewards[at] + discounts[at] * blend
    return returns
