"""Small shops in Turtle, and the way from one to a Shop."""

import pytest

from oarf import load
from oarf.ontologies.loading import read_text
from oarf.reasoning.inference import infer
from oarf.shopfile.floor import read_shop
from oarf.shopfile.validation import validate
from oarf.sim.errors import OarfError

# One line, so that the first line of a test's own text is line 2.
PREFIXES = (
    "@prefix : <https://example.org/test#> . @prefix oarf: <https://w3id.org/oarf#> . "
    "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix other: <https://example.org/other#> . "
    "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
    "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
)
FLOOR = """
:shop a oarf:Shop .
:saw a oarf:Machine .
:lathe a oarf:Machine .
:pin a oarf:Product ; oarf:hasStep :cut .
:cut a oarf:Step ; oarf:position 10 ; oarf:runsOn :saw ; oarf:takes 5 .
"""
SOURCE = ":sales a oarf:Source ; oarf:generates :pin ; oarf:timeBetweenOrders 10 .\n"


def ontology_of(text, base=FLOOR):
    ontology = read_text(PREFIXES + text + base, "shop.ttl")
    infer(ontology)
    return ontology


def shop_of(text, base=FLOOR):
    ontology = ontology_of(text, base)
    validate(ontology)
    return read_shop(ontology)


def shop_in(path, orders=None):
    return load(path, orders).shop


def machine(shop, name):
    (found,) = shop.members[name]
    return found


def refusal(text, base=FLOOR):
    with pytest.raises(OarfError) as error:
        shop_of(text, base)
    return str(error.value)
