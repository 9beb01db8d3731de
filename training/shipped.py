"""Trains a shipped rule with the search's tuner, on a new generated shop for each run.

python -m training.shipped NAME GENERATIONS [--go-on] [--care N] [--seed N]
"""

import zlib

import click
import numpy as np

from oarf.agents import shipped
from oarf.agents.search.pruning import pruned, rounded
from oarf.agents.search.sample import take_samples
from oarf.agents.search.tuner import Tuner
from oarf.evaluation.evaluator import Evaluator, Scenarios
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.rule import Policy
from oarf.sim.scenario import draw
from oarf.sim.wording import policy_text
from training import shops
from training.initial_rules import INITIAL_RULES

MOST_TERMS = 20
GOALS = {
    "makespan": (shops.job_shop, Measure("Makespan")),
    "flexible-makespan": (shops.flexible_job_shop, Measure("Makespan")),
    "tardiness": (shops.dynamic_job_shop, Measure("Tardiness", weighted_by="OrderWeight")),
    "busy-tardiness": (shops.busy_job_shop, Measure("Tardiness", weighted_by="OrderWeight")),
    "maximum-tardiness": (shops.busy_job_shop, Measure("Tardiness", "Maximum")),
    "flow-time": (shops.dynamic_job_shop, Measure("FlowTime")),
}


class ManyShops(Scenarios):
    def __init__(self, generate, seed):
        self.generate = generate
        # A program is packed for one shop, and serves any other that has no more machines.
        samples = (generate(np.random.default_rng([seed, at])) for at in range(150))
        super().__init__(max(samples, key=lambda shop: len(shop.machines)), seed)

    def draw(self, purpose, run):
        rng = np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), run])
        return draw(self.generate(rng), self.seed, run, purpose)


def samples_of(evaluator, policy):
    return take_samples(evaluator, policy, {rule.decides: rule.inputs for rule in policy.rules})


def train(evaluator, policy, generations, fixed_orders, care):
    """Tune in four stages, and prune between them."""
    rng, first = np.random.default_rng(evaluator.seed), 0
    # One fixed list of orders says far less about a rule than a long run does.
    step, runs = (1.2, 32) if fixed_orders else (0.6, 1)
    runs *= care
    for spare, share in ((99, 1), (3, 1), (0, 1), (0, 0.7)):
        samples = samples_of(evaluator, policy)
        rules = tuple(pruned(r, samples[r.decides], MOST_TERMS + spare) for r in policy.rules)
        tuner = Tuner(evaluator, Policy("", rules), rules, samples, rng, share * step, np.zeros(0))
        for _ in range(generations // 4):
            tuner.step(range(first, first + runs), 400)
            first += runs
        policy = tuner.policy()
        yield policy


@click.command()
@click.argument("name", type=click.Choice([*GOALS]))
@click.argument("generations", type=int)
@click.option(
    "--go-on", is_flag=True, help="Start from the shipped rule, not from its initial rule."
)
@click.option("--care", default=1, help="So many times the runs for each generation.")
@click.option("--seed", default=0)
def main(name, generations, go_on, care, seed):
    generate, measure = GOALS[name]
    scenarios = ManyShops(generate, seed)
    evaluator = Evaluator(scenarios.shop, Objective((Cost(measure),)), seed)
    evaluator.scenarios, evaluator.is_random = scenarios, True
    start = (
        shipped.rescaled(shipped.read(name), shops.STEP, shops.WEIGHT)
        if go_on
        else INITIAL_RULES[name]
    )
    fixed_orders = scenarios.shop.orders is not None
    runs = 400 if fixed_orders else 60
    before = evaluator.evaluate([start], runs, "watch").objective + 1
    for policy in train(evaluator, start, generations, fixed_orders, care):
        after = evaluator.evaluate([policy], runs, "watch").objective + 1
        print(
            f"{policy.size} terms: {np.exp(np.log(after / before).mean()):.4f} of the start",
            flush=True,
        )
    samples = samples_of(evaluator, policy)
    policy = Policy(name, tuple(rounded(rule, samples[rule.decides]) for rule in policy.rules))
    print(policy_text(policy))
    shipped.write(name, shipped.rescaled(policy, 1 / shops.STEP, 1 / shops.WEIGHT))


if __name__ == "__main__":
    main()
