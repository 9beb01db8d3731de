"""Logs as plants keep them: unfinished, short, by day, of one line, or with odd hours."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oarf import import_files, load
from oarf.plant.orders.frames import frame_of
from oarf.sim.errors import OarfError
from tests.support import ROOT

FAULTS = ROOT / "tests/fixtures/faults/tables"
MONDAY = datetime(2027, 3, 1)


def steps(shop):
    return frame_of(shop.orders).select("order", "resource", "duration").rows()


def log_of(reports):
    """A log with an order for each machine, start and length in hours."""
    hour = timedelta(hours=1)
    rows = (
        f"W{at},{machine},{MONDAY + start * hour},{MONDAY + (start + hours) * hour}"
        for at, (machine, start, hours) in enumerate(reports)
    )
    return "\n".join(["order,machine,start,end", *rows])


def test_job_cards_are_a_log(tmp_path, shop_in):
    shop = shop_in(import_files(FAULTS / "job-cards.csv", tmp_path))
    assert steps(shop) == [("W1", "Bench", 30), ("W2", "Bench", 30)]
    assert shop.orders.release.tolist() == [600, 14 * 1440 + 660]


def test_unfinished_rows_are_counted_and_set_aside(tmp_path):
    imported = import_files(FAULTS / "unfinished-rows.csv", tmp_path)
    project = load(imported.shop)
    assert steps(project.shop) == [("A", "saw", 60)]
    assert "2 rows of unfinished-rows.csv; 1 failed or cancelled (row 3)" in " ".join(
        imported.found
    )
    assert project.check().load == project.simulate().load == project.replay().load == {"saw": 1}


@pytest.mark.parametrize(
    "row",
    [
        "B,saw,2027-03-01 09:30,,",
        "B,saw,2027-03-01 09:30,NULL,In Progress",
        "B,saw,2027-03-01 09:30,9999-12-31 00:00,",
        "B,saw,2027-03-01 09:30,running,",
        "B,saw,2027-03-01 09:30,2027-03-01 11:00,RUNNING",
        "B,saw,2027-03-02 09:30,2027-03-02 11:00,Not started",
        "B,saw,2027-03-01 09:30,2027-03-01 09:31,Aborted",
        "B,saw,2027-03-01 09:30,2027-03-01 09:31,Not successful",
        "B,saw,2027-03-01 09:30,2027-03-01 09:31,not yet completed",
        "B,saw,2027-03-01 09:30,1/0/1900 0:00,",
        "B,saw,2027-03-01 09:30,1753-01-01 00:00:00.000,",
        "B,,,,Storniert",
        ",saw,2027-03-01 09:30,2027-03-01 11:00,Maintenance",
    ],
)
def test_other_rows_that_are_no_finished_work(file, tmp_path, shop_in, row):
    done = "A,saw,2027-03-01 08:00,2027-03-01 09:00,Completed without errors"
    log = file(f"order,machine,start,end,Outcome\n{done}\n{row}\n")
    assert steps(shop_in(import_files(log, tmp_path / "plant"))) == [("A", "saw", 60)]


def test_the_finished_reports_of_an_open_order_count(file, tmp_path, shop_in):
    log = file("order,machine,start,end,status\nA,saw,0,5,open\nA,mill,5,9,open\nB,saw,5,7,closed")
    assert len(steps(shop_in(import_files(log, tmp_path / "plant")))) == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order,start,end\nA,0,5\nB,5,9", [("A", "line", 5), ("B", "line", 4)]),
        ("order,due,start,end\nA,9,0,5\nB,9,5,9", [("A", "line", 5), ("B", "line", 4)]),
        ("product,start,end\nbun,0,5", [("table.csv row 2", "line", 5)]),
        ("order,machine,start,end\nA,saw,0,5\n,mill,5,9", [("A", "saw", 5), ("A", "mill", 4)]),
        ("order,machine,end,duration\nA,saw,9,5", [("A", "saw", 5)]),
        ("order,machine,start,setup,run time\nA,saw,0,2,5", [("A", "saw", 7)]),
        ("order,machine,time,status\nA,saw,3,Started\nA,saw,9,Finished", [("A", "saw", 6)]),
    ],
)
def test_logs_that_lack_a_column(file, tmp_path, shop_in, text, expected):
    assert steps(shop_in(import_files(file(text), tmp_path / "plant"))) == expected


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("order,Zelle,start,end\nA,x,0,5\nB,y,0,9", "resource=Zelle"),
        ("Karte,machine,start,end\nA,x,0,5\nA,y,5,9", "--column order=NAME"),
        ("order,machine,start,end,duration\nA,x,0,500,120", "--column end=.*--ignore duration"),
        (
            "order,machine,start,end,Zusage\nA,x,2027-03-01 08:00,2027-03-01 09:00,2027-03-09",
            "due=",
        ),
    ],
)
def test_a_column_that_could_change_the_log_is_asked_about(file, tmp_path, text, answer):
    with pytest.raises(OarfError, match=answer):
        import_files(file(text), tmp_path / "plant")


@pytest.mark.parametrize(
    ("header", "row", "minutes"),
    [
        ("start,end", "{day},{next}", 1440),
        ("start,hours", "{day},2", 120),
        ("start,end,hours", "{day},{day},2", 120),
        ("start,end,hours", "{day},{next},2", 120),
        ("date,employee,hours", "{day},E1,2", 120),
    ],
)
def test_dates_alone_give_no_shifts(file, tmp_path, shop_in, header, row, minutes):
    days = [MONDAY.date() + timedelta(day) for day in range(28) if day % 7 < 4]
    rows = [
        f"W{at}-{twin},{machine},{row.format(day=day, next=day + timedelta(1))}"
        for at, day in enumerate(days)
        for twin in range(3)
        for machine in ("saw", "drill")
    ]
    log = file("\n".join([f"order,machine,{header}", *rows]))
    shop = shop_in(import_files(log, tmp_path / "plant", unit="minute"))
    assert [machine.calendar for machine in shop.machines] == [None, None]
    # Three orders a day: of two hours each in turn, or of a whole day each side by side.
    assert {machine.places for machine in shop.machines} == {3 if minutes == 1440 else 1}
    work = [step for step in steps(shop) if step[1]]
    assert work[0][:2] == ("W0-0", "saw")
    assert sum(step[2] for step in work) == len(rows) * minutes


def test_a_week_of_work_round_the_clock_has_no_calendar(tmp_path, shop_in):
    assert shop_in(import_files(FAULTS / "one-week-log.csv", tmp_path)).machines[0].calendar is None


def test_a_short_saturday_and_one_machines_nights_are_open(file, tmp_path, shop_in):
    days = [day for day in range(28) if day % 7 < 5]
    reports = [("saw", 24 * day + at / 2, 0.5) for day in days for at in range(12, 44)]
    reports += [("saw", 24 * day + 8, 2) for day in range(5, 28, 7)]
    reports += [("oven", 24 * day + 23, 3) for day in range(0, 28, 7)]
    oven, saw = shop_in(import_files(file(log_of(reports)), tmp_path / "plant")).machines
    assert saw.calendar.open_share == pytest.approx((5 * 16 + 2) / 168)
    assert oven.calendar.open_between(23 * 60, 26 * 60) == 180


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.integers(0, 6), st.integers(2, 20), st.integers(0, 23), st.integers(6, 24), st.integers(4, 7)
)
def test_no_calendar_shuts_hours_that_were_worked(
    tmp_path_factory, first, days, opens, hours, working_days
):
    days = [day for day in range(first, first + days + 3) if day % 7 < working_days] or [0]
    reports = [("press", 24 * d + opens + at, 1.5) for d in days for at in range(0, hours - 1, 2)]
    folder = tmp_path_factory.mktemp("log")
    (folder / "log.csv").write_text(log_of(reports))
    shop = load(import_files(folder / "log.csv", folder).shop).shop
    calendar, zero = shop.machines[0].calendar, (shop.start - MONDAY) / timedelta(minutes=1)
    spans = [(60 * start - zero, 60 * start - zero + 90) for _, start, _ in reports]
    assert not calendar or sum(calendar.open_between(*s) for s in spans) >= 0.98 * 90 * len(spans)


@pytest.mark.parametrize(
    "times",
    [
        "0830,1015",
        "830,1015",
        "083000,101500",
        "8.30,10.15",
        "8.5,10.25",
        f"{8.5 / 24},{10.25 / 24}",
        "1899-12-30 08:30:00,1899-12-30 10:15:00",
    ],
)
def test_times_of_day_beside_a_date(file, tmp_path, shop_in, times):
    log = file(f"order,machine,date,start,end\nA,saw,2027-03-01,{times}")
    shop = shop_in(import_files(log, tmp_path / "plant"))
    assert (shop.start, shop.orders.release[0]) == (MONDAY, 510)
    assert steps(shop) == [("A", "saw", 105)]


def test_numbers_beside_a_date_that_are_no_times_of_day(file, tmp_path):
    with pytest.raises(OarfError, match=r"no times of day.*--ignore date"):
        import_files(file("order,machine,date,start,end\nA,saw,2027-03-01,75,190"), tmp_path / "a")


@pytest.mark.parametrize(
    ("starts", "hours"),
    [(["22", "23", "01"], [22, 23, 25]), (["23", "22", "01"], [1, 22, 23])],
)
@pytest.mark.parametrize("saw", ["machine", "product"])
def test_a_night_shift_bears_its_first_date_if_rows_are_in_order(
    file, tmp_path, shop_in, starts, hours, saw
):
    rows = (f"W{hour},saw,2027-03-01,{hour}:00,{hour}:30" for hour in starts)
    log = file("\n".join([f"order,{saw},date,start,end", *rows]))
    assert (shop_in(import_files(log, tmp_path / "plant")).orders.release / 60).tolist() == hours


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order,machine,start,end\nA,saw,2027-03-01 23:00,00:30", [("A", "saw", 90)]),
        ("machine,order,start,end\nsaw,A,0,5\n,B,5,9", [("A", "saw", 5), ("B", "saw", 4)]),
        (
            "order,machine,start,end,status\nA,saw,0,5,done\nB,saw,5,6,failed\n,mill,6,9,done",
            [("A", "saw", 5), ("B", "mill", 3)],
        ),
        (
            "ID,Work Order,Workstation,Status,From Time (Time Logs),To Time (Time Logs),"
            "Time In Mins (Time Logs)\n"
            "1,A,saw,Completed,2027-03-01 08:00,2027-03-01 09:00,60\n"
            ",,,,2027-03-01 10:00,2027-03-01 10:30,30\n"
            "2,A,mill,Cancelled,2027-03-01 11:00,2027-03-01 11:10,10\n"
            ",,,,2027-03-01 12:00,2027-03-01 12:10,10",
            [("A", "saw", 90)],
        ),
    ],
)
def test_what_is_written_only_once(file, tmp_path, shop_in, text, expected):
    assert steps(shop_in(import_files(file(text), tmp_path / "plant"))) == expected
