"""The rules that learning starts from, and whether a rule is what the settings ask for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oarf.agents.search.encoding import without
from oarf.agents.search.forms import FORMS, has_form
from oarf.agents.search.structures import is_allowed
from oarf.agents.task import Settings
from oarf.evaluation.baselines import best_textbook, tuned
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.rule import Membership, Policy, Rule
from oarf.sim.shop_statistics import shop_statistics


def completed(evaluator: Evaluator, start: Policy, budget: Budget) -> Policy:
    """A start with the textbook rules that suit it best for the decisions that it leaves open."""
    start = tuned(evaluator, start, budget)
    if all(map(start.rule, shop_statistics(evaluator.shop).decisions)):
        return start
    rest = best_textbook(evaluator, budget=budget, given=start)
    return replace(start.over(rest), name=f"{start.name}, {rest.name}")


def kept_rules(current: Policy, settings: Settings) -> Policy:
    """What is not to be learned stays as the shop has it."""
    if not (settings.decisions or settings.machines):
        return Policy("")
    learned = () if settings.machines else settings.decisions
    return Policy("", tuple(rule for rule in current.rules if rule.decides not in learned))


def obeys(policy: Policy, settings: Settings, base: Policy) -> bool:
    """Whether a search with these settings might have found the policy."""

    def is_learnable(rule: Rule) -> bool:
        is_open = not settings.decisions or rule.decides in settings.decisions
        is_placed = rule.machines == settings.machines or bool(settings.machines and rule.decides)
        is_readable = restricted(Policy("", (rule,)), settings.inputs).rules == (rule,)
        return is_open and is_placed and is_readable and rule.size <= settings.most_terms

    if settings.form in FORMS and not has_form(policy, settings.form, base):
        return False
    is_free = not (settings.inputs or settings.decisions or settings.machines)
    return settings.method == "search" and all(
        rule in base.rules or (is_learnable(rule) if rule.branches else is_free)
        for rule in policy.rules
    )


def restricted(policy: Policy, allowed: Sequence[str]) -> Policy:
    """A rule to start from, less the terms and branches that read what is not allowed."""
    rules = []
    for rule in policy.rules:
        if allowed and rule.branches:
            unread = {one.about for one in rule.inputs} - {*allowed}
            branches = tuple(
                branch
                for branch in rule.branches
                if all(
                    is_allowed(one.of, allowed)
                    if isinstance(one, Membership)
                    else not unread & {term.input.about for term in one.terms}
                    for one in branch.conditions
                )
            )
            rule = without(replace(rule, branches=branches), unread)
        rules.append(rule)
    return Policy(policy.name, tuple(rules))
