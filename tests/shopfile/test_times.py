"""A time means the same however it is written, and an unknown unit is refused."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oarf
from oarf.sim.distributions import parse_distribution
from oarf.sim.errors import OarfError
from tests.support import ROOT
from tests.support.beliefs import FLOOR, LATE, belief, defined, facet, limit, restriction, swrl

FAULTS = ROOT / "tests/fixtures/faults/ontologies"
PREFIXES = """
@prefix qudt: <http://qudt.org/schema/qudt/> . @prefix unit: <http://qudt.org/vocab/unit/> .
@prefix time: <http://www.w3.org/2006/time#> .
@prefix om: <http://www.ontology-of-units-of-measure.org/resource/om-2/> .
"""
NINETY_MINUTES = [
    '"1.5 h"',
    '"1 h 30 min"',
    '"PT1H30M"^^xsd:duration',
    '"PT5400S"^^xsd:dayTimeDuration',
    '"1.5"^^unit:HR',
    '"90 min"^^<https://w3id.org/cdt/ucum>',
    "[ a qudt:QuantityValue ; qudt:numericValue 1.5 ; qudt:unit unit:HR ]",
    "[ qudt:quantityValue [ qudt:value 5400 ; qudt:hasUnit unit:SEC ] ]",
    "[ a time:Duration ; time:numericDuration 90 ; time:unitType time:unitMinute ]",
    "[ a time:DurationDescription ; time:hours 1 ; time:minutes 30 ]",
    "[ om:hasNumericalValue 90 ; om:hasUnit om:minute-Time ]",
]
NO_TIMES = [
    '"2 fortnights"',
    '"12:30"',
    '"P1M"^^xsd:duration',
    "[ qudt:numericValue 5 ; qudt:unit unit:M ]",
    "[ qudt:numericValue 5 ; qudt:unit unit:KiloGM ]",
    "[ time:months 1 ; time:days 2 ]",
]


@pytest.fixture
def shop(tmp_path):
    def save(*statements, takes="10"):
        floor = FLOOR.replace(":saw ; oarf:takes 10", f":saw ; oarf:takes {takes}")
        (tmp_path / "shop.ttl").write_text(PREFIXES + floor + "".join(statements), "utf-8")
        return oarf.load(tmp_path / "shop.ttl")

    return save


def observed(project, about, result):
    file = project.path.with_name("seen.ttl")
    head = PREFIXES + FLOOR.partition("<https://example.org/shop> a")[0]
    what = f"sosa:hasFeatureOfInterest :saw ; sosa:observedProperty oarf:{about}"
    link = "hasResult" if result.startswith("[") else "hasSimpleResult"
    file.write_text(f"{head}[] a sosa:Observation ; {what} ; sosa:{link} {result} .", "utf-8")
    (situation,) = project.observe(file).situations
    return [*situation.readings.values()]


def jam(about, bound):
    body = f"oarf:{about}(:saw, ?q) ^ swrlb:greaterThan(?q, ?b) -> :Jam(:shop)"
    rule = swrl(body).replace("<urn:swrl:var#b> )", f"{bound} )")
    return f":Jam a owl:Class . {rule}" + belief("WorkInProgress", "oarf:during :Jam")


@pytest.mark.parametrize("time", NINETY_MINUTES)
def test_a_time_is_read_wherever_one_is_wanted(shop, time):
    project = shop(
        f":shop oarf:horizon {time} . :saw oarf:hasSetup [ a oarf:Setup ; oarf:takes {time} ] .",
        f":rest a oarf:Outage ; oarf:hits :oven ; oarf:at {time} ; oarf:lasts {time} .",
        limit("WaitingTime", f"oarf:atMost {time}"),
        defined("Slow", facet("oarf:takes", ">", 89)),
        jam("workQueued", time),
        takes=time,
    )
    floor = project.shop
    assert floor.product["gear"].steps[0].alternatives[0].takes.mean == 90
    assert (floor.horizon, floor.members["saw"][0].setups[0].takes) == (90, 90)
    assert (floor.events[0].at.mean, floor.events[0].lasts.mean) == (90, 90)
    assert [one.bound for one in project.objective.constraints] == [90]
    assert project.objective.costs[0].measure.during.test.operands[1] == 90
    assert project.ontology.is_a(project.ontology.namespace.cut, project.ontology.namespace.Slow)
    assert observed(project, "WorkQueued", time) == [90]


@pytest.mark.parametrize("value", NO_TIMES)
def test_an_unknown_unit_is_refused_wherever_a_time_is_wanted(shop, value):
    for project in (
        lambda: shop(LATE, takes=value),
        lambda: shop(LATE, f":shop oarf:horizon {value} ."),
        lambda: shop(LATE, limit("FlowTime", f"oarf:atMost {value}")),
        lambda: shop(jam("workQueued", value)),
    ):
        with pytest.raises(OarfError, match=r"shop\.ttl:\d+: .*time"):
            project().check()
    with pytest.raises(OarfError, match=r"seen\.ttl"):
        observed(shop(jam("workQueued", 9)), "WorkQueued", value)


def test_a_time_is_refused_where_none_is_wanted(shop):
    with pytest.raises(OarfError, match="LateShare is not measured in time"):
        shop(LATE, limit("LateShare", 'oarf:atMost "2 h"')).derive()
    with pytest.raises(OarfError, match="QueueLength, which is no time"):
        shop(jam("queueLength", '"2 h"')).derive()
    with pytest.raises(OarfError, match="QueueLength in the unit HR"):
        observed(shop(jam("queueLength", 9)), "QueueLength", '"2"^^unit:HR')
    with pytest.raises(OarfError, match="not a number"):
        shop(LATE, ':gear oarf:quantityMix "2 h" .').check()


def test_other_units_of_observations(shop):
    percent = "[ qudt:numericValue 85 ; qudt:unit unit:PERCENT ]"
    assert observed(shop(jam("utilisation", 0.5)), "Utilisation", percent) == [0.85]
    assert observed(shop(jam("workQueued", 9)), "WorkQueued", "2 ; qudt:unit unit:HR") == [120]


def test_the_shop_may_count_in_hours_and_that_may_be_inferred(shop, tmp_path):
    slow = defined("Slow", facet("oarf:takes", ">=", 2))
    project = shop(LATE, slow, ":unit rdfs:subPropertyOf oarf:timeUnit .", takes='"90 min"')
    text = project.path.read_text("utf-8").replace("oarf:timeUnit oarf:Minute", ":unit oarf:Hour")
    project.path.write_text(text, "utf-8")
    assert project.shop.product["gear"].steps[0].alternatives[0].takes.mean == 1.5
    assert not project.ontology.is_a(
        project.ontology.namespace.cut, project.ontology.namespace.Slow
    )


def test_a_facet_on_a_running_value_may_be_a_duration(shop):
    bound = facet("oarf:waitingTime", "<=", '"PT2H"^^xsd:duration', "allValuesFrom")
    axiom = f"oarf:Order rdfs:subClassOf {bound.replace('xsd:decimal', 'xsd:duration')} ."
    assert [one.bound for one in shop(LATE, axiom).objective.constraints] == [120]


def test_an_attribute_may_be_a_duration_and_a_text_stays_a_text(shop):
    project = shop(
        ":drying a owl:DatatypeProperty .",
        ':gear :drying "PT2H"^^xsd:duration ; :size "5 m" . :shaft :drying 30 ; :size "6 m" .',
        defined("Long", facet(":drying", ">", '"1 h"'), restriction(":size", "hasValue", '"5 m"')),
        belief("FlowTime", "oarf:appliesTo :Long"),
    )
    test = project.objective.costs[0].measure.applies_to.test
    assert repr(test) == "('and', ('>', 'drying', 60.0), ('is', 'size', '5 m'))"


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("exponential(2 h)", "exponential(120)"),
        ("uniform(0, 2 h)", "uniform(0, 120)"),
        ("normal(2, 0.5) h", "normal(120, 30)"),
        ("gamma(3, 30 s, max=PT1H)", "gamma(3, 0.5, max=60)"),
        ("choice(1 h: 80%, 1 day: 20%)", "choice(60: 80%, 1440: 20%)"),
        ("integers(1 min, 9 min)", "integers(1, 9)"),
        ("1e2", "100"),
    ],
)
def test_a_distribution_of_times_may_name_units(text, plain):
    assert parse_distribution(text, "minute") == parse_distribution(plain)


@pytest.mark.parametrize(
    "text", ["uniform(1, 2 h)", "integers(1 h, 3 h)", "gamma(2 h, 1 h)", "normal(2, 1) kg"]
)
def test_a_distribution_whose_units_could_be_misread_is_refused(text):
    with pytest.raises(OarfError):
        parse_distribution(text, "minute")


@given(st.integers(1, 10**6), st.sampled_from([("second", 1), ("minute", 60), ("hour", 3600)]))
def test_conversion_is_exact(count, unit):
    assert parse_distribution(f"{count * unit[1]} s", unit[0]).mean == count


def test_five_hours_of_queued_work_are_a_jam(tmp_path):
    project = oarf.load(shutil.copy(FAULTS / "jam.ttl", tmp_path))
    assert project.observe(FAULTS / "jam-observed.ttl").holding == ["Jam"]
