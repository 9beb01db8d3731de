"""Seeded random OWL 2 RL ontologies, against two independent reasoners.

Set OARF_ONTOLOGIES to try more of them.
"""

import os
import random
import subprocess
from collections import defaultdict
from pathlib import Path

import owlrl
import pytest
import rdflib

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import parse_text
from oarf.ontologies.terms import PREFIXES
from oarf.reasoning.hermit import class_path
from oarf.reasoning.inference import infer
from oarf.sim.errors import OarfError

SEEDS = range(int(os.environ.get("OARF_ONTOLOGIES", 40)))
NAMESPACE = "https://example.org/random#"
CLASSES = [f":C{n}" for n in range(7)]
INDIVIDUALS = [f":i{n}" for n in range(6)]
SIMPLE = [":p0", ":p1", ":p2"]
# OWL 2 DL keeps these out of cardinalities and disjointness.
COMPOSITE = [":chained", ":transitive"]
DATA = [":d0", ":d1"]
INCONSISTENT = {"inconsistent"}


class RandomOntology:
    """Only a ``full`` one has facets, which owlrl lacks, and keys, whose last property it skips."""

    def __init__(self, seed, full):
        self.random, self.full = random.Random(seed), full
        self.pick = self.random.choice

    def restriction(self, on, kind, what):
        return f"[ a owl:Restriction ; owl:onProperty {on} ; owl:{kind} {what} ]"

    def combination(self, kind, parts):
        return f"[ a owl:Class ; owl:{kind} ( {' '.join(parts)} ) ]"

    def two(self, names):
        return self.random.sample(names, 2)

    def along(self):
        name = self.pick(SIMPLE + COMPOSITE)
        return self.pick([name, name, name, f"[ owl:inverseOf {name} ]"])

    def value(self):
        return self.pick(
            [
                self.restriction(self.along(), "hasValue", self.pick(INDIVIDUALS)),
                self.restriction(self.pick(DATA), "hasValue", self.random.randrange(6)),
            ]
        )

    def facet(self):
        name = self.pick(["minInclusive", "minExclusive", "maxInclusive", "maxExclusive"])
        limit = f"owl:withRestrictions ( [ xsd:{name} {self.random.randrange(6)} ] )"
        numbers = f"[ a rdfs:Datatype ; owl:onDatatype xsd:decimal ; {limit} ]"
        return self.restriction(self.pick(DATA), "someValuesFrom", numbers)

    def narrower(self, depth=2):
        def inner():
            return self.narrower(depth - 1)

        options = [
            lambda: self.combination("intersectionOf", [inner(), inner()]),
            lambda: self.combination("unionOf", [inner(), inner()]),
            lambda: self.combination("oneOf", self.two(INDIVIDUALS)),
            lambda: self.restriction(self.along(), "someValuesFrom", inner()),
            self.value,
            self.facet if self.full else self.value,
        ]
        return self.pick(options)() if depth and self.random.random() < 0.6 else self.pick(CLASSES)

    def wider(self, depth=2):
        def inner():
            return self.wider(depth - 1)

        one = '"1"^^xsd:nonNegativeInteger'
        qualified = f"{one} ; owl:onClass {self.pick(CLASSES)}"
        options = [
            lambda: self.combination("intersectionOf", [inner(), inner()]),
            lambda: self.restriction(self.along(), "allValuesFrom", inner()),
            lambda: self.restriction(self.pick(SIMPLE), "maxQualifiedCardinality", qualified),
            self.value,
        ]
        return self.pick(options)() if depth and self.random.random() < 0.5 else self.pick(CLASSES)

    def rarer_axiom(self):
        (p, q), (a, b), (c, d) = self.two(SIMPLE), self.two(INDIVIDUALS), self.two(CLASSES)
        relations = ["inverseOf", "equivalentProperty", "propertyDisjointWith"]
        kinds = ["Functional", "InverseFunctional", "Symmetric", "Asymmetric", "Irreflexive"]
        return self.pick(
            [
                f"{p} a owl:{self.pick(kinds)}Property",
                f"{p} rdfs:subPropertyOf {self.pick([q, *COMPOSITE])}",
                f"{p} owl:{self.pick(relations)} {q}",
                f"{self.pick(SIMPLE + COMPOSITE + DATA)} rdfs:domain {self.wider(1)}",
                f"{self.pick(SIMPLE + COMPOSITE)} rdfs:range {self.wider(1)}",
                f"{c} owl:equivalentClass {self.combination('intersectionOf', [d, self.value()])}",
                f"{c} owl:{self.pick(['disjointWith', 'equivalentClass'])} {d}",
                f"{c} rdfs:subClassOf [ a owl:Class ; owl:complementOf {self.narrower(1)} ]",
                f"{c} owl:hasKey ( {self.pick(DATA)} )" if self.full else f"{a} a {c}",
                f"{a} owl:{self.pick(['sameAs', 'differentFrom'])} {b}",
                f"{a} a {self.wider()}",
                ":d0 rdfs:subPropertyOf :d1",
            ]
        )

    def turtle(self):
        kinds = {
            "Class": CLASSES,
            "NamedIndividual": INDIVIDUALS,
            "ObjectProperty": SIMPLE + COMPOSITE,
            "DatatypeProperty": DATA,
        }
        lines = [f"@prefix {name}: <{iri}>" for name, iri in {"": NAMESPACE, **PREFIXES}.items()]
        lines += [f"<{NAMESPACE[:-1]}> a owl:Ontology", ":transitive a owl:TransitiveProperty"]
        lines += [f"{name} a owl:{kind}" for kind, names in kinds.items() for name in names]
        lines += [f":chained owl:propertyChainAxiom ( {' '.join(self.two(SIMPLE))} )"]
        lines += [f"{self.narrower()} rdfs:subClassOf {self.wider()}" for _ in range(7)]
        lines += [self.rarer_axiom() for _ in range(5)]
        for _ in range(5):
            a, b = self.two(INDIVIDUALS)
            lines += [f"{self.pick(INDIVIDUALS)} a {self.pick(CLASSES)}"]
            lines += [f"{a} {self.pick([*SIMPLE, ':transitive'])} {b}"]
        lines += [f"{a} {self.pick(DATA)} {self.random.randrange(6)}" for a in INDIVIDUALS[:3]]
        return "".join(f"{line} .\n" for line in lines)


