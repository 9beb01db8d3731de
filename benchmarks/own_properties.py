"""What formulas and hard rules cost in speed, and what a rule learns from a tariff."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import oarf
from oarf.agents.shipped import shipped
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.workers import threads
from oarf.ontologies.examples import EXAMPLES
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support.beliefs import FLOOR, belief, both, defined, facet, own, restriction
from tests.support.energy import FOUNDRY, cheap_share

JOB_SHOP = FLOOR.partition("<https://example.org/shop> a")[0] + EXAMPLES["job-shop"].read_text()
FORMULAS = (
    "".join(f":M{at} :power {5 + 3 * at} . " for at in range(10))
    + own("Squared", "Tardiness ^ 2")
    + own("Early", "max(0, -Lateness)")
    + own("Energy", "power * IsWorking * table(TimeOfDay, 06:00, 0.3, 22:00, 0.1) / 1 h")
    + "".join(belief(f":{name}", name=f"less{name}") for name in ("Squared", "Early", "Energy"))
)


def forbidden(name, *parts):
    return f"{defined(name, 'oarf:Order', *parts)} :{name} rdfs:subClassOf oarf:Forbidden ."


NIGHT = restriction("oarf:inShop", "someValuesFrom", both(facet("oarf:timeOfDay", "<", 360)))
HARD_RULES = forbidden(
    "LoudAtNight",
    facet("oarf:orderWeight", ">=", 4),
    NIGHT,
    restriction("oarf:atMachine", "hasValue", ":M0"),
) + forbidden(
    "LightInTheEvening",
    facet("oarf:orderWeight", "<=", 1),
    restriction("oarf:atMachine", "hasValue", ":M1"),
    restriction("oarf:inShop", "someValuesFrom", facet("oarf:timeOfDay", ">=", 1200)),
)


def loaded(folder, name, text):
    Path(folder, f"{name}.ttl").write_text(text, encoding="utf-8")
    return oarf.load(Path(folder, f"{name}.ttl"))


def speed(folder):
    cases = {"plain": "", "three formulas": FORMULAS, "and two hard rules": FORMULAS + HARD_RULES}
    cases |= {
        "a percentile": belief("FlowTime", "oarf:percentile 95"),
        "a sum of queues": own("Crowding", "QueueLength ^ 2") + belief(":Crowding"),
        "a sum that drifts": own("Backlog", "WorkQueued") + belief(":Backlog"),
    }
    shops = [loaded(folder, f"s{at}", JOB_SHOP + more) for at, more in enumerate(cases.values())]
    evaluators = [Evaluator(one.shop, one.objective, workers=threads(1)) for one in shops]
    rules = {name: shops[0].policy(name) for name in ("SPT", "ATC(2, 0)")}
    rules["a shipped rule"] = shipped("tardiness", shops[0].shop)
    for name, rule in rules.items():
        best = np.zeros(len(cases))
        for _ in range(15):
            for at, evaluator in enumerate(evaluators):
                scores = evaluator.evaluate([rule], 8)
                best[at] = max(best[at], scores.steps.sum() / scores.seconds)
        shares = (f"{case} {rate / best[0]:.0%}" for case, rate in zip(cases, best, strict=True))
        print(f"{name}: {best[0]:,.0f} steps a CPU-second; {', '.join(shares)}")


def in_cheap_hours(project, rule):
    scenarios = (draw(project.shop, 99, run) for run in range(20))
    runs = (Simulation(one, project.objective, rule, log=True).run() for one in scenarios)
    return np.mean([*map(cheap_share, runs)])


def tariff(folder):
    for seed in (1, 2, 3):
        project = loaded(folder, f"foundry{seed}", FOUNDRY)
        result = project.learn(runs=10_000, seed=seed, report=False, form="full")
        best = next(one for one in result.evidence.comparisons if one.role == "textbook")
        before, after = (
            in_cheap_hours(project, r) for r in (project.policy(best.rival), result.policy)
        )
        print(
            f"Seed {seed}: {best.gain.mean:.1%} ({best.gain.low:.1%} to {best.gain.high:.1%}) "
            f"over {best.rival}; heavy work in cheap hours from {before:.0%} to {after:.0%}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("speed", "tariff"):
            {"speed": speed, "tariff": tariff}[part](scratch)
