"""Measures of the user's own and percentiles: by hand, against the checker, and in each host."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.distributions import constant
from oarf.sim.errors import OarfError, StalledError
from oarf.sim.formulas import parse
from oarf.sim.hosts.dispatcher import Dispatcher
from oarf.sim.hosts.environments import ShopEnv
from oarf.sim.hosts.ledger import Ledger
from oarf.sim.objective import Measure
from oarf.sim.orders import Order
from oarf.sim.properties.own import own_property
from oarf.sim.rule import Rule
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from oarf.verify.checks.limits import measured
from oarf.verify.checks.order_values import NotMeasurableError
from oarf.verify.claim import Claim
from oarf.verify.timeline import Timeline
from tests.support.hosts import (
    follow,
    in_simpy,
    linear,
    objective_of,
    policy_of,
    run_everywhere,
    scheduled,
)
from tests.support.random_shops import mixed_shop, simulated
from tests.support.schedules import shop_of
from tests.support.small_shops import job_shop, on_lathe

TARIFF = "(3 if TimeOfDay >= 6 and TimeOfDay < 22 else 1)"
NIGHT = DefinedClass("Night", "shop", parse("TimeOfDay < 6 or TimeOfDay >= 22"))
# In hours. The lathe has a from 0 to 8 and b from 8 to 60; the mill has a from 8 to 12.
DAYS = shop_of(
    [
        Order("a", [("lathe", 8), ("mill", 4)], 0, 20, attributes={"power": 2.0}),
        Order("b", [("lathe", 52)], 0, 50, attributes={"power": 10.0}),
    ],
    time_unit="hour",
)


def own(text, statistic="Total", **more):
    return Measure(text, statistic, formula=parse(text), **more)


def percentile(about, rank, **more):
    return Measure(about, "Percentile", percentile=rank, **more)


BY_HAND = {
    own("Tardiness ** 2"): 10**2,
    own("max(0, -Lateness)", "Mean"): 8 / 2,
    own("power * FlowTime", "Maximum"): 600,
    own("FlowTime", applies_to=DefinedClass("Late", "order", parse("Tardiness > 0"))): 60,
    # Up to 60, the hours 0 to 6, 22 to 30 and 46 to 54 are cheap: 22 cheap ones and 38 dear ones.
    own(f"IsWorking * {TARIFF}", machines=("lathe",)): 22 + 3 * 38,
    own(f"IsWorking * {TARIFF}", "Mean"): (22 + 3 * 38 + 3 * 4) / 2,
    own(f"power * IsWorking * {TARIFF}"): 2 * (6 + 3 * 2 + 3 * 4) + 10 * (16 + 3 * 36),
    own("power if IsWorking else 1", machines=("mill",)): 2 * 4 + 56,
    own("IsWorking * (5 if machine == 'mill' else 0.1)", "Maximum"): 5 * 4,
    own("IsWorking", during=NIGHT): 22,
    own("QueueLength ** 2"): 8,
    own("WorkInProgress ** 2"): 4 * 12 + 48,
    own("lathe.IsWorking + 3 * mill.IsWorking", "Maximum"): 4,
    own("TimeUntilFree"): (8**2 + 4**2 + 52**2) / 2,
    own("TimeUntilFree ** 2 if TimeUntilFree < 3 else 0"): 3 * 3**3 / 3,
    own("TimeOfDay", during=NIGHT): 3 * 6**2 / 2 + 2 * (24**2 - 22**2) / 2,
    percentile("FlowTime", 75): 12 + 0.75 * 48,
    percentile("Tardiness", 100): 10,
    own("Lateness * 2", "Percentile", percentile=50): (-16 + 20) / 2,
}


def test_each_measure_has_its_value_in_every_host_and_in_the_checker():
    run = run_everywhere(DAYS, "FIFO", objective=objective_of(*BY_HAND))
    assert {m: run.value(m) for m in BY_HAND} == pytest.approx(BY_HAND, rel=1e-7)
    t, unshown = Timeline(DAYS, Claim(run.schedule())), ("QueueLength", "TimeUntilFree")
    for measure, expected in BY_HAND.items():
        if measure.during or any(name in measure.about for name in unshown):
            with pytest.raises(NotMeasurableError):
                measured(t, measure)
        else:
            assert measured(t, measure) == pytest.approx(expected), measure


RANDOM = [
    own("Tardiness ** 2 / OrderWeight", "Mean"),
    own("exp(-abs(Lateness) / 9) + (product == 'red')", "Maximum"),
    own(f"IsWorking * {TARIFF} + 2 * IsSettingUp * (machine == 'm1')"),
    own("(1 - FreePlaces) * (mod(Clock, 7) > 2)", "Mean"),
    own(f"IsWorking * (1 + (product == 'red')) * {TARIFF}", "Maximum"),
    own("m0.IsWorking * WorkInProgress * (DayOfWeek > 1)", "Mean"),
    own("IsWorking * abs(TimeOfDay - 12) ** 3", machines=("pair",)),
    percentile("FlowTime", 90, weighted_by="OrderWeight"),
    percentile("Lateness", 35, applies_to=DefinedClass("Late", "order", parse("Slack < 0"))),
]


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_random_shops_measure_what_their_schedules_show(seed):
    shop = replace(mixed_shop(seed), time_unit="hour")
    # Reading the queue makes the kernel read every machine's meter after every event.
    slow = [replace(m, formula=parse(f"{m.about} + 0 * QueueLength")) for m in RANDOM[2:5]]
    objective = objective_of(*RANDOM, *slow)
    try:
        run = simulated(shop, "SPT", seed, objective)
    except StalledError:
        assume(False)
    t, checked = Timeline(shop, Claim(run.schedule())), 0
    for measure in RANDOM:
        try:
            assert measured(t, measure) == pytest.approx(run.value(measure), 1e-6, 1e-6), measure
            checked += 1
        except NotMeasurableError:
            pass
    assert checked >= len(RANDOM) - 3
    assert run.values[2:5] == pytest.approx(run.values[-3:])
    if shop.horizon:
        rewards = follow(ShopEnv(shop, objective, policy=policy_of("SPT"), inputs=()), seed)
        assert -sum(rewards) == pytest.approx(run.cost())


def test_a_long_runs_percentile_is_exact_at_its_end_and_outlives_a_new_objective():
    shop, measure = job_shop(1500), percentile("FlowTime", 95)
    run = Simulation(draw(shop), objective_of("Tardiness", measure), log=True)
    run.advance(20_000)
    run.set_objective(objective_of(percentile("Lateness", 5), measure))
    schedule = run.run().schedule()
    flow = (schedule.ended - schedule.orders.release)[schedule.counted]
    assert run.value(measure) == pytest.approx(np.percentile(flow, 95))


def test_a_property_of_products_is_summed_over_them():
    shop = replace(job_shop(50), products=(replace(job_shop().products[0], quantity=constant(3)),))
    mine, built_in = own("PiecesInProcess"), Measure("WorkInProgress", "Total")
    run = Simulation(draw(shop), objective_of(mine, built_in)).run()
    assert run.value(mine) == pytest.approx(3 * run.value(built_in))


def test_a_ledger_takes_them_from_snapshots():
    energy, late = own(f"power * IsWorking * {TARIFF}"), own("Tardiness ** 2")
    measures = (
        energy,
        late,
        percentile("FlowTime", 75),
        Measure("FlowTime", "Total", during=NIGHT),
    )
    ledger = Ledger(draw(DAYS), objective_of(*measures))
    a, b = ({"ReleaseDate": 0, "DueDate": due} for due in (20, 50))
    for now, orders, finished, lathe, mill in (
        (0, {"a": a, "b": b}, "", 2, 0),
        (8, {"a": a, "b": b}, "", 10, 2),
        (12, {"a": a, "b": b}, "a", 10, 0),
        (60, {"b": b}, "b", 0, 0),
    ):
        floor = {n: {"power": p, "IsWorking": p > 0} for n, p in (("lathe", lathe), ("mill", mill))}
        ledger.reward(
            now, orders, finished=[*finished], shop={"TimeOfDay": now % 24}, machines=floor
        )
    assert [*ledger.values.values()] == pytest.approx([BY_HAND[energy], 100, 48, 6 + 22])


def test_a_rule_a_reading_and_a_dispatcher_know_an_own_property():
    urgency = own_property("Urgency", parse("Slack / OrderWeight"))
    orders = [Order("a", [("lathe", 2)], 0, 12), Order("b", [("lathe", 2)], 0, 22, 4)]
    shop, rule = shop_of(orders, own_properties=(urgency,)), linear(Urgency=1)
    assert scheduled(shop, rule) == [("a", "lathe", 2, 4), ("b", "lathe", 0, 2)]
    env, process = in_simpy(shop, policy_of(rule))
    env.run(1)
    assert process.read("Urgency", order="a") == 9
    dispatcher = Dispatcher(rule, shop=shop)
    assert dispatcher.needs == ("Slack", "OrderWeight")
    assert dispatcher.scores([{"Slack": 20, "OrderWeight": 4}]) == [5]


def test_a_policy_switches_rules_with_the_situation():
    shop, by_night = (
        shop_of(on_lathe(4, 1, 9, 3, 5), time_unit="hour"),
        Rule(textbook="SPT", during=NIGHT),
    )
    # Until 6 the shortest go first: b, d and a. Then the longest: c and e.
    starts = {row[0]: row[2] for row in scheduled(shop, "LPT", by_night)}
    assert starts == {"b": 0, "d": 1, "a": 4, "c": 8, "e": 17}
    dispatcher = Dispatcher(Rule(textbook="LPT"), switches=[by_night])
    two = [{"Duration": 1}, {"Duration": 2}]
    assert [dispatcher.choose(two, {"TimeOfDay": hour}) for hour in (3, 12)] == [0, 1]
    with pytest.raises(OarfError, match=r"two rules for .* during Night"):
        policy_of(by_night, by_night)
    assert policy_of("EDD").over(policy_of(by_night)).switches(Decision.SEQUENCING) == ()
