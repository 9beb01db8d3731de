"""Work in progress as plants' systems export it, in ``oarf rank`` and in the exports."""

import csv
import runpy

import openpyxl
import pytest

import oarf
from oarf.sim.errors import OarfError
from tests.support.exports import run_on_csv
from tests.support.ranking import listed, plant_in

# A takes 30 + 90 minutes on the hobber, and B 10 + 50.
BY_SPT = [("hobber", "B", 60), ("hobber", "A", 120)]
IN_PARTS = [
    "order,resource,duration,setup\nA,hobber,90,30\nB,hobber,50,10\n",
    "Job,Work center,Setup (min),Run (h)\nA,hobber,30,1.5\nB,hobber,12,0.8\n",
    "Job,Machine,Qty,Setup (min),Run time (min/pc)\nA,hobber,9,30,10\nB,hobber,25,10,2\n",
    "Job,Machine,Qty,Setup (min),Run time (min/100 pcs)\nA,hobber,900,30,10\nB,hobber,250,10,20\n",
]


@pytest.mark.parametrize("text", IN_PARTS)
def test_setup_and_run_time_add_up_in_rank_and_the_exports(tmp_path, text):
    plant, wip = plant_in(tmp_path, text=text)
    assert listed(plant.rank(wip, "SPT")) == BY_SPT
    lists = runpy.run_path(plant.export("python", "SPT", now=wip).path)["rank"](
        csv.DictReader(text.splitlines())
    )
    assert [entry["score"] for entry in lists["hobber"]] == pytest.approx([60, 120])
    rows = run_on_csv(plant.export("sql", "SPT", now=wip).path, text)
    assert [row[6] for row in rows] == pytest.approx([60, 120])


def test_a_workbook_is_filled_with_the_tables_own_columns(tmp_path):
    plant, wip = plant_in(tmp_path, text=IN_PARTS[1])
    header, first, _ = openpyxl.load_workbook(plant.export("xlsx", now=wip, rows=3).path)["Work"]
    cells = {name.value: cell.value for name, cell in zip(header, first, strict=True)}
    assert (cells["Setup (min)"], cells["Run (h)"]) == (30, 1.5)


def test_an_export_that_would_misread_the_table_is_refused(tmp_path):
    text = "Job,Machine,Run (min),Teardown (min)\nA,hobber,90,30\nB,hobber,50,10\n"
    plant, wip = plant_in(tmp_path, text=text)
    assert listed(plant.rank(wip, "SPT")) == BY_SPT
    with pytest.raises(OarfError, match="other steps or times"):
        plant.export("sql", "SPT", now=wip)


def test_an_export_that_cannot_read_the_table_says_so(tmp_path, caplog):
    plant, wip = plant_in(tmp_path, text="order;resource;duration\nA;hobber;1,5\n")
    plant.export("python", "SPT", now=wip)
    assert "cannot read" in caplog.text
    assert "'1,5' is no duration" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Order,Op,Machine,Duration\nA,10,hobber,5\n,20,grinder,7\n", [("hobber", "A", 12)]),
        ('order,resource,duration\nA,"hobber, grinder",5\n',
         [("hobber", "A", 5), ("grinder", "A", 5)]),
        ("order,step,resource,duration\nA,cut,hobber,5\nA,buff,grinder,7\nA,cut,grinder,1\n",
         [("hobber", "A", 13)]),
        ("order,resource,duration,status\nA,hobber,5,Finished.\nA,grinder,7,NOT_STARTED\n",
         [("grinder", "A", 7)]),
        ("order,resource,duration,end\nA,hobber,5,NULL\nB,hobber,7,2027-01-04\n",
         [("hobber", "A", 5)]),
    ],
    ids=["named once", "machine list", "second visit", "statuses", "null"],
)  # fmt: skip
def test_other_layouts(tmp_path, text, expected):
    plant, wip = plant_in(tmp_path, text=text)
    assert sorted(listed(plant.rank(wip, "LWKR"))) == sorted(expected)


