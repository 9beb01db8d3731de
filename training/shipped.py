"""Trains a shipped rule with the default search, on a new generated shop for each run.

python -m training.shipped NAME RUNS [--go-on]
"""

import zlib
from functools import lru_cache

import click
import numpy as np

from oarf.agents import shipped
from oarf.agents.bench import Bench, Worlds
from oarf.agents.rivals import best_textbook
from oarf.agents.search import search
from oarf.agents.task import Settings, Task
from oarf.sim.figures import figures
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.wording import policy_text
from oarf.sim.world import draw
from training import shops

GOALS = {
    "makespan": (shops.job_shop, Measure("Makespan")),
    "flexible-makespan": (shops.flexible_job_shop, Measure("Makespan")),
    "tardiness": (shops.dynamic_job_shop, Measure("Tardiness", weighted_by="OrderWeight")),
    "maximum-tardiness": (shops.dynamic_job_shop, Measure("Tardiness", "Maximum")),
    "flow-time": (shops.dynamic_job_shop, Measure("FlowTime")),
}


class ManyShops(Worlds):
    def __init__(self, generate, seed):
        self.generate = generate
        samples = [generate(np.random.default_rng([seed, at])) for at in range(200)]
        # A program is packed for one shop, and serves any other that has no more machines.
        most = max(len(shop.machines) for shop in samples)
        largest = (shop for shop in samples if len(shop.machines) == most)
        super().__init__(min(largest, key=lambda shop: abs(figures(shop).mean_step - shops.STEP)), seed)

    @lru_cache(maxsize=600)  # noqa: B019
    def _shop(self, purpose, run):
        return self.generate(np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), run]))

    def draw(self, purpose, run):
        return draw(self._shop(purpose, run), self.seed, run, purpose)


def bench_for(name, seed):
    generate, measure = GOALS[name]
    worlds = ManyShops(generate, seed)
    bench = Bench(worlds.shop, Objective((Cost(measure),)), seed)
    bench.worlds, bench.is_random = worlds, True
    return bench


@click.command()
@click.argument("name", type=click.Choice([*GOALS]))
@click.argument("runs", type=int)
@click.option("--go-on", is_flag=True, help="Start from the shipped rule.")
@click.option("--seed", default=0)
def main(name, runs, go_on, seed):
    bench = bench_for(name, seed)
    rival = best_textbook(bench)
    starts = (shipped.shipped(name, bench.shop),) if go_on else ()
    settings = Settings(runs=runs, seed=seed, options={"shipped": False})
    policy = search(Task(bench, settings, figures(bench.shop).decisions, rival, starts)).policy
    objective = bench.evaluate([policy, rival, *starts], 200, "test").objective
    print(policy_text(policy))
    print(f"Mean ratio to {rival.name}:", np.exp(np.log(objective + 1).mean(1) - np.log(objective[1] + 1).mean()))
    shipped.write(name, shipped.rescaled(policy, 1 / float(f"{figures(bench.shop).mean_step:.2g}")))


if __name__ == "__main__":
    main()
