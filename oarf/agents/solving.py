"""The best schedule for a fixed list of orders that a few rules find, in one pass or many."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from oarf.agents.bench import Bench
from oarf.agents.race import ranking
from oarf.agents.rivals import textbook_rules
from oarf.sim.decisions import Decision
from oarf.sim.figures import figures
from oarf.sim.kernel.layout import NOISE, NOISE_SEED, SHARED_NUMBERS
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Input, Policy, Rule, Term
from oarf.sim.shop import Shop
from oarf.sim.simulation import Simulation
from oarf.sim.textbook import TEXTBOOK, name_of

SHIPPED = files("oarf.agents") / "shipped.json"
NOISES = (0.03, 0.6)  # the range that a pass draws its noise from, where 1 flips close calls
JITTER = 0.12  # how much a pass changes each coefficient
BATCH = 4096


def shipped_rule(shop: Shop, stored: dict | None = None) -> Policy:
    """The makespan rule for this kind of shop. Its times are in units of the shop's mean step."""
    typical = figures(shop)
    name = "flexible-job-shop" if Decision.ROUTING in typical.decisions else "job-shop"
    stored = stored or json.loads(SHIPPED.read_text(encoding="utf-8"))["rules"][name]
    step = float(f"{typical.mean_step:.3g}")

    def term(coefficient: float, about: str, transform: str, scale: float) -> Term:
        unit = step if PROPERTIES[about].unit == "time" else 1.0
        return Term(coefficient, Input(about, transform, scale * unit))

    rules = (
        Rule(
            Decision[kind.upper()],
            (Branch(tuple(term(*row) for row in rule["terms"])),),
            waits_up_to=rule.get("waits_up_to", 0) * step,
        )
        for kind, rule in stored.items()
    )
    return Policy(f"shipped {name}", tuple(rules))


def portfolio(bench: Bench, own: Sequence[Policy] = ()) -> list[Policy]:
    """The shipped rule and the shop's own; for any goal but makespan, the textbook rules too."""
    policies = [shipped_rule(bench.shop), *own]
    if any(measure.about != "Makespan" for measure in bench.measures):
        for rule in textbook_rules(bench.shop, Decision.SEQUENCING):
            policies += [Policy(name_of(one), (one,)) for one in TEXTBOOK[rule.textbook].settings()]
    return policies


def solve(bench: Bench, policies: Sequence[Policy], samples: int = 1) -> tuple[Simulation, int]:
    """Run each policy once, then the best tree among them with noise until there are ``samples``.

    Return the best run, finished and with its schedule, and the number of passes.
    """
    scores = bench.evaluate(policies, 1, "solve")
    order = ranking(bench, [scores])
    policy, best = policies[order[0]], scores.of(order[:1])
    numbers = bench.program(policy).numbers
    tree = next(policies[at] for at in order if any(rule.branches for rule in policies[at].rules))
    program, rng = bench.program(tree), np.random.default_rng(bench.seed)
    for first in range(1, samples, BATCH):
        noisy = _noisy(program.numbers, min(BATCH, samples - first), rng)
        scores = best.above(bench.evaluate_numbers(program, noisy, 1, "solve"))
        if winner := ranking(bench, [scores])[0]:
            policy, numbers, best = tree, noisy[winner - 1], scores.of(np.array([winner]))
    simulation = Simulation(bench.worlds.get("solve", 0), bench.objective, policy, log=True)
    simulation.engine.tables.numbers[:] = numbers
    return simulation.run(), len(policies) + samples - 1


def _noisy(numbers: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    rows = np.tile(numbers, (count, 1))
    rows[:, SHARED_NUMBERS:] *= np.exp(rng.normal(0, JITTER, rows[:, SHARED_NUMBERS:].shape))
    rows[:, NOISE] = np.exp(rng.uniform(*np.log(NOISES), count))
    rows[:, NOISE_SEED] = rng.integers(1, 2**30, count)
    return rows
