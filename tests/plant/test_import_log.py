import csv
from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.api.importing import import_files
from oarf.plant.importers.estimates import places_in
from oarf.plant.importers.stretches import stretches_of
from oarf.sim.errors import OarfError


def rows_of(imported, name, *columns):
    with imported.shop.with_name(name).open(encoding="utf-8") as table:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(table)]


def test_reports_become_steps_and_the_findings_are_listed(file, tmp_path, shop_in):
    log = file("""
        Case ID,Resource,Start Timestamp,Complete Timestamp,Worker,Customer
        007,Saw,2024-01-15 08:00,2024-01-15 09:00,a,Acme
        007,Saw,2024-01-15 08:00,2024-01-15 09:00,a,Acme
        007,Saw,2024-01-15 08:30,2024-01-15 09:15,b,Acme
        007,Saw,2024-01-15 10:00,2024-01-15 10:10,a,Acme
        007,Saw,2024-01-15 13:00,2024-01-15 13:20,a,Acme
        007,Drill,2024-01-15 10:05,2024-01-15 11:00,a,Acme
        007,Drill,2024-01-15 11:30,2024-01-15 12:00,a,Acme
        7,Drill,2024-01-15 12:00,2024-01-15 12:00,b,Zed
    """)
    imported = import_files(log, tmp_path / "plant")
    # The saw's first visit is 08:00 to 09:15 and ten minutes more. Drilling follows.
    assert rows_of(imported, "orders.csv", "order", "step", "resource", "duration", "customer") == [
        ("007", "10", "Saw", "85", "Acme"),
        ("007", "20", "Drill", "85", "Acme"),
        ("007", "30", "Saw", "20", "Acme"),
        ("7", "10", "Drill", "0", "Zed"),
    ]
    found = " ".join(imported.found)
    for finding in (
        "Duplicates: 1 row",
        "5 reports are joined into 2 steps",
        "1 step of 1 order",
        "Worker",
    ):
        assert finding in found
    orders = shop_in(imported).orders
    assert orders.release.tolist() == [8 * 60, 12 * 60]
    assert orders.due.tolist() == [float("inf")] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Job,Machine,Start,End\nA,Saw,2024-01-15 23:00,2024-01-16 01:00\n",
        "Job,Machine,Start date,End date\nA,Saw,2024-01-15 23:00,2024-01-16 01:00\n",
        "Job,Machine,Start date,Start time,End date,End time\nA,Saw,15.1.24,23:00,16.1.24,1:00\n",
        "Job,Machine,Date,From,To\nA,Saw,2024-01-15,11:00 PM,1:00 AM\n",
        "Job,Machine,Start,Duration (h)\nA,Saw,2024-01-15 23:00,2\n",
        "Job,Machine,Start,End\nA,Saw,45306.958333333336,45307.041666666664\n",
        "job_id,machine_id,op_start_ts,op_end_ts\nA,Saw,1705359600,1705366800\n",
        "Job,Activity,Start,End\nA,Saw,2024-01-15 23:00,2024-01-16 01:00\n",
        "case:concept:name,concept:name,lifecycle:transition,time:timestamp\n"
        "A,Saw,complete,2024-01-16T01:00:00+02:00\nA,Saw,start,2024-01-15T23:00:00+02:00\n",
    ],
)
def test_layouts_of_a_log(file, tmp_path, text):
    imported = import_files(file(text), tmp_path / "plant")
    assert rows_of(imported, "history.csv", "order", "machine", "start", "end") == [
        ("A", "Saw", "2024-01-15 23:00:00", "2024-01-16 01:00:00")
    ]


def test_columns_that_differ_within_an_order_are_not_taken_for_its_own(file, tmp_path):
    log = file("order,machine,start,end,qty,due\nA,Saw,0,5,2,30\nA,Drill,5,9,7,40\n")
    imported = import_files(log, tmp_path / "plant")
    assert "quantity" not in imported.columns["table.csv"]
    assert rows_of(imported, "orders.csv", "due") == [("40",), ("40",)]
    with pytest.raises(OarfError, match=r"row 3.*'n/a' is not a number"):
        import_files(file(log.read_text().replace(",7,", ",n/a,")), tmp_path / "other")


