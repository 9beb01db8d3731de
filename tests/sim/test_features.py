"""A schedule worked by hand for each feature of the floor. Each runs in all three hosts."""

from dataclasses import replace

import pytest

from oarf.sim.calendars import Calendar
from oarf.sim.decisions import Decision
from oarf.sim.distributions import constant
from oarf.sim.events import Cancellation, DueDateChange, Outage, PriorityChange, Rush, Surge
from oarf.sim.orders import Order, OrderStep
from oarf.sim.shop import (
    Alternative,
    Group,
    Machine,
    Product,
    Setup,
    Shop,
    Source,
    Step,
    Vehicle,
)
from tests.support.hosts import linear, rows_of, run_everywhere, scheduled
from tests.support.random_shops import simulated
from tests.support.schedules import shop_of
from tests.support.small_shops import on_lathe, product, spread_out

PAIR = Group("pair", ("lathe", "mill"))


def test_two_machines_in_a_job_shop():
    orders = [Order("a", [("lathe", 3), ("mill", 2)]), Order("b", [("mill", 4), ("lathe", 1)])]
    # a leaves the lathe at 3 and waits until b leaves the mill at 4.
    assert scheduled(shop_of(orders)) == [
        ("a", "lathe", 0, 3),
        ("a", "mill", 4, 6),
        ("b", "mill", 0, 4),
        ("b", "lathe", 4, 5),
    ]


def test_a_tie_goes_to_the_order_that_joined_the_queue_first():
    orders = [
        Order("a", [("mill", 2), ("lathe", 1)]),  # released first, but joins at 2
        Order("b", [("lathe", 5)]),
        Order("c", [("lathe", 1)], release=1),
    ]
    assert scheduled(shop_of(orders), "SPT")[1:] == [
        ("a", "lathe", 6, 7),
        ("b", "lathe", 0, 5),
        ("c", "lathe", 5, 6),
    ]


def test_an_order_that_arrives_as_the_machine_frees_is_a_candidate():
    orders = [*on_lathe(2, 5), Order("c", [("lathe", 1)], release=2)]
    assert scheduled(shop_of(orders), "SPT")[1:] == [("b", "lathe", 3, 8), ("c", "lathe", 2, 3)]


def test_a_group_shares_one_queue():
    orders = [Order(name, [("pair", time)]) for name, time in zip("abc", (5, 2, 4), strict=True)]
    assert scheduled(shop_of(orders, groups=(PAIR,))) == [
        ("a", "lathe", 0, 5),
        ("b", "mill", 0, 2),
        ("c", "mill", 2, 6),
    ]


def test_a_machine_with_two_places():
    shop = shop_of(on_lathe(5, 2, 4), [Machine("lathe", places=2)])
    assert scheduled(shop) == [("a", "lathe", 0, 5), ("b", "lathe", 0, 2), ("c", "lathe", 2, 6)]


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("ShortestQueue", ("lathe", 10, 11)),  # one order there, against two
        ("LeastWork", ("mill", 4, 13)),  # 9 left at the lathe, 3 at the mill
        ("EarliestFinish", ("lathe", 10, 11)),  # 9 + 1 against 3 + 9
        ("FastestMachine", ("lathe", 10, 11)),
        ("CommonQueue", ("mill", 4, 13)),  # the mill is free first
    ],
)
def test_routing_between_alternatives(rule, row):
    orders = [
        Order("a", [("lathe", 10)]),
        Order("b", [("mill", 2)]),
        Order("c", [("mill", 2)]),
        Order("d", [OrderStep({"lathe": 1, "mill": 9})], release=1),
    ]
    assert scheduled(shop_of(orders), rule)[-1] == ("d", *row)


def test_a_group_with_no_common_queue_binds_an_order_to_its_planned_best():
    orders = [
        Order("a", [OrderStep({"lathe": 2}, actual={"lathe": 9})]),
        Order("b", [("mill", 4)]),
        Order("c", [("pair", 1)], release=1),
    ]
    own = shop_of(orders, groups=(replace(PAIR, shares_queue=False),))
    assert scheduled(own)[-1] == ("c", "lathe", 9, 10)
    assert scheduled(shop_of(orders, groups=(PAIR,)))[-1] == ("c", "mill", 4, 5)


