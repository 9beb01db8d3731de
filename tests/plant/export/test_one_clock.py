"""``oarf rank`` and the three exports read a table's times alike."""

import csv
import runpy

import openpyxl
import pytest

from oarf.sim.errors import OarfError
from tests.support.exports import recalculated, run_on_csv
from tests.support.ranking import FAULTS, OFFSETS, plant_in

BERLIN = '; oarf:timeZone "Europe/Berlin"'
# The score is the minutes until an order is due. C is due 4 days and 90 minutes after 06:00.
FROM_SIX = [("hobber", "B", 90), ("hobber", "A", 180), ("grinder", "C", 4 * 1440 + 90)]
IN_UTC = """order,resource,duration,release,due
A,hobber,20,2027-10-29T04:00Z,2027-10-29 09:00
B,hobber,60,2027-10-29 06:00:00+02,2027-10-29T01:30-0400
C,grinder,60,2027-10-29T09:30+05:30,2027-11-02T06:30:00.000Z
"""
DUE_DAYS = """order,resource,duration,release,due
A,hobber,20,2027-01-04,2027-01-04
B,hobber,60,2027-01-04,2027-01-04 16:00
C,hobber,60,2027-01-04,2027-01-04 00:00
"""
PLANNED = """order,resource,duration,due,start,end,status
A,hobber,30,2027-01-04 12:00,2027-01-05 08:00,2027-01-05 08:30,
B,hobber,30,2027-01-04 13:00,2027-01-06 08:00,,
C,hobber,30,2027-01-04 14:00,2027-01-03 08:00,2027-01-03 08:30,planned
D,grinder,30,2027-01-04 15:00,2027-01-04 06:50,2027-01-04 07:20,
E,hobber,,2027-01-04 15:00,,,Cancelled
"""
CASES = {
    "offsets": ("", OFFSETS, None, FROM_SIX),
    "now in UTC": ("", OFFSETS, "2027-10-29T04:00Z", FROM_SIX),
    # The nearest time in the table is an hour ahead of UTC, so it is 07:00.
    "now in winter": ("", OFFSETS, "2027-11-02T06:00Z", [
        ("hobber", "B", 30 - 4 * 1440), ("hobber", "A", 120 - 4 * 1440), ("grinder", "C", 30),
    ]),
    "a zone": (BERLIN, IN_UTC, "2027-10-29T04:00Z", FROM_SIX),
    "due days": ("", DUE_DAYS, "2027-01-04 07:00", [
        ("hobber", "C", -7 * 60), ("hobber", "B", 9 * 60), ("hobber", "A", 17 * 60),
    ]),
    "no releases": ("", "order,resource,duration,due\nA,hobber,9,2020-01-04", "2020-01-04 23:00", [
        ("hobber", "A", 60),
    ]),
    "plans": ("", PLANNED, "2027-01-04 07:00", [
        ("hobber", "A", 300), ("hobber", "B", 360), ("hobber", "C", 420),
    ]),
}  # fmt: skip


def by_machine(entries):
    return sorted(entries, key=lambda entry: entry[0] != "hobber")


@pytest.mark.parametrize(("extra", "text", "at", "expected"), CASES.values(), ids=CASES)
def test_rank_python_and_sql_agree(tmp_path, extra, text, at, expected):
    plant, wip = plant_in(tmp_path, extra, text)
    ranked = plant.rank(wip, "EDD", at=at).rows()
    assert by_machine((row[0], row[2], row[4]) for row in ranked) == expected

    rank = runpy.run_path(plant.export("python", "EDD").path)["rank"]
    entries = (e for one in rank(csv.DictReader(text.splitlines()), at).values() for e in one)
    assert by_machine((e["machine"], e["order"], e["score"]) for e in entries) == expected

    query = plant.export("sql", "EDD").path
    now = f"(SELECT '{at}')" if at else "(SELECT NULL)"
    query.write_text(query.read_text("utf-8").replace("(SELECT NULL)", now), "utf-8")
    assert by_machine((row[0], row[2], row[6]) for row in run_on_csv(query, text)) == expected


