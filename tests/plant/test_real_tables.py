"""Orders and routings as ERP systems export them and as people type them."""

import codecs
from datetime import timedelta

import openpyxl
import pytest

from oarf import import_files, load
from oarf.plant.orders.frames import frame_of
from oarf.plant.orders.order_reader import read_orders
from oarf.plant.tables import read_table
from oarf.plant.tables.questions import Questions
from oarf.shopfile.floor.tables import table_options
from oarf.sim.scenario import draw
from oarf.sim.shop import Machine, Shop
from oarf.sim.simulation import Simulation
from tests.support import ROOT
from tests.support.commands import invoke

FAULTS = ROOT / "tests/fixtures/faults/tables"
SHOP = Shop("shop", tuple(map(Machine, ("saw", "drill", "M1", "M2"))))


def steps_of(orders):
    """``A 1 saw 30; A 2 drill 5``: each row's order, step, machine and duration."""
    rows = frame_of(orders).select("order", "step", "resource", "duration").rows()
    return "; ".join(f"{order} {step} {on} {takes:g}" for order, step, on, takes in rows)


def read_for(shop, table):
    """Read a table as every command does for this shop."""
    project = load(shop)
    return read_orders(table, project.shop, table_options(project.ontology))


@pytest.fixture
def imported(tmp_path, file):
    """Import, in minutes, the faults' files by name or tables by their text."""

    def run(*tables, **options):
        paths = [file(t, f"{at}.csv") if "\n" in t else FAULTS / t for at, t in enumerate(tables)]
        return import_files(paths, tmp_path / "plant", unit="minute", **options)

    return run


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ("setup-and-run.csv", ["A on saw: 30 min setup + 120 min run."]),
        ("minutes-seconds.csv", ["A on saw: 45 min; then on drill: 12.5 min."]),
        ("per-hundred.csv", ["A on saw: 180 min. Quantity 200."]),
        (
            "same-sequence.csv",
            ["W1 on Saw: 30 min; then on Router: 50 min; then on Bench: 20 min."],
        ),
        ("excel-western.csv", ["A-1 on Fräse: 30 min.", "A-2 on Säge: 12.5 min."]),
        ("side-calculation.xlsx", ["A on saw: 10 min.", "B on saw: 20 min."]),
        ("days.csv", ["A on saw: 1,590 min.", "B on saw: 1,590 min."]),
        (
            "named-once.csv",
            [
                "A on saw: 60 min; then on drill: 45 min.",
                "B on saw: 30 min; then on paint: 90 min.",
            ],
        ),
    ],
)
def test_an_import_ends_with_its_first_orders_in_words(imported, files, words):
    result = imported(files)
    assert list(result.examples) == words
    assert words[0] in str(result)


def test_a_list_of_machines_is_a_choice(imported):
    shop = load(imported("machine-list.csv").shop).shop
    assert [machine.name for machine in shop.machines] == ["M1", "M2"]
    assert steps_of(shop.orders) == "A 1 M1 10; A 1 M2 10; B 1 M1 10; C 1 M2 10"


def test_hours_a_day_are_a_calendar_and_no_places(imported):
    (saw,) = load(imported("two-orders.csv", "capacity.csv").shop).shop.machines
    assert saw.places == 1
    assert [end - start for start, end in saw.calendar.shifts] == [8 * 60] * 7


def test_a_batch_takes_its_time_however_full_and_its_size_may_differ_by_step(imported, tmp_path):
    kiln = import_files(
        [FAULTS / "kiln-routing.csv", FAULTS / "kiln-orders.csv"], tmp_path / "kiln"
    )
    assert load(kiln.shop).shop.orders.actual.tolist() == [800, 40]
    routing = "Item,Op No,Machine,Operation Time,Batch Size\nTile,1,Kiln,40,5\nTile,2,Vat,10,30\n"
    shop = load(imported(routing, "Order,Item,Qty\nW,Tile,31\n").shop).shop
    assert shop.orders.actual.tolist() == [7 * 40, 2 * 10]


