"""How often a whole search claims a gain that cannot exist: python -m benchmarks.claims [SEEDS]"""

import sys
from collections import Counter

from oarf.agents.learning import learn
from oarf.agents.task import Settings
from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.shop import Alternative, Machine, Product, Shop, Source, Step
from oarf.sim.textbook import textbook

# Rules see a planned 8 for every order, so none can do better than chance, though runs differ.
STEP = Step("cut", 1, (Alternative("saw", distribution("exponential(8)"), planned=8),))
SHOP = Shop(
    "blind",
    (Machine("saw"),),
    products=(
        Product(
            "plank", (STEP,), weight=distribution("integers(1, 5)"), due_factor=distribution(4)
        ),
    ),
    sources=(Source("sales", ("plank",), distribution("exponential(10)")),),
    horizon=600,
)
FLOW_TIME = Objective((Cost(Measure("FlowTime")),))


def verdicts(seeds, **budget):
    """Count each verdict with the rule that it names."""
    found = (learn(SHOP, FLOW_TIME, textbook("FIFO"), Settings(seed=s, **budget)) for s in seeds)
    return Counter((one.verdict, one.recommended) for _, one in found)


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    for (verdict, rule), count in verdicts(seeds, runs=5000).most_common():
        print(f"{count:4} × {verdict}: use {rule}")