def assertions(triples):
    """Of triples as texts, those about named individuals, such as ``i0 type C1``."""
    subjects = {name[1:] for name in INDIVIDUALS}
    predicates = {name[1:] for name in SIMPLE + COMPOSITE + DATA}
    classes = {name[1:] for name in CLASSES}
    return {
        f"{s} {p} {o}"
        for s, p, o in ([term.rpartition("#")[2] for term in triple] for triple in triples)
        if s in subjects
        and (p in predicates or (p == "type" and o in classes) or (p == "sameAs" and s != o))
    }


def ours(text):
    ontology = Ontology([parse_text(text, "random.ttl")])
    try:
        infer(ontology)
    except OarfError as error:
        assert "inconsistent" in str(error)
        return INCONSISTENT
    return assertions([term.value for term in triple] for triple in ontology)


def test_hermit_entails_exactly_the_same_assertions(need, tmp_path):
    texts = {str(tmp_path / f"{seed}.owl"): RandomOntology(seed, True).turtle() for seed in SEEDS}
    for file, text in texts.items():
        rdflib.Graph().parse(data=text).serialize(file, format="xml")
    program = Path(__file__).with_name("Entailed.java")
    command = [need("java"), "-XX:TieredStopAtLevel=1", "-cp", class_path(), program, *texts]
    theirs = defaultdict(set)
    for line in subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout.splitlines():
        file, assertion = line.split("\t")
        theirs[file].add(assertion)

    assert {file: ours(text) for file, text in texts.items()} == theirs
    assert 0.1 < list(theirs.values()).count(INCONSISTENT) / len(texts) < 0.6


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_owlrl_infers_the_same_assertions(seed):
    text = RandomOntology(f"owlrl {seed}", False).turtle()
    graph = rdflib.Graph().parse(data=text)
    closure = owlrl.OWLRL_Semantics(graph, axioms=False, daxioms=False, rdfs=False)
    closure.closure()

    theirs = assertions(map(str, triple) for triple in graph)
    assert ours(text) == (INCONSISTENT if closure.error_messages else theirs)
