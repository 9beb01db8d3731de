"""Where an order's time went, why others were taken, and a run's decisions as RDF."""

from datetime import datetime

import numpy as np
import pytest
import rdflib

from oarf import OarfError, load
from oarf.plant.amounts import Amounts
from oarf.plant.explanation import explain_order
from oarf.sim.choices import Recorder
from oarf.sim.clock import Clock
from oarf.sim.errors import StalledError
from oarf.sim.objective import Objective
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support.beliefs import RUSH, defined, facet
from tests.support.hosts import policy_of
from tests.support.random_cases import random_case

SHOP = """
@prefix : <https://example.org/shop#> .
@prefix oarf: <https://w3id.org/oarf#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
<https://example.org/shop> a owl:Ontology ; owl:imports <https://w3id.org/oarf> .
:shop a oarf:Shop ; oarf:orderFile "orders.csv" ; oarf:start "2027-01-04 08:00" ;
    oarf:hasCalendar :days ; oarf:currentRule oarf:SPT .
:days a oarf:Calendar ; oarf:hasShift :day .
:day a oarf:Shift ; oarf:from "08:00" ; oarf:until "12:00" .
:saw a oarf:Machine . :oven a oarf:Machine .
:late a oarf:NegativeBelief ; oarf:about oarf:Tardiness ; oarf:importance oarf:High .
:tree a oarf:Rule ; oarf:hasBranch :urgent , :others .
:urgent oarf:position 1 ; oarf:constant -1000 ; oarf:hasCondition [ oarf:below 90 ;
    oarf:hasTerm [ oarf:about oarf:Slack ; oarf:coefficient 1 ] ] .
:others oarf:position 2 ; oarf:hasTerm [ oarf:about oarf:Duration ; oarf:coefficient 1 ] .
:card a oarf:Rule ; oarf:hasBranch [ oarf:tiesGoToHighest oarf:OrderWeight ;
    oarf:hasTerm [ oarf:about oarf:Duration ;
        oarf:hasBand [ oarf:points 1 ] , [ oarf:atLeast 60 ; oarf:points 4 ] ] ] .
:product a oarf:Rule ; oarf:hasBranch [ oarf:hasTerm
    [ oarf:about oarf:Duration ; oarf:transform oarf:Log ; oarf:coefficient 1 ] ,
    [ oarf:about oarf:OrderWeight ; oarf:transform oarf:Log ; oarf:coefficient -2 ] ] .
"""
ODD = 'a"; <b> \\'
# Under SPT the saw does A until 09:00, the odd one until 09:20, C until 09:50 and B until 11:30.
# B's 60 minutes in the oven are cut by the night: 11:30 to 12:00, and 08:00 to 08:30.
ORDERS = """order,release,due,weight,step,resource,duration
A,0,900,1,1,saw,60
B,10,300,1,1,saw,100
B,10,300,1,2,oven,60
C,20,900,4,1,saw,30
"a""; <b> \\",30,900,1,1,saw,20
"""


@pytest.fixture
def plant(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "shop.ttl").write_text(SHOP + RUSH)
    return load(tmp_path / "shop.ttl")


def passed_over(explanation):
    return [(one.taken, one.reason) for period in explanation.periods for one in period.passed_over]


def test_an_orders_time_is_told_with_dates_and_with_who_was_taken_instead(plant, oarf):
    result = plant.explain(order="B")

    assert result.totals == {"closed": 20 * 60, "work": 160, "queue": 100}
    assert (result.end, result.lateness) == (datetime(2027, 1, 5, 8, 30), 1470 - 300)
    assert result.periods[0].others == ("A", ODD, "C")
    assert passed_over(result) == [
        (ODD, "shorter duration (20 min against 100 min)"),
        ("C", "shorter duration (30 min against 100 min)"),
    ]
    printed = oarf("explain", plant.path, "--order", "B")
    assert "due Mon 2027-01-04 13:00, finished Tue 2027-01-05 08:30: 19.5 h late." in printed
    assert "Mon 2027-01-04 09:20" in next(line for line in printed.split("\n") if "took C" in line)
    assert oarf("explain", plant.path, "--order", "B", "--json")["flow_time"] == 1460


