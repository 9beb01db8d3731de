"""Measures of a class that comes and goes: by hand, and the kernel against the checker."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import oarf
from oarf.sim.classes import DefinedClass
from oarf.sim.distributions import constant
from oarf.sim.errors import StalledError
from oarf.sim.events import DueDateChange, PriorityChange
from oarf.sim.formulas import parse
from oarf.sim.hosts.ledger import Ledger
from oarf.sim.objective import Constraint, Measure
from oarf.sim.orders import Order
from oarf.sim.scenario import draw
from oarf.verify.checker import check_schedule
from tests.support import ROOT
from tests.support.hosts import in_simpy, objective_of, run_everywhere
from tests.support.random_shops import mixed_shop, simulated
from tests.support.schedules import shop_of
from tests.support.small_shops import on_lathe
from tests.support.worked_measures import SHOP


def of_class(about, test, statistic="Total", **more):
    return Measure(about, statistic, applies_to=DefinedClass(test, "order", parse(test)), **more)


def checked(run, *measures):
    limits = [Constraint(one, "at most", 1e9, name=str(at)) for at, one in enumerate(measures)]
    found = check_schedule(run.shop, run.schedule(), limits).require().limits
    return {measures[int(one.name)]: one.value for one in found}


# a stays from 0 to 9 and is due at 7; b from 1 to 7, due at 11; c from 2 to 10, due at 6.
# a waits from 5 to 8, b from 1 to 5, and c from 2 to 7.
@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (of_class("Lateness", "Lateness < 0"), -4),  # only b ends early
        (of_class("Lateness", "Lateness < 0", "Mean"), -4 / 3),
        (of_class("Lateness", "Lateness > 0", weighted_by="OrderWeight"), 1 * 2 + 2 * 4),
        (of_class("LateShare", "Lateness < 0"), 0),
        (of_class("LateShare", "FlowTime > 8.5"), 1),  # a became late before it joined
        (of_class("Throughput", "Lateness > 0"), 2),
        (of_class("Tardiness", "Lateness < 0"), 0),
        (of_class("Tardiness", "Lateness > 0.5"), 1.5 + 3.5),
        (of_class("FlowTime", "Lateness < 0"), 7 + 6 + 4),
        (of_class("WaitingTime", "Lateness < 0"), 2 + 4 + 4),
        (of_class("WaitingTime", "WaitingTime > 2.5"), 0.5 + 1.5 + 2.5),
        # a has no slack from 6 on, and c from 3 on.
        (of_class("FlowTime", "Slack < 0"), 3 + 7),
        (of_class("WorkInProgress", "Slack < 0", "Maximum"), 2),
        # Each order enters and leaves these between two events.
        (of_class("FlowTime", "FlowTime > 1.25 and FlowTime < 1.5"), 3 * 0.25),
        (of_class("WorkInProgress", "abs(FlowTime - 1.5) < 0.25"), 3 * 0.5),
    ],
    ids=str,
)
def test_worked_by_hand(measure, expected):
    run = run_everywhere(SHOP, objective=objective_of(measure))
    assert run.cost() == pytest.approx(expected)
    assert checked(run, measure) == {measure: pytest.approx(expected)}


def test_a_situation_begins_between_events():
    evening = DefinedClass("Evening", "shop", parse("Clock > 6.5"))
    objective = objective_of(Measure("FlowTime", "Total", during=evening))
    assert run_everywhere(SHOP, objective=objective).cost() == pytest.approx(2.5 + 0.5 + 3.5)


def test_a_simpy_process_sees_a_class_end_between_events():
    measure = of_class("FlowTime", "Lateness < 0")
    env, shop = in_simpy(shop_of(on_lathe(10, due=4)), objective=objective_of(measure))
    for time, expected in ((3, 3), (6, 4), (20, 4)):
        env.run(time)
        assert shop.value(measure) == pytest.approx(expected)


def test_a_ledger_follows_a_class_between_its_calls():
    measure = of_class("FlowTime", "abs(Lateness) < 1")
    ledger = Ledger(draw(SHOP), objective_of(measure))
    order = {"ReleaseDate": 0, "DueDate": 4}
    ledger.reward(0, {"a": order | {"Lateness": -4}})
    assert ledger.reward(9, {"a": order | {"Lateness": 5}}, finished=["a"]) == pytest.approx(-2)


def test_slack_stands_still_in_a_step_that_needs_no_machine():
    shop = shop_of([Order("a", [("", 8), ("lathe", 1)], due=10)])
    assert (
        run_everywhere(shop, objective=objective_of(of_class("FlowTime", "Slack < 0"))).cost() == 0
    )


@pytest.mark.parametrize("shift", [-5, 5])
def test_an_early_order_accrues_no_tardiness_when_its_due_date_moves(shift):
    moved = DueDateChange("call", constant(shift), at=constant(6), order="a")
    early, late = (of_class("Tardiness", test) for test in ("Lateness < 0", "Lateness >= 0"))
    due = 8 if shift < 0 else 3  # so that it ends up at 3 or 8
    shop = shop_of(on_lathe(10, due=due), events=(moved,))
    run = run_everywhere(shop, objective=objective_of(early, late))
    assert run.values == pytest.approx([0, 10 - (due + shift)])
    assert checked(run, early) == {}  # the schedule does not say when it moved


def test_lateness_takes_the_class_after_a_change_of_weight():
    raised = PriorityChange("call", constant(3), at=constant(5), order="a")
    measure = of_class("Lateness", "OrderWeight > 1")
    shop = replace(shop_of(on_lathe(10, due=2)), events=(raised,))
    run = run_everywhere(shop, objective=objective_of(measure))
    assert (run.cost(), checked(run, measure)) == (8, {measure: 8})


TESTS = ("Slack < 0.37", "abs(Lateness) < 2.1", "WaitingTime > 1.3 and StepsRemaining < 2")
MEASURES = [
    of_class(about, test, "Mean")
    for test in TESTS
    for about in ("Lateness", "LateShare", "Tardiness", "WaitingTime", "WorkInProgress")
]


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_the_checker_agrees_with_the_kernel_on_random_shops(seed):
    try:
        run = simulated(mixed_shop(seed), "SPT", seed, objective_of(*MEASURES))
    except StalledError:
        reject()
    found = checked(run, *MEASURES)
    assert len(found) >= 2 * len(TESTS)
    assert found == pytest.approx({one: run.value(one) for one in found}, abs=1e-6)


def test_limits_that_are_true_by_definition_hold(tmp_path):
    project = oarf.load(shutil.copy(ROOT / "tests/fixtures/faults/ontologies/early.ttl", tmp_path))
    measures = {one.measure.about: one.measure for one in project.objective.constraints}
    run = simulated(project.shop, objective=project.objective)
    schedule = run.schedule()
    lateness = (schedule.ended - schedule.due)[schedule.counted]
    expected = {measures["Lateness"]: lateness.clip(max=0).mean(), measures["Tardiness"]: 0}
    assert {one: run.value(one) for one in expected} == pytest.approx(expected)
    assert checked(run, *expected) == pytest.approx(expected)