@pytest.mark.parametrize("day", ["Date", "Start date"])
@pytest.mark.parametrize("end", ["01:05", "25:05"])
def test_a_step_that_ends_past_midnight(tmp_path, day, end):
    rows = f"A,hobber,5,2027-03-01,23:00,{end}\nA,grinder,7,,,\n"
    plant, wip = plant_in(
        tmp_path, text=f"Order,Machine,Duration,{day},Start time,End time\n{rows}"
    )
    ranking = plant.rank(wip, "SPT")
    assert (str(ranking.now), list(ranking.lists)) == ("2027-03-02 01:05:00", ["grinder"])


def test_a_column_that_could_change_the_lists_is_asked_about(tmp_path):
    plant, wip = plant_in(tmp_path, text="order,resource,duration,Labour time\nA,hobber,5,60\n")
    with pytest.raises(OarfError, match=r"Labour time.*--ignore"):
        plant.rank(wip, "SPT")
    assert listed(plant.rank(wip, "SPT", ignore=["Labour time"])) == [("hobber", "A", 5)]


def imported(folder, tables, **options):
    for name, text in tables.items():
        (folder / name).write_text(text, encoding="utf-8")
    files = [folder / name for name in tables]
    return oarf.load(oarf.import_files(files, folder / "plant", **options).shop)


def test_an_orders_quantity_lengthens_its_products_steps_as_in_a_run(tmp_path):
    routing = "product,step,machine,setup,per_piece\ngear,10,saw,10,2\n"
    orders = "order,product,quantity\nA,gear,250\nB,gear,5\n"
    plant = imported(tmp_path, {"routing.csv": routing, "open.csv": orders})
    assert plant.shop.orders.planned.tolist() == [510, 20]
    assert listed(plant.rank(tmp_path / "open.csv", "SPT")) == [("saw", "B", 20), ("saw", "A", 510)]


def test_a_product_gives_its_fixed_weight_and_due_date_as_in_a_run(tmp_path):
    extra = ". :gear oarf:weightMix 4 ; oarf:dueFactor 3"
    plant, wip = plant_in(tmp_path, extra, "order,product,quantity,release\nA,gear,5,0\n")
    # 10 + 5 × 2 minutes of work.
    assert listed(plant.rank(wip, "WSPT")) == [("hobber", "A", 20 / 4)]
    assert listed(plant.rank(wip, "EDD")) == [("hobber", "A", 3 * 20)]


def test_the_shop_remembers_how_its_table_is_read(tmp_path):
    text = "Ref,Where,Len,In,Out by\nA,saw,9,1/2/2027,3/2/2027\nB,saw,4,1/2/2027,2/2/2027\n"
    names = ("order", "resource", "duration", "release", "due")
    columns = dict(zip(names, text.splitlines()[0].split(","), strict=True))
    plant = imported(tmp_path, {"erp.csv": text}, columns=columns, dates="day-first")
    ranking = plant.rank(tmp_path / "erp.csv", "EDD", at="2/2/2027 12:00")
    assert listed(ranking) == [("saw", "B", 12 * 60), ("saw", "A", 36 * 60)]


def test_an_order_of_dates_that_the_import_proved_settles_a_later_table(tmp_path):
    text = "Job,Machine,Duration,Released\nA,saw,9,{}\n"
    plant = imported(tmp_path, {"erp.csv": text.format("13/1/2027")})
    (tmp_path / "erp.csv").write_text(text.format("1/2/2027"), encoding="utf-8")
    assert str(plant.rank(tmp_path / "erp.csv", "SPT").now) == "2027-02-01 00:00:00"


def test_an_import_sets_the_time_zone(tmp_path):
    text = "order,resource,duration,release\nA,saw,9,2027-07-05T06:00Z\n"
    plant = imported(tmp_path, {"erp.csv": text}, time_zone="Europe/Berlin")
    assert (plant.shop.time_zone, plant.shop.start.hour) == ("Europe/Berlin", 8)
    assert plant.rank(tmp_path / "erp.csv", "SPT").now.hour == 8


def test_a_log_with_open_steps_gives_them_their_machines_mean(tmp_path):
    rows = "A,hobber,0,10\nB,hobber,10,30\nC,hobber,,\n"
    plant, wip = plant_in(tmp_path, text=f"order,resource,start,end\n{rows}")
    assert listed(plant.rank(wip, "SPT")) == [("hobber", "C", 15)]
