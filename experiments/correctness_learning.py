"""Jin et al. (2025): do patterns from good past schedules help a two-level agent?"""

from __future__ import annotations

import time
from dataclasses import replace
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
    searched,
    table,
)
from oarf.agents.exact import solve_exactly
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.inputs import network_inputs
from oarf.agents.neural.saving import TrainingSpec
from oarf.agents.neural.training import Training
from oarf.evaluation.baselines import best_textbook
from oarf.sim.decisions import Decision
from oarf.sim.objective import Objective, Pattern
from oarf.sim.scenario import draw
from oarf.verify.mining.patterns import mine

# The paper's Table 1: completion time (min), decision time (ms) and training time (min),
# without patterns and with them.
PAPER_RESULTS = {
    10: {
        "dqn": ((64, 52, 430), (58, 53, 496)),
        "double-dqn": ((60, 20, 355), (57, 22, 359)),
        "dueling-dqn": ((58, 22, 354), (57, 24, 371)),
        "ppo": ((63, 80, 324), (59, 81, 425)),
    },
    12: {
        "dqn": ((68, 60, 524), (63, 64, 930)),
        "double-dqn": ((71, 46, 1026), (69, 57, 1204)),
        "dueling-dqn": ((68, 24, 313), (67, 26, 412)),
        "ppo": ((80, 81, 417), (76, 83, 561)),
    },
}
SOURCES = ("none", "same instance", "other instances")
PAST_SCHEDULES = 3
REWARD_DIVISOR = -5000  # the paper's Equation 3


def orders_table(tasks: int, seed: int) -> str:
    durations = np.random.default_rng(seed).integers(1, 7, (tasks, 5))
    return "order,release,step,resource,duration,needs\n" + "".join(
        f"task{task + 1},0,{step + 1},equipment{step + 1},{duration},cars\n"
        for (task, step), duration in np.ndenumerate(durations)
    )


def play(project: Any, agent: Agent) -> tuple[float, float]:
    """The makespan of an agent's schedule, which must pass the checker, and its milliseconds."""
    scenario, started = draw(project.shop), time.process_time()
    simulation = agent.simulate(scenario, project.objective, log=True)
    seconds, schedule = time.process_time() - started, simulation.schedule()
    if not (verdict := project.verify(schedule)):
        raise AssertionError(verdict)
    return float(schedule.ended.max()), 1000 * seconds


def train(
    project: Any, objective: Objective, agent: Agent, spec: TrainingSpec, steps: int
) -> Training:
    training = Training(evaluator_of(project, objective), agent, spec)
    training.run(steps, validations=4)
    return training


class Instances:
    """The shops with one number of tasks, and the solver's schedules for each."""

    def __init__(self, lab: Lab, tasks: int) -> None:
        self.lab, self.tasks, self.seeds = lab, tasks, range(lab.size(10, 2))
        self.projects = [lab.example("car-shop", orders=orders_table(tasks, n)) for n in self.seeds]
        self.plain = [project.objective for project in self.projects]
        self.solved = [
            [
                solve_exactly(project.shop, project.objective, lab.size(20, 0.5), 1, seed)
                for seed in range(lab.size(PAST_SCHEDULES, 2))
            ]
            for project in self.projects
        ]

    def objectives(self, seed: int) -> dict[str, Objective]:
        """Names mean nothing in another instance, so only patterns over attributes carry over."""
        project = self.projects[seed]
        project.mine([solution.schedule for solution in self.solved[seed]])
        others = [one.schedule for n in self.seeds if n != seed for one in self.solved[n]]
        mined = mine(project.shop, others, pairs=False, scores=False)
        carried = tuple(one.pattern for one in mined if isinstance(one.pattern, Pattern))
        found = (self.plain[seed], project.objective, replace(project.objective, patterns=carried))
        return dict(zip(SOURCES, found, strict=True))

    def measure(self, seed: int) -> dict[str, Any]:
        lab, project, plain = self.lab, self.projects[seed], self.plain[seed]
        evaluator, agent, objectives = (
            evaluator_of(project, plain),
            Agent(project.current),
            self.objectives(seed),
        )
        if lower := network_inputs(evaluator, agent, Decision.ASSIGNMENT):
            agent = train(
                project, plain, agent, TrainingSpec(Decision.ASSIGNMENT, "ppo", lower, "shaped"), 1
            ).agent
        upper = network_inputs(evaluator, agent, Decision.SEQUENCING)
        assert upper
        found: dict[str, Any] = {}
        for method in lab.size(PAPER_RESULTS[self.tasks], ("double-dqn",)):
            for source, objective in objectives.items():
                spec = TrainingSpec(Decision.SEQUENCING, method, upper, "shaped")
                training = train(project, objective, agent, spec, lab.size(16_000, 1))
                found[f"{method}/{source}"] = (*play(project, training.agent), training.seconds)
        baseline, started = best_textbook(evaluator), time.process_time()
        policy = searched(evaluator, baseline, lab.size(40_000, 1))
        seconds = time.process_time() - started
        best = min(self.solved[seed], key=lambda solution: solution.objective)
        makespan = float(best.schedule.ended.max())
        bound = max(one.bound for one in self.solved[seed]) / best.objective * makespan
        return {
            "patterns": {source: len(one.patterns) for source, one in objectives.items()},
            "bound": np.ceil(bound - 1e-3),
            "methods": found
            | {
                "Best textbook rule": (*play(project, Agent(baseline)), None),
                "Our search": (*play(project, Agent(policy)), seconds),
                "CP-SAT": (makespan, None, None),
            },
        }


