"""Long runs against queueing theory. Each tolerance is several standard errors wide."""

import math

import numpy as np
import pytest

from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.objective import Measure
from oarf.sim.scenario import draw
from oarf.sim.shop import Alternative, Group, Machine, Product, Shop, Source, Step
from oarf.sim.simulation import Simulation
from tests.support.hosts import objective_of, policy_of

LATHE = Machine("lathe")


def long_run(gap, takes, *measures, machines=(LATHE,), route=("all",), rule="FIFO", **more):
    steps = tuple(
        Step(at, n, (Alternative(at, distribution(takes)),)) for n, at in enumerate(route)
    )
    shop = Shop(
        "queue",
        machines,
        groups=(Group("all", tuple(one.name for one in machines)),),
        products=(Product("job", steps, weight=distribution("choice(1, 2)")),),
        sources=(Source("door", ("job",), distribution(f"exponential({gap})")),),
        orders_per_run=400_000,
        **more,
    )
    return Simulation(draw(shop), objective_of(*measures), policy_of(rule)).run().values


@pytest.mark.parametrize("rule", ["FIFO", "LIFO", "RAND"])
def test_mm1_and_littles_law_under_any_rule_that_ignores_durations(rule):
    flow, in_shop, busy, rate = long_run(
        1 / 0.6,
        "exponential(1)",
        "FlowTime",
        "WorkInProgress",
        "Utilisation",
        "Throughput",
        rule=rule,
    )
    assert flow == pytest.approx(1 / (1 - 0.6), rel=0.025)
    assert (busy, rate) == pytest.approx((0.6, 0.6), rel=0.01)
    assert in_shop == pytest.approx(rate * flow, rel=0.001)


@pytest.mark.parametrize(
    ("takes", "second_moment"),
    [("1", 1), ("uniform(0, 2)", 4 / 3), ("gamma(4, 0.25)", 1.25), ("lognormal(1, 0.8)", 1.64)],
)
def test_pollaczek_khinchine(takes, second_moment):
    (wait,) = long_run(1 / 0.6, takes, "WaitingTime")
    assert wait == pytest.approx(0.6 * second_moment / (2 * (1 - 0.6)), rel=0.03)


@pytest.mark.parametrize(
    "machines",
    [(Machine("oven", places=3),), (LATHE, Machine("mill"), Machine("saw"))],
    ids=["places", "group"],
)
def test_erlang_c(machines):
    load, servers = 2, 3
    all_busy = load**servers / math.factorial(servers) / (1 - load / servers)
    waits = all_busy / (sum(load**n / math.factorial(n) for n in range(servers)) + all_busy)
    (wait,) = long_run(1 / load, "exponential(1)", "WaitingTime", machines=machines)
    assert wait == pytest.approx(waits / (servers - load), rel=0.05)


def test_jacksons_line_of_three_machines():
    machines, route = (LATHE, Machine("mill"), Machine("saw")), ("lathe", "mill", "saw")
    (flow,) = long_run(2, "exponential(1)", "FlowTime", machines=machines, route=route)
    assert flow == pytest.approx(3 / (1 - 0.5), rel=0.02)


@pytest.mark.parametrize("preemptive", [False, True])
def test_two_priorities(preemptive):
    machines = (Machine("lathe", preemptive=preemptive),)
    plain, weighted = long_run(
        1 / 0.6,
        "exponential(1)",
        "WaitingTime",
        Measure("WaitingTime", weighted_by="OrderWeight"),
        machines=machines,
        rule="HW",
    )
    # The heavy half waits for the work in process (Cobham), or with preemption only for its own.
    assert 2 * (weighted - plain) == pytest.approx((0.3 if preemptive else 0.6) / 0.7, rel=0.04)
    assert plain == pytest.approx(0.6 / 0.4, rel=0.04)


def breaking(up, down):
    return (
        Machine("lathe", time_between_failures=distribution(up), time_to_repair=distribution(down)),
    )


def test_a_machine_that_never_runs_out_of_work_works_for_its_availability():
    machines = breaking("weibull(2, 4)", "triangular(0, 1, 2)")
    up = 4 * math.gamma(1.5)
    (busy,) = long_run(50, "80", "Utilisation", machines=machines, horizon=100_000)
    assert busy == pytest.approx(up / (up + 1), rel=0.01)


def test_mm1_with_breakdowns():
    # White and Christie: failures at rate f whether it works or not, repairs at rate r.
    rate, f, r = 0.4, 0.1, 0.4
    up = r / (f + r)
    expected = (1 + f / (f + r) ** 2) / (up - rate)
    machines = breaking(f"exponential({1 / f})", f"exponential({1 / r})")
    (flow,) = long_run(1 / rate, "exponential(1)", "FlowTime", machines=machines)
    assert flow == pytest.approx(expected, rel=0.03)


def test_two_machines_with_no_buffer_between_them():
    # With ample work and equal exponential steps, the mill works in two of three like states.
    machines = (LATHE, Machine("mill", buffer=0))
    rates = [
        long_run(
            gap,
            "exponential(1)",
            "Throughput",
            machines=machines,
            route=("lathe", "mill"),
            horizon=8000,
        )
        for gap in (1.3, 1.25, 1.2)
    ]
    assert np.mean(rates) == pytest.approx(2 / 3, rel=0.02)
