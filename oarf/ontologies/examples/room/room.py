"""Trains an agent to heat the room of ``room.ttl``, and again once energy matters most.

It needs Stable-Baselines3: ``pip install ".[neural]"``.
"""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3 import PPO

from oarf.gym import DerivedReward

ONTOLOGY = Path(__file__).with_name("room.ttl")


class Room(gymnasium.Env):
    """A day in hours. The heater is off or on, and the room has no reward of its own."""

    observation_space = gymnasium.spaces.Box(-5, 5, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.hour, self.temperature = 0, self.np_random.uniform(8, 16)
        return self.seen(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        power, people = 2.0 * action, self.people(self.hour)
        self.temperature += 0.6 * (10 + 6 * power - self.temperature)
        self.hour += 1
        readings = {"Temperature": self.temperature, "Power": power, "People": people}
        return self.seen(), 0.0, self.hour == 24, False, readings

    def people(self, hour: int) -> int:
        return 3 * (8 <= hour < 18)

    def seen(self) -> np.ndarray:
        return np.array([(self.temperature - 16) / 4, self.people(self.hour) - 1.5], np.float32)


def heated_hours(env: gymnasium.Env) -> list[int]:
    """Train an agent, and return the hours of a day in which it heats."""
    agent = PPO(
        "MlpPolicy", env, learning_rate=0.01, n_steps=240, batch_size=240, gamma=0.5, seed=0
    )
    agent.learn(2400)
    observation, hours = env.reset(seed=1)[0], []
    for hour in range(24):
        action = agent.predict(observation, deterministic=True)[0]
        observation = env.step(action)[0]
        hours += [hour] * int(action)
    return hours


def main() -> tuple[list[int], list[int]]:
    env = DerivedReward(Room(), ONTOLOGY, lambda observation, info: info)
    as_stated = heated_hours(env)
    env.add_statements(":energy oarf:importance oarf:Highest .")
    return as_stated, heated_hours(env)


if __name__ == "__main__":
    print("It heats in the hours {}.\nOnce energy matters most: {}.".format(*main()))