def test_work_pauses_for_breaks_nights_and_holidays():
    days = Calendar("days", 24, ((6, 10), (11, 14)), closed=((24, 48),))
    # a: 4 before the break, 3 after it, and the last 2 after the holiday.
    # b then ends just as the break begins, and c waits for the break to end.
    assert scheduled(shop_of(on_lathe(9, 2, 1), [Machine("lathe", calendar=days)])) == [
        ("a", "lathe", 6, 10),
        ("a", "lathe", 11, 14),
        ("a", "lathe", 54, 56),
        ("b", "lathe", 56, 58),
        ("c", "lathe", 59, 60),
    ]


def test_a_night_shift_runs_through_midnight():
    nights = Calendar("nights", 24, ((0, 6), (22, 24)))
    shop = shop_of(on_lathe(11), [Machine("lathe", calendar=nights)])
    assert scheduled(shop) == [("a", "lathe", 0, 6), ("a", "lathe", 22, 27)]


def test_a_step_with_no_machine_and_a_revisit():
    orders = [Order("a", [("lathe", 2), ("", 5), ("lathe", 1)]), Order("b", [("lathe", 6)])]
    assert scheduled(shop_of(orders)) == [
        ("a", "lathe", 0, 2),
        ("a", "", 2, 7),
        ("a", "lathe", 8, 9),
        ("b", "lathe", 2, 8),
    ]


def test_time_per_piece_and_a_due_date_from_planned_work():
    cut = Alternative("lathe", constant(2), constant(0.5), actual_factor=constant(2))
    gear = Product("gear", (Step("cut", 1, (cut,)),), quantity=constant(6), due_factor=constant(3))
    source = Source("sales", ("gear",), constant(20))
    shop = Shop("shop", (Machine("lathe"),), products=(gear,), sources=(source,), orders_per_run=1)
    # Planned 2 + 6 × 0.5 = 5, so it is due at 20 + 3 × 5, and takes twice as long.
    assert scheduled(shop) == [("1", "lathe", 20, 30)]
    assert run_everywhere(shop).schedule().due.tolist() == [35]


def test_rules_see_planned_durations_only():
    orders = [Order("a", [("lathe", 3)]), Order("b", [OrderStep({"lathe": 1}, {"lathe": 8})])]
    assert scheduled(shop_of(orders), "SPT") == [("a", "lathe", 8, 11), ("b", "lathe", 0, 8)]


@pytest.mark.parametrize("rule", ["EDD", "LS", "CR", "ODD", "MOD", "ATC", "COVERT"])
def test_an_order_with_no_due_date_goes_last(rule):
    orders = [Order("a", [("lathe", 1)]), Order("b", [("lathe", 2)], due=6)]
    assert scheduled(shop_of(orders), rule) == [("a", "lathe", 2, 3), ("b", "lathe", 0, 2)]


def test_work_in_process_at_the_start_keeps_its_machine_and_needs_no_setup():
    lathe = Machine("lathe", setups=(Setup(2),), set_up_for="red")
    orders = [
        Order("a", [("lathe", 1)], release=-9, product="blue"),
        Order("b", [("lathe", 7)], release=-4, product="blue", running_on="lathe"),
    ]
    assert scheduled(shop_of(orders, [lathe]), "SPT") == [
        ("a", "lathe", 7, 8),
        ("b", "lathe", 0, 7),
    ]


def test_the_closest_setup_applies():
    setups = (Setup(1), Setup(2, after="red"), Setup(3, before="blue"), Setup(4, "blue", "red"))
    colours = ("red", "red", "blue", "red", "green", "grey", "grey")
    orders = [Order(str(n), [("lathe", 10)], product=c) for n, c in enumerate(colours)]
    rows = scheduled(shop_of(orders, [Machine("lathe", setups=setups)]))
    # None first or within a colour; to blue 3, blue to red 4, from red 2, any other change 1.
    assert [row for row in rows if "setup" in row] == [
        ("2", "lathe", 20, 23, "setup"),
        ("3", "lathe", 33, 37, "setup"),
        ("4", "lathe", 47, 49, "setup"),
        ("5", "lathe", 59, 60, "setup"),
    ]
    assert rows[-1] == ("6", "lathe", 70, 80)


def test_failures_come_by_the_clock_and_interrupt_setups_and_work():
    fails = {"time_between_failures": constant(4), "time_to_repair": constant(1)}
    lathe = Machine("lathe", setups=(Setup(5),), set_up_for="red", **fails)
    # Down from 4 to 5 and from 9 to 10.
    assert scheduled(shop_of(on_lathe(5, product="blue"), [lathe])) == [
        ("a", "lathe", 0, 4, "setup"),
        ("a", "lathe", 5, 6, "setup"),
        ("a", "lathe", 6, 9),
        ("a", "lathe", 10, 12),
    ]


