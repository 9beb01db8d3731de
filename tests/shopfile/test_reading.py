"""Each feature, from Turtle to the Shop that it means."""

import random
from datetime import datetime

import pytest

from oarf.shopfile.floor import order_attributes
from oarf.sim import events
from oarf.sim.distributions import constant
from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.errors import OarfError
from oarf.sim.shop import (
    Alternative,
    Demand,
    Group,
    Machine,
    Market,
    Product,
    Setup,
    Shop,
    Sink,
    Source,
    Step,
    Travel,
    Vehicle,
)
from tests.support.shop_files import FLOOR, PREFIXES, SOURCE, machine, ontology_of, shop_in, shop_of

TURN = ":pin oarf:hasStep :turn . :turn a oarf:Step ; oarf:position 20 "


def second_step(text):
    return shop_of(text).product["pin"].steps[1]


def test_what_is_left_out_has_the_defaults_of_the_model():
    cut = Step("cut", 10, (Alternative("saw", constant(5)),))

    assert shop_of(SOURCE) == Shop(
        "shop",
        machines=(Machine("lathe"), Machine("saw")),
        products=(Product("pin", (cut,)),),
        sources=(Source("sales", ("pin",), constant(10)),),
    )


def test_the_shop_itself():
    shop = shop_of(
        ':shop oarf:timeUnit oarf:Hour ; oarf:horizon 8 ; oarf:start "2027-01-04 6:00" .'
    )

    assert (shop.time_unit, shop.horizon, shop.start) == ("hour", 8, datetime(2027, 1, 4, 6))
    assert shop_of(":shop oarf:ordersPerRun 100.0 .").orders_per_run == 100


def test_a_machine_with_everything():
    shop = shop_of("""
        :saw rdfs:label "Band saw" ; oarf:places 2 ; oarf:buffer 0 ; oarf:preemptive true ;
            oarf:inArea :hall ; oarf:timeBetweenFailures "exponential(900)" ; oarf:timeToRepair 30 ;
            oarf:setUpFor "dirty" ; oarf:hasSetup :any , :clean .
        :hall a oarf:WorkArea .
        :any a oarf:Setup ; oarf:takes 3 .
        :clean a oarf:Setup ; oarf:afterFamily "dirty" ; oarf:beforeFamily "pin" ;
            oarf:takes 9 .""")

    assert machine(shop, "saw") == Machine(
        "saw",
        places=2,
        area="hall",
        buffer=0,
        time_between_failures=distribution("exponential(900)"),
        time_to_repair=constant(30),
        setups=(Setup(3), Setup(9, after="dirty", before="pin")),
        set_up_for="dirty",
        preemptive=True,
        label="Band saw",
    )


def test_a_group_hands_its_setups_to_its_machines():
    shop = shop_of("""
        :all a oarf:Group ; oarf:sharesQueue false ; oarf:buffer 4 ;
            oarf:hasSetup [ a oarf:Setup ; oarf:takes 3 ] .
        :saw oarf:inGroup :all . :lathe oarf:inGroup :all .""")

    assert shop.groups == (Group("all", ("lathe", "saw"), shares_queue=False, buffer=4),)
    assert [one.setups for one in shop.machines] == [(Setup(3),), (Setup(3),)]


def test_machines_take_values_from_their_classes():
    shop = shop_of("""
        :Oven rdfs:subClassOf oarf:Machine ,
            [ a owl:Restriction ; owl:onProperty oarf:places ; owl:hasValue 4 ] .
        :DeckOven rdfs:subClassOf :Oven .
        :oven a :DeckOven .""")

    assert machine(shop, "oven").places == 4


def test_names_sort_as_people_count():
    shop = shop_of(":M10 a oarf:Machine . :M2 a oarf:Machine . :M02 a oarf:Machine .")

    assert [one.name for one in shop.machines] == ["M02", "M2", "M10", "lathe", "saw"]


def test_a_name_with_odd_characters_stays_whole():
    shop = shop_of(
        "<https://example.org/test#Tacos%2FFajita> a oarf:Product . :Größe a oarf:Product ."
    )

    assert set(shop.product) == {"Größe", "Tacos/Fajita", "pin"}


def test_steps_follow_their_positions_and_may_revisit_a_machine():
    shop = shop_of(""":pin oarf:hasStep :again , :wait .
        :again a oarf:Step ; oarf:position 100 ; oarf:runsOn :saw ; oarf:takes 2 .
        :wait a oarf:Delay ; oarf:position 10.5 ; oarf:takes 60 .""")

    route = [(step.name, step.alternatives[0].resource) for step in shop.product["pin"].steps]
    assert route == [("cut", "saw"), ("wait", ""), ("again", "saw")]