def test_the_workbook_agrees_whether_filled_by_oarf_or_pasted_into(tmp_path, need):
    paths, wanted = [], []
    for name, (extra, text, at, expected) in CASES.items():
        plant, wip = plant_in(tmp_path / name, extra, text)
        for now in (wip, None):
            book = openpyxl.load_workbook(plant.export("xlsx", "EDD", now=now, rows=6).path)
            book["Settings"]["B2"] = at
            if now is None:
                book["Work"].delete_rows(1)
                for row in csv.reader(text.splitlines()):
                    book["Work"].append([cell or None for cell in row])
            paths.append(tmp_path / f"{len(paths)}.xlsx")
            wanted.append(expected)
            book.save(paths[-1])
    book["Work"]["F2"] = "soon"
    book.save(tmp_path / "unreadable.xlsx")
    *sheets, unreadable = recalculated([*paths, tmp_path / "unreadable.xlsx"], need("soffice"))
    shown = [by_machine((r[1], r[3], float(r[7])) for r in one[2:] if r[0]) for one in sheets]
    assert shown == wanted
    assert unreadable[0][1] == "A number or time cannot be read."


def test_due_days_that_a_database_writes_as_midnights_last_the_day_everywhere(tmp_path, need):
    text = "order,resource,duration,release,Due date\n"
    text += "A,hobber,9,2027-01-04 07:00,2027-01-04 00:00:00\n"
    plant, wip = plant_in(tmp_path, text=text)
    assert plant.rank(wip, "EDD").lists["hobber"][0].score == 17 * 60
    rank = runpy.run_path(plant.export("python", "EDD", now=wip).path)["rank"]
    assert rank(csv.DictReader(text.splitlines()))["hobber"][0]["score"] == 17 * 60
    assert run_on_csv(plant.export("sql", "EDD", now=wip).path, text)[0][6] == 17 * 60
    book = openpyxl.load_workbook(plant.export("xlsx", "EDD", now=wip, rows=3).path)
    book["Work"].delete_rows(1, 2)
    for row in csv.reader(text.splitlines()):
        book["Work"].append(row)
    book.save(tmp_path / "pasted.xlsx")
    assert float(recalculated([tmp_path / "pasted.xlsx"], need("soffice"))[0][2][7]) == 17 * 60


def test_planned_dates_leave_all_three_orders_waiting(tmp_path):
    plant, _ = plant_in(tmp_path)
    ranking = plant.rank(FAULTS / "planned-dates.csv", "EDD", at="2027-01-04 07:00")
    assert [place.order for place in ranking.lists["hobber"]] == [*"ABC"]
    assert not ranking.in_process


def test_a_step_may_end_at_an_earlier_reading_when_the_clocks_go_back(tmp_path):
    rows = "A,hobber,30,2027-10-31T02:45+02:00,2027-10-31T02:15+01:00\nA,grinder,9,,\n"
    plant, wip = plant_in(tmp_path, BERLIN, f"order,resource,duration,start,end\n{rows}")
    assert list(plant.rank(wip, "SPT").lists) == ["grinder"]


@pytest.mark.parametrize("to", ["python", "sql"])
@pytest.mark.parametrize("name", [None, "mine.txt"])
def test_an_export_is_replaced_unless_it_has_been_edited(tmp_path, to, name):
    plant, _ = plant_in(tmp_path)
    out = name and tmp_path / name
    plant.export(to, "SPT", out=out)
    path = plant.export(to, "EDD", out=out).path
    assert "EDD" in path.read_text("utf-8")
    path.write_text(edited := path.read_text("utf-8") + "\n# mine\n", "utf-8")
    with pytest.raises(OarfError, match=r"has been edited.*--out"):
        plant.export(to, "SPT", out=out)
    assert path.read_text("utf-8") == edited


def test_a_filled_in_workbook_is_kept_also_when_it_is_named(tmp_path):
    plant, _ = plant_in(tmp_path)
    path = plant.export("xlsx", rows=3, out=tmp_path / "mine.xlsx").path
    book = openpyxl.load_workbook(path)
    book["Work"]["A2"] = "mine"
    book.save(path)
    with pytest.raises(OarfError, match="has been edited"):
        plant.export("xlsx", rows=3, out=path)
    assert openpyxl.load_workbook(path)["Work"]["A2"].value == "mine"
