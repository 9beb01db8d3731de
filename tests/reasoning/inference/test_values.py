"""Durations, dates and patterns mean what XML Schema says."""

import pytest

from oarf.ontologies.loading import read
from oarf.ontologies.terms import Namespace, local_name
from oarf.reasoning.inference import infer
from oarf.sim.errors import OarfError
from tests.support import ROOT
from tests.support.beliefs import swrl

T = Namespace("https://example.org/t#")


def test_durations_are_compared_by_length():
    ontology = read(ROOT / "tests/fixtures/faults/ontologies/durations.ttl")
    infer(ontology)
    assert [*map(local_name, ontology.instances(ontology.namespace.Slow))] == ["furnace", "kiln"]


@pytest.mark.parametrize(
    ("left", "right", "relation"),
    [
        ('"PT120M"^^xsd:duration', '"PT2H"^^xsd:dayTimeDuration', "equal"),
        ('"P1Y"^^xsd:yearMonthDuration', '"P12M"^^xsd:duration', "equal"),
        ('"-P1D"^^xsd:duration', '"PT0.5S"^^xsd:duration', "lessThan"),
        # The examples of XML Schema's section on the order of durations.
        ('"P1M"^^xsd:duration', '"P27D"^^xsd:duration', "greaterThan"),
        ('"P1M"^^xsd:duration', '"P30D"^^xsd:duration', None),
        ('"P1Y"^^xsd:duration', '"P366D"^^xsd:duration', None),
        ('"P1Y"^^xsd:duration', '"P367D"^^xsd:duration', "lessThan"),
        ('"10 h"', '"2 h"', "greaterThan"),
        ('"2 h"', '"PT120M"^^xsd:duration', "equal"),
        ('"PT2H"^^xsd:duration', "119", "greaterThan"),
        (
            '"2027-01-04T06:00:00Z"^^xsd:dateTime',
            '"2027-01-04T06:00:00+00:00"^^xsd:dateTime',
            "equal",
        ),
        (
            '"2027-01-04T24:00:00Z"^^xsd:dateTime',
            '"2027-01-05T01:00:00+01:00"^^xsd:dateTimeStamp',
            "equal",
        ),
        ('"2027-01-04+02:00"^^xsd:date', '"2027-01-04Z"^^xsd:date', "lessThan"),
        ('"09:00:00+02:00"^^xsd:time', '"08:00:00Z"^^xsd:time', "lessThan"),
    ],
)
def test_values_are_compared_by_meaning(inferred, left, right, relation):
    names = ("equal", "lessThan", "greaterThan")
    rules = (swrl(f":p(?x, ?a) ^ :q(?x, ?b) ^ swrlb:{n}(?a, ?b) -> :{n}(?x)", n) for n in names)
    ontology = inferred(f":x :p {left} ; :q {right} . {''.join(rules)}")
    assert [name for name in names if ontology.is_a(T.x, T[name])] == [*filter(None, [relation])]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('"2027-01-04T06:00:00Z"^^xsd:dateTime', '"2027-01-04T07:00:00.0+01:00"^^xsd:dateTime'),
        ('"P1D"^^xsd:duration', '"PT24H"^^xsd:dayTimeDuration'),
    ],
)
def test_two_spellings_are_one_value(inferred, one, other):
    ontology = inferred(f"""
        :p a owl:FunctionalProperty . :x :p {one} . :y :p {one} , {other} .
        :Valued owl:equivalentClass [ owl:onProperty :p ; owl:hasValue {other} ] .
        :Listed owl:equivalentClass [ owl:onProperty :p ;
            owl:someValuesFrom [ owl:oneOf ( {other} ) ] ] .""")
    assert ontology.is_a(T.x, T.Valued) and ontology.is_a(T.x, T.Listed)


def test_a_value_that_cannot_be_compared_is_named(inferred):
    rule = swrl(':p(?x, ?a) ^ swrlb:greaterThan(?a, "PT2H"^^xsd:duration) -> :Slow(?x)')
    with pytest.raises(OarfError, match='"3 shifts" cannot be compared'):
        inferred(f':x :p "3 shifts" . {rule}')
    (note,) = inferred(f':x :p "P3H"^^xsd:duration . {rule}').notes
    assert "is not valid" in note.cause


def matching(pattern, text):
    facets = f'owl:onDatatype xsd:string ; owl:withRestrictions ( [ xsd:pattern "{pattern}" ] )'
    restriction = f"[ owl:onProperty :code ; owl:someValuesFrom [ {facets} ] ]"
    return f':x :code "{text}" . :Match owl:equivalentClass {restriction} .'.replace("\\", "\\\\")


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("[a-z-[aeiou]]+", "xyz", True),
        ("[a-z-[aeiou]]+", "xaz", False),
        (r"\p{Lu}\d+", "Ä12", True),
        (r"\i\c*", "lathe-1", True),
        (r"\w+", "a_b", False),
        (r"\w+", "a+b", True),
        ("^a$", "a", False),
        ("^a$", "^a$", True),
        ("a|b", "ab", False),
    ],
)
def test_a_pattern_follows_xml_schema(inferred, pattern, text, matches):
    assert inferred(matching(pattern, text)).is_a(T.x, T.Match) == matches


@pytest.mark.parametrize("pattern", ["(?i)a", "a+?", r"(a)\1", r"\ba", "[a"])
def test_a_pattern_that_xml_schema_lacks_is_refused(inferred, pattern):
    with pytest.raises(OarfError, match=r"shop\.ttl:1: the facet xsd:pattern"):
        inferred(matching(pattern, "a"))
