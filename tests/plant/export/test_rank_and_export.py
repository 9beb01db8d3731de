"""``oarf rank`` and ``oarf export`` as a planner uses them, on tables worked by hand."""

import json
import subprocess
import sys

import openpyxl
import pytest

import oarf
from oarf.sim.errors import OarfError
from oarf.sim.rule import Branch, Input, Policy, Rule, Term
from tests.support.commands import invoke
from tests.support.exports import recalculated, run_on_csv
from tests.support.ranking import listed
from tests.support.reports import HEAD, evidence

SHOP = """
:shop a oarf:Shop ; oarf:currentRule oarf:FIFO .
:turning a oarf:Group .
:lathe1 a oarf:Machine ; oarf:inGroup :turning . :lathe2 a oarf:Machine ; oarf:inGroup :turning .
:mill a oarf:Machine ; rdfs:label "Big mill" .
:gear a oarf:Product ; oarf:hasStep :turn , :cut ; oarf:dueFactor 3 .
:turn a oarf:Step ; oarf:position 10 ; oarf:runsOn :turning ; oarf:takes "uniform(20, 40)" .
:cut a oarf:Step ; oarf:position 20 ; oarf:runsOn :mill ; oarf:takes 20 .
:sales a oarf:Source ; oarf:generates :gear ; oarf:timeBetweenOrders 60 .
"""
# At 8:00, =1+1 is due in 240 minutes with 60 to go, 007 in 120 with 30, and 7 in 60 with 45.
ERP = """\
Work order,Op no,Work center,Run time (h),Released,Due date,Actual start,Actual end
=1+1,10,turning,0.5,2027-01-04 06:00,2027-01-04 12:00,2027-01-04 06:00,2027-01-04 06:30
=1+1,20,Big mill,1,2027-01-04 06:00,2027-01-04 12:00,,
007,20,mill,0.5,2027-01-04 07:00,2027-01-04 10:00,,
7,20,mill,0.75,2027-01-04 07:30,2027-01-04 09:00,,
a'; --,10,lathe1,0.5,2027-01-04 07:00,2027-01-04 11:00,2027-01-04 08:00,
a'; --,20,mill,1,2027-01-04 07:00,2027-01-04 11:00,,
<b>x</b>,10,turning,0.25,2027-01-04 07:45,2027-01-04 09:00,,
"""
BY_SLACK = [
    ("lathe1", "<b>x</b>", 45),
    ("lathe2", "<b>x</b>", 45),
    *(("mill", order, slack) for order, slack in (("7", 15), ("007", 90), ("=1+1", 180))),
]
PLAIN = "order,release,due,weight,step,resource,duration\nA,0,50,1,1,mill,9\nB,2,40,1,1,mill,4\n"


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    (folder / "shop.ttl").write_text(HEAD + SHOP, encoding="utf-8")
    (folder / "erp.csv").write_text(ERP, encoding="utf-8")
    return oarf.load(folder / "shop.ttl")


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "wip.csv").write_text(text, encoding="utf-8")
        return tmp_path / "wip.csv"

    return write


def test_rank_reads_an_erp_export(plant):
    arguments = ["rank", str(plant.path), "--now", str(plant.path.with_name("erp.csv"))]
    result = json.loads(invoke(*arguments, "--rule", "LS", "--json").stdout)
    places = [place for one in result["lists"].values() for place in one]
    assert [(p["machine"], p["order"], p["score"]) for p in places] == BY_SLACK
    assert result["now"] == "2027-01-04 08:00:00"
    assert result["in_process"] == {"lathe1": ["a'; --"]}
    assert places[2]["reason"] == "Before 007: less slack (15 min against 90 min)."
    assert places[4]["reason"] == "After 007: more slack (3 h against 90 min)."
    assert "=1+1" in invoke(*arguments).stdout


def test_the_time_now_can_be_given(plant, table):
    assert listed(plant.rank(table(PLAIN), "EDD")) == [("mill", "B", 38), ("mill", "A", 48)]
    assert listed(plant.rank(table(PLAIN), "EDD", at="1")) == [("mill", "A", 49)]
    with pytest.raises(OarfError, match="gives times as numbers"):
        plant.rank(table(PLAIN), at="2027-01-04 08:00")


def test_actual_counts_as_work_done_only_on_a_step_that_has_a_status(plant, table):
    wip = table("order,resource,duration,actual,status\nA,mill,9,8,\nB,mill,9,6,waiting\n")
    assert listed(plant.rank(wip, "SPT")) == [("mill", "B", 3), ("mill", "A", 9)]


