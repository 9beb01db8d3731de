import re
from collections import Counter

import pytest
import rdflib
from pyoxigraph import NamedNode, RdfFormat, parse
from rdflib import OWL as W3C_OWL

from oarf.ontologies import vocabulary
from oarf.ontologies.terms import OARF, OWL, PROV, RDF, RDFS, SKOS, SOSA, SSN, local_name
from oarf.shopfile.validation.glossary import SCHEMA, glossary, terms
from oarf.shopfile.validation.shapes import SH, shapes
from oarf.sim.decisions import Decision
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import TRANSFORMS
from oarf.sim.textbook import TEXTBOOK

KINDS = {
    OWL.Class,
    OWL.ObjectProperty,
    OWL.DatatypeProperty,
    OWL.AnnotationProperty,
    OWL.NamedIndividual,
}
TRIPLES = list(parse(vocabulary.turtle(), RdfFormat.TURTLE))


def test_every_term_has_one_label_one_definition_and_an_example():
    counts = Counter((one.subject, one.predicate) for one in TRIPLES)

    notes = (RDFS.label, SKOS.definition, SKOS.example)
    assert [
        name for name, term in terms().items() if any(counts[term, n] != 1 for n in notes)
    ] == []


def test_every_term_that_is_used_is_declared_as_one_kind_of_thing():
    used = {term for one in TRIPLES for term in (one.subject, one.predicate, one.object)}
    ours = [
        term
        for term in used
        if any(term in space for space in (OARF, PROV, SOSA, SSN, SKOS, SCHEMA))
    ]

    assert [term for term in ours if len(KINDS & {*glossary().held(term, RDF.type)}) != 1] == []


def test_examples_and_shapes_use_only_real_terms():
    in_examples = {
        name
        for _, text in glossary().pairs(SKOS.example)
        for name in re.findall(r"oarf:(\w+)", text.value)
    }
    in_shapes = {local_name(value) for _, _, value in shapes() if value in OARF}

    assert (in_examples | in_shapes) - terms().keys() == set()


def test_no_domain_or_range_turns_a_misspelt_name_into_a_part_of_the_shop():
    parts = {kind for _, kind in glossary().pairs(SCHEMA.rangeIncludes)} | {OARF.Shop}

    assert not [
        one for one in TRIPLES if one.predicate in (RDFS.domain, RDFS.range) and one.object in parts
    ]


def test_every_data_property_of_the_floor_has_a_shape():
    floor = "".join(path.read_text("utf-8") for path in vocabulary.FOLDER.glob("shop*.ttl"))
    shaped = {local_name(path) for _, path in shapes().pairs(SH.path)}

    assert set(re.findall(r"^oarf:(\w+) a owl:DatatypeProperty", floor, re.M)) - shaped == {
        "holiday"
    }


def test_what_the_simulator_defines_is_in_the_vocabulary():
    def names(kind):
        return set(map(local_name, glossary().instances(kind)))

    assert names(SOSA.ObservableProperty) == {*PROPERTIES, *MEASURABLE}
    assert names(OARF.TextbookRule) == {rule.term for rule in TEXTBOOK.values()}
    assert names(OARF.Decision) == {decision.term for decision in Decision}
    assert names(OARF.Transform) == set(TRANSFORMS)
    assert glossary().is_a(OARF.machinesDown, OWL.DatatypeProperty)
    assert glossary().value(OARF.LeastWork, OARF.decides) == OARF.Routing


@pytest.fixture(scope="module")
def w3c(shared):
    folder = shared / "data/ontologies/w3c"
    return rdflib.Graph().parse(folder / "sosa.ttl").parse(folder / "ssn.ttl")


def test_our_declarations_of_sosa_and_ssn_say_only_what_the_standard_says(w3c):
    ours = [
        tuple(rdflib.URIRef(term.value) for term in (one.subject, one.predicate, one.object))
        for one in TRIPLES
        if (one.subject in SOSA or one.subject in SSN) and isinstance(one.object, NamedNode)
    ]

    assert len(ours) > 20
    assert [
        (s, p, o)
        for s, p, o in ours
        if (s, p, o) not in w3c and not (p == W3C_OWL.inverseOf and (o, p, s) in w3c)
    ] == []
