"""One clock: whole due days, the order of a date's parts, offsets, and times past midnight."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oarf
from oarf.plant.tables import TableOptions, read_table
from oarf.plant.tables.moments import read_times, times_of
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError
from tests.support import ROOT
from tests.support.reports import HEAD

FAULTS = ROOT / "tests/fixtures/faults/tables"
CLOCK = Clock("minute", datetime(2027, 1, 1))
BERLIN = Clock("minute", datetime(2027, 1, 1), "Europe/Berlin")


@pytest.fixture
def read(file):
    def dates_in(*cells, role="start", clock=CLOCK, **options):
        path = file(f"order,{role}\n" + "".join(f'A,"{cell}"\n' for cell in cells))
        table = read_table(path, [role], options=TableOptions(**options))
        times, clock = read_times(table, [role], clock)
        return [clock.date(one).isoformat(" ", "minutes") for one in times[role]]

    return dates_in


def dates_of(shop, times):
    return [Clock.of(shop).date(one) for one in times]


def test_an_order_finished_on_its_due_day_is_not_late(tmp_path, shop_in):
    imported = oarf.import_files(FAULTS / "due-day.csv", tmp_path)
    shop = shop_in(imported)
    assert dates_of(shop, shop.orders.due) == [datetime(2027, 1, 5), datetime(2027, 1, 6)]
    assert "08:00:00,2027-01-04," in (tmp_path / "orders.csv").read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("cell", ["2027-01-14", "14.01.2027", "14 Jan 2027", "20270114", "46401"])
def test_a_due_date_with_no_time_lasts_the_day_however_it_is_spelt(read, cell):
    assert read(cell, role="due") == ["2027-01-15 00:00"]
    assert read(cell, role="release") == ["2027-01-14 00:00"]


def test_a_due_date_with_a_time_keeps_it_as_in_tables_of_earlier_imports(read):
    assert read("2027-01-14 00:00:00", role="due") == ["2027-01-14 00:00"]
    mixed = read("2027-01-14 00:00", "2027-01-14", "2027-01-14 24:00", role="due")
    assert mixed == ["2027-01-14 00:00", "2027-01-15 00:00", "2027-01-15 00:00"]


def test_a_workbooks_date_cell_lasts_the_day(tmp_path):
    book = openpyxl.Workbook()
    for due in ("due", date(2027, 1, 1), datetime(2027, 1, 2), datetime(2027, 1, 2, 12)):
        book.active.append(["order", due])
    book.save(tmp_path / "due.xlsx")
    due = times_of(read_table(tmp_path / "due.xlsx", ["due"]), ["due"], CLOCK)["due"]
    assert (due / 60).tolist() == [24, 48, 36]


@pytest.mark.parametrize(
    "cell",
    [
        "Thu, 14 Jan 2027 14:30:00 GMT", "Thursday, January 14th, 2027 at 2:30 p.m.",
        "14-Jan-27 14:30", "14JAN2027 14:30", "Do. 14. Jan. 2027 14:30 Uhr", "14 janv. 2027 14:30",
        "14 de enero de 2027 14:30", "2027. 1. 14. 14:30", "2027年1月14日 14:30", "20270114T143000",
        "20270114143000", "1/14/27 2:30PM", "14.1.27 14:30", "2027-01-14 14:30:00.0000000",
        "2027-01-14 14:30:00 +0100", "2027-01-14 14:30 UTC+1", "1/14/2027, 2:30:00\u202fPM",
    ],
)  # fmt: skip
def test_more_spellings(read, cell):
    assert read(cell) == ["2027-01-14 14:30"]


def test_the_year_comes_first_if_nothing_else_is_plausible(tmp_path, shop_in):
    # Read day first, the three orders would be released in 2004, 2005 and 2013.
    table = read_table(FAULTS / "year-first.csv", ["release"])
    assert (times_of(table, ["release"], CLOCK)["release"] // 1440).tolist() == [3, 4, 12]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["30/12/99"], "1999-12-30"),
        (["99-12-30"], "1999-12-30"),
        (["13/01/27", "14/01/27"], "2027-01-13"),
        (["27/01/27", "28/01/27"], "2027-01-27"),  # year first, they would be a year apart
        (["04.01.27"], "2027-01-04"),
        (["01/13/27", "01/04/27"], "2027-01-13"),
        (["27.01.04", "27.01.05"], "2027-01-04"),
    ],
)
def test_two_digit_years(read, cells, first):
    assert read(*cells)[0] == f"{first} 00:00"


def test_an_order_that_stays_open_is_asked_about(read):
    with pytest.raises(OarfError, match=r"the day or the year come first.*--dates year-first"):
        read("27-01-04")
    assert read("27-01-04", dates="year-first") == ["2027-01-04 00:00"]
    assert read("27-01-04", dates="day-first") == ["2004-01-27 00:00"]


def test_a_slip_does_not_turn_a_tables_dates_round(read):
    with pytest.raises(OarfError, match=r"row 4.*'30.02.27' is no date when read day-first"):
        read("15.02.27", "16.02.27", "30.02.27")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.dates(date(2026, 1, 1), date(2028, 12, 31)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d.%m.%y", "%m/%d/%Y", "%d-%b-%y"]),
)
def test_dates_are_read_rightly_or_asked_about(tmp_path_factory, days, form):
    path = tmp_path_factory.getbasetemp() / "days.csv"
    path.write_text("order,start\n" + "".join(f"A,{day:{form}}\n" for day in days))
    try:
        times = times_of(read_table(path, ["start"]), ["start"], CLOCK)["start"]
    except OarfError as error:
        assert "come first" in str(error)
    else:
        assert [CLOCK.date(one).date() for one in times] == days


def test_with_no_zone_a_time_keeps_its_reading_in_summer(tmp_path, shop_in):
    shop = shop_in(oarf.import_files(FAULTS / "summer-time.csv", tmp_path))
    assert dates_of(shop, shop.orders.release) == [datetime(2027, 1, 4, 8), datetime(2027, 7, 5, 8)]


def test_a_zone_moves_times_with_an_offset_and_leaves_the_others(read):
    cells = ("2027-01-04T07:00Z", "2027-07-05T06:00Z", "2027-07-05T02:00-04:00", "2027-07-05 08:00")
    assert [one[11:] for one in read(*cells, clock=BERLIN)] == ["08:00"] * 4


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"])
def test_every_half_hour_of_a_year_is_moved_as_zoneinfo_moves_it(read, zone):
    utc = pl.datetime_range(date(2027, 1, 1), date(2028, 1, 1), "30m", eager=True, time_zone="UTC")
    expected = [f"{one.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}" for one in utc]
    assert read(*utc, clock=Clock("minute", datetime(2027, 1, 1), zone)) == expected


@pytest.mark.parametrize("clock", [CLOCK, BERLIN])
def test_work_through_a_change_of_the_clocks_keeps_its_length(file, clock):
    rows = (
        "2027-10-31T02:45+02:00,2027-10-31T02:15+01:00\n"
        "2027-10-29T14:00+02:00,2027-11-01T08:00+01:00\n"
    )
    times = times_of(
        read_table(file(f"start,end\n{rows}"), ["start", "end"]), ["start", "end"], clock
    )
    assert times["end"][0] - times["start"][0] == 30
    # Over the weekend it is the wall clock that must agree with the shifts.
    assert clock.date(times["end"][1]) == datetime(2027, 11, 1, 8)


def shop_with(tmp_path, text):
    body = f"""
        :shop a oarf:Shop ; oarf:orderFile "orders.csv" ; {text} .
        :saw a oarf:Machine ; oarf:hasClosure :overhaul .
        :overhaul a oarf:Closure ; oarf:from "2027-07-05T10:00:00Z" ; oarf:until "2027-07-05Z" ."""
    (tmp_path / "shop.ttl").write_text(HEAD + body, encoding="utf-8")
    (tmp_path / "orders.csv").write_text(
        "order,release,machine,duration\nA,2027-07-05T07:00Z,saw,1"
    )
    return oarf.load(tmp_path / "shop.ttl").shop


def test_the_shops_zone_holds_for_its_own_dates_and_its_tables(tmp_path):
    shop = shop_with(tmp_path, 'oarf:start "2027-07-05T04:00:00Z" ; oarf:timeZone "Europe/Berlin"')
    assert shop.start == datetime(2027, 7, 5, 6)
    assert shop.orders.release[0] == 3 * 60
    assert shop.machines[0].calendar.closed == ((6 * 60, 18 * 60),)


def test_an_unknown_zone_is_refused(tmp_path):
    with pytest.raises(OarfError, match=r"oarf:timeZone.*Did you mean Europe/Berlin"):
        shop_with(tmp_path, 'oarf:timeZone "Europe/Berln"')


def last_end(imported):
    history = imported.shop.with_name("history.csv")
    return CLOCK.date(times_of(read_table(history, ["end"]), ["end"], CLOCK)["end"].max())


def test_a_workbooks_time_past_midnight_is_on_the_next_day(tmp_path):
    imported = oarf.import_files(FAULTS / "past-midnight.xlsx", tmp_path)
    assert last_end(imported) == datetime(2027, 3, 2, 1, 5)


@pytest.mark.parametrize("end", ["25:05", "1:05", "1:05 AM", time(1, 5), timedelta(minutes=1505)])
def test_other_times_past_midnight(tmp_path, end):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Order", "Machine", "Start time", "End time"])
    book.active.append([date(2027, 3, 1), "A", "saw", "20:00", "22:00"])
    book.active.append([date(2027, 3, 1), "B", "saw", "23:00", end])
    book.save(tmp_path / "log.xlsx")
    assert last_end(oarf.import_files(tmp_path / "log.xlsx", tmp_path)) == datetime(
        2027, 3, 2, 1, 5
    )


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("2027-01-14 41:30", "is not a date"),
        ("2027-01-14 14:30 later", "is not a date"),
        ("14 Jan", "is not a date"),
        ("14:30", "is a time of day with no date"),
    ],
)
def test_what_is_no_date_is_refused(read, cell, cause):
    with pytest.raises(OarfError, match=f"row 3.*'{cell}' {cause}"):
        read("2027-01-14 08:00", cell)


def test_what_a_database_writes_for_no_date_is_empty(file):
    path = file("order,end\nA,NULL\nB,00.00.0000\nC,0000-00-00 00:00:00\nD,2027-01-02\n")
    ends = times_of(read_table(path, ["end"]), ["end"], CLOCK, blank=["end"])["end"]
    assert pl.Series(ends).fill_nan(None).to_list() == [None, None, None, 1440]
