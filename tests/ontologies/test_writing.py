import pyoxigraph
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from oarf.ontologies.fingerprints import fingerprint
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import parse_text
from oarf.ontologies.terms import OARF, RDFS, VOCABULARY, Namespace, local_name
from oarf.ontologies.writing import RdfList, Turtle

T = Namespace("https://example.org/t#")
NAMES = ["WO:1", "007", "7", "Valentine's card", "Tacos/Fajita", "Größe 2", "a.", "-a", "%41", "車"]


def new_file():
    return Turtle(pyoxigraph.NamedNode("https://example.org/t"), {"": T.iri}, [VOCABULARY])


def read_back(file):
    return Ontology([parse_text(file.text(), "written.ttl")])


def test_the_layout_is_the_one_that_people_write():
    file = new_file()
    file.individual(
        T.rule, OARF.Rule, {T.size: [1, 0.5], T.none: None, T.part: {T.of: RdfList("a")}}
    )

    assert file.text().endswith("""

:rule a owl:NamedIndividual , oarf:Rule ;
    :size 1 , 0.5 ;
    :part [ :of ( "a" ) ] .
""")


@given(st.floats(allow_nan=False) | st.just(11.23456789))
def test_a_number_reads_back_exactly(number):
    file = new_file()
    file.add(T.term, {OARF.coefficient: number})

    assert read_back(file).number(T.term, OARF.coefficient) == number


@given(st.text(min_size=1) | st.sampled_from(NAMES), st.text())
def test_any_name_and_any_text_stay_what_they_are(name, text):
    file = new_file()
    file.add(T[name], {RDFS.label: text}, comment=text)

    ((subject, label),) = read_back(file).pairs(RDFS.label)

    assert (local_name(subject), label.value) == (name, text)


def test_awkward_names_stay_distinct_for_another_parser():
    file = new_file()
    for name in NAMES:
        file.add(T[name], {RDFS.label: name})

    labelled = rdflib.Graph().parse(data=file.text()).subject_objects(rdflib.RDFS.label)

    assert {str(s): str(label) for s, label in labelled} == {T[name].value: name for name in NAMES}


def meaning(statements):
    prefixes = f"@prefix : <{T.iri}> . @prefix owl: <http://www.w3.org/2002/07/owl#> ."
    return fingerprint(parse_text(prefixes + statements, "text").triples)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (":a :p 1 ; :q [ :r 2 ] .", "_:x :r 2.0e0 . :a :q _:x ; :p 1.0 .", True),
        (":a :p :b .", ":a a owl:NamedIndividual ; :p :b . :p a owl:ObjectProperty .", True),
        (":A owl:unionOf ( :B :C ) .", ":A owl:unionOf ( :C :B ) .", True),
        (":p owl:propertyChainAxiom ( :q :r ) .", ":p owl:propertyChainAxiom ( :r :q ) .", False),
        (":a :p 11.23456789 .", ":a :p 11.23456788 .", False),
        (":a :p 1 .", ':a :p "1" .', False),
        (":a :p [ :q 1 ] . :b :p [ :q 2 ] .", ":a :p [ :q 2 ] . :b :p [ :q 1 ] .", False),
    ],
)
def test_a_fingerprint_changes_only_with_the_meaning(one, other, is_same):
    assert (meaning(one) == meaning(other)) == is_same
