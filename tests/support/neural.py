"""Shops whose best rule is known, and short ways to learn on them."""

import numpy as np

from oarf.agents.neural.method import NeuralLearning
from oarf.agents.neural.scorer import Scorer, shapes
from oarf.agents.task import Settings, Task
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.workers import threads
from oarf.sim.distributions import constant, parse_distribution
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input
from oarf.sim.shop import Alternative, Machine, Product, Shop, Source, Step
from oarf.sim.shop_statistics import shop_statistics
from oarf.sim.textbook import textbook
from tests.support.small_shops import FLOW_TIME

FIFO = textbook("FIFO")


def batch_shop(orders=9, takes="choice(1: 30%, 3: 40%, 8: 30%)"):
    """One machine, and all orders at once. The shortest first gives the least flow time."""
    step = Step("cut", 1, (Alternative("saw", parse_distribution(takes)),))
    source = Source("sales", ("part",), constant(10_000), orders_at_once=constant(orders))
    part = Product("part", (step,), due_factor=constant(2))
    return Shop(
        "batch", (Machine("saw"),), products=(part,), sources=(source,), orders_per_run=orders
    )


def evaluator_of(shop, objective=FLOW_TIME):
    return Evaluator(shop, objective, workers=threads(1))


def task_of(evaluator, method="dqn", baseline=FIFO, machines=(), inputs=(), **options):
    settings = Settings(method, machines=machines, inputs=inputs, options=options)
    return Task(evaluator, settings, shop_statistics(evaluator.shop).decisions, baseline)


def trained(*arguments, **options):
    learning = NeuralLearning(task_of(*arguments, **options))
    learning.train()
    return learning


def linear_scorer(machines=(), **coefficients):
    """A network made by hand, which scores a candidate as a sum of its raw inputs."""
    count = len(coefficients)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes(count, False).items()}
    weights["deviation"][:] = 1000
    weights["first"][:, 0] = [*coefficients.values()]
    weights["first_bias"][0] = weights["second"][0, 0] = weights["score"][0] = 1
    return Scorer(Ask(tuple(map(Input, coefficients)), machines), weights)
