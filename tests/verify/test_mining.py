from dataclasses import replace

import numpy as np
import pytest

from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.objective import Pattern
from oarf.sim.orders import Order
from oarf.sim.packing.program import Ask
from oarf.sim.rule import TRANSFORMS, Branch, Condition, Input, Policy, Rule, Term
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation, Status
from oarf.sim.textbook import textbook
from oarf.verify.mining.choices import choices_of
from oarf.verify.mining.found import policy_of
from oarf.verify.mining.patterns import agreement, histories_of, mine
from tests.support.random_shops import example, simulated
from tests.support.schedules import plan, shop_of
from tests.support.small_shops import FLOW_TIME


def job_shop(orders=500):
    return replace(example("job-shop"), orders_per_run=orders)


def one_machine(*sequences):
    takes = {"A": 1, "B": 2, "C": 3}
    shop = shop_of([Order(name, [("lathe", time)]) for name, time in takes.items()], ["lathe"])
    plans = []
    for sequence in sequences:
        ends = np.cumsum([takes[name] for name in sequence])
        rows = zip(sequence, ends, strict=True)
        plans.append(
            plan(shop, *((name, 1, "lathe", end - takes[name], end) for name, end in rows))
        )
    return shop, plans


def test_pairs_have_the_support_and_confidence_of_a_count_by_hand():
    # A is before B in 3 of 4, A before C in 4 of 4, and B before C in only 2.
    shop, plans = one_machine("ABC", "BAC", "ACB", "ACB")
    found = {
        (m.pattern.first, m.pattern.then): (m.support, m.confidence) for m in mine(shop, plans)
    }
    assert found == {("A", "B"): (4, 0.75), ("A", "C"): (4, 1.0)}


def test_a_property_pattern_has_the_support_and_confidence_of_a_count_by_hand():
    # Each plan has two contested choices. In ACB the second takes the longer: 22 of 24 follow.
    shop, plans = one_machine(*["ABC"] * 10, "ACB", "ACB")
    best = mine(shop, plans, pairs=False)[0]
    assert best.pattern == Pattern("lathe", about="Duration", lowest_first=True)
    assert (best.support, best.confidence) == (24, 22 / 24)


def test_a_schedule_that_cannot_be_run_is_not_mined():
    shop, _ = one_machine()
    with pytest.raises(OarfError, match="Only schedules that can be run"):
        mine(shop, [plan(shop, ("A", 1, "lathe", 0, 1))])


@pytest.mark.parametrize("name", ["job-shop", "gear-shop"])
def test_the_properties_read_from_a_schedule_are_those_that_the_kernel_showed(name):
    # Fractional times keep decisions apart, so each sees the same shop in both.
    shop = replace(example(name), orders_per_run=150)
    shop = replace(
        shop,
        machines=tuple(
            replace(m, time_between_failures=None, time_to_repair=None) for m in shop.machines
        ),
    )
    scenario = draw(shop, 1)
    takes = scenario.orders.actual * np.random.default_rng(0).uniform(
        0.9, 1.1, len(scenario.orders.actual)
    )
    scenario = replace(scenario, orders=replace(scenario.orders, actual=takes, planned=takes))
    policy = textbook("SPT")
    schedule = Simulation(scenario, FLOW_TIME, policy, log=True).run().schedule()
    choices = choices_of(histories_of(shop, [schedule]))
    inputs = [Input(about) for about in choices.values] + [
        Input("Slack", how, 7) for how in TRANSFORMS
    ]
    ask = {Decision.SEQUENCING: Ask(tuple(inputs))}
    run, shown = Simulation(scenario, FLOW_TIME, policy, asks=ask), []
    while run.advance() != Status.DONE:
        if len(run.observe()) > 1:
            shown += run.observe().tolist()
        run.choose(run.suggested)
    read, shown = np.array([choices.read(one) for one in inputs]).T, np.array(shown)
    assert len(read) == len(shown) > 100
    # A candidate is known by its duration and its time in the queue, the first two inputs.
    read, shown = (rows[np.lexsort((rows[:, 1], rows[:, 0]))] for rows in (read, shown))
    for one, ours, theirs in zip(inputs, read.T, shown.T, strict=True):
        # A queue's length depends on which of two machines chose first at the same moment.
        allowed = 1 if one.about == "QueueAtNextMachine" else 1e-4
        assert ours == pytest.approx(theirs, abs=allowed), one


def line(*terms):
    return tuple(Term(coefficient, Input(*source)) for coefficient, *source in terms)


TREE = Rule(
    branches=(
        Branch(
            line((1, "Duration", "Log"), (-1.2, "OrderWeight", "Log")),
            conditions=(
                Condition(
                    line((1, "Slack"), (-0.3, "WorkRemaining"), (-0.45, "WorkAlongRoute")), below=55
                ),
            ),
        ),
        Branch(line((0.004, "Slack"), (0.6, "WorkAtNextMachine", "LogOnePlus", 50)), constant=3),
    )
)
OWN_WAYS = (
    Rule(textbook="EDD"),
    Rule(textbook="MWKR", machines=("M3",)),
    Rule(textbook="WSPT", machines=("M5",)),
)


@pytest.mark.parametrize(
    "hidden",
    [
        *map(textbook, ["LWKR", "FIFO", "WSPT", "2PT+WINQ+NPT", "ATC"]),
        Policy("tree", (TREE,)),
        Policy("by machine", OWN_WAYS),
    ],
    ids=lambda policy: policy.name,
)
def test_patterns_predict_nine_in_ten_choices_of_a_hidden_rule_on_new_orders(hidden):
    shop = job_shop(700)
    mined = mine(shop, [simulated(shop, hidden, seed=1).schedule()], pairs=False)
    policy = policy_of(shop, [one.pattern for one in mined])
    assert agreement(shop, policy, [simulated(shop, hidden, seed=2).schedule()]) >= 0.9


def test_the_mined_rule_of_a_hidden_property_makes_the_same_schedule():
    shop = job_shop()
    mined = mine(shop, [simulated(shop, "LWKR", seed=1).schedule()], pairs=False)
    patterns = [one.pattern for one in mined if isinstance(one.pattern, Pattern)]
    assert Pattern("M4", about="WorkRemaining") in patterns
    ours, theirs = (simulated(shop, rule, seed=2) for rule in (policy_of(shop, patterns), "LWKR"))
    assert ours.cost() == theirs.cost()


def test_random_choices_show_no_pattern():
    shop = job_shop(300)
    assert mine(shop, [simulated(shop, "RAND").schedule()], pairs=False) == ()
