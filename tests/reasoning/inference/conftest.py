import pytest

from oarf.ontologies.loading import read
from oarf.ontologies.terms import PREFIXES
from oarf.reasoning.inference import infer

PREAMBLE = " ".join(
    f"@prefix {name}: <{iri}> ."
    for name, iri in {
        "": "https://example.org/t#",
        "var": "urn:swrl:var#",
        "swrla": "http://swrl.stanford.edu/ontologies/3.3/swrla.owl#",
        **PREFIXES,
    }.items()
)


@pytest.fixture
def inferred(tmp_path, monkeypatch):
    """Reads Turtle as ``shop.ttl``, whose first line holds the prefixes, and infers."""
    monkeypatch.chdir(tmp_path)

    def run(turtle):
        (tmp_path / "shop.ttl").write_text(PREAMBLE + turtle, encoding="utf-8")
        ontology = read("shop.ttl")
        infer(ontology)
        return ontology

    return run