@pytest.mark.parametrize(
    ("header", "cells", "minutes"),
    [
        ("Setup (min),Run (min)", "30,120", 150),
        ("Setup Hrs,Run Hrs", "0.5,2", 150),
        ("Est_Setup_Hrs,Est_Run_Hrs", "0.5,2", 150),
        ("Set-up time,Running time", "30,120", 150),
        ("SetupTime,RunTime", "30,120", 150),
        ("Setup,Run", "30,120", 150),
        ("Setup [h],Machine time [h]", "0.5,2", 150),
        ("Changeover mins,Process mins", "30,120", 150),
        ("Rüstzeit (min),Stückzeit (min),Menge", "30,12,10", 150),
        ("Temps de réglage (h),Temps unitaire (min),Quantité", "0.5,12,10", 150),
        ("Setup (min),Run (min),Teardown (min)", "20,120,10", 150),
        ("Setup (min),Run (min),Total (min)", "30,120,150", 150),
        ("Setup (min),Total time (min)", "30,150", 150),
        ("Setup (h),Rate (pcs/h),Qty", "0.5,50,100", 150),
        ("Run (h/1000),Qty", "5,500", 150),
        ("Hours per 100,Qty", "2.5,100", 150),
        ("Cycle (sec/pc),Qty", "90,100", 150),
        ("Run time,Run time unit", "2.5,HR", 150),
        ("Run time (min),Base quantity,Qty", "75,100,200", 150),
        ("Run,Qty", "1.5 min/pc,100", 150),
        ("Duration (hh:mm)", "2:30", 150),
        ("Duration (min:sec)", "2:30", 2.5),
        ("Duration", "2h 30m", 150),
        ("Duration", "PT2H30M", 150),
        ("Duration", "0 days 02:30:00", 150),
        ("Duration", "1.02:30:00", 1590),
        ("Duration (days)", "0.5", 720),
    ],
)
def test_a_step_takes_what_its_columns_add_up_to(file, header, cells, minutes):
    orders = read_orders(file(f"Job,Machine,{header}\nA,saw,{cells}\n"), SHOP)
    assert orders.actual.tolist() == [pytest.approx(minutes)]


@pytest.mark.parametrize(
    ("tables", "question", "answer", "first"),
    [
        (["kilograms.csv"], "'Weight'.*--ignore Weight", {"ignore": "Weight"}, "A on saw: 120 min"),
        (
            ["two-orders.csv", "machine,Capacity\nsaw,500\n"],
            "'Capacity'.*places=Capacity",
            {"columns": {"places": "Capacity"}},
            "A on saw: 60 min",
        ),
        (
            ["order,machine,Run time (TMU)\nA,saw,5000\n"],
            "'TMU' is not understood.*--column-unit",
            {"units": {"Run time (TMU)": "0.036 s"}},
            "A on saw: 3 min",
        ),
        (
            ["order,machine,duration\nA,saw,45:00\nB,saw,12:30\n"],
            "'45:00' minutes and seconds",
            {"units": {"duration": "mm:ss"}},
            "A on saw: 45 min",
        ),
        (
            ["order,machine,duration,Oven hours\nA,saw,5,2\n"],
            "'Oven hours'.*looks like a time",
            {"columns": {"wait": "Oven hours"}},
            "A on saw: 5 min; then on no machine: 120 min",
        ),
        (
            ['order,machine,duration\nA,"Anna, Berta",5\n'],
            "one machine.*or a list",
            {"columns": {"resources": "machine"}},
            "A on Anna or Berta: 5 min",
        ),
        (
            ["Job,Asm,Opr,Machine,Time\nA,0,10,saw,5\nA,1,10,drill,6\n"],
            "'Asm'.*all done",
            {"columns": {"activity": "Asm"}},
            "A on saw: 5 min; then on drill: 6 min",
        ),
        (
            ["Job,Machine,Qty,Cycle time (s),Cavities\nA,saw,100,60,4\n"],
            "'Cavities'.*batch_size=Cavities",
            {"columns": {"batch_size": "Cavities"}},
            "A on saw: 25 min",
        ),
        (
            ["Job,Machine,Setup,Operation\nA,saw,5,20\n"],
            "a setup time but no run time",
            {"columns": {"duration": "Operation"}},
            "A on saw: 5 min setup + 20 min run",
        ),
        (
            ["two-orders.csv", "machine,Capacity,Unit\nsaw,4,hours\n"],
            "'Capacity'.*hours a day",
            {"columns": {"hours_per_day": "Capacity"}},
            "A on saw: 60 min",
        ),
        (
            ["two-orders.csv", "machine,Qty,Shifts\nsaw,2,2\n"],
            "(?s)'Qty'.*like machines.*'Shifts'.*Hours per day",
            {"columns": {"places": "Qty"}, "ignore": "Shifts"},
            "A on saw: 60 min",
        ),
        (
            ["order,machine,duration,Efficiency %\nA,saw,5,80\n"],
            "'Efficiency %'.*how fast",
            {"ignore": "Efficiency %"},
            "A on saw: 5 min",
        ),
    ],
)
def test_a_doubtful_column_is_asked_about_and_an_option_settles_it(
    imported, tables, question, answer, first
):
    with pytest.raises(Questions, match=question):
        imported(*tables)
    assert imported(*tables, **answer).examples[0].startswith(first)


