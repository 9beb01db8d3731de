import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.ontologies.loading import read, read_text
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDF, RDFS, XSD, Namespace, literal
from oarf.reasoning import hermit
from oarf.reasoning.inference import infer
from oarf.reasoning.inference.datatypes import membership
from oarf.reasoning.inference.explanation import explain
from oarf.reasoning.inference.expressions import Datatype
from oarf.sim.errors import OarfError

T = Namespace("https://example.org/t#")
MANY = " ".join(f":C{n}" for n in range(500))
HEAVY = """
:Heavy owl:equivalentClass [ owl:intersectionOf ( oarf:Product [ owl:onProperty :mass ;
    owl:someValuesFrom [ owl:onDatatype xsd:decimal ;
        owl:withRestrictions ( [ xsd:minInclusive 4 ] [ xsd:maxInclusive 33.3 ] ) ] ] ) ] .
"""


@pytest.mark.parametrize(
    ("mass", "is_heavy", "warns"),
    [
        ("33.3", True, False),
        ("33.3e0", True, True),
        ('"33.3"^^xsd:float', True, True),
        ('"4"^^xsd:int', True, False),
        ("3.999", False, False),
        ("33.31", False, False),
        ('"5"', False, False),
    ],
)
def test_facets_compare_by_value_and_warn_where_hermit_would_not(inferred, mass, is_heavy, warns):
    ontology = inferred(f"{HEAVY} :gear a oarf:Product ; :mass {mass} .")

    assert ontology.is_a(T.gear, T.Heavy) == is_heavy
    assert ["HermiT" in note.cause for note in ontology.notes] == [True] * warns


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(-9, 9))
def test_a_facet_agrees_with_arithmetic(number, bound):
    at_least = membership(Ontology([]), Datatype(XSD.decimal, (("minInclusive", literal(bound)),)))

    assert at_least(literal(number)) == (number >= bound)


def test_the_hierarchy_of_names_is_complete(inferred):
    ontology = inferred(f"{HEAVY} :Huge rdfs:subClassOf :Heavy .")

    assert {T.Heavy, OARF.Product} <= set(ontology.values(T.Huge, RDFS.subClassOf))


def test_inferring_again_takes_in_added_statements(inferred):
    ontology = inferred(f"{HEAVY} :gear a oarf:Product .")
    ontology.add([(T.gear, T.mass, literal(5))])
    infer(ontology)

    assert ontology.is_a(T.gear, T.Heavy)
    assert not ontology.is_stated((T.gear, RDF.type, T.Heavy))
    assert not ontology.copy().is_a(T.gear, T.Heavy)


def test_a_long_derivation_is_explained_by_exactly_the_statements_that_it_needs(inferred):
    links = " ".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(60))
    ontology = inferred(f":a a :C10 ; :mass 3 . {links}")

    reasons = [reason.text for reason in explain(ontology, (T.a, RDF.type, T.C50))]

    assert reasons == [":a a :C10", *(f":C{n} SubClassOf :C{n + 1}" for n in range(10, 50))]


def test_an_inconsistency_is_reported_with_each_statement_behind_it(inferred):
    with pytest.raises(OarfError, match="inconsistent") as raised:
        inferred("""
:Lathe rdfs:subClassOf :Cutter .
:Cutter owl:disjointWith :Oven .
:odd a :Lathe , :Oven ; :mass 3 .""")

    assert {line.strip() for line in str(raised.value).splitlines()[1:]} == {
        ":Lathe SubClassOf :Cutter (shop.ttl:2)",
        ":Cutter DisjointWith :Oven (shop.ttl:3)",
        ":odd a :Lathe (shop.ttl:4)",
        ":odd a :Oven (shop.ttl:4)",
    }


@pytest.mark.parametrize(
    "statements",
    [
        ":mass a owl:FunctionalProperty . :a :mass 1 , 2 .",
        ":mass rdfs:range xsd:integer . :a :mass 1.5 .",
        ':mass rdfs:range xsd:decimal . :a :mass "heavy" .',
        "[] a owl:AllDisjointClasses ; owl:members ( :A :B :C ) . :a a :B , :C .",
        "[] a owl:AllDifferent ; owl:distinctMembers ( :a :b :c ) . :b owl:sameAs :c .",
        ":A owl:disjointUnionOf ( :B :C ) . :a a :B , :C .",
        ":a a [ owl:onProperty :p ; owl:maxCardinality 0 ] ; :p :b .",
        ":a a owl:Nothing .",
        f"[] a owl:AllDisjointClasses ; owl:members ( {MANY} ) . :a a :C7 , :C300 .",
        """[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :a ;
           owl:assertionProperty :mass ; owl:targetValue 2 . :a :mass 2.0 .""",
    ],
)
def test_each_kind_of_contradiction_is_found(inferred, statements):
    with pytest.raises(OarfError, match="inconsistent"):
        inferred(statements)


