"""Round trips through the OWL API, which is what Protégé reads and writes with."""

import shutil
from pathlib import Path

import pytest

from oarf import load
from oarf.api.importing import import_files
from oarf.api.starting import init
from oarf.ontologies.examples import EXAMPLES
from oarf.ontologies.fingerprints import fingerprint
from oarf.ontologies.loading import read
from oarf.ontologies.syntaxes import parse_file
from oarf.ontologies.terms import OARF
from oarf.reasoning.hermit import check_with_hermit
from oarf.reasoning.inference import infer
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support import ROOT

SYNTAXES = ["turtle", "rdfxml", "owlxml", "functional", "manchester"]
SAVED = ["gear-shop", "with-rule", "work-areas"]
FILES = Path(__file__).with_name("files")
LEARNED = ROOT / "tests/fixtures/format-1/rewards-and-rules"
IMPORTED = {
    "jobs.txt": "3 2\n0 3 1 2\n0 2 1 4\n0 5 1 1\n",
    "orders.csv": "order,release,due,step,resource,duration\n"
    "WO:1,0,9,1,Säge 1,3\nWO:1,0,9,2,Tacos/Fajita,2.5\n007,1,9,1,Säge 1,2\n",
}

# Raises the belief about stock from Low (2) to Highest (16). The variable is named as the shop is.
RULE = """
@prefix swrl: <http://www.w3.org/2003/11/swrl#> .
:loss a owl:DatatypeProperty .
:keepStockLowWhenDown :loss "33.3"^^xsd:float .
<urn:swrl:var#shop> a swrl:Variable . <urn:swrl:var#n> a swrl:Variable .
[] a swrl:Imp ; swrl:body (
    [ a swrl:BuiltinAtom ; swrl:builtin <http://www.w3.org/2003/11/swrlb#greaterThan> ;
      swrl:arguments ( <urn:swrl:var#n> 30 ) ]
    [ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate :loss ;
      swrl:argument1 <urn:swrl:var#shop> ; swrl:argument2 <urn:swrl:var#n> ] ) ;
  swrl:head ( [ a swrl:IndividualPropertyAtom ; swrl:propertyPredicate oarf:importance ;
      swrl:argument1 <urn:swrl:var#shop> ; swrl:argument2 oarf:Highest ] ) .
"""


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """The examples, the gear shop with a SWRL rule, and imported shops, with their rewards."""
    folder = tmp_path_factory.mktemp("shops")
    paths = {name: init(folder / name, name)[0] for name in EXAMPLES}
    paths["with-rule"] = init(folder / "with-rule", "gear-shop")[0]
    with paths["with-rule"].open("a", encoding="utf-8") as file:
        file.write(RULE)
    for name, text in IMPORTED.items():
        (folder / name).write_text(text, encoding="utf-8")
        import_files(folder / name, folder / f"from-{name}")
        paths[name] = folder / f"from-{name}/shop.ttl"
    for path in paths.values():
        load(path).derive()
    paths["learned"] = shutil.copytree(LEARNED, folder / "learned") / "shop.ttl"
    project = load(paths["jobs.txt"])
    run = Simulation(draw(project.shop), project.objective, project.policy("SPT"), log=True).run()
    project.mine([run.schedule()], least_support=1)
    return paths


@pytest.fixture(scope="module")
def saved(owl_api, shops, tmp_path_factory):
    """``saved(name, syntax)`` is that file as the OWL API saves it, always called shop.owl."""
    folder = tmp_path_factory.mktemp("saved")
    sources = {name: shops[name] for name in SAVED} | {"all": FILES / "every-construct.ttl"}
    owl_api(*(("save", path, folder / name) for name, path in sources.items()))
    return lambda name, syntax: folder / name / syntax / "shop.owl"


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("name", SAVED)
def test_a_shop_gives_the_same_rewards_in_every_syntax(shops, saved, name, syntax):
    original, copy = load(shops[name]), load(saved(name, syntax))

    assert copy.derive().rewards == original.derive().rewards
    assert copy.objective == original.objective
    assert copy.ontology.notes == original.ontology.notes


def test_the_rule_in_that_shop_does_change_its_rewards(shops):
    plain, raised = (dict(load(shops[n]).objective.priorities) for n in ("gear-shop", "with-rule"))

    assert raised["WorkInProgress"] - plain["WorkInProgress"] == 16 - 2


@pytest.mark.parametrize("syntax", SYNTAXES[:4])
def test_every_construct_keeps_its_meaning(saved, syntax):
    original, copy = parse_file(FILES / "every-construct.ttl"), parse_file(saved("all", syntax))

    assert fingerprint(copy.triples) == fingerprint(original.triples)


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_rules_apply_in_every_syntax_and_the_disabled_one_is_skipped_or_warned_of(saved, syntax):
    ontology = read(saved("all", syntax))
    infer(ontology)
    own = ontology.namespace

    # Twice 33.3 and twice 11.23456789 are over 20.5; twice 4 is not.
    assert ontology.instances(own.Heavy) == [own.a, own.c, own.d]
    assert ontology.number(own.d, own.double) == 22.46913578
    assert (own.b, own.t, own.c) in ontology
    # The OWL API leaves a rule's annotations out of Manchester syntax.
    warned = any("which SWRL rules are disabled" in note.cause for note in ontology.notes)
    assert ((own.a, own.h, own.d) in ontology) == warned == (syntax == "manchester")


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_mistake_is_located_in_every_syntax(saved, syntax):
    ontology = read(path := saved("gear-shop", syntax))

    line = ontology.place(ontology.namespace.hobber, OARF.timeToRepair).line

    near = path.read_text(encoding="utf-8").splitlines()[line - 2 : line]
    assert "timeToRepair" in "".join(near)


def test_all_that_we_write_is_parsed_in_full_and_lies_inside_owl_2_dl(owl_api, shops):
    jobs = []
    for shop in shops.values():
        written = sorted(shop.parent.glob("shop.*.ttl"))
        jobs += [("know", shop), *(("check", file) for file in written)]

    assert len({job[1].name for job in jobs}) == len(["shop", "rewards", "rules", "patterns"])
    assert owl_api(*jobs) == []


@pytest.mark.parametrize("name", ["work-areas", "jobs.txt", "learned"])
def test_hermit_finds_it_consistent(need, shops, name):
    need("java")
    ontology = read(shops[name], *shops[name].parent.glob("shop.*.ttl"))

    assert check_with_hermit(ontology) is None
