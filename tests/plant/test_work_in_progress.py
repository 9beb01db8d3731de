"""``rank`` and ``simulate --orders`` load a table of work in progress into the kernel."""

import csv
from datetime import datetime

import numpy as np
import pytest

import oarf
from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.saving import load
from oarf.plant.progress import Progress
from oarf.plant.ranking import rank
from oarf.plant.work_in_progress import read_work
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import evaluate
from tests.support import FORMAT_1, exports
from tests.support.export_shops import TREE, WORKS
from tests.support.ranking import listed
from tests.support.reports import HEAD

FLOW = ":flow a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:importance oarf:High ."
# 4 January 2027 is a Monday.
DAYS = """:shop a oarf:Shop ; oarf:start "2027-01-04" ; oarf:hasCalendar :days .
:days a oarf:Calendar ; oarf:hasShift :day ; oarf:holiday "2027-01-06" .
:day a oarf:Shift ; oarf:onDay oarf:MondayToFriday ; oarf:from "08:00" ; oarf:until "16:00" .
:saw a oarf:Machine . :mill a oarf:Machine ."""
PRESSES = """:shop a oarf:Shop . :presses a oarf:Group . :die a oarf:SecondResource .
:big a oarf:Machine . :lid a oarf:Product ; oarf:hasStep :stamp .
:stamp a oarf:Step ; oarf:position 10 ; oarf:runsOn :presses ; oarf:takes 9 ; oarf:needs :die .
""" + "".join(f":p{n} a oarf:Machine ; oarf:inGroup :presses .\n" for n in range(4))


@pytest.fixture
def plant(tmp_path):
    def write(shop, table):
        (tmp_path / "shop.ttl").write_text(HEAD + shop + FLOW, encoding="utf-8")
        (tmp_path / "wip.csv").write_text(table, encoding="utf-8")
        return oarf.load(tmp_path / "shop.ttl"), tmp_path / "wip.csv"

    return write


def test_simulate_does_no_finished_step_again_and_nothing_in_the_past(plant, tmp_path):
    rows = "A,1,saw,30,0,30\nA,2,mill,50,80,\nB,1,saw,70,30,100\nB,2,mill,10,,\nC,1,saw,5,0,5\n"
    shop = ":shop a oarf:Shop . :saw a oarf:Machine . :mill a oarf:Machine ."
    project, wip = plant(shop, f"order,step,resource,duration,start,end\n{rows}")
    project.simulate(orders=wip, schedule=tmp_path / "plan.csv")
    # At 100, A has 30 to go on the mill, and B follows it.
    lines = (tmp_path / "plan.csv").read_text("utf-8-sig").splitlines()
    assert lines[1:] == ["A,2,mill,100,130", "B,2,mill,130,140"]
    assert project.verify(tmp_path / "plan.csv", wip)
    assert project.simulate(orders=wip, at=110).statistics["makespan"] == 140


def test_a_table_whose_steps_have_all_ended_is_run_again_with_a_note(plant, caplog):
    project, wip = plant(DAYS, "order,resource,duration,status\nA,saw,30,done\n")
    assert project.simulate(orders=wip).statistics["makespan"] == 8 * 60 + 30
    assert "Every step of" in caplog.text


@pytest.mark.parametrize("table", [
    "order,resource,duration,needs,status\nA,big,50,die,running\nB,presses,5,die,\nC,p0,9,,\n",
    "order,product,resource,duration,status\nA,lid,p3,50,running\nB,lid,presses,5,\nC,,p0,9,\n",
])  # fmt: skip
def test_an_order_whose_only_tool_is_busy_heads_no_free_machines_list(plant, table):
    project, wip = plant(PRESSES, table)
    ranking = project.rank(wip, "SPT")
    # The machine that holds the die can pass it on to its next order.
    holder = [("p3", "B", 5)] * ("lid" in table)
    assert listed(ranking) == [("p0", "C", 9), *holder]
    assert ("B at p1 needs die" in " ".join(ranking.remarks())) == (not holder)


def test_a_free_tool_goes_to_one_machine_only(plant):
    project, wip = plant(PRESSES, "order,resource,duration,needs\nA,p0,7,die\nB,p1,5,die\n")
    ranking = project.rank(wip, "SPT")
    assert listed(ranking) == [("p1", "B", 5)]
    assert ranking.remarks() == ["Cannot start: A at p0 needs die."]


@pytest.mark.parametrize(
    ("began", "now"),
    [("2027-01-08 15:50", "2027-01-11 08:00"), ("2027-01-05 15:50", "2027-01-07 08:00")],
    ids=["weekend", "holiday"],
)
def test_only_open_hours_count_as_work(plant, began, now):
    rows = f"A,mill,400,{began}\nB,saw,20,\nB,mill,5,\n"
    project, wip = plant(DAYS, f"order,resource,duration,start\n{rows}")
    assert listed(project.rank(wip, "WINQ", at=now)) == [("saw", "B", 390)]


def test_rank_says_when_a_closed_machine_opens(plant):
    project, wip = plant(DAYS, "order,resource,duration\nA,saw,20\n")
    ranking = project.rank(wip, "SPT", at="2027-01-06 09:00")
    assert ranking.closed_until == {"saw": datetime(2027, 1, 7, 8)}


def test_a_saved_network_ranks_a_shop_with_no_source(plant):
    project, wip = plant(DAYS, "order,resource,duration\nA,saw,2\nB,saw,7\nC,saw,4\n")
    network = FORMAT_1 / "shop.network.npz"
    scorer = load(network)[0].scorers[Decision.SEQUENCING]
    places = project.rank(wip, network).lists["saw"]
    seen = [
        [
            evaluate(one.formula, lambda leaf, p=place: p.inputs[leaf.name])
            for one in scorer.ask.inputs
        ]
        for place in places
    ]
    scores = scorer.scores(Candidates(np.array(seen, np.float32), np.array([3])))
    assert [place.score for place in places] == pytest.approx(sorted(-scores), abs=1e-5)
    assert listed(project.rank(wip, lambda duration: duration % 4))[0] == ("saw", "C", 0)


@pytest.mark.parametrize(("rule", "message"), [("RAND", "at random"), ("RR", "'utilisation'")])
def test_what_no_table_settles_is_refused(plant, rule, message):
    project, wip = plant(DAYS, "order,resource,duration\nA,saw,2\n")
    with pytest.raises(OarfError, match=message):
        project.rank(wip, rule)


def test_a_shop_that_makes_to_stock_can_be_ranked(tmp_path):
    project = oarf.load(oarf.init(tmp_path, "bakery-a")[0])
    oven = project.shop.machines[0].name
    (tmp_path / "wip.csv").write_text(f"order,resource,duration\nA,{oven},9\nB,{oven},4\n", "utf-8")
    assert listed(project.rank(tmp_path / "wip.csv", "SPT")) == [(oven, "B", 4), (oven, "A", 9)]


def test_the_table_of_a_decision_gives_that_decision_back(tmp_path):
    for decision in exports.record(WORKS, TREE, 25, every=13):
        with (tmp_path / "wip.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, decision.table[0])
            table.writeheader()
            table.writerows(decision.table)
        ranking = rank(Progress(read_work(file.name, WORKS), decision.now), TREE)
        orders = [place.order for place in ranking.lists[decision.owner]]
        assert (orders[0], sorted(orders)) == (decision.chosen, sorted(decision.candidates))