def test_planned_and_actual_durations():
    step = second_step(f"""{TURN}; oarf:runsOn :lathe ; oarf:takes "uniform(1, 3)" ;
        oarf:takesPerPiece 0.5 ; oarf:plannedPerPiece 0.4 ;
        oarf:actualFactor "lognormal(1, 0.2)" .""")

    assert step.alternatives == (
        Alternative(
            "lathe",
            distribution("uniform(1, 3)"),
            constant(0.5),
            0,
            0.4,
            distribution("lognormal(1, 0.2)"),
        ),
    )


def test_an_alternative_has_its_own_duration_or_else_the_steps():
    step = second_step(f"""{TURN}; oarf:runsOn :lathe ; oarf:takes 7 ; oarf:planned 6 ;
            oarf:hasAlternative [ a oarf:Alternative ; oarf:runsOn :saw ; oarf:takes 20 ] ,
                                [ a oarf:Alternative ; oarf:runsOn :mill ] .
        :mill a oarf:Machine .""")

    assert step.alternatives == (
        Alternative("lathe", constant(7), planned=6),
        Alternative("mill", constant(7), planned=6),
        Alternative("saw", constant(20)),
    )


def test_second_resources_and_families():
    shop = shop_of(f"""{TURN}; oarf:runsOn :lathe ; oarf:takes 7 ; oarf:needs :staff ;
            oarf:family "fine" .
        :pin oarf:family "steel" . :staff a oarf:Group .
        :ann a oarf:SecondResource ; oarf:inGroup :staff ; oarf:places 2 .""")

    assert shop.second_resources == (Machine("ann", places=2),)
    assert [(s.needs, s.family) for s in shop.product["pin"].steps] == [
        ("", "steel"),
        ("staff", "fine"),
    ]


def test_a_random_route_with_its_recipes():
    shop = shop_of(""":job a oarf:Product ; oarf:randomSteps "integers(1, 2)" ; oarf:takes 3 ;
        oarf:randomAmong :saw , :lathe ; oarf:weightMix 2 ; oarf:quantityMix "integers(1, 9)" ;
        oarf:dueFactor 4 ; oarf:dueAfter "60" .""")

    assert shop.product["job"] == Product(
        "job",
        random_steps=distribution("integers(1, 2)"),
        random_among=("lathe", "saw"),
        random_step=Alternative("", constant(3)),
        weight=constant(2),
        quantity=distribution("integers(1, 9)"),
        due_factor=constant(4),
        due_after=constant(60),
    )


def test_sources_sinks_and_transport():
    shop = shop_of("""
        :a a oarf:WorkArea . :b a oarf:WorkArea .
        :bolt a oarf:Product ; oarf:hasStep :cut ; oarf:share 3 . :pin oarf:share 1 .
        :in a oarf:Source ; oarf:generates :pin , :bolt ; oarf:timeBetweenOrders 50 ;
            oarf:ordersAtOnce 2 ; oarf:cap 5 ; oarf:inArea :a .
        :out a oarf:Sink ; oarf:inArea :b ; oarf:accepts :pin , :bolt .
        :cart a oarf:Vehicle ; oarf:inArea :b ; oarf:handling 0.5 .
        [] a oarf:Travel ; oarf:origin :a ; oarf:destination :b ; oarf:takes 4 .
        [] a oarf:Travel ; oarf:takes 1 .""")

    assert shop.sources == (
        Source("in", ("bolt", "pin"), constant(50), (3, 1), constant(2), "a", 5),
    )
    assert shop.sinks == (Sink("out", "b", ("bolt", "pin")),)
    assert shop.vehicles == (Vehicle("cart", "b", 0.5),)
    assert shop.travel == (Travel(1), Travel(4, "a", "b"))


def test_every_kind_of_event():
    shop = shop_of(f"""{SOURCE} :shop oarf:start "2027-01-04" .
        :e1 a oarf:Rush ; oarf:at 5 ; oarf:forProduct :pin ; oarf:count 3 ; oarf:lasts 9 ;
            oarf:weightMix 4 ; oarf:dueFactor 1.5 .
        :e2 a oarf:Surge ; oarf:every 500 ; oarf:lasts 60 ; oarf:factor 2 ; oarf:hitsSource :sales .
        :e3 a oarf:Outage ; oarf:at "2027-01-05T02:00:00"^^xsd:dateTime ; oarf:hits :lathe .
        :e4 a oarf:Cancellation ; oarf:at "uniform(1, 9)" ; oarf:hitsOrder "7" .
        :e5 a oarf:PriorityChange ; oarf:at 5 ; oarf:every 5 ; oarf:weightMix 8 .
        :e6 a oarf:DueDateChange ; oarf:at 5 ; oarf:movesBy -30 .""")

    five = constant(5)
    assert shop.events == (
        events.Rush("e1", "pin", constant(3), constant(9), constant(4), constant(1.5), at=five),
        events.Surge("e2", constant(60), 2, "sales", every=constant(500)),
        events.Outage("e3", "lathe", at=constant(26 * 60)),
        events.Cancellation("e4", at=distribution("uniform(1, 9)"), order="7"),
        events.PriorityChange("e5", constant(8), at=five, every=five),
        events.DueDateChange("e6", constant(-30), at=five),
    )