def test_logs_of_two_months_and_a_list_of_due_dates(file, tmp_path, shop_in):
    header = "order,machine,start,end\n"
    files = [
        file(header + "A,Saw,2024-01-31 08:00,2024-01-31 09:00\n", "january.csv"),
        file(header + "A,Drill,2024-02-01 08:00,2024-02-01 08:30\n", "february.csv"),
        file("order,due\nA,2024-02-02\n", "due.csv"),
    ]
    orders = shop_in(import_files(files, tmp_path / "plant")).orders
    # Time 0 is the start of 31 January.
    assert (orders.actual.tolist(), orders.due.tolist()) == ([60, 30], [3 * 1440])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("B,Saw,2024-01-15 09:00,2024-01-15 08:00", "row 3.*before its start"),
        ("B,Saw,,2024-01-15 09:00", "row 3.*empty"),
        ("B,Saw,2024-01-15 25:00,2024-01-16 09:00", "row 3.*not a date"),
        ("B,,2024-01-15 09:00,2024-01-16 09:00", "row 3.*empty"),
    ],
)
def test_a_faulty_report_is_named(file, tmp_path, row, message):
    log = file(f"order,machine,start,end\nA,Saw,2024-01-15 07:00,2024-01-15 08:00\n{row}\n")
    with pytest.raises(OarfError, match=message):
        import_files(log, tmp_path / "plant")


def test_hours_and_holidays_are_found_though_reports_run_through_the_night(file, tmp_path, shop_in):
    # One press works without a break from 08:00 to 16:00 on weekdays but 24 January. A job takes
    # 37 minutes, and is one report even if a night or a weekend interrupts it.
    days = [
        datetime(2024, 1, 8, 8) + timedelta(day) for day in range(28) if day % 7 < 5 and day != 16
    ]
    minutes = [day + timedelta(minutes=minute) for day in days for minute in range(480)]
    rows = [
        f"{at},Press,{minutes[at]},{minutes[at + 36] + timedelta(minutes=1)}"
        for at in range(0, len(minutes) - 37, 37)
    ]
    shop = shop_in(
        import_files(file("\n".join(["job,machine,start,end", *rows])), tmp_path / "plant")
    )
    calendar = shop.machines[0].calendar
    assert calendar.shifts == tuple((day * 1440 + 480, day * 1440 + 960) for day in range(5))
    assert calendar.closed == ((16 * 1440, 17 * 1440),)
    assert set(shop.orders.actual) == {37}


def test_night_shifts_of_a_log_that_starts_in_midweek(file, tmp_path, shop_in):
    # From Wednesday 10 January: 22:00 to 06:00, in the nights that start on Monday to Friday.
    nights = [datetime(2024, 1, 10, 22) + timedelta(day) for day in range(28)]
    starts = [
        n + timedelta(minutes=at) for n in nights if n.weekday() < 5 for at in range(0, 480, 20)
    ]
    rows = [
        f"{at},Press,{start},{start + timedelta(minutes=20)}" for at, start in enumerate(starts)
    ]
    imported = import_files(file("\n".join(["job,machine,start,end", *rows])), tmp_path / "plant")
    shift = 'oarf:onDay oarf:MondayToFriday ;\n    oarf:from "22:00" ;\n    oarf:until "06:00" .'
    assert shift in imported.shop.read_text(encoding="utf-8")
    calendar = shop_in(imported).machines[0].calendar
    assert (calendar.open_between(0, 6 * 60), calendar.open_share) == (6 * 60, 40 / 168)


@pytest.mark.parametrize(
    ("spans", "places"),
    [([(0, 100), (100, 200)], 1), ([(0, 100), (98, 200)], 1), ([(0, 100), (50, 200), (60, 90)], 3)],
)
def test_places_ignore_careless_clocking(spans, places):
    assert places_in(pl.DataFrame(spans, ["start", "end"], orient="row")) == places


REPORTS = st.tuples(st.integers(0, 2), st.sampled_from("AB"), st.integers(0, 30), st.integers(0, 8))


@given(st.lists(REPORTS, min_size=1, max_size=15))
def test_stretches_hold_every_reported_minute_once(reports):
    rows = [(order, machine, "", float(at), float(at + n)) for order, machine, at, n in reports]
    frame = pl.DataFrame(rows, ["number", "resource", "activity", "start", "end"], orient="row")
    stretches = stretches_of(frame).select("number", "resource", "start", "end").rows()
    held = [(order, on, at) for order, on, a, b in stretches for at in range(int(a), int(b))]
    reported = {(order, on, at + n) for order, on, at, length in reports for n in range(length)}
    assert sorted(held) == sorted(reported)
