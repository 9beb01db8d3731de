import json
from datetime import datetime

import pytest

from oarf.api.importing import import_files
from oarf.plant.orders.frames import frame_of
from oarf.sim.errors import OarfError
from tests.support.commands import invoke

STEPS = """
    Job;Released;Deadline;Op No;Work Centre;Setup time (min);Cycle time (s);Qty;Part
    007;13.01.2024 08:00;14.01.2024 08:00;10;Größe 2;10;30;20;Valentine's card
    007;13.01.2024 08:00;14.01.2024 08:00;20;shop;;90;20;Valentine's card
    7;13.01.2024 09:00;;10;größe  2;2,5;60;1;Tacos/Fajita
"""
ROUTING = """
    Item,Seq,Operation,Machine,Setup time (h),Run time (h/pc)
    gear,20,Hob,Hobber,1,0.5
    gear,10,Turn,Lathe 1,0.5,0.25
    gear,10,Turn,Lathe 2,0.5,0.5
"""
ORDERS = "Order No,Item,Qty,Due date,Customer\nA,gear,4,2024-03-05,Acme\nB,gear,2,2024-03-06,Zed\n"


def test_an_order_table_keeps_its_names_and_gets_no_invented_due_date(file, tmp_path, shop_in):
    imported = import_files(file(STEPS), tmp_path / "plant")
    shop = shop_in(imported)
    assert shop.start == datetime(2024, 1, 13, 8)
    assert {machine.label for machine in shop.machines} == {"Größe 2", "shop"}
    # 10 + 20 × 0.5, 20 × 1.5 and 2.5 + 1 minutes.
    assert frame_of(shop.orders).select(
        "order", "release", "due", "duration", "product"
    ).rows() == [
        ("007", 0, 1440, 20, "Valentine's card"),
        ("007", 0, 1440, 30, "Valentine's card"),
        ("7", 60, None, 3.5, "Tacos/Fajita"),
    ]
    assert imported.columns["table.csv"]["resource"] == "Work Centre"
    assert '"resource=Work Centre"' in imported.shop.read_text(encoding="utf-8")
    assert "'größe  2' as 'Größe 2'" in " ".join(imported.assumed)
    assert {"catalog-v001.xml", "orders.csv"} < {path.name for path in imported.files}


def test_orders_and_routings_in_two_tables(file, tmp_path, shop_in):
    machines = file("Machine,Capacity\nHobber,2\n", "machines.csv")
    files = [file(ORDERS, "open.csv"), file(ROUTING, "routing.csv"), machines]
    with pytest.raises(OarfError, match="--start"):
        import_files(files, tmp_path / "plant")
    shop = shop_in(import_files(files, tmp_path / "plant", start="2024-03-04"))
    assert (shop.time_unit, shop.members["Hobber"][0].places) == ("hour", 2)
    assert frame_of(shop.orders).select("order", "due", "step", "resource", "duration").rows()[
        :3
    ] == [
        ("A", 48, "10", "Lathe_1", 0.5 + 4 * 0.25),
        ("A", 48, "10", "Lathe_2", 0.5 + 4 * 0.5),
        ("A", 48, "20", "Hobber", 1 + 4 * 0.5),
    ]
    assert shop.orders.attributes["customer"].tolist() == ["Acme", "Zed"]


def test_a_list_of_orders_adds_due_dates_to_a_table_of_steps(file, tmp_path, shop_in):
    steps = file("order,machine,duration\nA,saw,3\nA,drill,4\n", "steps.csv")
    imported = import_files([steps, file("order,due\nA,30\nZ,40\n")], tmp_path / "plant")
    assert shop_in(imported).orders.due.tolist() == [30]
    assert "1 listed order with no step, left out: Z." in imported.found


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([ORDERS], {}, "routing table that has the columns"),
        ([ORDERS, ROUTING.replace("Item", "Thing")], {}, "no column"),
        ([ROUTING], {}, "come without orders"),
        ([ORDERS.replace("B,gear", "B,gaer"), ROUTING], {}, r"row 3.*Did you mean gear\?"),
        (["a,b\n1,2\n"], {}, "--column ROLE=NAME"),
        (["order,Anlage,duration\n1,saw,2\n"], {}, "--column resource=NAME"),
        ([STEPS], {"columns": {"ordre": "Job"}}, r"no role 'ordre'\. Did you mean order\?"),
        ([STEPS], {"columns": {"order": "Jobs"}}, r"no column 'Jobs'.*Did you mean Job\?"),
        ([STEPS], {"columns": {"price": "Qty"}}, "no meaning"),
        ([STEPS], {"kind": "sales"}, "product and date"),
    ],
)
def test_what_is_missing_is_asked_for_and_nothing_is_written(
    file, tmp_path, texts, options, message
):
    files = [file(text, f"{at}.csv") for at, text in enumerate(texts)]
    with pytest.raises(OarfError, match=message):
        import_files(files, tmp_path / "plant", **options)
    assert not (tmp_path / "plant").exists()


def test_the_users_own_table_is_never_overwritten(file, tmp_path):
    path = file(STEPS, "orders.csv")
    before = path.read_bytes()
    with pytest.raises(OarfError, match="never overwritten"):
        import_files(path, tmp_path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_column_that_is_given_no_role_stays_an_attribute(file, tmp_path, shop_in):
    path = file("Ticket,Anlage,duration,Weight\n1,saw,2,17.5\n")
    columns = ["--column", "order=Ticket", "--column", "resource=Anlage", "--column", "weight="]
    command = ["import", str(path), "--into", str(tmp_path / "plant"), "--json", *columns]
    printed = json.loads(invoke(*command).stdout)
    assert printed["columns"]["table.csv"] == {
        "order": "Ticket",
        "resource": "Anlage",
        "duration": "duration",
    }
    assert (tmp_path / "plant" / "orders.csv").read_text().splitlines() == [
        "order,step,resource,duration,weightColumn",
        "1,1,saw,2,17.5",
    ]


def test_hostile_names_stay_text(file, tmp_path, shop_in):
    names = ["=1+1", "<b>x</b>", "a'; --", 'x" .\n:evil a oarf:Machine . #', "旋盤", "%%"]
    quoted = [name.replace('"', '""') for name in names]
    rows = "".join(f'{at},"{name}",1\n' for at, name in enumerate(quoted))
    shop = shop_in(import_files(file("order,machine,duration\n" + rows), tmp_path / "plant"))
    assert {machine.label or machine.name for machine in shop.machines} == set(names)
