import pytest

from oarf import import_files, load
from tests.support import ROOT

FAULTS = ROOT / "tests/fixtures/faults/tables"

TILL = """
    Date,Time,Transaction,Item
    2024-05-01,08:10:00,1,Roll
    2024-05-01,08:10:00,1,Roll
    2024-05-01,09:30:00,2,Valentine's card
    2024-05-01,09:40:00,3,NONE
    2024-05-02,08:20:00,4,Roll
    2024-05-02,08:25:00,5,Roll
    2024-05-02,09:55:00,6,Valentine's card
"""


def test_a_till_log_becomes_a_days_demand_and_asks_for_the_rest(file, tmp_path, shop_in):
    imported = import_files(file(TILL), tmp_path / "bakery")
    shop = shop_in(imported)
    assert shop.horizon == 120
    assert shop.market.customers.mean == 2.5
    demands = {shop.product[d.product].label or d.product: d for d in shop.market.demands}
    assert {name: d.pieces.mean for name, d in demands.items()} == {
        "Roll": 2,
        "Valentine's card": 1,
    }
    assert demands["Roll"].profile[0] > demands["Roll"].profile[-1]
    assert all(word in " ".join(imported.needed) for word in ("Recipes", "Prices", "Costs"))
    assert len((tmp_path / "bakery" / "orders.csv").read_text().splitlines()) == 1 + 7


def test_the_filled_in_form_completes_the_shop(file, tmp_path, shop_in):
    import_files(file(TILL), tmp_path / "first")
    header = (tmp_path / "first" / "recipes.csv").read_text().splitlines()[0]
    rows = "Roll,10,mixer,5,12,0.6,0.2,90\nRoll,20,oven,15,,,,\n"
    imported = import_files(
        [file(TILL), file(f"{header}\n{rows}", "recipes.csv")], tmp_path / "second"
    )
    (roll,) = shop_in(imported).products
    assert (roll.price, roll.cost, roll.quantity.mean, roll.shelf_life) == (0.6, 0.2, 12, 90)
    assert [step.alternatives[0].resource for step in roll.steps] == ["mixer", "oven"]
    assert not imported.needed
    assert "Valentine's card" in " ".join(imported.found)


def test_the_bread_basket(shared, tmp_path, shop_in):
    log = shared / "data" / "logs" / "BreadBasket_DMS.csv"
    demands = shop_in(import_files(log, tmp_path / "bakery")).market.demands
    loaves = log.read_bytes().count(b",Bread\r")
    (bread,) = (demand for demand in demands if demand.product == "Bread")
    assert bread.pieces.mean == pytest.approx(loaves / 159, rel=0.01)


def pieces_a_day(shop):
    return {demand.product: demand.pieces.mean for demand in shop.market.demands}


def test_headers_with_the_tables_name_in_them(tmp_path, shop_in):
    assert pieces_a_day(shop_in(import_files(FAULTS / "till-prefixed.csv", tmp_path))) == {"bun": 9}


def test_todays_rule_has_a_stand_in_that_does_not_overproduce(tmp_path):
    imported = import_files([FAULTS / "till.csv", FAULTS / "till-recipes.csv"], tmp_path)
    assert "stand-in, topUp" in " ".join(imported.assumed)
    # Three buns are sold a day, so one batch of six is nearly always enough.
    outcome = load(imported.shop).simulate()
    assert outcome.rule == "topUp"
    assert outcome.statistics["throughput"] == pytest.approx(1, abs=0.25)


def test_receipts_voids_and_amounts_for_a_row(file, tmp_path, shop_in):
    till = file("""
        Receipt,Date,Item,Qty,Price,Status
        1,2027-03-01 10:00,bun,2,8,Paid
        ,,tart,1,3,Paid
        ,,,,11,Paid
        2,2027-03-01 11:00,bun,50,200,Voided
        3,2027-03-01 12:00,bun,3,12,Paid
    """)
    shop = shop_in(import_files(till, tmp_path / "plant"))
    assert pieces_a_day(shop) == {"bun": 5, "tart": 1}
    assert (shop.product["bun"].price, shop.market.customers.mean) == (4, 2)


def test_a_night_that_runs_past_midnight_is_one_day(file, tmp_path, shop_in):
    sales = (f"2027-03-0{day} 22:10,pie\n2027-03-0{day + 1} 01:10,pie" for day in (1, 2))
    shop = shop_in(import_files(file("\n".join(["date,product", *sales])), tmp_path / "plant"))
    assert (shop.horizon, pieces_a_day(shop)) == (4 * 60, {"pie": 2})
