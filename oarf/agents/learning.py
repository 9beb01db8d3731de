"""Learns a rule with any method, and tests it: the whole of ``oarf learn`` but the files."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from oarf import interrupts
from oarf.agents import testing
from oarf.agents.inputs import input_names
from oarf.agents.search import search
from oarf.agents.search.drafts import is_allowed
from oarf.agents.search.shapes import without
from oarf.agents.task import Method, Progress, Settings, Task
from oarf.evaluation.baselines import best_textbook, tuned
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.evidence import Evidence
from oarf.evaluation.settling import settling_note
from oarf.evaluation.workers import Workers
from oarf.sim.errors import OarfError
from oarf.sim.figures import figures
from oarf.sim.naming import known
from oarf.sim.objective import Objective
from oarf.sim.rule import Membership, Policy
from oarf.sim.shop import Shop
from oarf.sim.world import split_history

METHODS = ("search", "fitted-q", "dqn", "double-dqn", "dueling-dqn", "ppo", "trpo")
TESTING = 0.08  # of the progress shown
LEAST_SEARCHING = 0.35  # of the time, however long the baselines and the test take
TRAINING_ORDERS = 2500  # or this many for each ten machines; longer runs teach no more


def learn(
    shop: Shop,
    objective: Objective,
    current: Policy,
    settings: Settings | None = None,
    *,
    starts: Sequence[Policy] = (),
    progress: Progress = lambda share, text: None,
    workers: Workers | None = None,
) -> tuple[Policy, Evidence]:
    """Return the rule ``learned`` and its evidence. Ctrl-C keeps the best so far, untested."""
    started, settings = time.monotonic(), settings or Settings()
    settings = replace(settings, inputs=input_names(shop, settings.inputs))
    method = find_method(settings.method)
    kinds = figures(shop).decisions
    for kind in set(settings.decisions) - set(kinds):
        raise OarfError(f"This shop never decides {kind.question}; leave {kind.term} out.")
    training, unseen = halves(shop)
    evaluator = Evaluator(training, objective, settings.seed, workers=workers)
    progress(0.0, "Tuning the textbook rules")
    baseline, current = best_textbook(evaluator), tuned(evaluator, current)
    pilot = evaluator.evaluate([baseline], 1, "tune")
    evaluator.require_finished([baseline], pilot, "tune")
    # What is not to be learned stays as the shop has it.
    base = baseline
    if settings.decisions or settings.machines:
        learned_kinds = () if settings.machines else settings.decisions
        base = Policy("", tuple(r for r in current.rules if r.decides not in learned_kinds)).over(
            baseline
        )
    runs = settings.test_runs or testing.default_runs(unseen)
    a_run = pilot.seconds * figures(unseen).steps / figures(training).steps
    left = settings.seconds - (time.monotonic() - started)
    left -= testing.EFFORT * runs * a_run / evaluator.workers.count
    task = Task(
        evaluator,
        replace(settings, seconds=max(left, LEAST_SEARCHING * settings.seconds, 0.1)),
        settings.decisions or kinds,
        base,
        tuple(_restricted(one, settings.inputs).over(base) for one in starts),
        lambda share, text: progress((1 - TESTING) * share, text),
    )
    with interrupts.setting(task.stop):
        learned = method(task)
    learned = replace(learned, policy=replace(learned.policy, name="learned"))
    evidence = Evidence(
        "untested",
        current.name,
        settings.method,
        settings.seed,
        learned.runs,
        curve=learned.curve,
        facts=learned.facts,
        trials=learned.trials,
        notes=learned.notes,
    )
    if task.stop.is_set():
        return learned.policy, evidence
    try:
        progress(1 - TESTING, "Testing on unseen runs")
        judge = Evaluator(unseen, objective, settings.seed, workers=workers)
        tested = testing.test(judge, learned, current, baseline, runs, evidence)
        notes = (
            settling_note(judge, learned.policy),
            _history_note(training, unseen),
            _weight_note(objective, tested),
        )
        return learned.policy, replace(tested, notes=(*tested.notes, *filter(None, notes)))
    except KeyboardInterrupt:
        return learned.policy, evidence


def find_method(name: str) -> Method:
    if known(name, "method", METHODS) == "search":
        return search
    from oarf.agents import neural

    return neural.load()


def halves(shop: Shop) -> tuple[Shop, Shop]:
    """The shop to learn on and the shop to test on."""
    if shop.resample and shop.orders is not None:
        return split_history(shop)
    enough = TRAINING_ORDERS * max(len(shop.machines) // 10, 1)
    if (shop.orders_per_run or 0) > 2 * enough and not shop.events:
        return replace(shop, orders_per_run=2 * enough), shop
    return shop, shop


def _history_note(training: Shop, unseen: Shop) -> str | None:
    if not training.resample or training.orders is None or unseen.orders is None:
        return None
    return (
        f"The rule was learned on the earlier {len(training.orders):,} orders of the history and "
        f"tested on the later {len(unseen.orders):,}, both resampled. The intervals show how much "
        "the gain varies from one such period to another."
    )


def _weight_note(objective: Objective, evidence: Evidence) -> str | None:
    weights = {cost.measure.weighted_by for cost in objective.costs} - {"", "OrderWeight"}
    if not weights or evidence.verdict not in ("better", "fitted"):
        return None
    weight = min(weights)
    return (
        f"The textbook rules weigh orders by OrderWeight and cannot read {weight}, which explains "
        "part of the gain. To give them the same chance, make it the orders' weight."
    )


def _restricted(policy: Policy, allowed: Sequence[str]) -> Policy:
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
