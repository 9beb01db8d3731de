import itertools
from dataclasses import replace

import numpy as np
import pytest

from oarf.agents.exact import solve_exactly
from oarf.plant.importers.instances import read_instance
from oarf.sim.calendars import Calendar
from oarf.sim.errors import OarfError
from oarf.sim.objective import Constraint, Cost, Measure, Objective
from oarf.sim.orders import Order, OrderStep
from oarf.sim.shop import Machine, Setup
from oarf.verify.checker import check_schedule
from tests.support.schedules import list_schedule, random_shop, shop_of

pytest.importorskip("ortools")
MAKESPAN = Objective((Cost(Measure("Makespan")),))


def solve(shop, objective=MAKESPAN, **more):
    solution = solve_exactly(shop, objective, seconds=20, threads=1, **more)
    check_schedule(shop, solution.schedule, objective.constraints).require()
    return solution


@pytest.mark.parametrize("unit", [1, 1 / 3, np.pi])
def test_johnsons_optimum_for_two_machines(unit):
    # Johnson's order is (1, 4), (3, 5), (4, 2): the mill works 1-5, 5-10 and 10-12.
    times = [(4, 2), (1, 4), (3, 5)]
    orders = [Order(f"o{a}", [("lathe", a * unit), ("mill", b * unit)]) for a, b in times]
    solution = solve(shop_of(orders))
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(12 * unit)
    assert 0 <= solution.objective - solution.bound < 1e-4


@pytest.mark.parametrize(
    ("measure", "sign", "value"),
    [
        (Measure("FlowTime"), 1, lambda end, r, d, w, p: (end - r).mean()),
        (Measure("WaitingTime", "Maximum"), 1, lambda end, r, d, w, p: (end - r - p).max()),
        (Measure("Lateness", "Maximum"), 1, lambda end, r, d, w, p: (end - d).max()),
        (Measure("LateShare", "Total"), 1, lambda end, r, d, w, p: (end > d).sum()),
        (
            Measure("DueDate"),
            -1,
            lambda end, r, d, w, p: ((d - end) / np.maximum(d - r, p.mean())).mean(),
        ),
        (
            Measure("Tardiness", weighted_by="OrderWeight"),
            1,
            lambda end, r, d, w, p: (w * np.maximum(end - d, 0)).mean(),
        ),
    ],
)
def test_one_machine_matches_trying_every_sequence(measure, sign, value):
    p, r = np.array([4, 1.5, 3, 2, 5]), np.array([0, 1, 0, 6, 2])
    d, w = np.array([6, 4, 12, 9, 8]), np.array([1, 2.5, 1, 4, 2])
    orders = [Order(f"o{i}", [("lathe", p[i])], r[i], d[i], w[i]) for i in range(5)]
    best = np.inf
    for sequence in itertools.permutations(range(5)):
        end, now = np.zeros(5), 0
        for i in sequence:
            now = end[i] = max(now, r[i]) + p[i]
        best = min(best, 2 * sign * value(end, r, d, w, p))
    solution = solve(shop_of(orders), Objective((Cost(measure, 2 * sign),)))
    assert solution.objective == pytest.approx(best)
    assert solution.bound == pytest.approx(best, abs=1e-4)


def test_places_and_cars_both_bind():
    # Six steps of 2 on three places would take 4, but two cars make it 6.
    orders = [Order(f"o{at}", [OrderStep({"oven": 2}, needs="cars")]) for at in range(6)]
    for cars, makespan in ((5, 4), (2, 6)):
        shop = shop_of(orders, [Machine("oven", 3)], second_resources=(Machine("cars", cars),))
        assert solve(shop).objective == makespan


@pytest.mark.parametrize("seed", range(4))
def test_mixed_shops_verify_and_beat_random_schedules(seed):
    shop = random_shop(seed, count=4, unit=0.5)
    others = [list_schedule(shop, other) for other in range(10)]
    solution = solve(shop, start_from=others[0])
    assert solution.bound <= solution.objective <= min(other.length for other in others)


def test_a_limit_changes_the_sequence_or_is_called_impossible():
    # Shortest first gives flow times 1 and 6; with no lateness allowed they are 5 and 6.
    shop = shop_of([Order("long", [("lathe", 5)], due=5), Order("short", [("lathe", 1)], due=9)])
    free = Objective((Cost(Measure("FlowTime", "Total")),))
    limit = Constraint(Measure("Lateness", "Maximum"), "at most", 0)
    assert solve(shop, free).objective == 7
    assert solve(shop, replace(free, constraints=(limit,))).objective == 11
    with pytest.raises(OarfError, match="No schedule"):
        solve(shop, replace(free, constraints=(replace(limit, bound=-1),)))


def test_a_running_step_is_not_moved():
    orders = [Order("long", [("lathe", 5)], running_on="lathe"), Order("short", [("lathe", 1)])]
    assert solve(shop_of(orders), Objective((Cost(Measure("FlowTime", "Total")),))).objective == 11


def test_what_it_cannot_model_is_refused_by_name():
    lathe = Machine("lathe", calendar=Calendar("days", 24, ((0, 8),)), setups=(Setup(1),))
    objective = Objective((Cost(Measure("Utilisation"), -1),))
    with pytest.raises(OarfError, match=r"calendar of lathe; the setups of lathe; .*Utilisation"):
        solve(shop_of([Order("A", [("lathe", 1)])], [lathe]), objective)


@pytest.mark.parametrize(("name", "optimum"), [("ft06.txt", 55), ("la01.txt", 666)])
def test_published_optima(shared, name, optimum):
    solution = solve(read_instance(shared / "data" / "jobshop" / name))
    assert (solution.objective, solution.bound, solution.status) == (optimum, optimum, "optimal")


def test_cars_that_must_idle_at_both_ends_raise_the_bound():
    # Six orders of 2 + 2 on two cars would fit into 12. But one place for each step keeps a car
    # idle for 2 at the start and 2 at the end: (24 + 4) / 2 = 14.
    steps = [OrderStep({name: 2}, needs="cars") for name in ("lathe", "mill")]
    orders = [Order(f"o{at}", steps) for at in range(6)]
    solution = solve(shop_of(orders, second_resources=(Machine("cars", 2),)))
    assert (solution.objective, solution.bound) == (14, 14)