def run(lab: Lab) -> None:
    for tasks in lab.size(PAPER_RESULTS, (10,)):
        missing = [n for n in range(lab.size(10, 1)) if f"{tasks}/{n}" not in lab.results]
        instances = Instances(lab, tasks) if missing else None
        for seed in missing:
            lab.once(f"{tasks}/{seed}", Instances.measure, instances, seed)


def by_size(results: Results) -> dict[int, tuple[dict[str, np.ndarray], np.ndarray]]:
    """For each number of tasks: each method's figures, a row an instance, and the lower bounds."""
    sizes: dict[int, list[Any]] = {}
    for key, result in results.items():
        sizes.setdefault(int(key.split("/")[0]), []).append(result)
    return {
        tasks: (
            {k: np.array([one["methods"][k] for one in found], float) for k in found[0]["methods"]},
            np.array([one["bound"] for one in found]),
        )
        for tasks, found in sizes.items()
    }


def tables(results: Results) -> list[str]:
    def row(tasks: int, key: str, methods: dict[str, np.ndarray], bounds: np.ndarray) -> list[str]:
        method, _, source = key.partition("/")
        makespans, (milliseconds, seconds) = methods[key][:, 0], methods[key][:, 1:].mean(axis=0)
        paper = PAPER_RESULTS[tasks][method][source != "none"] if source in SOURCES[:2] else None
        helped = source in SOURCES[1:] and interval(makespans - methods[f"{method}/none"][:, 0])
        return [
            method,
            source,
            f"{makespans.mean():.1f}",
            percent(np.mean(makespans / bounds - 1), 1),
            plus_minus(helped, 1, "+") if helped else "",
            f"{makespans.mean() / REWARD_DIVISOR:.4f}".replace("-", "−"),
            "" if np.isnan(milliseconds) else f"{milliseconds:.1f} ms",
            "" if np.isnan(seconds) else f"{seconds:.1f} s",
            "{}; {} ms; {} min".format(*paper) if paper else "",
        ]

    header = ["Patterns", "Makespan", "Above the optimum", "Change by patterns", "Reward"]
    header += ["Deciding", "Training", "Paper: makespan; deciding; training"]
    return [
        table([f"{tasks} tasks", *header], (row(tasks, key, *found) for key in found[0]))
        for tasks, found in by_size(results).items()
    ]


def plot(results: Results, figure: Figure) -> None:
    sizes = by_size(results)
    colours = dict(zip(SOURCES, (RIVAL, PAPER, "#F0B48A"), strict=True))
    panels = figure.subplots(1, len(sizes), squeeze=False, sharey=True)[0]
    for axes, (tasks, (methods, bounds)) in zip(panels, sizes.items(), strict=True):
        gaps = np.array([interval(100 * (one[:, 0] / bounds - 1)) for one in methods.values()])
        axes.barh(
            [key.replace("/", ", patterns: ") for key in methods],
            gaps[:, 0],
            xerr=gaps[:, 1],
            color=[colours.get(key.partition("/")[2], OURS) for key in methods],
        )
        axes.set(title=f"{tasks} tasks", xlabel="Makespan above the optimum (%)")
        axes.set_ylim(len(methods) - 0.4, -0.6)


EXPERIMENT = Experiment("correctness_learning", run, tables, plot)

if __name__ == "__main__":
    EXPERIMENT.main()
