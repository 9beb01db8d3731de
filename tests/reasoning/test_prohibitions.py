"""Each way of writing a prohibition gives its hard rule, and no ordinary axiom is taken for one.

Gears use the saw and either lathe; shafts use the saw and the oven.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest

from oarf.sim.errors import OarfError
from oarf.sim.formulas import evaluate, parse
from oarf.sim.wording import formula_text
from tests.support import ROOT
from tests.support.beliefs import (
    DOWN,
    LATE,
    RUSH,
    TIGHT,
    belief,
    both,
    defined,
    denied,
    facet,
    inverse,
    no,
    one_of,
    only,
    some,
    swrl,
    value,
)
from tests.support.choices import choices, is_banned
from tests.support.commands import invoke

FAULTS = ROOT / "tests/fixtures/faults/ontologies"


AT_LATHE2 = value("oarf:atMachine", ":lathe2")
ON_LATHE2 = value("oarf:runsOn", ":lathe2")
GEAR_AT = "oarf:forProduct(?o, :gear) ^ oarf:atMachine(?o, ?m)"
CLASSES = (
    LATE
    + RUSH
    + DOWN
    + TIGHT
    + defined("Gear", "oarf:Order", value("oarf:forProduct", ":gear"))
    + defined("Shaft", "oarf:Order", value("oarf:forProduct", ":shaft"))
    + defined("OnLathe2", AT_LATHE2)
    + ":Quiet a owl:Class . :lathe1 a :Quiet . :saw a :Quiet .\n"
)
FILLER = " ".join(f":Kind{number}" for number in range(40))

PROHIBITIONS = {
    "complement": f":Gear rdfs:subClassOf {no(AT_LATHE2)} .",
    "complement of a name": f":Gear rdfs:subClassOf {no(':OnLathe2')} .",
    "within an and": f":Gear rdfs:subClassOf {both('oarf:Order', no(AT_LATHE2))} .",
    "nothing": f"{both(':Gear', AT_LATHE2)} rdfs:subClassOf owl:Nothing .",
    "equal to nothing": f"owl:Nothing owl:equivalentClass {both(':Gear', AT_LATHE2)} .",
    "forbidden": defined("Bad", ":Gear", AT_LATHE2) + ":Bad rdfs:subClassOf oarf:Forbidden .",
    "disjoint": ":Gear owl:disjointWith :OnLathe2 .",
    "all disjoint": "[] a owl:AllDisjointClasses ; owl:members ( :Gear :Shaft :OnLathe2 ) .",
    "long list": f"[] a owl:AllDisjointClasses ; owl:members ( :Gear {FILLER} :OnLathe2 ) .",
    "disjoint union": ":Kinds owl:disjointUnionOf ( :Gear :OnLathe2 ) .",
    "only": f":Gear rdfs:subClassOf {only('oarf:atMachine', ':Quiet')} .",
    "only these": f":Gear rdfs:subClassOf {only('oarf:atMachine', one_of(':saw', ':lathe1'))} .",
    "value": f":Gear rdfs:subClassOf {value('oarf:atMachine', ':lathe1')} .",
    "max 0": ":Gear rdfs:subClassOf [ owl:onProperty oarf:atMachine ; "
    "owl:maxQualifiedCardinality 0 ; owl:onClass :Lathe ] .",
    "a group": f":Rush rdfs:subClassOf {no(value('oarf:atMachine', ':turning'))} .",
    "or": f":Gear rdfs:subClassOf [ owl:unionOf ( :Rush {no(AT_LATHE2)} ) ] .",
    "who may come": ":OnLathe2 rdfs:subClassOf :Rush .",
    "range": "oarf:atMachine rdfs:range :Quiet .",
    "inverse": f":lathe2 a {only(inverse('oarf:atMachine'), ':Rush')} .",
    "named inverse": f":hosts owl:inverseOf oarf:atMachine . :lathe2 a {only(':hosts', ':Rush')} .",
    "one at a time": "oarf:atMachine a owl:InverseFunctionalProperty .",
    "disjoint properties": ":gear :avoids :lathe2 . :shuns owl:propertyChainAxiom "
    "( oarf:forProduct :avoids ) ; owl:propertyDisjointWith oarf:atMachine .",
    "situation": f":Rush rdfs:subClassOf {no(some('oarf:inShop', ':Down'))} .",
    "unmeasured bound": ":Lathe rdfs:subClassOf "
    f"{facet('oarf:queueLength', '<=', 3, 'allValuesFrom')} .",
    "never tight": ":Rush owl:disjointWith :Tight .",
    "denied step": denied(":turn", "oarf:runsOn", ":lathe2"),
    "denied product": denied(":gear", "oarf:atMachine", ":lathe2"),
    "denied order": denied(":order17", "oarf:atMachine", ":lathe2"),
    "denied source": denied(":home", "oarf:atMachine", ":lathe2"),
    "step type": f":turn a {no(ON_LATHE2)} .",
    "step only": f":turn a {only('oarf:runsOn', ':Quiet')} .",
    "step off a class": f":turn a {no(some('oarf:runsOn', ':Lathe'))} .",
    "class of steps": f":turn a :Loud . :Loud owl:disjointWith {ON_LATHE2} .",
    "product's steps": f":gear a {only('oarf:hasStep', no(ON_LATHE2))} .",
    "machine's steps": f":lathe2 a {only(inverse('oarf:runsOn'), ':Light')} . "
    ":Light owl:disjointWith :Heavy . :turn a :Heavy .",
    "order runs on": f":Gear rdfs:subClassOf {no(ON_LATHE2)} .",
    "forbidden machine": ":lathe2 a oarf:Forbidden .",
    "rule": swrl(f"{GEAR_AT} ^ :Quiet(?m) -> oarf:Forbidden(?o)"),
    "rule to nothing": swrl(f"{GEAR_AT} ^ :Quiet(?m) -> owl:Nothing(?m)"),
    "rule with no head": swrl(f"{GEAR_AT} ^ :Quiet(?m) -> "),
    "rule on a product": swrl(f"{GEAR_AT} ^ :Quiet(?m) -> oarf:Forbidden(:gear)"),
    "rule on a step": swrl("oarf:runsOn(:turn, :lathe2) -> oarf:Forbidden(:turn)"),
    "rule that places": swrl(":Gear(?o) -> oarf:atMachine(?o, :lathe1)"),
    "rule to a complement": swrl(":Gear(?o) -> :X(?o)").replace(":X ", f"{no(':OnLathe2')} "),
    "rule on a group": swrl(":Rush(?o) ^ oarf:atMachine(?o, :turning) -> oarf:Forbidden(?o)"),
    "class of steps in a situation": ":turn a :Loud . "
    f":Loud owl:disjointWith {some('oarf:inShop', ':Down')} .",
    "rule on steps in a situation": ":turn a :Loud . "
    + swrl(":Loud(?s) ^ :Down(:shop) -> oarf:Forbidden(?s)"),
    "class of products in a situation": ":shaft a :Loud . "
    f"{both(':Loud', some('oarf:inShop', ':Down'))} rdfs:subClassOf oarf:Forbidden .",
    "order at a step": swrl("oarf:atStep(?o, :crop) ^ :Down(:shop) -> oarf:Forbidden(?o)"),
    "machine in a situation": swrl(":Down(:shop) -> oarf:Forbidden(:lathe2)"),
    "state of the shop": ":Down rdfs:subClassOf oarf:Forbidden .",
    "never at all": swrl(":Rush(?o) -> oarf:Forbidden(?o)"),
    "forbidden belief": ":late a oarf:Forbidden .",
    "rule and denial": swrl(f"{GEAR_AT} -> :Noisy(?m)") + f":lathe2 a {no(':Noisy')} .",
}

ORDINARY = {
    "kinds of order": ":Gear owl:disjointWith :Shaft .",
    "kinds of thing": "[] a owl:AllDisjointClasses ; "
    "owl:members ( oarf:Order oarf:Machine :Down ) .",
    "loosely defined situation": defined("Busy", facet("oarf:workInProgress", ">", 9))
    + ":Busy owl:disjointWith oarf:Order , oarf:Machine .",
    "opposites": defined("Loose", "oarf:Order", facet("oarf:slack", ">=", 0))
    + ":Loose owl:disjointWith :Tight .",
    "two machines": defined("OnSaw", value("oarf:atMachine", ":saw"))
    + ":OnSaw owl:disjointWith :OnLathe2 .",
    "not on its route": ":Shaft owl:disjointWith :OnLathe2 .",
    "denied off its route": denied(":bake", "oarf:runsOn", ":lathe2"),
    "at a machine": f"oarf:Order rdfs:subClassOf {some('oarf:atMachine', 'oarf:Machine')} .",
    "one machine": "oarf:atMachine a owl:FunctionalProperty ; rdfs:range oarf:Machine .",
    "own range": "oarf:atMachine rdfs:range :Workplace . oarf:forProduct rdfs:range :Item .",
    "ranges": "oarf:queueLength rdfs:range xsd:nonNegativeInteger . "
    "oarf:slack rdfs:range xsd:decimal .",
    "one group": "oarf:runsOn a owl:FunctionalProperty .",
    "work centres": ":turning a :Centre . :saw a :Centre . "
    f"oarf:Step rdfs:subClassOf {only('oarf:runsOn', ':Centre')} .",
    "inferred work centres": "oarf:runsOn rdfs:range :Centre .",
    "a group or a machine": "oarf:Step rdfs:subClassOf "
    f"{only('oarf:runsOn', '[ owl:unionOf ( oarf:Machine oarf:Group ) ]')} .",
    "description": ":Tight rdfs:subClassOf :Job . "
    f":Job rdfs:subClassOf {only(':customer', ':Firm')} .",
    "wider class": ":OnLathe2 rdfs:subClassOf :Turned .",
    "several ways in": ":Shaft rdfs:subClassOf :Rush .",
}


# What each way bans, as a test on the order's product, whether it is a rush order, and the machine.
GEAR_ON_LATHE2 = "gear and lathe2"
BANNED = {
    "value": "gear and not lathe1",
    "never at all": "rush",
    "max 0": "gear and not saw",
    "a group": "rush and (lathe1 or lathe2)",
    "or": "gear and lathe2 and not rush",
    "who may come": "lathe2 and not rush",
    "range": "lathe2 or oven",
    "inverse": "lathe2 and not rush",
    "named inverse": "lathe2 and not rush",
    "situation": "rush and down",
    "denied order": "order17 and lathe2",
    "step off a class": "gear and not saw",
    "rule": "gear and not lathe2",
    "rule to nothing": "gear and not lathe2",
    "rule with no head": "gear and not lathe2",
    "rule on a product": "gear and not lathe2",
    "rule on a group": "rush and (lathe1 or lathe2)",
    "class of steps in a situation": "gear and not saw and down",
    "rule on steps in a situation": "gear and not saw and down",
    "class of products in a situation": "shaft and down",
    "order at a step": "shaft and saw and down",
    "machine in a situation": "lathe2 and down",
}
REFUSED = {
    "one at a time": "cannot be tested",
    "unmeasured bound": "give the machine an oarf:buffer",
    "never tight": "could never go on",
    "rule that places": "concludes oarf:atMachine",
    "state of the shop": "a state of the shop, and no choice",
    "forbidden belief": "Only an order, product",
}


@pytest.mark.parametrize("way", [way for way in PROHIBITIONS if way not in REFUSED])
def test_a_prohibition_bans_exactly_what_it_says(shop, way):
    found = shop(CLASSES, PROHIBITIONS[way]).shop
    assert all(rule.place.line and rule.reason for rule in found.hard_rules)
    expected = parse(BANNED.get(way, GEAR_ON_LATHE2))
    for choice in choices(found):
        assert is_banned(found, choice) == bool(evaluate(expected, choice.says)), choice


@pytest.mark.parametrize("way", REFUSED)
def test_what_no_choice_can_keep_is_refused_with_its_line(shop, way):
    with pytest.raises(OarfError, match=REFUSED[way]) as refused:
        shop(CLASSES, PROHIBITIONS[way]).derive()
    assert refused.value.message.place.line


@pytest.mark.parametrize("way", ["value", "max 0", "a group", "range", "rule", "never at all"])
def test_check_names_a_step_that_is_left_nowhere_to_go(shop, way):
    with pytest.raises(OarfError, match=r"has nowhere to go: the hard rule .* \(.*shop.ttl:\d+\)"):
        shop(CLASSES, PROHIBITIONS[way]).check()


CREW = """:crew a oarf:Group . :turn oarf:needs :crew .
:ann a oarf:SecondResource , :Trainee ; oarf:inGroup :crew .
:bob a oarf:SecondResource ; oarf:inGroup :crew .
"""


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        (
            denied(":turn", "oarf:needs", ":ann"),
            "product is gear and second resource is ann and step number is 2",
        ),
        (
            f":Rush rdfs:subClassOf {no(some('oarf:needs', ':Trainee'))} .",
            "OrderWeight ≥ 3 and second resource is ann",
        ),
        (
            f":Rush rdfs:subClassOf {no(value('oarf:atMachine', ':ann'))} .",
            "OrderWeight ≥ 3 and second resource is ann",
        ),
        (
            f":Gear rdfs:subClassOf {only('oarf:atMachine', ':Quiet')} .",
            "product is gear and (machine is lathe2 or machine is oven)",
        ),
    ],
)
def test_a_second_resource_is_banned_only_where_it_is_named(shop, statement, said):
    (rule,) = shop(CLASSES, CREW, statement).shop.hard_rules
    assert formula_text(rule.test) == said


@pytest.mark.parametrize(
    ("statement", "of", "said"),
    [
        (":Rush rdfs:subClassOf oarf:GoesFirst .", "order", "OrderWeight ≥ 3"),
        (swrl(":Tight(?o) -> oarf:GoesFirst(?o)"), "order", "Slack < 0"),
        (":gear a oarf:GoesFirst .", "order", "product is gear"),
        (
            ":bake a :Hot . :Hot rdfs:subClassOf oarf:GoesFirst .",
            "order",
            "product is shaft and step number is 2",
        ),
        (":lathe1 a oarf:GoesFirst .", "machine", "machine is lathe1"),
    ],
)
def test_what_goes_first(shop, statement, of, said):
    project = shop(CLASSES, statement)
    (rule,) = project.derive().hard_rules
    assert (rule.goes_first, rule.of, formula_text(rule.test)) == (True, of, said)
    assert not project.ontology.notes


def test_a_step_with_its_own_machines_is_kept_to_those_known_to_be_allowed(shop):
    drill = ":gear oarf:hasStep :drill . :drill a oarf:Step ; oarf:position 3 ; oarf:takes 1 ; "
    wish = f"oarf:runsOn :lathe1 , :oven ; a {only('oarf:runsOn', ':Quiet')} ."
    (rule,) = shop(CLASSES, drill + wish).shop.hard_rules
    assert formula_text(rule.test) == "machine is oven and product is gear and step number is 3"


@pytest.mark.parametrize("way", ORDINARY)
def test_an_axiom_that_rules_nothing_out_is_no_obstacle(shop, way, caplog):
    project = shop(CLASSES, ORDINARY[way])
    assert project.objective.constraints == project.shop.hard_rules == ()
    assert "enforced" not in caplog.text or way == "several ways in"


@pytest.mark.parametrize(
    "statements",
    [
        ":Gear owl:disjointWith :Rush .",
        defined("Late", "oarf:Order", facet("oarf:tardiness", ">", 0))
        + defined("Early", "oarf:Order", facet("oarf:lateness", "<", 0))
        + ":Late owl:disjointWith :Early .",
        f":Loud rdfs:subClassOf oarf:Order , {no(AT_LATHE2)} .",
    ],
)
def test_an_axiom_that_no_choice_could_keep_is_named_in_a_note(shop, statements):
    project = shop(CLASSES, statements)
    assert project.objective.constraints == ()
    (note,) = project.ontology.notes
    assert note.cause.startswith("the axiom") and note.place.line


@pytest.mark.parametrize(
    "axiom",
    [
        f":Rush rdfs:subClassOf {no(':Stuck')} .",
        "[] a owl:AllDisjointClasses ; owl:members ( :Rush :Stuck ) .",
        swrl(":Rush(?o) ^ :Stuck(?o) -> "),
    ],
)
def test_a_bound_is_a_constraint_however_it_is_written(shop, axiom):
    stuck = defined("Stuck", facet("oarf:waitingTime", ">", 50))
    (found,) = shop(LATE, RUSH, stuck, axiom).objective.constraints
    assert str(found) == "maximum WaitingTime of OrderWeight ≥ 3 at most 50"


@pytest.mark.parametrize(
    "rule",
    [
        "oarf:Order(?o) ^ oarf:orderWeight(?o, ?w) ^ swrlb:greaterThan(?w, 2) "
        "-> :Big(?o) ^ oarf:Order(?o)",
        "oarf:orderWeight(?o, ?w) ^ swrlb:greaterThan(?w, 2) "
        "-> oarf:Order(?o) ^ :Big(?o) ^ :Big(?o)",
        "oarf:orderWeight(?o, ?w) ^ oarf:orderWeight(?o, ?w) ^ swrlb:greaterThan(?w, 2) "
        "-> :Big(?o) ^ oarf:orderWeight(?o, ?w)",
    ],
)
def test_a_head_that_repeats_what_the_body_says_changes_nothing(shop, rule):
    idle = swrl(":Big(?o) -> :Big(?o)", "idle")
    (cost,) = shop(belief("FlowTime", "oarf:appliesTo :Big"), swrl(rule), idle).objective.costs
    assert repr(cost.measure.applies_to.test) == "('>', 'OrderWeight', 2.0)"


def test_the_shop_with_a_repeated_atom_is_checked(tmp_path):
    assert invoke("check", shutil.copy(FAULTS / "repeated-atom.ttl", tmp_path)).exit_code == 0


@pytest.mark.parametrize("way", ["subclass", "disjoint", "asserted", "swrl"])
def test_no_loud_order_runs_on_y_and_quiet_ones_still_do(oarf, way):
    path = shutil.copy(FAULTS / f"never-{way}.ttl", ".")
    assert "1 hard rule" in oarf("check", path)
    (listed,) = oarf("derive", path, "--json")["hard_rules"]
    assert "machine is Y and product is loud" in listed["rule"] and "never-" in listed["place"]
    oarf("simulate", path, "--rule", "SPT", "--runs", "1", "--schedule", "run.csv")
    products = pl.read_csv("run.orders.csv").select("order", "product").unique()
    rows = pl.read_csv("run.csv").select("order", "machine").join(products, on="order")
    assert {*rows.filter(machine="Y")["product"]} == {"quiet"}
    assert "hard rules" in oarf("verify", path, "run.csv")

    Path("run.csv").write_text(Path("run.csv").read_text().translate(str.maketrans("XY", "YX")))
    assert "is forbidden by the hard rule" in oarf("verify", path, "run.csv", status=1)