def test_all_questions_come_at_once(file, tmp_path):
    table = file("""
        Job,Machine,Run (TMU),Weight,Oven hours,Released
        A,saw,5,850,2,3/1/2027
    """)
    result = invoke("import", table, "--into", tmp_path / "plant")
    assert result.exit_code == 1
    for option in ("--column-unit", "--ignore Weight", '--ignore "Oven hours"', "--dates"):
        assert option in result.output
    assert not (tmp_path / "plant").exists()


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (
            "order,Op No,Operation,machine,duration\nA,10,Turn,M1,5\n,,,M2,6\n",
            "A 10 M1 5; A 10 M2 6",
        ),
        ("order,qty,machine,Run (min/pc)\nA,4,saw,5\n,,drill,6\n", "A 1 saw 20; A 2 drill 24"),
        ('order,machine,duration\nA,"M1, 2",5\n', "A 1 M1 5; A 1 M2 5"),
        ("order;machine;duration\nA;['M1', 'M2'];5\n", "A 1 M1 5; A 1 M2 5"),
        (
            "Job,Seq,Description,Machine,Time\nA,1,Cut legs,saw,5\nA,1,Bore top,drill,6\n",
            "A 1 saw 5; A 1 (2) drill 6",
        ),
        ("order,machine,duration\nA,Saw.,5\n", "A 1 saw 5"),
        ("order,machine,duration\nA,M1/M2,5\n", "A 1 M1 5; A 1 M2 5"),
        ("order,machine,duration\nA,M1 or M2,5\n", "A 1 M1 5; A 1 M2 5"),
        ("order,machine,Alt. machine,duration\nA,M1,M2,5\n", "A 1 M1 5; A 1 M2 5"),
        ("order,machine,duration\nA,,\n,saw,5\n,drill,6\n", "A 1 saw 5; A 2 drill 6"),
        ("order,machine,duration\nA,saw,5\nB,saw,6\nTotal,,11\n", "A 1 saw 5; B 1 saw 6"),
        (
            "order,machine,duration\nA,saw,5\nA Total,,5\nB,saw,6\nB Total,,6\nGrand Total,,11\n",
            "A 1 saw 5; B 1 saw 6",
        ),
        ("order,machine,duration\nA,saw,5\nTotal,saw,5\n", "A 1 saw 5; Total 1 saw 5"),
        ("order,machine,duration,,Rate\nA,saw,5,,\n,,,,7\n", "A 1 saw 5"),
        (
            "order,machine,duration\nA,saw,5\norder,machine,duration\nB,saw,6\n",
            "A 1 saw 5; B 1 saw 6",
        ),
        ("order,machine,duration\nA,saw,5\nB,saw,6\n\nPage 1 of 1\n", "A 1 saw 5; B 1 saw 6"),
        ("Order,Machine,Time (h),\n,,Setup,Run\nA,saw,0.5,2\n", "A 1 saw 150"),
        ("Open orders; all times in hours\n\norder,machine,duration\nA,saw,2\n", "A 1 saw 120"),
        ("sep=;\norder;machine;duration\nA;saw;2,5\n", "A 1 saw 2.5"),
        ('order,machine,duration\n3" pipe,saw,2\nB, "saw" ,3\n', '3" pipe 1 saw 2; B 1 saw 3'),
        ('order,machine,Qty,Run (min/pc)\nA,saw,"1,200",0.5\n', "A 1 saw 600"),
        ("order,step,machine,duration,Move time\nA,10,saw,5,7\n", "A 10 saw 5; A 10.5 None 7"),
    ],
)
def test_the_table_is_found_in_its_layout(file, text, steps):
    assert steps_of(read_orders(file(text), SHOP)) == steps


