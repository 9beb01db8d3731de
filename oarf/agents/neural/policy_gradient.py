"""PPO and TRPO from stable-baselines3, with one scorer that all the candidates share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import TRPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from oarf.agents.neural.environment import STATE, Environment
from oarf.agents.neural.network import Batch, Network, head
from oarf.agents.neural.scorer import WIDTH, encode, score

MASKED = -1e8  # with −inf, TRPO's divergence is not a number and it learns nothing
MOST_SHOWN = 48
LEARNING_RATE = 3e-3


class Padded(VecEnv):
    """The library wants observations of one size: the state, the count, then ``shown`` rows.

    A decision with more candidates shows a random sample of them. That holds only in training.
    """

    def __init__(self, environment: Environment) -> None:
        self.environment, seen = environment, environment.seen
        self.shown, self.inputs = int(min(seen.counts.max(), MOST_SHOWN)), seen.rows.shape[1]
        size = STATE + 1 + self.shown * self.inputs
        box = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        super().__init__(len(environment), box, spaces.Discrete(self.shown))
        self._infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]

    def reset(self) -> np.ndarray:
        observation = self.environment.observation
        candidates, slots = observation.candidates, np.arange(self.shown)
        self._candidate = np.minimum(slots, candidates.counts[:, None] - 1)
        for run in np.flatnonzero(candidates.counts > self.shown):
            order = self.environment.random.permutation(candidates.counts[run])
            self._candidate[run] = order[: self.shown]
        rows = candidates.rows.take(candidates.starts[:, None] + self._candidate, axis=0)
        counts = np.minimum(candidates.counts, self.shown)[:, None]
        parts = (observation.state, counts, rows.reshape(self.num_envs, -1))
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def step_async(self, actions: np.ndarray) -> None:
        self._choices = self._candidate[np.arange(self.num_envs), actions]

    def step_wait(self) -> Any:
        outcome = self.environment.step(self._choices)
        rewards = self.environment.rewards(outcome.costs)
        return self.reset(), rewards, outcome.discount == 0, self._infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def _unused(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError("The runs are not separate environments.")

    close = set_attr = env_method = env_is_wrapped = _unused


class Heads(nn.Module):
    """Gives the library masked scores as the actor's code, and a value as the critic's."""

    latent_dim_vf = 1

    def __init__(self, shown: int, rows: np.ndarray) -> None:
        super().__init__()
        self.latent_dim_pi, self.inputs = shown, rows.shape[1]
        self.network = Network(rows, compares=False)
        # TRPO tells the critic's weights by the word "value" in their names.
        self.value_encoder, self.value = Network(rows, compares=False), head(WIDTH + STATE)

    def _unpad(self, observations: Tensor) -> tuple[Batch, Tensor]:
        counts = observations[:, STATE]
        real = torch.arange(self.latent_dim_pi, device=counts.device) < counts[:, None]
        owners, slots = real.nonzero(as_tuple=True)
        rows = observations[:, STATE + 1 :].unflatten(1, (-1, self.inputs))[owners, slots]
        return Batch(rows, owners, counts[:, None]), slots

    def _act(self, batch: Batch, slots: Tensor) -> Tensor:
        masked = batch.rows.new_full((len(batch.counts), self.latent_dim_pi), MASKED)
        scores = score(self.network, batch, encode(self.network, batch.rows))
        return masked.index_put((batch.owners, slots), scores)

    def _judge(self, batch: Batch, observations: Tensor) -> Tensor:
        summary = batch.means(encode(self.value_encoder, batch.rows))
        return self.value(torch.cat([summary, observations[:, :STATE]], 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        batch, slots = self._unpad(observations)
        return self._act(batch, slots), self._judge(batch, observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self._act(*self._unpad(observations))

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self._judge(self._unpad(observations)[0], observations)


class SharedScorerPolicy(ActorCriticPolicy):
    def __init__(self, *spaces_and_rate: Any, heads: Heads, **options: Any) -> None:
        super().__init__(*spaces_and_rate, **options)
        self.mlp_extractor = heads  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-5, fused=True)


class GradientLearner:
    """The library discounts by step, so each step is taken to last the mean time."""

    by_time = False

    def __init__(self, method: str, environment: Environment, device: torch.device) -> None:
        self._done, padded = 0.0, Padded(environment)
        heads = Heads(padded.shown, environment.seen.rows)
        common: dict[str, Any] = {
            "policy": SharedScorerPolicy,
            "policy_kwargs": {"heads": heads, "net_arch": []},
            "env": padded,
            "learning_rate": lambda _: LEARNING_RATE * max(1 - self._done, 0.05),
            "batch_size": 512,
            "gamma": math.exp(-environment.mean_gap / environment.lookahead),
            "gae_lambda": math.exp(-environment.mean_gap / environment.memory),
            "device": device,
        }
        self._model: PPO | TRPO
        if method == "ppo":
            self._model = PPO(n_steps=64, n_epochs=3, ent_coef=0.002, max_grad_norm=5, **common)
        else:
            self._model = TRPO(
                n_steps=64, n_critic_updates=3, cg_max_steps=6, target_kl=0.02, **common
            )
        self._model.set_logger(Logger(None, []))
        self.module, self.optimiser = self._model.policy, self._model.policy.optimizer
        self.network = heads.network

    def learn(self, done: float) -> int:
        """Take some steps and learn from them, when the share ``done`` of training has passed."""
        self._done, steps = done, self._model.n_steps * self._model.n_envs
        self._model.learn(steps, log_interval=None)  # type: ignore[arg-type]
        return steps
