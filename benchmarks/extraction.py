"""The size and the profit of the tree that is extracted from a DQN in each bakery.

python -m benchmarks.extraction [FOLDER] keeps the networks in a folder, and trains them only once.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import oarf
from oarf.agents.neural.extraction import Extraction
from oarf.agents.neural.method import NeuralLearning
from oarf.agents.neural.saving import load
from oarf.agents.task import Settings, Task
from oarf.evaluation.baselines import tuned
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.paired import PairedRuns
from oarf.sim.decisions import Decision
from oarf.sim.textbook import textbook

STEPS, SEEDS, DAYS = 500_000, (11, 12, 13), 1000
KIND = Decision.PRODUCTION


def measure(folder: Path) -> None:
    if not (folder / "shop.ttl").exists():
        oarf.init(folder, f"bakery-{folder.name}")
    project = oarf.load(folder / "shop.ttl")
    shop, objective, path = project.shop, project.objective, project.store.network_path
    if not path.exists():
        evaluator = Evaluator(shop, objective)
        settings = Settings("dqn", decisions=(KIND,), options={"steps": STEPS, "network": path})
        baseline = tuned(evaluator, textbook("PositionThreshold"))
        NeuralLearning(Task(evaluator, settings, (KIND,), baseline)).train()
    network, runs = load(path)[0], PairedRuns(Evaluator(shop, objective))
    for seed in SEEDS:
        tree = Extraction(Evaluator(shop, objective, seed), network, KIND).best_tree()
        policy = network.following(tree.rule).policy
        runs.run([network, policy], DAYS)
        terms = sum(len(branch.terms) for branch in tree.rule.branches)
        # The examples' objective is minus the profit.
        profit, networks = -runs.mean(policy), -runs.mean(network)
        print(
            f"bakery-{folder.name}, seed {seed}: {tree.leaves} leaves with {terms} terms, a profit "
            f"of {profit:.1f} against the network's {networks:.1f} ({profit / networks - 1:+.1%})"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in "abc":
            measure(Path(sys.argv[1] if sys.argv[1:] else scratch, name))