def test_steps_that_happen_to_add_up_are_no_totals(imported):
    result = imported("order,Work center,duration\n1,100,10\n,200,20\n,300,30\n")
    assert result.examples == ("1 on 100: 10 min; then on 200: 20 min; then on 300: 30 min.",)


def test_a_workbook_counts_hours_past_a_month(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["order", "machine", "duration"])
    book.active.append(["A", "saw", timedelta(days=61.25)])
    book.active["C2"].number_format = "[h]:mm"
    book.save(tmp_path / "long.xlsx")
    assert read_orders(tmp_path / "long.xlsx", SHOP).actual.tolist() == [1470 * 60]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_text_is_read_as_excel_saves_it_and_written_so_that_excel_reads_it(tmp_path, encoding):
    (tmp_path / "in.txt").write_bytes(
        "Job\tMachine\tMinutes\r\nÖl €\tFräse\t3\r\n".encode(encoding)
    )
    shop = import_files(tmp_path / "in.txt", tmp_path / "plant").shop
    written = shop.with_name("orders.csv").read_bytes()
    assert written.startswith(codecs.BOM_UTF8) and "Öl €,1,Fräse,3".encode() in written


def test_the_shop_remembers_how_its_table_is_read_and_the_user_may_correct_it(imported, file):
    text = "Ticket,Cell,Effort,Weight\n{},saw,2,850\n"
    columns = {"order": "Ticket", "resource": "Cell", "duration": "Effort"}
    shop = imported(text.format("A"), columns=columns, units={"Effort": "h"}, ignore="Weight").shop
    later = file(text.format("B"), "later.csv")
    assert steps_of(read_for(shop, later)) == "B 1 saw 120"
    shop.write_text(shop.read_text("utf-8").replace('"Effort=h"', '"Effort=min"'), "utf-8")
    assert steps_of(read_for(shop, later)) == "B 1 saw 2"


def test_a_large_file_is_parsed_in_pieces_that_end_between_rows(file, monkeypatch):
    monkeypatch.setattr("oarf.plant.tables.delimited._PIECE", 10)
    rows = "".join(f'A{at},"two\nlines, {at}"\n' for at in range(5))
    table = read_table(file(f"order,note\n{rows}"), ["order"])
    assert table.text("note").to_list() == [f"two\nlines, {at}" for at in range(5)]


@pytest.mark.parametrize("run", ["Run hours", "Est. prod. hours"])
def test_a_run_time_that_is_quantity_times_standard_counts_once_then_and_later(imported, file, run):
    text = f"Job,Machine,Qty,Setup hours,{run},Hours per piece\nA,saw,10,1,5,0.5\n"
    shop = imported(text).shop
    assert steps_of(load(shop).shop.orders) == steps_of(read_for(shop, file(text))) == "A 1 saw 360"


def test_a_parent_order_starts_when_its_parts_have_ended(tmp_path):
    project = load(import_files(FAULTS / "parent-orders.csv", tmp_path).shop)
    orders, schedule = (
        project.shop.orders,
        Simulation(draw(project.shop), project.objective, log=True).run().schedule(),
    )
    assert len(orders.parents)
    for part, parent in orders.parents:
        assert schedule.start[schedule.order == parent].min() >= schedule.ended[part]
