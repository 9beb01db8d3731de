"""The textbook rules, tuned to a shop and combined: what a learned rule has to beat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import race
from oarf.sim.decisions import Decision
from oarf.sim.figures import figures
from oarf.sim.rule import Policy, Rule
from oarf.sim.shop import Shop
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, name_of

# Batches, and how many go on: among all textbook rules, in a hurry, and among the settings of one.
ROUNDS = ((1, 40), (3, 16), (12, 5), (48, 1))
HURRIED = ((1, 12), (6, 1))
ONE_RULE = ((2, 12), (6, 4), (16, 1))


def textbook_rules(shop: Shop, kind: Decision) -> list[Rule]:
    """Every textbook rule for a kind of decision, with its parameters left open."""
    has_setups = any(machine.setups for machine in shop.machines)
    return [
        Rule(kind, textbook=one.name)
        for one in TEXTBOOK.values()
        if one.decides == kind and (has_setups or not one.needs_setups)
    ]


def combination(rules: Sequence[Rule]) -> Policy:
    """A policy of textbook rules, under a name that finds it again."""
    rules = sorted(rules, key=lambda rule: rule.decides)
    return Policy(", ".join(map(name_of, rules)), tuple(rules))


def tuned(evaluator: Evaluator, policy: Policy) -> Policy:
    """Give each textbook rule whose parameters are open the best ones on its grid."""
    for at, rule in enumerate(policy.rules):
        if rule.textbook and not rule.parameters and TEXTBOOK[rule.textbook].parameters:
            options = [
                (
                    *policy.rules[:at],
                    replace(setting, machines=rule.machines),
                    *policy.rules[at + 1 :],
                )
                for setting in TEXTBOOK[rule.textbook].settings()
            ]
            best, _ = race(
                evaluator,
                [Policy("", rules) for rules in options],
                ONE_RULE,
                "tune",
                limits="exact",
            )
            chosen = options[best[0]]
            policy = Policy(policy.name.replace(rule.textbook, name_of(chosen[at]), 1), chosen)
    return policy


def best_textbook(evaluator: Evaluator, hurried: bool = False) -> Policy:
    """Choose the best rule for each kind of decision in turn, until a round changes nothing."""
    kinds = sorted(figures(evaluator.shop).decisions, key=lambda kind: kind != Decision.PRODUCTION)
    chosen = {kind: TEXTBOOK[DEFAULTS[kind]].settings()[0] for kind in kinds}
    settled: list[Decision] = []
    rounds, turns = (HURRIED, kinds) if hurried else (ROUNDS, kinds * 2)
    for kind in turns:
        if len(settled) == len(kinds):
            break
        options = [chosen[kind]]
        for rule in textbook_rules(evaluator.shop, kind):
            options += [one for one in TEXTBOOK[rule.textbook].settings() if one != chosen[kind]]
        policies = [combination([*(chosen | {kind: option}).values()]) for option in options]
        best = race(evaluator, policies, rounds, "tune", limits="exact")[0][0]
        settled = [*settled, kind] if best == 0 else [kind]
        chosen[kind] = options[best]
    return combination([*chosen.values()])