def test_preemption_goes_by_what_is_left():
    orders = [
        Order("a", [("lathe", 10)]),
        Order("b", [("lathe", 3)], release=2),  # 3 against 8 left: it takes over
        Order("c", [("lathe", 5)], release=9),  # 5 against 4 left: it waits
    ]
    assert scheduled(shop_of(orders, [Machine("lathe", preemptive=True)]), "SPT") == [
        ("a", "lathe", 0, 2),
        ("a", "lathe", 5, 13),
        ("b", "lathe", 2, 5),
        ("c", "lathe", 13, 18),
    ]


def test_a_step_of_no_length_can_preempt():
    orders = [Order("a", [("lathe", 4)]), Order("b", [("lathe", 0)], release=1)]
    shop = shop_of(orders, [Machine("lathe", preemptive=True)])
    assert rows_of(shop, simulated(shop, "SPT").schedule()) == [
        ("a", "lathe", 0, 1),
        ("b", "lathe", 1, 1),
        ("a", "lathe", 1, 4),
    ]


@pytest.mark.parametrize(("longest", "starts"), [(2, (2, 3)), (1.9, (9, 0))])
def test_a_rule_may_wait_for_an_order_upstream(longest, starts):
    orders = [Order("a", [("mill", 2), ("lathe", 1)]), Order("b", [("lathe", 9)])]
    rows = scheduled(shop_of(orders), linear(Duration=1, waits_up_to=longest))
    assert (rows[1][2], rows[2][2]) == starts


def test_a_rule_for_one_machine():
    orders = [*on_lathe(1, 2), Order("c", [("mill", 1)]), Order("d", [("mill", 2)])]
    rows = scheduled(shop_of(orders), "SPT", linear(Duration=-1, machines=("mill",)))
    assert [row[2] for row in rows] == [0, 1, 2, 0]


def test_a_rush_order_has_its_own_weight():
    rush = Rush("rush", "gear", at=constant(1), weight=constant(9))
    shop = shop_of(on_lathe(2, 2), products=(product(3),), events=(rush,))
    assert scheduled(shop, "HW")[1:] == [("b", "lathe", 5, 7), ("rush-1", "lathe", 2, 5)]


def test_a_cancelled_order_frees_its_machine_or_leaves_the_queue():
    events = [Cancellation(f"{name} off", at=constant(2), order=name) for name in "ab"]
    shop = shop_of(on_lathe(5, 5, 1), events=tuple(events))
    assert scheduled(shop) == [("a", "lathe", 0, 2), ("c", "lathe", 2, 3)]


@pytest.mark.parametrize(
    ("event", "rule"),
    [
        (PriorityChange("call", constant(5), at=constant(1), order="c"), "HW"),
        (DueDateChange("call", constant(-3), at=constant(1), order="c"), "EDD"),
    ],
)
def test_a_change_moves_an_order_forward(event, rule):
    shop = shop_of(on_lathe(2, 2, 2, due=20), events=(event,))
    assert [row[2] for row in scheduled(shop, rule)] == [0, 4, 2]


def test_a_surge_shortens_the_gaps_between_orders():
    shop = Shop(
        "shop",
        (Machine("lathe"),),
        products=(product(1),),
        sources=(Source("sales", ("gear",), constant(10)),),
        events=(Surge("fair", constant(10), 2, at=constant(10)),),
        orders_per_run=4,
    )
    assert [row[2] for row in scheduled(shop)] == [10, 15, 20, 30]


def test_work_on_a_lost_machine_moves_and_keeps_its_share():
    orders = [Order("a", [OrderStep({"lathe": 4, "mill": 8})])]
    shop = shop_of(orders, events=(Outage("fire", "lathe", at=constant(1)),))
    # A quarter is done, which leaves 6 of the mill's 8.
    assert scheduled(shop, "FastestMachine") == [("a", "lathe", 0, 1), ("a", "mill", 1, 7)]


def test_a_machine_lost_as_its_setup_ends_gives_the_order_up():
    lathe = Machine("lathe", setups=(Setup(2),), set_up_for="red")
    orders = [Order("a", [OrderStep({"lathe": 1, "mill": 8})], product="blue")]
    shop = shop_of(orders, [lathe, "mill"], events=(Outage("fire", "lathe", at=constant(2)),))
    assert scheduled(shop, "FastestMachine") == [
        ("a", "lathe", 0, 2, "setup"),
        ("a", "mill", 2, 10),
    ]


