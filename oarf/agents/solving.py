"""The best schedule for a fixed list of orders that a few rules find, in one pass or many."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oarf.agents.search.encoding import sharpened, with_rule
from oarf.agents.search.sample import take_samples
from oarf.agents.shipped import for_makespan, suited_to
from oarf.evaluation.baselines import textbook_rules
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import ranking
from oarf.evaluation.scores import join_rules
from oarf.sim.decisions import Decision
from oarf.sim.packing.program import Program
from oarf.sim.rule import Policy
from oarf.sim.rule_names import name_of
from oarf.sim.simulation import Simulation
from oarf.sim.textbook import TEXTBOOK

NOISES = (0.02, 0.3)  # the range that a pass draws its noise from, where 1 flips close calls
JITTER = 0.1  # how much a pass changes each coefficient
BATCH = 4096


def portfolio(evaluator: Evaluator, own: Sequence[Policy] = ()) -> list[Policy]:
    """The shipped rule and the shop's own; for any goal but makespan, the textbook rules too."""
    policies = [for_makespan(evaluator.shop), *own]
    if any(measure.about != "Makespan" for measure in evaluator.measures):
        policies += suited_to(evaluator.shop, evaluator.objective)
        for rule in textbook_rules(evaluator.shop, Decision.SEQUENCING):
            policies += [Policy(name_of(one), (one,)) for one in TEXTBOOK[rule.textbook].settings()]
    return [*dict.fromkeys(policies)]


def solve(
    evaluator: Evaluator, policies: Sequence[Policy], samples: int = 1
) -> tuple[Simulation, int]:
    """Run each policy once, then the best tree among them with noise until there are ``samples``.

    Return the best run, finished and with its schedule, and the number of passes.
    """
    scores = evaluator.evaluate(policies, 1, "solve")
    order = ranking(evaluator, scores)
    policy, best = policies[order[0]], scores.of(order[:1])
    numbers = evaluator.program(policy).numbers
    plain = next(policies[at] for at in order if any(rule.branches for rule in policies[at].rules))
    tree = _sharpened(evaluator, plain) if samples > 1 else plain
    program, rng = evaluator.program(tree), np.random.default_rng(evaluator.seed)
    for first in range(1, samples, BATCH):
        noisy = _noisy(program, min(BATCH, samples - first), rng)
        scores = join_rules([best, evaluator.evaluate_numbers(program, noisy, 1, "solve")])
        if winner := ranking(evaluator, scores)[0]:
            policy, numbers, best = plain, noisy[winner - 1], scores.of(np.array([winner]))
    scenario = evaluator.scenarios.get("solve", 0)
    simulation = Simulation(scenario, evaluator.objective, policy, numbers=numbers, log=True)
    return simulation.run(), len(policies) + samples - 1


def _sharpened(evaluator: Evaluator, policy: Policy) -> Policy:
    """Scale the scores so that the same noise changes as many choices in any rule."""
    trees = [rule for rule in policy.rules if rule.branches and not rule.machines]
    samples = take_samples(evaluator, policy, {r.decides: (*r.inputs, *r.classes) for r in trees})
    for rule in trees:
        if rule.decides in samples:
            policy = with_rule(policy, sharpened(rule, samples[rule.decides]))
    return policy


def _noisy(program: Program, count: int, rng: np.random.Generator) -> np.ndarray:
    factors = np.exp(rng.normal(0, JITTER, (count, program.tunable)))
    noise = NOISES[0] * (NOISES[1] / NOISES[0]) ** rng.random(count)
    return program.noisy(factors, noise, rng.integers(1, 2**30, count))
