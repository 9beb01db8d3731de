"""Orders that are individuals of the ontology."""

from datetime import datetime

import numpy as np
import pytest

from oarf.sim.errors import OarfError
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support.beliefs import LATE, belief, defined, denied, some, swrl, value

TWO = ":o1 a oarf:Order ; oarf:forProduct :gear . :o2 a oarf:Order ; oarf:forProduct :shaft . "
REWORK = (
    ":o3 a oarf:Order ; oarf:hasStep :trim , :polish . :trim oarf:precedes :polish . "
    ":trim a oarf:Step ; oarf:runsOn :saw ; oarf:takes 3 . "
    ":polish a oarf:Step ; oarf:runsOn :turning ; oarf:takes 4 . "
)


def first_on_the_saw(project):
    """The order that starts first, where the rule itself would take the shortest."""
    simulation = Simulation(draw(project.shop), project.objective, project.policy("SPT"), log=True)
    simulation.run()
    schedule = simulation.schedule()
    return project.shop.orders.name[schedule.order[np.argmin(schedule.start)]]


def test_what_an_order_does_not_state_comes_from_its_product(shop):
    more = (
        ':o1 oarf:releaseDate "1 h" ; oarf:orderWeight 7 ; :margin 9 ; oarf:fromSource :export . '
        ":o2 oarf:dueDate 15 ; oarf:orderWeight 2 ; oarf:orderQuantity 5 ."
    )
    orders = shop(TWO, more).shop.orders
    assert orders.name.tolist() == ["o2", "o1"]
    columns = (orders.release, orders.due, orders.weight, orders.quantity)
    assert np.array(columns).tolist() == [[0, 60], [15, 140], [2, 7], [5, 1]]
    assert orders.attributes["margin"].tolist() == [6, 9]
    assert [*map(orders.word, orders.source)] == ["", "export"]


def test_dates_under_the_users_own_names_set_the_start(shop):
    more = (
        ":opened rdfs:subPropertyOf oarf:releaseDate . :by owl:equivalentProperty oarf:dueDate . "
        ':o1 :opened "2027-01-04T06:00:00"^^xsd:dateTime ; :by "2027-01-04"^^xsd:date .'
    )
    floor = shop(TWO, more).shop
    assert floor.start == datetime(2027, 1, 4)
    assert (floor.orders.release[1], floor.orders.due[1]) == (360, 1440)


def test_an_order_with_its_own_steps_is_still_for_its_product(shop):
    gears = defined("ForGears", "oarf:Order", value("oarf:forProduct", ":gear"))
    ban = ":ForGears owl:disjointWith " + value("oarf:atMachine", ":lathe2") + " . "
    project = shop(TWO, REWORK, ":o3 oarf:forProduct :gear . ", gears, ban, LATE)
    orders = project.shop.orders
    assert orders.work().tolist() == [40, 80, 7]
    assert (orders.due[2], orders.attributes["tier"][2]) == (14, "gold")
    assert "o3" in str(project.shop.hard_rules[0].test)


@pytest.mark.parametrize(
    "statements",
    [
        ":o2 a oarf:GoesFirst .",
        ":Hot rdfs:subClassOf oarf:GoesFirst . :o2 a :Hot .",
        ":customer a owl:ObjectProperty . :o2 :customer :acme . :o1 :customer :other . "
        f":acme a :Key . {some(':customer', ':Key')} rdfs:subClassOf oarf:GoesFirst .",
        ":customer a owl:ObjectProperty . :o2 :customer :acme , :other . "
        f":acme a :Key . {some(':customer', ':Key')} rdfs:subClassOf oarf:GoesFirst .",
        ":customer owl:inverseOf :bought . :acme a :Key ; :bought :o2 . "
        f"{some(':customer', ':Key')} rdfs:subClassOf oarf:GoesFirst .",
        ":o2 :urgency 5 . "
        + swrl(":urgency(?o, ?u) ^ swrlb:greaterThan(?u, 3) -> oarf:GoesFirst(?o)"),
    ],
)
def test_what_is_said_of_one_order_counts_in_a_run(shop, statements):
    assert first_on_the_saw(shop(TWO, LATE)) == "o1"
    assert first_on_the_saw(shop(TWO, LATE, statements)) == "o2"


def test_a_rule_may_work_out_an_orders_due_date(shop):
    rule = swrl("oarf:releaseDate(?o, ?r) ^ swrlb:add(?d, ?r, 500) -> oarf:dueDate(?o, ?d)")
    project = shop(TWO, ":o1 oarf:releaseDate 5 . :o2 oarf:releaseDate 9 .", rule, LATE)
    assert project.objective and project.shop.orders.due.tolist() == [505, 509]


def test_an_individual_may_name_a_row_of_the_table(shop, tmp_path):
    (tmp_path / "orders.csv").write_text("order,product,release\no1,gear,0\no2,shaft,0\n")
    table = ':shop oarf:orderFile "orders.csv" . '
    hot = ":o2 a oarf:Order , :Hot . :Hot a owl:Class ; rdfs:subClassOf oarf:GoesFirst . "
    project = shop(table, hot, belief("FlowTime", "oarf:appliesTo :Hot"))
    assert first_on_the_saw(project) == "o2"
    project = shop(table, ":o22 a oarf:Order .", denied(":o22", "oarf:atMachine", ":lathe1"))
    assert project.shop and "does not have. Did you mean" in str(project.ontology.notes)


@pytest.mark.parametrize(
    ("statements", "said"),
    [
        (":o9 a oarf:Order .", "nothing says what is to be made"),
        (":o9 oarf:dueDate 4 .", "give it the type oarf:Order"),
        (":o1 oarf:slack 4 .", "cannot be set"),
        (":by rdfs:subPropertyOf oarf:dueDate . :gear :by 4 .", "cannot be set"),
        (':o1 oarf:dueDate "soon" .', "which is no time"),
        (':o1 oarf:dueDate "2027-01-04" .', "give the shop oarf:start"),
        (":o1 oarf:releaseDate -4 .", "before the shop starts"),
        (":o1 oarf:orderQuantity 0 .", "make that above 0"),
        (":o1 oarf:forProduct :shaft .", "oarf:forProduct"),
        (':o1 :margin "high" .', "another kind of value"),
        (':shop oarf:orderFile "orders.csv" .', "list all orders in the table"),
        (swrl("oarf:slack(?o, ?s) -> oarf:orderWeight(?o, ?s)"), "from what happens in a run"),
    ],
)
def test_mistakes_are_named_with_their_line(shop, tmp_path, statements, said):
    (tmp_path / "orders.csv").write_text("order,product,release\no1,gear,0\n")
    with pytest.raises(OarfError, match=rf"(?s)shop.ttl:\d+.*{said}"):
        _ = shop(TWO, LATE, statements).objective


@pytest.mark.parametrize(
    "definition",
    [
        ':bulk a owl:DatatypeProperty ; oarf:formula "orderQuantity * margin" . ',
        ":bulk a owl:DatatypeProperty . "
        + swrl(
            "oarf:orderQuantity(?o, ?q) ^ :margin(?o, ?m) ^ swrlb:multiply(?b, ?q, ?m) "
            "-> :bulk(?o, ?b)"
        ),
    ],
)
def test_a_hard_rule_may_read_a_property_of_the_users_own(shop, definition):
    rule = swrl(":bulk(?o, ?b) ^ swrlb:greaterThan(?b, 10) -> oarf:GoesFirst(?o)", "big")
    sizes = ":o2 oarf:orderQuantity 2 ; :margin 6 . "
    assert first_on_the_saw(shop(TWO, LATE, sizes, definition, rule)) == "o2"
