"""A SimPy model of your own, with one press, that calls the gear shop's rule and reward.

oarf init gears --example gear-shop
python own_model.py gears/shop.ttl
"""

import random
import sys
from dataclasses import dataclass

import simpy

import oarf

ORDERS, GAP = 500, 60


@dataclass
class Order:
    name: int
    release: float
    duration: float
    due: float
    weight: float
    started: float | None = None

    def values(self, now):
        """The properties that the rules below and the reward read; see ``dispatcher.needs``."""
        return {
            "Duration": self.duration,
            "OrderWeight": self.weight,
            "ReleaseDate": self.release,
            "DueDate": self.due,
            "StepDueDate": self.due,
            "TimeUntilDue": self.due - now,
            "WaitingTime": (now if self.started is None else self.started) - self.release,
        }


def simulate(dispatcher, ledger):
    env, rng = simpy.Environment(), random.Random(1)
    waiting, orders, rewards = simpy.Container(env), [], []

    def account(*finished):
        now = {order.name: order.values(env.now) for order in orders}
        rewards.append(ledger.reward(env.now, now, finished=finished, shop={"MachinesDown": 0}))

    def sales():
        for name in range(ORDERS):
            yield env.timeout(rng.expovariate(1 / GAP))
            duration, weight = rng.uniform(10, 90), rng.choice([1, 1, 1, 4])
            orders.append(Order(name, env.now, duration, env.now + 4 * duration, weight))
            account()
            waiting.put(1)

    def press():
        while True:
            yield waiting.get(1)
            candidates = [order.values(env.now) for order in orders]
            order = orders[dispatcher.choose(candidates, shared={"Clock": env.now})]
            order.started = env.now
            yield env.timeout(order.duration)
            account(order.name)
            orders.remove(order)

    env.process(sales())
    env.process(press())
    env.run()
    return -sum(rewards)


project = oarf.load(sys.argv[1])
for rule in ("FIFO", "EDD", "WMOD"):
    dispatcher = project.dispatcher(rule)
    objective = simulate(dispatcher, project.ledger(orders=ORDERS, window=ORDERS * GAP))
    print(
        f"{rule:5} objective {objective:5.2f}, reading {', '.join(dispatcher.needs) or 'nothing'}"
    )
