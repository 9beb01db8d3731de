"""The lists of ``rank`` and of the exports keep the hard rules."""

import pytest

from oarf.plant.export.calculation import calculation_for
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.textbook import textbook
from tests.support import exports as r
from tests.support.beliefs import LATE, RUSH, denied
from tests.support.export_shops import WORKS
from tests.support.hard_rules import first, never, under

BANS = (
    never("product == 'pin' and step == '20' and machine == '7' and Duration > 55"),
    never("OrderWeight > 2 and machine == 'lathe1' and TimeOfDay < 400"),
    never("tier == 'c' and TimeOfDay > 1300"),
)


@pytest.mark.parametrize("name", ["SPT", "LeastWork"])
@pytest.mark.parametrize("run", [r.in_python, r.in_sqlite])
def test_an_export_lists_what_the_kernel_offers(name, run):
    shop, policy = under(WORKS, *BANS), textbook(name)
    decides = policy.rules[0].decides
    decisions = r.record(shop, policy, 30, decides=decides, every=7)
    assert (
        sum(r.agreement(decisions, run(calculation_for(shop, policy, decides), decisions), decides))
        == 30
    )
    unbound = r.in_python(calculation_for(WORKS, policy, decides), decisions)
    assert sum(r.agreement(decisions, unbound, decides)) < 30


def test_an_export_puts_first_what_the_kernel_does():
    shop = under(WORKS, first("OrderWeight < 2"))
    decisions = r.record(shop, textbook("WSPT"), 20, every=5)
    results = r.in_python(calculation_for(shop, textbook("WSPT")), decisions)
    for decision, entries in zip(decisions, results, strict=True):
        listed = [one["order"] for one in entries if one["machine"] == decision.owner]
        assert listed[0] == decision.chosen
        assert {*listed[: len(decision.candidates)]} == {*decision.candidates}


def test_an_export_that_could_not_keep_a_rule_is_refused():
    with pytest.raises(OarfError, match="cannot keep the hard rule"):
        calculation_for(under(WORKS, never("Throughput < 3")), textbook("SPT"), Decision.SEQUENCING)


WIP = """order,product,step,resource,duration,weight
a,gear,2,turning,10,1
b,gear,2,turning,30,3
c,gear,2,lathe2,5,1
"""


def test_rank_leaves_out_what_is_banned_and_says_why(shop, tmp_path):
    rules = denied(":turn", "oarf:runsOn", ":lathe2") + ":Rush rdfs:subClassOf oarf:GoesFirst ."
    (table := tmp_path / "wip.csv").write_text(WIP)
    ranking = shop(LATE, RUSH, rules).rank(table, "SPT", at=0)
    assert [(row[0], row[2]) for row in ranking.rows()] == [("lathe1", "b"), ("lathe1", "a")]
    assert "b goes first by a hard rule" in ranking.rows()[0][-1]
    assert "c at lathe2 is forbidden by {:turn} Type not" in ranking.remarks()[0]


def test_a_table_without_a_column_that_a_rule_reads_is_refused(shop, tmp_path):
    (table := tmp_path / "wip.csv").write_text("order,resource,duration\na,turning,10\n")
    with pytest.raises(OarfError, match="has no column 'product', which the hard rule"):
        shop(LATE, denied(":gear", "oarf:atMachine", ":lathe2")).rank(table, "SPT", at=0)