def test_one_number_in_two_datatypes_is_one_value(inferred):
    assert inferred(":mass a owl:FunctionalProperty . :a :mass 2 , 2.0 .").number(T.a, T.mass) == 2


@pytest.mark.parametrize(
    ("axiom", "wording"),
    [
        (
            ":Lathe rdfs:subClassOf [ owl:onProperty oarf:inGroup ; owl:someValuesFrom :Cell ]",
            ":Lathe SubClassOf oarf:inGroup some :Cell",
        ),
        (":Lathe rdfs:subClassOf [ owl:unionOf ( :Old :New ) ]", ":Lathe SubClassOf :New or :Old"),
        (
            ":Rest owl:equivalentClass [ owl:complementOf :Lathe ]",
            ":Rest EquivalentTo not :Lathe",
        ),
        (
            ":Lathe rdfs:subClassOf [ owl:onProperty :tool ; owl:maxCardinality 3 ]",
            ":Lathe SubClassOf :tool max 3",
        ),
    ],
)
def test_an_axiom_that_cannot_be_applied_is_named_only_if_it_bears_on_the_shop(
    inferred, axiom, wording
):
    (note,) = inferred(f"\n{axiom} .\n:Lathe rdfs:subClassOf oarf:Machine .").notes

    assert str(note).startswith(f"shop.ttl:2: the axiom {wording} cannot be applied")
    assert inferred(axiom.replace("oarf:", ":") + " .").notes == []


def test_a_class_that_the_kernel_evaluates_may_use_not(inferred):
    ontology = inferred("""
:Normal owl:equivalentClass [ owl:intersectionOf ( oarf:Order [ owl:complementOf :Rush ] ) ] .
:belief oarf:appliesTo :Normal .""")

    assert ontology.notes == []


def test_two_names_for_one_machine_are_pointed_out(inferred):
    ontology = inferred(":on a owl:FunctionalProperty . :a a oarf:Machine . :step :on :a , :b .")

    assert ontology.is_a(T.b, OARF.Machine)
    assert ":a and :b are the same individual" in ontology.notes[0].cause


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (":A rdfs:subClassOf [ owl:onProperty :p ] .", "incomplete"),
        (":A rdfs:subClassOf [ owl:unionOf :B ] .", "a list is expected"),
        (":A rdfs:subClassOf _:a . _:a owl:complementOf _:a .", "contains itself"),
        (':A rdfs:subClassOf "B" .', "where a class is expected"),
    ],
)
def test_a_malformed_class_is_located(inferred, statements, problem):
    with pytest.raises(OarfError, match=f"shop.ttl:2: .*{problem}"):
        inferred(f"\n{statements}")


def test_the_gear_shop_needs_no_note(shared):
    ontology = read(shared / "examples/gear-shop.ttl")
    infer(ontology)

    assert ontology.value(ontology.namespace.lathe1, OARF.inGroup) == ontology.namespace.turning
    assert ontology.notes == []


@pytest.mark.parametrize(
    ("statements", "verdict"),
    [
        # Each needs reasoning by cases, which lies outside OWL 2 RL.
        (":a a :A .", "inconsistent"),
        ("", "nothing can be a :A"),
    ],
)
def test_hermit_finds_what_our_own_inference_cannot(inferred, need, statements, verdict):
    need("java")
    ontology = inferred(f"""
:A a owl:Class ; rdfs:subClassOf [ a owl:Class ; owl:unionOf ( :B :C ) ] ;
    owl:disjointWith :B , :C .
:B a owl:Class . :C a owl:Class . {statements}""")

    with pytest.raises(OarfError, match=verdict):
        hermit.check_with_hermit(ontology)


def test_hermit_says_what_it_needs(monkeypatch):
    ontology = read_text("<urn:a> a <urn:b> .")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OarfError, match="needs Java"):
        hermit.check_with_hermit(ontology)

    monkeypatch.setattr(hermit, "find_spec", lambda name: None)
    with pytest.raises(OarfError, match=r"\.\[dl\]"):
        hermit.check_with_hermit(ontology)
