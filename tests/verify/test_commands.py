import json
import shutil
from pathlib import Path

import pytest

from oarf import load
from oarf.plant.schedule_table import write_schedule
from oarf.sim.errors import OarfError
from oarf.sim.objective import Pattern
from tests.support import ROOT
from tests.support.commands import invoke
from tests.support.random_shops import simulated

SHOP = """
@prefix : <https://example.org/small#> .
@prefix oarf: <https://w3id.org/oarf#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<https://example.org/small> a owl:Ontology ; owl:imports <https://w3id.org/oarf> .
:lathe a oarf:Machine ; rdfs:label "Big lathe" .
:mill1 a oarf:Machine ; oarf:inGroup :mills . :mill2 a oarf:Machine ; oarf:inGroup :mills .
:mills a oarf:Group .
:quick a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:importance oarf:High .
"""
TABLE = ':shop a oarf:Shop ; oarf:orderFile "orders.csv" ; oarf:start "2027-01-04 06:00" .'
DRAWN = """
:shop a oarf:Shop ; oarf:ordersPerRun 300 .
:sales a oarf:Source ; oarf:generates :part ; oarf:timeBetweenOrders "exponential(10)" .
:part a oarf:Product ; oarf:hasStep :turn ; :margin "uniform(1, 5)" .
:margin a owl:DatatypeProperty .
:turn a oarf:Step ; oarf:position 1 ; oarf:runsOn :lathe ; oarf:takes "uniform(1, 17)" .
"""
LIMIT = (
    ":cap a oarf:Limit ; oarf:about oarf:FlowTime ; oarf:statistic oarf:Maximum ; oarf:atMost {} ."
)
ORDERS = """order,release,step,resource,duration
007,0,1,lathe,3
007,0,2,mills,4
7,1,1,mills,5
7,1,2,lathe,1.5
"""
PLAN = """order,step,machine,start,end
007,1,lathe,0,3
7,1,mill1,1,6
007,2,mill2,3,7
7,2,lathe,6,7.5
"""
PROGRAM = """
c1 := plan(3); t007 := asgn(c1);
at 1; c2 := plan(5 @ mills); "7" := asgn(c2);
1stexe t007.0; add(c1, 4 @ mills);
1stexe "7".0; add(c2, 1.5 @ lathe);
1stexe t007.0; 1stexe "7".0;
free t007.0; free "7".0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"shop.ttl": SHOP + TABLE, "orders.csv": ORDERS, "plan.csv": PLAN}.items():
        Path(name).write_text(text)


def verify(text, *more, name="plan.csv"):
    Path(name).write_text(text)
    return invoke("verify", "shop.ttl", name, *more)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        "Plan for Monday\n\n" + PLAN.replace(",", ";").replace("7.5", "7,5").replace("\n", "\r\n"),
        PLAN.replace("lathe", "Big lathe").replace("mill1", "mills").replace("mill2", "mills"),
        "Order,Step,Machine,Start,End,Remark\n"
        "007,1,lathe,2027-01-04 06:00,2027-01-04 06:03,x\n"
        "7,1,mill1,2027-01-04 06:01,2027-01-04 06:06,\n"
        "007,2,mill2,2027-01-04 06:03,2027-01-04 06:07,\n"
        "7,2,lathe,2027-01-04 06:06,2027-01-04 06:07:30,\n",
    ],
    ids=["clean", "semicolons", "labels and groups", "dates"],
)
def test_a_schedule_as_people_save_it_passes_and_nothing_is_written(text):
    result = verify(text)
    assert result.exit_code == 0, result.output
    assert "feasible. 4 steps of 2 orders end at 2027-01-04 06:07:30." in result.stdout
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "mill2",
            "mill1",
            "plan.csv: order 007 step 2 (on mill1 from 2027-01-04 06:03 to 2027-01-04 06:07, "
            "row 4) finds mill1 taken by "
            "order 7 step 1 (on mill1 from 2027-01-04 06:01 to "
            "2027-01-04 06:06, row 3).",
        ),
        ("mill2", "mil2", "Did you mean mill2?"),
        ("007,2", "008,2", "row 4, column 'order': '008' is not among the orders"),
        ("007,2", "007,0", "its steps are 1, 2"),
        ("3,7", "3,", "row 4, column 'end'"),
    ],
)
def test_a_fault_is_one_message_with_its_row(old, new, message):
    result = verify(PLAN.replace(old, new))
    assert result.exit_code == 1
    assert message in result.stderr


def test_json_gives_the_fault_and_the_exit_code_too():
    result = verify(PLAN.replace("1,6", "0,5"), "--json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["ok"]) == (1, False)
    assert (answer["fault"]["kind"], answer["fault"]["order"]) == ("release", "7")


def test_other_orders_replace_the_shops():
    Path("other.csv").write_text(ORDERS.replace("1.5", "2"))
    Path("orders.csv").unlink()
    assert "it takes 2" in verify(PLAN, "--orders", "other.csv").stderr


@pytest.mark.parametrize(("bound", "code"), [(7, 0), (6.9, 1)])
def test_a_limit_binds_a_fixed_table(bound, code):
    Path("shop.ttl").write_text(SHOP + TABLE + LIMIT.format(bound))
    assert verify(PLAN).exit_code == code


def test_a_program_is_written_read_back_and_proved(need):
    need("coqc")
    assert verify(PLAN, "--program", "plan.mljss").exit_code == 0
    result = invoke("verify", "shop.ttl", "plan.mljss", "--coq")
    assert "Coq accepts plan.certificate.v (times × 10)" in result.stdout
    result = verify(PLAN.replace("mill2", "mill1"), "--coq")
    assert (result.exit_code, "Coq rejects" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("", "", ""),
        ("1.5 @", "2 @", "to 2027-01-04 06:08, line 5) is worked on for 2, but it takes 1.5"),
        (
            "@ mills",
            "@ lathe",
            "4: at time 3 (2027-01-04 06:03), add(c1, 4 @ lathe) cannot run: lathe is taken by",
        ),
        ('; free "7".0', "", "hand.mljss:3: the car that is planned here is never freed"),
        ("@ lathe", "@ late", "hand.mljss:5: the shop has no machine called 'late'. Did you"),
        ("t007", "t9", "task t9 is not an order"),
    ],
)
def test_a_program_written_by_hand(old, new, message):
    result = verify(PROGRAM.replace(old, new), name="hand.mljss")
    assert result.exit_code == bool(message)
    assert message in result.stderr


def test_a_planner_may_move_a_step_of_a_simulated_schedule():
    shop = load("shop.ttl").shop
    write_schedule("plan.csv", shop, simulated(shop).schedule())
    edit("plan.csv", "6,7.5", "10,11.5")
    assert load("shop.ttl").verify("plan.csv").makespan == 11.5
    assert invoke("verify", "shop.ttl", "plan.csv").exit_code == 0


@pytest.fixture
def drawn():
    """A shop that draws its orders, with a past schedule in which the highest margin went first."""
    rule = """
    :greedy a oarf:Rule ; oarf:hasBranch :only . :only a oarf:Branch ; oarf:hasTerm :byMargin .
    :byMargin a oarf:Term ; oarf:about :margin ; oarf:coefficient -1 .
    """
    Path("shop.ttl").write_text(SHOP + DRAWN + rule + LIMIT.format(30))
    project = load("shop.ttl")
    for name, policy, seed in (("past", "greedy", 1), ("new", "greedy", 2), ("spt", "SPT", 3)):
        run = simulated(project.shop, project.policy(policy), seed)
        write_schedule(f"{name}.csv", project.shop, run.schedule())
    return project


def test_drawn_orders_are_found_beside_the_schedule_and_one_run_cannot_fail_a_limit(drawn):
    result = invoke("verify", "shop.ttl", "past.csv")
    assert result.exit_code == 0
    assert "not kept in this run" in result.stdout
    assert "give the schedule's orders with --orders" in verify(PLAN).stderr


def test_patterns_are_mined_queried_rewarded_and_run(drawn):
    result = invoke("mine", "shop.ttl", "past.csv")
    assert "at lathe, the highest margin goes first" in result.stdout
    written = Path("shop.patterns.ttl").read_bytes()
    drawn.mine(["past.csv"])
    assert Path("shop.patterns.ttl").read_bytes() == written
    assert drawn.agreement(["new.csv"]) == 1
    assert [row["confidence"] for row in drawn.query("patterns")] == [1, 1]
    objective = drawn.objective
    assert objective.patterns == (Pattern("lathe", about="margin", lowest_first=False),)
    assert [(c.measure.about, c.weight < 0) for _, c in objective.training] == [
        ("PatternMatches", True)
    ]
    costs = [simulated(drawn.shop, drawn.policy(name)).cost() for name in ("mined", "greedy")]
    assert costs[0] == costs[1]


def test_mining_again_keeps_weights_switches_edits_and_additions(drawn):
    drawn.mine(["past.csv"])
    file = Path("shop.patterns.ttl")
    edit(file, "oarf:switchedOn true", "oarf:switchedOn false")  # the score
    edit(file, "1.0 ;\n    oarf:weight 1.0 ;\n    oarf:switchedOn true", "1.0 ; oarf:weight 2.5")
    file.write_text(file.read_text() + "patterns:mine a oarf:Pattern ; oarf:about oarf:FlowTime .")
    for schedule in ("new.csv", "spt.csv"):
        found = {one.name: one for one in drawn.mine([schedule]).patterns}
        assert found["lathe-highest-margin"].weight == 2.5
        assert not found["score"].switched_on
        assert found["mine"].pattern == Pattern("", about="FlowTime")
    assert found["score"].pattern.inputs[0].about == "Duration"
    assert drawn.policy("mined").rules[0].inputs[0].about == "margin"

    edit(file, "oarf:about oarf:Duration ;\n    oarf:lowestFirst true", "oarf:about oarf:TotalWork")
    found = {one.name: one for one in drawn.mine(["spt.csv"]).patterns}
    assert found["lathe-lowest-Duration"].pattern.about == "TotalWork"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("oarf:weight 1", "oarf:weight -1", "make it 0 or more"),
        ("oarf:switchedOn true", "oarf:switchOn true", "Did you mean oarf:switchedOn"),
        ("oarf:atMachine :lathe", "oarf:atMachine :late", "Did you mean lathe"),
    ],
)
def test_a_wrong_edit_is_refused_by_name(drawn, old, new, message):
    drawn.mine(["past.csv"])
    edit("shop.patterns.ttl", old, new)
    with pytest.raises(OarfError, match=message):
        drawn.policy("mined")


def test_a_patterns_file_of_format_1_still_opens():
    shutil.copy(ROOT / "tests/fixtures/format-1/shop.patterns.ttl", ".")
    patterns = {one.statement: one.confidence for one in load("shop.ttl").patterns}
    assert patterns["at lathe, order 007 goes before order 7"] == 1
    assert patterns["at lathe, the lowest duration goes first"] == 1
    assert load("shop.ttl").policy("mined").size == 1
