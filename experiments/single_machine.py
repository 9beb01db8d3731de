"""Xie, Zhang and Rose (2019): which state, action and reward suit Q-learning on one machine?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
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
    table,
    trained,
)
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.environment import Environment
from oarf.agents.neural.options import LEARNERS
from oarf.agents.neural.q_learning import QLearner
from oarf.agents.neural.rewards import TrainingReward
from oarf.agents.neural.scorer import Scorer
from oarf.agents.neural.training import seeded
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.decisions import Decision
from oarf.sim.objective import Cost, Measure
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input
from oarf.sim.textbook import textbook

# Each case's state, action and reward, and the paper's result (its Tables 1 to 4).
CASES = {
    "A1": ("QL", "PT", "TCT", 10982.54),
    "A2": ("QL", "PT", "NTJ", 11823.91),
    "A3": ("QL", "PT", "ML", 13961.45),
    "A4": ("QL", "PT", "SumTCT", 10785.84),
    "A5": ("QL", "PT WT", "TCT", 11091.54),
    "A6": ("QL", "PT WT", "SumTCT", 11333.39),
    "A7": ("QL QPTs", "PT", "TCT", 13018.59),
    "A8": ("QL QPTs", "PT", "SumTCT", 12983.78),
    "A9": ("QL QPTs", "PT WT", "TCT", 13123.76),
    "A10": ("QL QPTs", "PT WT", "SumTCT", 12998.43),
    "A11": ("QL QPTs QWTs", "PT", "TCT", 13564.69),
    "A12": ("QL QPTs QWTs", "PT", "SumTCT", 12875.24),
    "A13": ("QL QPTs QWTs", "PT WT", "TCT", 12432.37),
    "A14": ("QL QPTs QWTs", "PT WT", "SumTCT", 12084.31),
    "A15": ("", "PT", "TCT", 10845.76),
    "A16": ("", "PT", "SumTCT", 10667.34),
    "B1": ("QL", "DD", "ML", 31.38),
    "B2": ("QL", "DD", "NTJ", 2.52),
    "B3": ("QL", "DD", "TCT", 31.21),
    "B4": ("QL", "DD", "TT", 1.14),
    "B5": ("QL", "DD WT", "ML", 32.09),
    "B6": ("QL", "DD WT", "TT", 3.87),
    "B7": ("QL QDDs", "DD", "ML", 33.64),
    "B8": ("QL QDDs", "DD", "TT", 34.49),
    "B9": ("QL QDDs", "DD WT", "ML", 33.34),
    "B10": ("QL QDDs", "DD WT", "TT", 33.88),
    "B11": ("QL QDDs QWTs", "DD", "ML", 34.56),
    "B12": ("QL QDDs QWTs", "DD", "TT", 33.50),
    "B13": ("QL QDDs QWTs", "DD WT", "ML", 32.30),
    "B14": ("QL QDDs QWTs", "DD WT", "TT", 33.13),
    "B15": ("", "DD", "ML", 32.43),
    "B16": ("", "DD", "TT", 1.76),
    "B17": ("", "DD", "TL", 32.76),
}
RULES = {  # the paper's total completion time and maximum lateness
    "SPT": (10326.66, 32.77),
    "EDD": (12198.46, 0.93),
    "LS": (12226.50, 0.98),
    "FIFO": (12286.88, 32.77),
    "RAND": (12173.18, 33.91),
    "CR": (14097.67, 31.60),
    "LPT": (14097.67, 34.01),
}
REWARDS = {
    "TCT": Measure("FlowTime", "Total"),
    "SumTCT": Measure("FlowTime", "Total"),
    "NTJ": Measure("LateShare", "Total"),
    "ML": Measure("Lateness", "Maximum"),
    "TT": Measure("Tardiness", "Total"),
    "TL": Measure("Lateness", "Total"),
}
JUDGED = {"A": Measure("FlowTime", "Mean"), "B": REWARDS["ML"]}
# A due date is counted from now, since the date itself grows without bound.
COLUMNS = {"PT": "Duration", "WT": "FlowTime", "DD": "TimeUntilDue"}
ASK = Ask(tuple(map(Input, COLUMNS.values())))


def paper_view(raw: Candidates, case: str) -> Candidates:
    """A candidate's action inputs, followed by the state of its queue."""
    state, action = (names.split() for names in CASES[case][:2])
    column = dict(zip(COLUMNS, raw.rows.T, strict=True))

    def of_queue(name: str) -> Iterator[np.ndarray]:
        if name == "QL":
            yield raw.counts
            return
        values = column[name[1:3]]
        yield (mean := raw.sums(values) / raw.counts)
        yield -raw.highest(-values)
        yield raw.highest(values)
        yield raw.sums(values**2) / raw.counts - mean**2

    shared = [raw.spread(one) for name in state for one in of_queue(name)]
    rows = np.stack([*(column[name] for name in action), *shared], axis=1, dtype=np.float32)
    return Candidates(rows, raw.counts)


class PaperEnvironment(Environment):
    """The reward is minus a measure's value so far, and the learner sees only its case's inputs.

    It discounts by step, as the paper does. By time, a charge at every decision favours long jobs.
    """

    def __init__(self, evaluator: Evaluator, agent: Agent, case: str) -> None:
        self.case = case
        reward = TrainingReward("accruing", (Cost(REWARDS[CASES[case][2]]),))
        super().__init__(evaluator, agent, Decision.SEQUENCING, ASK, reward, by_time=False)
        self.use_scales(self.scales | {"deviation": self.scales["deviation"] * np.inf})

    def see(self) -> Candidates:
        self._queues = super().see()
        return paper_view(self._queues, self.case)

    def charge(self, before: np.ndarray, after: np.ndarray, choices: np.ndarray) -> np.ndarray:
        if CASES[self.case][2] != "SumTCT":
            return after.copy()
        chosen = self._queues.rows[:, 0].take(self._queues.starts + choices, mode="clip")
        return (self._queues.counts * chosen)[:, None]