def test_making_to_stock():
    shop = shop_of(""":shop oarf:horizon 100 .
        :counter a oarf:Market ; oarf:customers 9 ; oarf:decideEvery 2 ; oarf:profile "1, 3" ;
            oarf:sellsInPart false ; oarf:storage 30 .
        [] a oarf:Demand ; oarf:forProduct :pin ; oarf:pieces "poisson(12)" ; oarf:profile "2,1" .
        :pin oarf:price 2 ; oarf:cost 0.5 ; oarf:shelfLife 50 ; oarf:initialStock 3 ;
            oarf:hasMarkdown [ a oarf:Markdown ; oarf:fromAge 20 ; oarf:priceShare 0.5 ] ,
                             [ a oarf:Markdown ; oarf:fromAge 10 ; oarf:priceShare 0.9 ] .""")

    demand = Demand("pin", distribution("poisson(12)"), (2, 1))
    assert shop.market == Market(constant(9), (demand,), 2, (1, 3), False, 30)
    pin = shop.product["pin"]
    assert (pin.price, pin.cost, pin.shelf_life, pin.initial_stock) == (2, 0.5, 50, 3)
    assert pin.markdowns == ((10, 0.9), (20, 0.5))


def test_order_attributes_are_numbers_distributions_or_text():
    text = """:margin a owl:DatatypeProperty . :drawing a owl:AnnotationProperty .
        :pin :margin "uniform(1, 5)" ; :tier "gold" ; :metal "Normal steel (304)" ; :isExport true ;
            :mass 2.5 ; :drawing "D-17" ; rdfs:comment "A pin." ."""

    assert dict(shop_of(text).product["pin"].attributes) == {
        "isExport": constant(1),
        "margin": distribution("uniform(1, 5)"),
        "mass": constant(2.5),
        "metal": "Normal steel (304)",
        "tier": "gold",
    }
    kinds = order_attributes(ontology_of(text))
    assert (kinds["margin"], kinds["tier"]) == ("number", "text")


def test_a_subproperty_of_ours_is_read_as_ours():
    shop = shop_of(":urgency rdfs:subPropertyOf oarf:weightMix . :pin :urgency 4 .")

    assert (shop.product["pin"].weight, shop.product["pin"].attributes) == (constant(4), ())


def test_the_order_of_statements_does_not_matter():
    lines = [
        *FLOOR.splitlines(),
        ':saw oarf:hasSetup [ a oarf:Setup ; oarf:takes 1 ; oarf:afterFamily "pin" ] .',
        ":saw oarf:hasSetup [ a oarf:Setup ; oarf:takes 2 ] .",
        ":pin oarf:hasStep [ a oarf:Delay ; oarf:position 20 ; oarf:takes 1 ] .",
        ":pin oarf:hasStep [ a oarf:Delay ; oarf:position 30 ; oarf:takes 2 ] .",
        ":cut oarf:hasAlternative [ a oarf:Alternative ; oarf:runsOn :lathe ] .",
    ]
    shuffled = ("\n".join(random.Random(seed).sample(lines, len(lines))) for seed in range(4))

    assert len({shop_of(text, base="") for text in shuffled}) == 1


@pytest.fixture
def with_table(tmp_path):
    text = """:shop oarf:orderFile "orders.csv" ; oarf:resample true .
        :customerTier a owl:DatatypeProperty ."""
    (tmp_path / "shop.ttl").write_text(PREFIXES + text + FLOOR)
    return tmp_path


def test_the_order_file_lies_beside_the_ontology(with_table):
    (with_table / "orders.csv").write_text(
        "order,release,step,resource,duration,Customer Tier\nA,3,1,saw,5,gold\n"
    )

    shop = shop_in(with_table / "shop.ttl")

    assert (list(shop.orders.name), list(shop.orders.planned), shop.resample) == (["A"], [5], True)
    assert list(shop.orders.attributes["customerTier"]) == ["gold"]


def test_another_table_replaces_a_missing_one_and_runs_as_it_stands(with_table):
    (with_table / "today.csv").write_text("order,release,step,resource,duration\nB,0,1,lathe,2\n")

    shop = shop_in(with_table / "shop.ttl", with_table / "today.csv")

    assert (list(shop.orders.name), shop.resample) == (["B"], False)
    with pytest.raises(OarfError, match=r"shop.ttl:2: .*there is no file .*orders.csv"):
        shop_in(with_table / "shop.ttl")
