"""Ghanadbashi, Zarchini and Golpayegani (2023): a derived reward for each kind of decision."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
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
    replaced,
    searched,
    table,
)
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.inputs import count_choices, network_inputs
from oarf.agents.neural.saving import TrainingSpec
from oarf.agents.neural.training import Training
from oarf.evaluation.baselines import best_textbook
from oarf.sim.decisions import Decision
from oarf.sim.objective import Cost, Measure, Objective

MEASURES = {
    "Utilisation": Measure("Utilisation", "Mean"),
    "Waiting time": Measure("WaitingTime", "Mean"),
    "Processed orders": Measure("Throughput", "Total"),
    "Failed orders": Measure("LateShare", "Total"),
}
PAPER_CHANGES = {  # its Table 2, in the order of MEASURES
    "Light-High": (0.05, -0.13, 0.06, -0.68),
    "Light-Low": (0.11, -0.08, 0.14, -0.73),
    "Heavy-High": (0.12, -0.09, 0.14, -0.41),
    "Heavy-Low": (0.16, -0.06, 0.15, -0.32),
}
BASELINE, METHOD, TEXTBOOK, SEARCH = "Baseline", "The paper's method", "Best textbook", "Our search"
LEARNING_MACHINES = ("M1", "M6", "M11", "M16")
PAPER_RUNS = 10


def edited(text: str, scenario: str) -> str:
    if scenario.startswith("Heavy"):
        text = replaced(text, "ordersAtOnce ; owl:hasValue 1", "ordersAtOnce ; owl:hasValue 2")
    if scenario.endswith("Low"):
        text = replaced(text, "120: 5%, 300: 80%, 600: 15%", "120: 25%, 300: 70%, 600: 5%")
    return text


def by_trpo(project: Any, rewards: list[tuple[Decision, Cost]], steps: int) -> Agent:
    """Train each kind of decision in turn on its own reward alone, as the paper does."""
    agent, whole = Agent(project.current), evaluator_of(project)
    counts = {
        kind: count_choices(whole, agent.policy, kind, LEARNING_MACHINES) for kind, _ in rewards
    }
    for kind, cost in sorted(rewards, key=lambda pair: counts[pair[0]]):
        if ask := network_inputs(whole, agent, kind, machines=LEARNING_MACHINES):
            evaluator, spec = (
                evaluator_of(project, Objective((cost,))),
                TrainingSpec(kind, "trpo", ask, "accruing"),
            )
            agent = Training(evaluator, agent, spec).run(steps, validations=2)
    return agent


def scenario(lab: Lab, name: str) -> dict[str, Any]:
    project = lab.example("work-areas", partial(edited, scenario=name))
    evaluator, steps = evaluator_of(project, measures=[*MEASURES.values()]), lab.size(40_000, 1)
    baseline, rewards = best_textbook(evaluator), [*project.objective.training]
    agents = {
        BASELINE: by_trpo(project, [(Decision.ROUTING, Cost(MEASURES["Utilisation"], -1))], steps),
        METHOD: by_trpo(project, lab.size(rewards, rewards[:1]), steps),
        TEXTBOOK: Agent(baseline),
        SEARCH: Agent(searched(evaluator, baseline, lab.size(40_000, 1))),
    }
    runs = lab.size(200, PAPER_RUNS)
    scores = {label: agent.evaluate(evaluator, runs, "test") for label, agent in agents.items()}
    columns, ours = [evaluator.measures.index(one) for one in MEASURES.values()], scores[SEARCH]
    return {
        "textbook": baseline.name,
        "released": np.mean(
            [evaluator.scenarios.get("test", n).counted.sum() for n in range(PAPER_RUNS)]
        ),
        "measures": {
            k: one.values[0, :PAPER_RUNS, columns].mean(axis=1) for k, one in scores.items()
        },
        "objective": {label: one.objective.mean() for label, one in scores.items()},
        "saving": {k: interval(one.objective[0] - ours.objective[0]) for k, one in scores.items()},
    }


def run(lab: Lab) -> None:
    for name in lab.size(PAPER_CHANGES, ("Light-Low",)):
        lab.once(name, scenario, lab, name)


def changes(results: Results) -> dict[str, np.ndarray]:
    """Each method's change from the baseline: a row a scenario, and a column a measure."""
    measures = [result["measures"] for result in results.values()]
    return {"The paper reports": np.array([PAPER_CHANGES[name] for name in results])} | {
        label: np.array([np.divide(one[label], one[BASELINE]) - 1 for one in measures])
        for label in (METHOD, TEXTBOOK, SEARCH)
    }


def tables(results: Results) -> list[str]:
    raw = [
        (
            name,
            f"{label} ({result['textbook']})" if label == TEXTBOOK else label,
            f"{values[0]:.1%}",
            *(f"{value:.1f}" for value in values[1:]),
            f"{result['objective'][label]:.2f}",
            "" if label == SEARCH else plus_minus(result["saving"][label], 2),
        )
        for name, result in results.items()
        for label, values in result["measures"].items()
    ]
    moved = [
        (name, label, *map(percent, rows[at] if at < len(rows) else rows.mean(axis=0)))
        for at, name in enumerate([*results, "Average"])
        for label, rows in changes(results).items()
    ]
    return [
        table(("Scenario", "Method", *MEASURES, "Objective", "Our search saves"), raw),
        table(("Scenario", "Against the baseline", *MEASURES), moved),
    ]


def plot(results: Results, figure: Figure) -> None:
    axes, places = figure.subplots(), np.arange(len(MEASURES))
    colours = ("#F0B48A", PAPER, RIVAL, OURS)
    for at, (label, rows) in enumerate(changes(results).items()):
        means = rows.mean(axis=0)
        bars = axes.bar(places + 0.2 * at - 0.3, 100 * means, 0.19, color=colours[at], label=label)
        axes.bar_label(bars, [percent(mean) for mean in means], fontsize=8)
    axes.axhline(0, color="k", linewidth=0.8)
    axes.set_xticks(places, [*MEASURES])
    axes.set(ylabel="Change from the baseline (%)", title="Average of the scenarios")
    figure.legend(loc="outside lower center", ncols=4)


EXPERIMENT = Experiment("adaptive_rewards", run, tables, plot)

if __name__ == "__main__":
    EXPERIMENT.main()