@dataclass(frozen=True, eq=False)
class PaperScorer(Scorer):
    case: str

    def scores(self, candidates: Candidates) -> np.ndarray:
        return super().scores(paper_view(candidates, self.case))


def run(lab: Lab) -> None:
    def for_lateness(text: str) -> str:
        text = replaced(text, "oarf:about oarf:FlowTime", "oarf:about oarf:Lateness")
        return replaced(text, "oarf:statistic oarf:Mean", "oarf:statistic oarf:Maximum")

    projects = {
        "A": lab.example("single-machine"),
        "B": lab.example("single-machine", for_lateness),
    }
    evaluators = {
        goal: evaluator_of(one, measures=[*JUDGED.values()]) for goal, one in projects.items()
    }
    fifo, runs, steps = textbook("FIFO"), lab.size(100, 2), lab.size(60_000, 1)

    def test(agent: Agent, goal: str) -> np.ndarray:
        evaluator = evaluators[goal]
        return agent.evaluate(evaluator, runs, "test").values[
            0, :, evaluator.measures.index(JUDGED[goal])
        ]

    def paper_case(case: str) -> np.ndarray:
        with seeded(0):
            environment = PaperEnvironment(evaluators[case[0]], Agent(fifo), case)
            learner, done = (
                QLearner("fitted-q", environment, torch.device("cpu"), compares=False),
                0,
            )
            while done < steps:
                done += learner.learn(done / steps)
        scorer = PaperScorer(ASK, learner.network.arrays(), case)
        return test(Agent(fifo, {Decision.SEQUENCING: scorer}), case[0])

    def derived(goal: str, method: str, options: dict[str, Any]) -> np.ndarray:
        budget = 2 * steps if options.get("trial") else steps
        return test(trained(evaluators[goal], fifo, method, steps=budget, **options).agent, goal)

    for goal in JUDGED:
        for rule in RULES:
            lab.once(f"{goal} {rule}", test, Agent(textbook(rule)), goal)
    for method in lab.size(LEARNERS, ()):
        lab.once(f"A {method}, derived reward", derived, "A", method, {})
    for method in lab.size(("fitted-q", "ppo"), ()):
        for form in ("accruing", "surrogate"):
            lab.once(f"B {method}, derived reward, {form}", derived, "B", method, {"reward": form})
    if not lab.quick:
        lab.once("B fitted-q, derived reward, by trial", derived, "B", "fitted-q", {"trial": True})
    for case in lab.size(CASES, ("A12", "B11")):
        lab.once(f"{case[0]} {case}", paper_case, case)


def _rows(results: Results, goal: str) -> Iterator[tuple[str, str, float | None, np.ndarray]]:
    """Each rule, case and learner: its name, its description, the paper's figure and our runs."""
    for key, runs in results.items():
        name = key[2:]
        if key[0] == goal and name in CASES:
            state, action, reward, paper = CASES[name]
            yield name, f"{state or 'none'}; {action}; −{reward}", paper, np.array(runs)
        elif key[0] == goal:
            yield name, "", RULES[name][goal == "B"] if name in RULES else None, np.array(runs)


def tables(results: Results) -> list[str]:
    best = np.array(results["A SPT"])
    flow = [
        (
            name,
            inputs,
            percent(paper / RULES["SPT"][0] - 1, 1) if paper else "",
            f"{runs.mean():.3f}",
            plus_minus(interval(100 * (runs - best) / best.mean()), 1, "+") + "%",
        )
        for name, inputs, paper, runs in _rows(results, "A")
    ]
    lateness = [
        (name, inputs, f"{paper:.2f}" if paper else "", plus_minus(interval(runs)))
        for name, inputs, paper, runs in _rows(results, "B")
    ]
    first = ("Rule, learner or case", "State; action; reward")
    return [
        table((*first, "Paper: above SPT", "Mean flow time (h)", "Above SPT"), flow),
        table((*first, "Paper: maximum lateness", "Maximum lateness (h)"), lateness),
    ]


def plot(results: Results, figure: Figure) -> None:
    titles = {"A": "Mean flow time (h)", "B": "Maximum lateness (h)"}
    for axes, (goal, optimal) in zip(
        figure.subplots(1, 2), (["A", "SPT"], ["B", "EDD"]), strict=True
    ):
        rows = [row for row in _rows(results, goal) if row[0] not in RULES]
        names = [row[0].replace(", derived reward", "") for row in rows]
        means = [row[3].mean() for row in rows]
        axes.barh(names, means, color=[PAPER if row[0] in CASES else OURS for row in rows])
        axes.axvline(np.mean(results[f"{goal} {optimal}"]), color="k", label=f"{optimal} (optimal)")
        axes.axvline(np.mean(results[f"{goal} FIFO"]), color=RIVAL, linestyle="--", label="FIFO")
        axes.set(xlabel=titles[goal], ylim=(len(rows) - 0.4, -0.6))
        axes.tick_params(labelsize=8)
        axes.legend(fontsize=8, loc="upper right")
    figure.suptitle("The derived reward (blue) and the paper's cases (orange), in our shop")


EXPERIMENT = Experiment("single_machine", run, tables, plot)

if __name__ == "__main__":
    EXPERIMENT.main()
