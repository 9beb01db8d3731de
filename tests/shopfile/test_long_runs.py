"""A run goes through every shift of a calendar, so a huge time is refused, and never hangs."""

import pytest

import oarf
from oarf.sim.errors import OarfError
from tests.support.reports import HEAD

SHOP = """
:shop a oarf:Shop ; oarf:hasCalendar :days ; oarf:ordersPerRun 100 .
:days a oarf:Calendar ; oarf:hasShift :early .
:early a oarf:Shift ; oarf:from "06:00" ; oarf:until "14:00" .
:saw a oarf:Machine .
:stud a oarf:Product ; oarf:hasStep :cut .
:cut a oarf:Step ; oarf:position 10 ; oarf:runsOn :saw ; oarf:takes 10 .
:sales a oarf:Source ; oarf:generates :stud ; oarf:timeBetweenOrders 60 .
:flow a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:importance oarf:High .
"""
CLOSURE = ":long a oarf:Closure ; oarf:from 0 ; oarf:until 1e12 ."


def simulate(tmp_path, old, new):
    (tmp_path / "shop.ttl").write_text(HEAD + SHOP.replace(old, new), encoding="utf-8")
    return oarf.load(tmp_path / "shop.ttl").simulate()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Orders 60", "Orders 1e9"),
        ("oarf:ordersPerRun 100 .", 'oarf:orderFile "long.csv" .'),
        ("oarf:ordersPerRun 100 .", 'oarf:orderFile "late.csv" .'),
        ("oarf:ordersPerRun 100 .", 'oarf:orderFile "one.csv" ; oarf:horizon 1e12 .'),
        (":saw a oarf:Machine .", f":saw a oarf:Machine ; oarf:hasClosure :long . {CLOSURE}"),
    ],
)
def test_a_huge_time_is_refused(tmp_path, old, new):
    (tmp_path / "late.csv").write_text("order,release,machine,duration\nA,1e12,saw,1")
    (tmp_path / "long.csv").write_text("order,machine,duration\nA,saw,1e12")
    (tmp_path / "one.csv").write_text("order,machine,duration\nA,saw,1")
    with pytest.raises(OarfError, match="over 1,000,000 shifts"):
        simulate(tmp_path, old, new)
