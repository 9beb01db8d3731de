"""Körner, Pasterk, Stadler and Zeh (2025): does a tree taken from DQN beat threshold rules?"""

from __future__ import annotations

from typing import Any

from matplotlib.figure import Figure

from experiments.common import (
    OURS,
    PAPER,
    RIVAL,
    Experiment,
    Lab,
    Results,
    evaluator_of,
    interval,
    percent,
    plus_minus,
    searched,
    table,
    trained,
)
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.extraction import PURITIES, ROUNDS, Extraction, smallest_good
from oarf.evaluation.baselines import tuned
from oarf.sim.decisions import Decision
from oarf.sim.textbook import textbook

PAPER_TREES = {"A": "45.74, 62 leaves", "B": "80.05, 48 constraints", "C": "138.04, 3 constraints"}
THRESHOLDS = {
    "Threshold on stock": "StockThreshold",
    "Threshold on stock, raised early in the day": "TimedThreshold",
    "Threshold on stock plus work in progress": "PositionThreshold",
}
PRUNED = "Pruned tree"
TREES = {  # the most leaves, and the purities to prune at
    "Extracted tree": (256, (1.0,)),
    PRUNED: (62, PURITIES),
    "16 leaves": (16, (1.0,)),
}


def scenario(lab: Lab, name: str) -> dict[str, Any]:
    evaluator = evaluator_of(lab.example(f"bakery-{name.lower()}"))
    # As in the paper, only production is chosen: every queue is first in, first out.
    only, runs = (Decision.PRODUCTION,), lab.size(1000, 5)
    agents = {label: Agent(tuned(evaluator, textbook(rule))) for label, rule in THRESHOLDS.items()}
    sizes = {label: agent.policy.name for label, agent in agents.items()}
    baseline = [*agents.values()][-1].policy
    course = trained(evaluator, baseline, "dqn", only, steps=lab.size(500_000, 1))
    agents["DQN"] = course.agent
    extraction = Extraction(evaluator, course.agent, Decision.PRODUCTION)
    for label, (leaves, purities) in TREES.items():
        rounds = lab.size(ROUNDS if leaves < 100 else 3, 1)
        tree = smallest_good(extraction.trees(lab.size(leaves, 4), purities, rounds))
        agents[label] = course.agent.following(tree.rule)
        sizes[label] = f"{tree.leaves} leaves, agrees {extraction.agreement(tree.rule):.0%}"
    agents["Our search"] = Agent(searched(evaluator, baseline, lab.size(60_000, 1), only))
    sizes["Our search"] = f"{agents['Our search'].policy.size} terms"
    # The examples' objective is minus the profit.
    profits = {
        label: -one.evaluate(evaluator, runs, "test").objective[0] for label, one in agents.items()
    }
    return {
        "curve": [(steps, -cost) for steps, cost in course.checkpoints[Decision.PRODUCTION].curve],
        "sizes": sizes,
        "profits": {label: interval(profit) for label, profit in profits.items()},
    }


def run(lab: Lab) -> None:
    for name in lab.size("ABC", "A"):
        lab.once(name, scenario, lab, name)


def tables(results: Results) -> list[str]:
    def cell(result: dict[str, Any], label: str) -> str:
        size = result["sizes"].get(label)
        return plus_minus(result["profits"][label]) + (f" ({size})" if size else "")

    found = [*results.values()]
    rows = [(label, *(cell(one, label) for one in found)) for label in found[0]["profits"]]
    gaps = (percent(one["profits"][PRUNED][0] / one["profits"]["DQN"][0] - 1, 1) for one in found)
    rows += [("Pruned tree against its network", *gaps)]
    rows += [("The paper's pruned tree", *(PAPER_TREES[name] for name in results))]
    return [table(("Profit a day", *results), rows)]


def plot(results: Results, figure: Figure) -> None:
    lines = {
        "Threshold on stock, raised early in the day": (RIVAL, "--"),
        PRUNED: (PAPER, "--"),
        "Our search": (OURS, "-"),
    }
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (name, result) in zip(panels, results.items(), strict=True):
        steps, profits = zip(*result["curve"], strict=True)
        axes.plot(
            [one / 1000 for one in steps], profits, "o-", color=PAPER, label="DQN in training"
        )
        for label, (colour, style) in lines.items():
            axes.axhline(result["profits"][label][0], color=colour, linestyle=style, label=label)
        axes.set(title=f"Bakery {name}", xlabel="Training steps (thousands)")
    panels[0].set_ylabel("Profit a day")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


EXPERIMENT = Experiment("bakery", run, tables, plot)

if __name__ == "__main__":
    EXPERIMENT.main()
