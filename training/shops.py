"""Generated shops to train on. No benchmark instance or example shop is among them.

In each the mean step is about ``STEP`` and the mean weight about ``WEIGHT``.
"""

import numpy as np

from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.orders import Order, OrderStep, orders_of
from oarf.sim.shop import Alternative, Machine, Product, Shop, Source

STEP = 50.0
WEIGHT = 2.2


def _machines(count):
    return tuple(Machine(f"M{at}") for at in range(count))


def job_shop(rng):
    """Every order is there at the start, and visits each machine once."""
    machines = int(rng.integers(10, 23))
    jobs = int(machines * rng.choice([1, 1.2, 1.5, 2, 3]))
    orders = (
        Order(f"J{job}", [(f"M{at}", rng.integers(1, 100)) for at in rng.permutation(machines)])
        for job in range(jobs)
    )
    return Shop("generated", _machines(machines), orders=orders_of(orders))


def flexible_job_shop(rng):
    """As a job shop, but a step has up to six alternatives, each with its own duration."""
    machines, jobs = int(rng.integers(4, 16)), int(rng.integers(10, 26))
    choices, shortest = int(rng.integers(2, min(machines, 6) + 1)), int(rng.choice([5, 5, 20, 35]))
    fewest = int(rng.integers(3, 12))
    # In real shops some machines are asked for more often than others.
    favour = rng.dirichlet(np.full(machines, rng.choice([2, 8, 50])))

    def step():
        able = rng.choice(machines, rng.integers(1, choices + 1), replace=False, p=favour)
        return OrderStep(
            {f"M{at}": 5 * rng.integers(shortest // 5, 21 - shortest // 5) for at in able}
        )

    orders = (
        Order(f"J{job}", [step() for _ in range(rng.integers(fewest, fewest + 5))])
        for job in range(jobs)
    )
    return Shop("generated", _machines(machines), orders=orders_of(orders))


def dynamic_job_shop(rng, loads=(0.82, 0.94)):
    """Orders come at random, on random routes, to a shop of any size, load and tightness."""
    machines = int(rng.integers(6, 15))
    fewest, most = int(rng.integers(1, 4)), int(rng.integers(5, machines + 1))
    tightness, load = rng.uniform(2.5, 5), rng.uniform(*loads)
    takes = rng.choice(["uniform(3, 97)", "triangular(5, 25, 120)", "gamma(2.5, 20)"])
    weights = rng.choice(["choice(1: 50%, 2: 30%, 5: 20%)", "integers(1, 4)", "uniform(1, 3)"])
    product = Product(
        "job",
        random_steps=distribution(f"integers({fewest}, {most})"),
        random_step=Alternative("", distribution(takes)),
        weight=distribution(weights),
        due_factor=distribution(f"uniform({0.85 * tightness}, {1.15 * tightness})"),
    )
    gap = (fewest + most) / 2 * STEP / machines / load
    source = Source("sales", ("job",), distribution(f"exponential({gap})"))
    return Shop(
        "generated",
        _machines(machines),
        products=(product,),
        sources=(source,),
        orders_per_run=2000,
    )


def busy_job_shop(rng):
    return dynamic_job_shop(rng, loads=(0.92, 0.97))
