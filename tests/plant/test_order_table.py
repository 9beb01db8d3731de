from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.plant.orders.frames import frame_of
from oarf.plant.orders.order_reader import read_orders
from oarf.plant.orders.writing import write_orders
from oarf.plant.schedule_table import sidecar_of, write_schedule
from oarf.plant.tables import TableOptions
from oarf.sim.distributions import constant
from oarf.sim.errors import OarfError
from oarf.sim.orders import Order, OrderStep, orders_of
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Alternative, Group, Machine, Product, Shop, Step

GEAR = Product(
    "gear",
    (Step("turn", 10, (Alternative("turning", constant(5), constant(2)),)),),
    due_after=constant(100),
    label="Spur gear",
)
SHOP = Shop(
    "shop",
    (Machine("lathe", label="Old lathe"), Machine("mill")),
    (Group("turning", ("lathe",)),),
    second_resources=(Machine("setter"),),
    products=(GEAR,),
)


def same(first, second):
    return frame_of(first).equals(frame_of(second))


def test_steps_are_sorted_and_rows_of_one_step_are_alternatives(file):
    path = file("""
        order,release,due,weight,step,resource,duration,Customer Tier,margin
        A,1,50,2,20,(none),9,gold,1.5
        B,0,,1,10,turning,4,,2
        A,,,,9,Old lathe,3,,
        A,,,,9,MILL,6,,
    """)
    steps = [OrderStep({"lathe": 3, "mill": 6}, name="9"), OrderStep({"": 9}, name="20")]
    expected = [
        Order("A", steps, 1, 50, 2, attributes={"customerTier": "gold", "margin": 1.5}),
        Order("B", [OrderStep({"turning": 4}, name="10")], attributes={"margin": 2.0}),
    ]
    assert same(read_orders(path, SHOP), orders_of(expected))


def test_a_named_step_that_comes_back_is_a_second_visit(file):
    path = file("job,operation,machine,time\nA,cut,mill,1\nA,turn,lathe,2\nA,cut,lathe,3\n")
    assert frame_of(read_orders(path, SHOP))["step"].to_list() == ["cut", "turn", "cut (2)"]


@pytest.mark.parametrize("header", ["duration,actual", "planned,duration", "planned,actual"])
def test_rules_see_the_planned_duration(file, header):
    orders = read_orders(file(f"order,resource,{header}\nA,mill,4,5\n"), SHOP)
    assert (orders.planned.tolist(), orders.actual.tolist()) == ([4], [5])


def test_one_row_an_order_follows_its_product(file):
    path = file("order,release,product,quantity,running_on\nA,-3,Spur gear,10,lathe\nB,7,gear,1,\n")
    orders = read_orders(path, SHOP)
    assert orders.actual.tolist() == [5 + 10 * 2, 5 + 2]
    assert orders.due.tolist() == [97, 107]
    assert [orders.word(at) for at in orders.running_on] == ["lathe", ""]


def test_dates_count_from_the_start_or_else_from_the_first_release(file, caplog):
    path = file("order,release,due,resource,duration\nA,2024-01-02 08:00,2024-01-03,mill,1\n")
    dated = read_orders(path, replace(SHOP, start=datetime(2024, 1, 2, 6)))
    assert (dated.release[0], dated.due[0]) == (120, (18 + 24) * 60)
    undated = read_orders(path, SHOP)
    assert (undated.release[0], undated.due[0]) == (0, (16 + 24) * 60)
    assert "time 0" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,0,1,mil,3", r"row 2.*no machine.*'mil'\. Did you mean mill\?"),
        ("A,0,1,,3", r"row 2.*write \(none\)"),
        ("A,0,1,mill,", "row 2.*'duration': the cell is empty"),
        ("A,0,1,mill,3\nB,,1,mill,3", "row 3.*'release': the cell is empty"),
        ("A,0,1,mill,3\nA,5,2,mill,3", "row 3.*differs from an earlier row"),
        ("A,0,1,mill,3\nA,0,1,mill,3", "row 3.*same order, step and machine"),
        ("A,0,1,setter,3", "no machine or group"),
    ],
)
def test_a_fault_is_named(file, rows, message):
    with pytest.raises(OarfError, match=message):
        read_orders(file(f"order,release,step,resource,duration\n{rows}\n"), SHOP)


NAMES = [
    "WO:1",
    "WO:2",
    "007",
    "7",
    "Valentine's card",
    "Tacos/Fajita",
    "Größe 2",
    'a,"b"',
    "=1+1",
    "'=1+1",
    "-7",
    "Total",
]
TIMES = st.floats(0, 1e9)
STEPS = st.builds(
    lambda on, factor, needs: OrderStep(on, {m: t * factor for m, t in on.items()}, needs=needs),
    st.dictionaries(st.sampled_from(["lathe", "mill", "turning"]), TIMES, min_size=1),
    st.sampled_from([1, 1 / 3]),
    st.sampled_from(["", "setter"]),
) | st.builds(lambda time: OrderStep({"": time}, family="red"), TIMES)
ORDERS = st.builds(
    Order,
    st.sampled_from(NAMES),
    st.lists(STEPS, min_size=1, max_size=3),
    TIMES,
    TIMES | st.just(np.inf),
    TIMES,
    product=st.sampled_from(["", *NAMES]),
    attributes=st.fixed_dictionaries({"margin": TIMES}),
)


@given(st.lists(ORDERS, min_size=1, max_size=5, unique_by=lambda order: order.name))
def test_written_orders_read_back_the_same(tmp_path_factory, listed):
    path = tmp_path_factory.getbasetemp() / "orders.csv"
    write_orders(path, orders_of(listed))
    assert same(read_orders(path, SHOP), orders_of(listed))