def test_a_row_for_each_order_is_routed_by_its_product(plant, table):
    ranking = plant.rank(table("order,product,step\nA,gear,20\nB,gear,10\n"), "LWKR")
    assert listed(ranking) == [("lathe1", "B", 50), ("lathe2", "B", 50), ("mill", "A", 20)]


def test_an_order_to_route_gets_a_list_of_machines(plant, table):
    rows = "A,1,lathe1,30,running\nB,1,turning,10,to route\nC,1,turning,8,waiting\n"
    wip = table(f"order,step,resource,duration,status\n{rows}")
    ranking = plant.rank(wip, "LeastWork", decision="routing")
    # C's 8 are split between the lathes.
    assert listed(ranking)[:2] == [("lathe2", "B", 4), ("lathe1", "B", 34)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("mill,4", "mil,4"), "row 3, column 'resource'.* Did you mean mill"),
        (PLAIN.replace("mill,4", "mill,"), "row 3, column 'duration': the cell is empty"),
        (PLAIN + "A,0,60,1,2,turning,1\n", "row 4, column 'due'.* differs"),
        (PLAIN + "A,0,50,1,1,mill,9\n", "row 4.* an earlier row"),
        ("order,resource,duration,status\nA,mill,1,finito\n", "'finito' is no status"),
        ("order,resource,duration,start,end\nA,mill,1,5,4\n", "before the start"),
        ("order,resource,duration,running_on\nA,mill,1,lathe1\n", "lathe1, which cannot do"),
        ("order,resource,duration,due\nA,mill,1,3/1/2016\n", "give --dates day-first"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row(plant, table, text, message):
    with pytest.raises(OarfError, match=message):
        plant.rank(table(text), "EDD")


def test_by_default_the_recommended_rule_ranks(tmp_path, table):
    (tmp_path / "shop.ttl").write_text(HEAD + SHOP, encoding="utf-8")
    plant = oarf.load(tmp_path / "shop.ttl")
    terms = (Term(-1, Input("Duration")), Term(0.01, Input("Slack")))
    longest = Policy("learned", (Rule(branches=(Branch(terms),)),))
    assert plant.rank(table(PLAIN)).rule == "FIFO"
    plant.store_rule(longest, evidence("keep", "EDD"))
    assert plant.rank(table(PLAIN)).rule == "EDD"
    plant.store_rule(longest, evidence())
    assert (
        plant.rank(table(PLAIN)).lists["mill"][0].reason
        == "Before B: longer duration (9 min against 4 min)."
    )


def test_written_lists_hold_names_as_text(plant, tmp_path):
    erp = plant.path.with_name("erp.csv")
    plant.rank(erp, "LS", out=tmp_path / "lists.xlsx")
    cells = [row[2] for row in openpyxl.load_workbook(tmp_path / "lists.xlsx").active.iter_rows(3)]
    assert [(c.value, c.data_type) for c in cells] == [(order, "s") for _, order, _ in BY_SLACK]
    with pytest.raises(OarfError, match="is one of the inputs"):
        plant.rank(erp, out=erp)


def test_exported_python_runs_alone_on_the_erp_export(plant):
    erp = plant.path.with_name("erp.csv")
    path = plant.export("python", "LS", now=erp).path
    shown = subprocess.run([sys.executable, "-IS", path, erp], capture_output=True, check=True)
    places = [place for one in json.loads(shown.stdout).values() for place in one]
    assert [(p["machine"], p["order"], p["score"]) for p in places] == BY_SLACK


def test_exported_sql_reads_dates_and_text_and_names_a_faulty_row(plant):
    query = plant.export("sql", "LS", now=plant.path.with_name("erp.csv")).path
    assert [(row[0], row[2], row[6]) for row in run_on_csv(query, ERP)] == BY_SLACK
    for fault in (("0.75", "3/4"), ("7,20,mill,0.75", "7,20,mil,0.75")):
        (row,) = run_on_csv(query, ERP.replace(*fault))
        assert row[0] is None
        assert row[-1].startswith("Row 4 ")


def test_exported_sql_needs_no_optional_column(plant):
    query = plant.export("sql", "SPT").path
    assert [row[:3] for row in run_on_csv(query, PLAIN)] == [("mill", 1, "B"), ("mill", 2, "A")]


def test_the_exported_workbook_computes_and_warns(plant, tmp_path, need):
    erp = plant.path.with_name("erp.csv")
    books = [
        plant.export("xlsx", "LS", now=erp, out=tmp_path / f"{rows}.xlsx", rows=rows).path
        for rows in (20, 5)
    ]
    changed = openpyxl.load_workbook(books[0])
    changed["Work"]["C3"] = "mil"
    changed.save(tmp_path / "typo.xlsx")
    whole, short, typo = recalculated([*books, tmp_path / "typo.xlsx"], need("soffice"))
    assert [(row[1], row[3], float(row[7])) for row in whole[2:] if row[0]] == BY_SLACK
    assert "--rows" in short[0][1]
    assert typo[0][1].startswith("Row 3 of Work names an unknown machine")
    assert not any(row[0] for row in short[2:] + typo[2:])


def test_a_workbook_is_exported_again_unless_someone_has_saved_it(plant):
    path = plant.export("xlsx", rows=5).path
    first = path.read_bytes()
    assert plant.export("xlsx", rows=5).path.read_bytes() == first
    openpyxl.load_workbook(path).save(path)
    with pytest.raises(OarfError, match="edited or saved since"):
        plant.export("xlsx", rows=5)


def test_a_rule_for_another_decision_is_mentioned(plant, caplog):
    path = plant.export("sql", "SPT,LeastWork").path
    assert "also decides which machine an order goes to" in caplog.text
    assert "--decision routing" in " ".join(path.read_text(encoding="utf-8").split())


# 46391 is 2027-01-04. At noon, A is due at the end of tomorrow, in 36 hours, and B in 6.
SERIAL = "order,release,due,resource,duration\nA,46391.25,46392,mill,9\nB,46391.5,46391.75,mill,4\n"


def test_numbers_that_could_be_serial_dates_are_asked_about(plant, table):
    with pytest.raises(OarfError, match=r"row 2.*'46391.25' could be minutes or .* serial dates"):
        plant.rank(table(SERIAL), "EDD")
    as_dates = plant.rank(table(SERIAL), "EDD", dates="serial")
    assert listed(as_dates) == [("mill", "B", 6 * 60), ("mill", "A", 36 * 60)]
    as_minutes = plant.rank(table(SERIAL.replace("due", "due (min)")), "EDD")
    assert listed(as_minutes) == [("mill", "B", 0.25), ("mill", "A", 0.5)]


def test_serial_dates_near_the_start_of_a_shop_are_never_taken_for_its_minutes(table, tmp_path):
    dated = SHOP.replace("oarf:Shop ;", 'oarf:Shop ; oarf:start "2027-01-04" ;')
    (tmp_path / "shop.ttl").write_text(HEAD + dated, encoding="utf-8")
    project, wip = oarf.load(tmp_path / "shop.ttl"), table(SERIAL)
    assert "at 2027-01-04 12:00" in project.rank(wip, "EDD").title
    with pytest.raises(OarfError, match="gives times as dates"):
        project.rank(wip, "EDD", at=46391.5)
    with pytest.raises(OarfError, match="an export to sql would take for minutes"):
        project.export("sql", "EDD", now=wip)


def test_a_sheet_cannot_be_asked_of_a_csv_file(plant, table):
    with pytest.raises(OarfError, match="no workbook"):
        plant.rank(table(PLAIN), sheet="Today")


@pytest.mark.parametrize("at", ["14.01.2027 8:00", "2027/01/14 08:00", "14 Jan 2027 8:00 AM"])
def test_the_time_now_is_spelt_like_any_date_of_a_table(plant, table, at):
    now = table(ERP.replace("2027-01-04", "2027-01-14"))
    assert plant.rank(now, "LS", at=at) == plant.rank(now, "LS", at="2027-01-14 08:00")


def test_the_tables_dates_say_whether_the_day_comes_first_in_the_time_now(plant, table):
    now = table("order,release,resource,duration\nA,28/2/2027 6:00,mill,9\n")
    assert plant.rank(now, "SPT", at="1/3/2027 7:00").now.isoformat() == "2027-03-01T07:00:00"


def test_an_order_cannot_be_running_on_two_machines(plant, table):
    rows = "X,10,lathe1,2,running\nX,10,lathe2,3,running\n"
    with pytest.raises(OarfError, match=r"row 3: order 'X' is running.*running_on"):
        plant.rank(table(f"order,step,resource,duration,status\n{rows}"), "SPT", at=1)


def test_the_exported_script_reads_semicolons_and_names_a_bad_cell(plant, table, tmp_path):
    script = plant.export("python", "SPT", out=tmp_path / "rule.py").path

    def run(text):
        words = [sys.executable, script, table(text), "5"]
        return subprocess.run(words, capture_output=True, text=True, check=False)

    assert [one["order"] for one in json.loads(run(PLAIN.replace(",", ";")).stdout)["mill"]] == [
        *"BA"
    ]
    assert run(PLAIN.replace("9", "x")).stderr == "Row 1, column 'duration': 'x' is no duration.\n"