def test_a_setup_whose_setter_is_lost_is_done_again():
    shop = shop_of(
        [Order("a", [OrderStep({"lathe": 1}, needs="crew")], product="blue")],
        [Machine("lathe", setups=(Setup(3),), set_up_for="red")],
        second_resources=(Machine("ann"), Machine("bob")),
        groups=(Group("crew", ("ann", "bob")),),
        events=(Outage("leaves", "ann", at=constant(2)),),
    )
    assert [row[2:4] for row in scheduled(shop)] == [(0, 2), (2, 5), (5, 6)]


@pytest.mark.parametrize(("buffer", "starts"), [(0, [0, 1, 6]), (1, [0, 1, 2])])
def test_a_full_buffer_blocks_the_machine_before_it(buffer, starts):
    orders = [Order(name, [("lathe", 1), ("mill", 5)]) for name in "abc"]
    rows = scheduled(shop_of(orders, ["lathe", Machine("mill", buffer=buffer)]))
    # With no buffer, b stays on the lathe until a leaves the mill at 6.
    assert [row[2] for row in rows if row[1] == "lathe"] == starts
    assert [row[2] for row in rows if row[1] == "mill"] == [1, 6, 11]


def test_a_source_with_a_cap_chooses_what_to_release():
    orders = [
        Order(name, [("lathe", time), ("mill", 1)])
        for name, time in zip("abc", (3, 1, 2), strict=True)
    ]
    rows = scheduled(shop_of(orders, sources=(Source("gate", cap=1),)), "ReleaseSPT")
    assert [row[2] for row in rows if row[1] == "lathe"] == [5, 0, 2]


def test_travel_takes_its_own_time_each_way():
    shop = spread_out([Order("a", [("lathe", 1), ("mill", 1)])])
    assert scheduled(shop) == [("a", "lathe", 0, 1), ("a", "mill", 3, 4)]
    assert run_everywhere(shop).schedule().ended.tolist() == [7]


def test_one_vehicle_makes_every_move():
    orders = [Order("a", [("mill", 10)]), Order("b", [("mill", 1)])]
    shop = spread_out(orders, vehicles=(Vehicle("cart", "west", handling=1),))
    # a: handled 1, carried 2. b: 3 back empty, 1, 2, so it is there at 9 and waits.
    assert scheduled(shop) == [("a", "mill", 3, 13), ("b", "mill", 13, 14)]
    # a: 13 + 1 + 3 = 17. b: 17 + 2 empty + 1 + 3 = 23.
    assert run_everywhere(shop).schedule().ended.tolist() == [17, 23]


@pytest.mark.parametrize(
    ("rule", "start"), [("NearestVehicle", 2), (linear(Decision.TRANSPORT, EmptyRun=-1), 5)]
)
def test_the_choice_of_vehicle(rule, start):
    carts = (Vehicle("far", "east"), Vehicle("near", "west"))
    shop = spread_out([Order("a", [("mill", 1)])], vehicles=carts)
    assert scheduled(shop, rule) == [("a", "mill", start, start + 1)]


def test_two_machines_share_an_operator_who_goes_home():
    ann = Machine("ann", calendar=Calendar("mornings", 24, ((0, 4),)))
    orders = [
        Order("a", [OrderStep({"lathe": 3}, needs="ann")]),
        Order("b", [OrderStep({"mill": 2}, needs="ann")]),
    ]
    # The shorter step gets her, though it is at the other machine.
    assert scheduled(shop_of(orders, second_resources=(ann,)), "SPT") == [
        ("a", "lathe", 2, 4, "ann"),
        ("a", "lathe", 24, 25, "ann"),
        ("b", "mill", 0, 2, "ann"),
    ]


@pytest.mark.parametrize(
    ("rule", "crew"),
    [
        ("FirstFree", ["ann", "ann"]),
        ("LeastUsed", ["ann", "bob"]),
        ("LeastVersatile", ["bob", "bob"]),
        ("LongestOnShift", ["bob", "bob"]),
    ],
)
def test_the_choice_of_second_resource(rule, crew):
    shop = shop_of(
        [Order(name, [OrderStep({"lathe": 1}, needs="crew")]) for name in "ab"],
        second_resources=(Machine("ann", calendar=Calendar("day", 24, ((0, 8),))), Machine("bob")),
        groups=(Group("crew", ("ann", "bob")), Group("welders", ("ann",))),
    )
    assert [row[4] for row in scheduled(shop, rule)] == crew