def test_a_name_like_a_formula_is_written_as_text_and_a_negative_time_as_a_number(tmp_path):
    write_orders(tmp_path / "orders.csv", orders_of([Order("=1+1", [("mill", 5)], release=-3)]))
    assert (tmp_path / "orders.csv").read_text().splitlines()[1] == "'=1+1,-3,,1,1,mill,5"


def schedule(downtime=()):
    """A is set up for and turned, then cools; the run ends before B starts."""
    orders = orders_of([Order("A", [("lathe", 1 / 3), ("", 2)], due=9), Order("B", [("mill", 5)])])
    columns = {
        "order": [0, 0, 0], "step": [0, 0, 1], "machine": [0, 0, -1], "second_resource": [0, 0, -1],
        "start": [0, 1, 4 / 3], "end": [1, 4 / 3, 10 / 3], "is_setup": [True, False, False],
        "ended": [10 / 3, np.nan], "cancelled": [False, False], "counted": [True, True],
    }  # fmt: skip
    arrays = {name: np.array(values) for name, values in columns.items()}
    return Schedule(
        orders, **arrays, due=orders.due, weight=orders.weight, downtime=downtime, length=4.0
    )


def test_a_schedule_is_written_in_full_with_what_the_run_drew(tmp_path):
    path = tmp_path / "plan.csv"
    write_schedule(path, SHOP, schedule((("mill", 0.0, 4.0),)))
    assert path.read_text().splitlines() == [
        "order,step,machine,start,end,needs",
        f"A,1,lathe,1,{4 / 3},setter",
        f"A,2,(none),{4 / 3},{10 / 3},",
    ]
    assert sidecar_of(path, "setups").read_text().endswith("\nA,1,lathe,0,1,setter\n")
    assert sidecar_of(path, "downtime").read_text() == "machine,start,end\nmill,0,4\n"
    assert sidecar_of(path, "outcomes").read_text().endswith("\nB,unfinished,4,true,,1,0\n")
    assert same(read_orders(sidecar_of(path, "orders"), SHOP), schedule().orders)
    write_schedule(path, SHOP, schedule())
    assert sidecar_of(path, "downtime").read_text() == "machine,start,end\n"


@pytest.mark.parametrize("name", ["plan.csv", "plan.orders.csv"])
def test_a_schedule_never_overwrites_the_shops_files(tmp_path, file, name):
    mine = file("mine", name)
    with pytest.raises(OarfError, match="would overwrite"):
        write_schedule(tmp_path / "plan.csv", SHOP, schedule(), keep=[mine])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_times_that_look_like_serial_dates_are_refused_unless_oarf_wrote_them(file):
    path = file("order,release,due,resource,duration\nA,45292,45293.5,mill,9\n")
    with pytest.raises(OarfError, match="could be minutes or one of Excel's serial dates"):
        read_orders(path, SHOP)
    orders = orders_of([Order("A", [("mill", 9)], release=45292, due=45293.5)])
    write_orders(path, orders)
    assert same(read_orders(path, SHOP), orders)


def test_the_durations_show_the_decimal_mark_of_an_attribute(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("order;resource;duration;margin\na;mill;2,5;1.200\nb;mill;3,25;950\n")
    assert read_orders(path, SHOP).attributes["margin"].tolist() == [1200, 950]


@pytest.mark.parametrize(
    "header",
    ["Release date,Release time,Due date,Due time", "Released,Release time,Deadline,Deadline time"],
)
def test_a_date_and_its_time_of_day_may_stand_in_two_columns(file, header):
    rows = "A,2027-03-01,9:00,01.03.2027,2:30 PM,mill,30\nB,2027-03-01,11:00,02.03.2027,,mill,30\n"
    shop = replace(SHOP, start=datetime(2027, 3, 1, 6))
    orders = read_orders(file(f"order,{header},resource,duration\n{rows}"), shop)
    # From 6:00, 9:00 is 3 hours on, 14:30 is 8½, and the end of the next day is 42.
    assert (orders.release.tolist(), orders.due.tolist()) == ([180, 300], [510, 2520])
    assert not orders.attributes


def test_a_setup_and_a_time_per_piece_make_up_the_duration(file):
    path = file("order,Qty,resource,Setup time (h),Run time (min/pc)\nA,10,mill,0.25,3\n")
    assert read_orders(path, SHOP).actual.tolist() == [15 + 10 * 3]


def test_a_declared_attribute_is_not_taken_for_a_part_of_the_duration(file):
    path = file("order,resource,duration,setup\nA,mill,9,1\n")
    orders = read_orders(path, SHOP, TableOptions(attributes=["setup"]))
    assert (orders.actual.tolist(), orders.attributes["setup"].tolist()) == ([9], [1])


def test_a_weight_in_kilograms_is_an_attribute(file):
    orders = read_orders(file("order,Weight (kg),resource,duration\nA,120,mill,9\n"), SHOP)
    assert (orders.weight.tolist(), orders.attributes["weightKg"].tolist()) == ([1], [120])


def test_families_ignore_case_and_attributes_that_differ_in_it_are_pointed_out(file, caplog):
    path = file("order,resource,duration,family,tier\nA,mill,9,GEAR,Rush\nB,mill,9,Gear,rush\n")
    orders = read_orders(path, SHOP)
    assert [*map(orders.word, orders.family)] == ["gear", "gear"]
    assert "'Rush' and 'rush'" in caplog.text


def test_a_schedules_files_are_replaced_together_or_not_at_all(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    (tmp_path / "plan.csv").write_text("the last run")
    monkeypatch.setattr("oarf.plant.schedule_table.write_orders", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_schedule(tmp_path / "plan.csv", SHOP, schedule())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last run"]
