import pytest

from oarf import import_files
from oarf.plant.orders.frames import frame_of

BY_FIELD = (
    "product_tmpl_id,bom_line_ids/product_id,operation_ids/name,operation_ids/sequence,"
    "operation_ids/workcenter_id,operation_ids/time_cycle_manual\n"
)
BY_LABEL = (
    "Product,BoM Lines/Component,Operations/Operation,Operations/Sequence,"
    "Operations/Work Center,Operations/Manual Duration\n"
)
LINES = "stool,wood,paint,101,booth,10\n,glue,,,,\n,,cut,100,saw,2:30\npeg,wood,turn,100,saw,1\n"
ORDERS = "order,product,quantity\nA,stool,4\n"


def steps(shop):
    return frame_of(shop.orders).select("order", "resource", "duration").rows()


@pytest.mark.parametrize("header", [BY_FIELD, BY_LABEL])
def test_a_bill_of_materials_is_a_route(file, tmp_path, shop_in, header):
    files = [file(header + LINES, "boms.csv"), file(ORDERS, "list.csv")]
    assert steps(shop_in(import_files(files, tmp_path / "plant"))) == [
        ("A", "saw", 4 * 2.5),
        ("A", "booth", 4 * 10),
    ]


def test_work_centers_and_manufacturing_orders(file, tmp_path, shop_in):
    centers = """
        name,time_efficiency,default_capacity,time_start,time_stop,alternative_workcenter_ids
        saw,50,1,5,2,laser
        laser,100,1,0,0,
        booth,100,3,0,0,
    """
    orders = """
        name,product_id,product_qty,date_start,date_deadline,state
        MO/1,stool,4,2027-01-04 08:00:00,2027-01-05 08:00:00,confirmed
        MO/2,stool,9,2027-01-04 08:00:00,,done
    """
    files = [file(BY_FIELD + LINES, "a.csv"), file(centers, "b.csv"), file(orders, "c.csv")]
    shop = shop_in(import_files(files, tmp_path / "plant"))
    # The saw works at half speed. The booth paints three at once, so four take two cycles.
    assert steps(shop) == [("MO/1", "saw", 7 + 4 * 5), ("MO/1", "laser", 10), ("MO/1", "booth", 20)]
    assert shop.orders.due.tolist() == [1440]


def test_manufacturing_orders_with_their_work_orders(file, tmp_path, shop_in):
    orders = file("""
        Reference,Product,Quantity To Produce,Work Orders/Work Center,Work Orders/Expected Duration,Work Orders/Status
        MO/1,stool,4,saw,10,Finished
        ,,,booth,40,Ready
        MO/2,peg,1,saw,1.5,Ready
    """)  # noqa: E501
    shop = shop_in(import_files(orders, tmp_path / "plant"))
    assert steps(shop) == [("MO/1", "booth", 40), ("MO/2", "saw", 1.5)]


def test_a_component_that_is_made_too_comes_first(file, tmp_path, shop_in):
    files = [file(BY_FIELD + LINES.replace("glue", "peg"), "boms.csv"), file(ORDERS, "list.csv")]
    own = [("A", "saw", 10), ("A", "booth", 40)]
    assert steps(shop_in(import_files(files, tmp_path / "plant"))) == [("A", "saw", 4), *own]
    assert steps(shop_in(import_files(files, tmp_path / "alone", ignore=["assembly"]))) == own


def test_the_sample_gives_routes_and_asks_for_orders(shared, tmp_path, shop_in):
    imported = import_files(sorted((shared / "data/logs/odoo").glob("*.csv")), tmp_path / "plant")
    ways = [step.alternatives[0] for step in shop_in(imported).product["varnished_chair"].steps]
    assert [(way.resource, way.takes_per_piece.mean) for way in ways] == [
        ("painting_workstation", 15),
        ("polishing_workstation", 10),
    ]
    assert "orders" in " ".join(imported.needed)


@pytest.mark.parametrize(
    "header",
    [
        "Work Order,Manufacturing Order,Work Center,Start,End,Expected Duration,Status",
        "name,production_id,workcenter_id,date_start,date_finished,duration_expected,state",
    ],
)
def test_a_work_order_is_a_step(file, tmp_path, shop_in, header):
    export = file(f"""
        {header}
        cut,MO/1,saw,2027-03-01 08:00:00,2027-03-01 09:00:00,50,done
        paint,MO/1,booth,2027-03-01 09:00:00,2027-03-01 09:25:00,25,ready
        cut,MO/2,saw,2027-03-01 09:00:00,2027-03-01 09:30:00,40,done
    """)
    logged = shop_in(import_files(export, tmp_path / "log"))
    assert steps(logged) == [("MO/1", "saw", 60), ("MO/2", "saw", 30)]
    to_plan = shop_in(import_files(export, tmp_path / "open", kind="orders"))
    assert steps(to_plan) == [("MO/1", "booth", 25)]