@pytest.mark.parametrize(
    ("rule", "order", "expected"),
    [
        ("FIFO", "C", ("B", "longer time in queue (50 min against 40 min)")),
        ("Rush first, then SPT", ODD, ("C", "Rush goes first")),
        # 30 ÷ 4 is 7.5, against 20 ÷ 1.
        (
            "WSPT",
            ODD,
            (
                "C",
                "higher order weight (4 against 1), "
                "despite longer duration (30 min against 20 min)",
            ),
        ),
        # At 09:00 B has 240 minutes for 160 of work, and C 840 for 30.
        ("tree", "C", ("B", "only B has slack below 90 min (80 min against 13.5 h)")),
        ("card", "B", ("C", "1 point against 4, for shorter duration (30 min against 100 min)")),
        (
            "card",
            ODD,
            ("C", "1 point each, and the tie is settled by higher order weight (4 against 1)"),
        ),
        # The weight gives a factor of 16, and the duration takes back only one of 1.5.
        ("product", ODD, ("C", "higher order weight (4 against 1)")),
        (lambda duration: -duration, "C", ("B", "score −100 against −30")),
    ],
)
def test_the_reason_is_in_the_plants_words_for_each_kind_of_rule(plant, rule, order, expected):
    assert passed_over(plant.explain(order=order, rule=rule))[0] == expected


def test_a_property_of_the_users_own_is_named_with_its_unit(plant):
    own = """@prefix sosa: <http://www.w3.org/ns/sosa/> .
        :Effort a sosa:ObservableProperty ; oarf:formula "Duration + WorkRemaining" .
        :easy a oarf:Rule ;
            oarf:hasBranch [ oarf:hasTerm [ oarf:about :Effort ; oarf:coefficient 1 ] ] ."""
    plant.path.write_text(SHOP + own)

    result = load(plant.path).explain(order="B", rule="easy")

    # 20 + 20, against 100 + 160.
    assert passed_over(result)[0] == (ODD, "less Effort (40 min against 4.33 h)")


def test_a_wait_for_a_second_resource_names_its_holder(plant, tmp_path):
    plant.path.write_text(SHOP + ":jig a oarf:SecondResource .")
    table = "order,release,step,resource,duration,needs\nA,0,1,saw,30,jig\nB,5,1,oven,10,jig\n"
    (tmp_path / "orders.csv").write_text(table + "C,9,1,oven,5,\n")

    result = load(plant.path).explain(order="B")

    # The oven is free from 5 to 9 and from 14 to 30, but A has the jig.
    assert result.totals == {"second resource": 4 + 16, "queue": 5, "work": 10}
    assert result.periods[0].text == "Waited for jig, held by A"
    assert passed_over(result) == [("C", "this order needs jig, which was in use")]


def test_a_hard_rule_is_named_where_it_holds_an_order_back(plant):
    long = defined("Long", "oarf:Order", facet("oarf:duration", ">", 70))
    early = defined("TooEarly", ":Long", facet("oarf:clock", "<", 90))
    rules = ":Rush rdfs:subClassOf oarf:GoesFirst . :TooEarly rdfs:subClassOf oarf:Forbidden ."
    plant.path.write_text(SHOP + RUSH + long + early + rules)
    project = load(plant.path)

    # B is long, so it may not start before 09:30. It has waited since 08:10.
    ((taken, reason),) = passed_over(project.explain(order=ODD))
    assert (taken, reason) == (
        "C",
        "it goes first by the hard rule ':Rush SubClassOf oarf:GoesFirst'",
    )
    held = project.explain(order="B", rule="LPT")
    rule = "':TooEarly SubClassOf oarf:Forbidden'"
    assert passed_over(held) == [("C", f"this order is kept off saw by the hard rule {rule}")]
    assert held.totals["forbidden"] == 80


def test_explain_without_an_order_still_gives_the_statements_behind_the_rewards(plant):
    assert "term-late" in plant.explain()
    with pytest.raises(OarfError, match="no order 'BB'"):
        plant.explain(order="BB")


@pytest.mark.parametrize(
    ("unit", "time", "text"),
    [
        ("minute", 0, "0 min"),
        ("hour", 0.25, "15 min"),
        ("second", 9000, "2.5 h"),
        ("day", -3, "−3 days"),
    ],
)
def test_a_time_is_given_in_a_unit_that_suits_it(unit, time, text):
    assert Amounts(Clock(unit)).span(time) == text


@pytest.mark.parametrize("seed", range(40))
def test_an_explanation_agrees_with_the_schedule_of_a_plain_run(seed):
    shop, rules = random_case(seed)
    scenario, policy = draw(shop, seed), policy_of(*rules)
    try:
        plain = Simulation(scenario, Objective(()), policy, log=True).run().schedule()
    except StalledError:
        return
    for at in np.random.default_rng(seed).permutation(len(plain.orders))[:2]:
        name = str(plain.orders.name[at])
        result = explain_order(Recorder(scenario, policy, {}), name, "", 0)
        end = np.nan_to_num(plain.ended[at], nan=plain.length)
        spent = (plain.end - plain.start)[plain.order == at].sum()

        assert sum(result.totals.values()) == pytest.approx(end - plain.orders.release[at])
        assert result.flow_time == pytest.approx(end - plain.orders.release[at])
        busy = (result.totals.get(kind, 0) for kind in ("work", "setup", "delay"))
        assert sum(busy) == pytest.approx(spent)
        assert result.cancelled == plain.cancelled[at]
        assert all(reason for _, reason in passed_over(result))


