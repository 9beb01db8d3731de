"""No way of writing a prohibition is ignored, and no ordinary axiom is taken for one.

Gears use the saw and either lathe; shafts use the saw and the oven.
"""

import shutil

import pytest

from oarf.sim.errors import OarfError
from tests.support import ROOT
from tests.support.beliefs import (
    DOWN,
    LATE,
    RUSH,
    TIGHT,
    belief,
    both,
    defined,
    facet,
    restriction,
    swrl,
)
from tests.support.commands import invoke

FAULTS = ROOT / "tests/fixtures/faults/ontologies"


def value(on, what):
    return restriction(on, "hasValue", what)


def some(on, what):
    return restriction(on, "someValuesFrom", what)


def only(on, what):
    return restriction(on, "allValuesFrom", what)


def no(cls):
    return f"[ owl:complementOf {cls} ]"


def one_of(*members):
    return f"[ owl:oneOf ( {' '.join(members)} ) ]"


def inverse(link):
    return f"[ owl:inverseOf {link} ]"


def denied(subject, link, target):
    parts = f"owl:sourceIndividual {subject} ; owl:assertionProperty {link}"
    return f"[] a owl:NegativePropertyAssertion ; {parts} ; owl:targetIndividual {target} ."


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


@pytest.mark.parametrize("way", PROHIBITIONS)
def test_a_prohibition_is_refused_with_its_line(shop, way):
    with pytest.raises(OarfError) as refused:
        shop(CLASSES, PROHIBITIONS[way]).derive()
    place = refused.value.message.place
    assert place.file.endswith("shop.ttl") and place.line
    assert "forbid" in str(refused.value).lower() or "cannot be tested" in str(refused.value)


@pytest.mark.parametrize("way", ORDINARY)
def test_an_axiom_that_rules_nothing_out_is_no_obstacle(shop, way, caplog):
    assert shop(CLASSES, ORDINARY[way]).objective.constraints == ()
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
    ("name", "said"),
    [
        ("never-subclass", ":16: the axiom :Loud SubClassOf not (oarf:atMachine value :Y) forbids"),
        ("never-disjoint", ":14: the axiom :Loud DisjointWith :OnY forbids"),
        ("never-asserted", ":15: the axiom {:s1} Type not (oarf:runsOn value :Y) forbids"),
        ("never-swrl", ":18: the SWRL rule 'never': it forbids"),
        ("squared-tardiness", ":24: :b is about :sqTardiness, a property of your own"),
        ("own-input", ":26: :t has oarf:about :urgency, a property of your own"),
        ("room", ": nothing here has the type oarf:Shop"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, name, said):
    result = invoke("check", shutil.copy(FAULTS / f"{name}.ttl", tmp_path))
    assert result.exit_code == 1
    assert f"{name}.ttl{said}" in result.stderr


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
