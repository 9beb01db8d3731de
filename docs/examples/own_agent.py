"""An agent of your own takes the gear shop's sequencing decisions through Gymnasium.

oarf init gears --example gear-shop
python own_agent.py gears/shop.ttl
"""

import sys

import gymnasium
import numpy as np

import oarf.gym  # noqa: F401  (registers oarf/Shop-v0)

inputs = ["Duration", "OrderWeight"]
env = gymnasium.make("oarf/Shop-v0", shop=sys.argv[1], decides="Sequencing", inputs=inputs)


def current_rule(observation, info):
    return info["suggested"]


def shortest_for_its_weight(observation, info):
    _, duration, weight = observation[env.action_masks()].T
    return np.argmin(duration / weight)


for agent in (current_rule, shortest_for_its_weight):
    observation, info = env.reset(seed=1)
    total, ended = 0.0, False
    while not ended:
        observation, reward, ended, _, info = env.step(agent(observation, info))
        total += reward
    print(f"{agent.__name__}: rewards {total:.2f}, objective {info['objective']:.2f}")