def test_decisions_are_sosa_and_prov_individuals_that_another_library_reads(plant, tmp_path):
    plant.simulate("tree", decisions=tmp_path / "run.ttl")

    rows = (
        rdflib.Graph()
        .parse(tmp_path / "run.ttl")
        .query(
            """SELECT ?order ?score ?duration ?branch ?when {
          ?choice a prov:Activity , sosa:Actuation ; oarf:time ?time ; sosa:resultTime ?when ;
              prov:used ?one .
          ?one a sosa:Observation ; oarf:position ?place ;
              sosa:hasFeatureOfInterest/rdfs:label ?order ;
              sosa:hasSimpleResult ?score ; oarf:duration ?duration ;
              sosa:usedProcedure/prov:wasDerivedFrom ?branch
        } ORDER BY ?time ?place"""
        )
    )

    # B goes first at 09:00 for want of slack, and the saw is free again at 10:40.
    first, second = datetime(2027, 1, 4, 9), datetime(2027, 1, 4, 10, 40)
    urgent, others = (f"https://example.org/shop#{name}" for name in ("urgent", "others"))
    assert [tuple(term.toPython() for term in row) for row in rows] == [
        ("B", -1000, 100, urgent, first),
        (ODD, 20, 20, others, first),
        ("C", 30, 30, others, first),
        (ODD, 20, 20, others, second),
        ("C", 30, 30, others, second),
    ]


def test_stored_queries_say_why_not_and_which_branch_decides(plant, oarf):
    oarf("simulate", plant.path, "--rule", "tree", "--decisions", "run.ttl")
    ask = ("query", plant.path, "--with", "run.ttl", "--json")

    why_not = oarf(*ask, "why-not", "--where", "order=C")
    assert [(row["time"], row["taken"]) for row in why_not] == [
        ("2027-01-04T09:00:00", "B"),
        ("2027-01-04T10:40:00", ODD),
    ]
    assert why_not[1]["reason"] == "shorter duration (20 min against 30 min)"
    assert [(row["applies"], row["choices"]) for row in oarf(*ask, "branches")] == [
        ("if slack is below 90", 1),
        ("otherwise", 1),
    ]
    assert "--decisions run.ttl" in oarf("query", plant.path, "why-not", status=1)
    assert "Did you mean order" in oarf(*ask[:-1], "why-not", "--where", "ordr=C", status=1)


def test_making_nothing_is_set_against_a_products_own_stock(oarf):
    oarf("init", ".", "--example", "bakery-a")
    oarf("simulate", "shop.ttl", "--decisions", "run.ttl")
    first = "SELECT ?why { decisions:choice1 prov:used/oarf:reason ?why }"

    # The day starts with no stock, so all three products tie below the level of 1.
    reasons = [
        row["why"] for row in oarf("query", "shop.ttl", first, "--with", "run.ttl", "--json")
    ]
    assert reasons[0].endswith("to making nothing, as cake has stock 0")
    assert reasons[1:] == ["the same score, so the first in line goes first"] * 2


def test_any_other_file_is_read_with_inference_and_a_damaged_run_is_named(plant, tmp_path):
    more, run = tmp_path / "more.ttl", tmp_path / "run.ttl"
    more.write_text(
        SHOP.split("<https://example.org/shop> ")[0]
        + ":x a :Mill . :Mill rdfs:subClassOf oarf:Machine ."
    )
    assert plant.query("ASK { :x a oarf:Machine }", with_files=[more])[0]["answer"]

    plant.simulate(decisions=run)
    run.write_bytes(run.read_bytes()[:-20])
    with pytest.raises(OarfError, match=r"run\.ttl is damaged"):
        plant.query("branches", with_files=run)


def test_a_file_that_would_grow_too_large_ends_with_a_note(plant, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("oarf.storage.run_decisions.MOST_TRIPLES", 1)
    plant.simulate(decisions=tmp_path / "run.ttl")

    assert "only until Mon 2027-01-04 09:20" in caplog.text
    assert plant.query("branches", with_files=tmp_path / "run.ttl")[0]["choices"] == 1
