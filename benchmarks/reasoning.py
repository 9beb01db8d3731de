"""How long reading, inference, `oarf derive` and `oarf query` take, up to 100,000 triples."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oarf.api.starting import init
from oarf.ontologies.reading import read
from oarf.reasoning.inference import infer

TRIPLES = 100_000
EXAMPLES = ("job-shop", "gear-shop", "work-areas", "car-shop", "bakery-c")

ASSET_AXIOMS = """
@prefix swrl: <http://www.w3.org/2003/11/swrl#> .
@prefix swrlb: <http://www.w3.org/2003/11/swrlb#> .
:partOf a owl:ObjectProperty , owl:TransitiveProperty ; owl:inverseOf :hasPart ;
    rdfs:range :Assembly .
:fits a owl:ObjectProperty . :hasPart a owl:ObjectProperty .
:serves a owl:ObjectProperty ; owl:propertyChainAxiom ( :fits oarf:inGroup ) .
:mass a owl:DatatypeProperty , owl:FunctionalProperty ; rdfs:domain :Asset .
:freight a owl:DatatypeProperty . :Asset a owl:Class . :Assembly a owl:Class .
:Kind0 a owl:Class . :Heavy a owl:Class .
:Heavy owl:equivalentClass [ owl:intersectionOf ( :Asset [ owl:onProperty :mass ; owl:someValuesFrom
    [ owl:onDatatype xsd:decimal ; owl:withRestrictions ( [ xsd:minInclusive 50 ] ) ] ] ) ] .
<urn:x> a swrl:Variable . <urn:m> a swrl:Variable . <urn:f> a swrl:Variable .
[] a swrl:Imp ; swrl:body (
    [ a swrl:ClassAtom ; swrl:classPredicate :Heavy ; swrl:argument1 <urn:x> ]
    [ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate :mass ;
      swrl:argument1 <urn:x> ; swrl:argument2 <urn:m> ]
    [ a swrl:BuiltinAtom ; swrl:builtin swrlb:multiply ;
      swrl:arguments ( <urn:f> <urn:m> 1.2 ) ] ) ;
  swrl:head ( [ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate :freight ;
      swrl:argument1 <urn:x> ; swrl:argument2 <urn:f> ] ) .
"""


def assets(triples: int) -> str:
    """A register of tools beside the shop, five triples each, from which much follows."""
    kinds = [f":Kind{n} a owl:Class ; rdfs:subClassOf :Kind{n // 10} ." for n in range(1, 100)]
    tools = [
        f':tool{n} a :Kind{n % 100} ; rdfs:label "tool {n}" ; :mass {n * 37 % 1000 / 10} ; '
        f":fits :lathe{1 + n % 2} ; :partOf :tool{n // 100} ."
        for n in range(1, triples // 5)
    ]
    return "\n".join([ASSET_AXIOMS, *kinds, *tools])


def products(triples: int) -> str:
    """A catalogue in the shop itself, thirty triples a product, all of which is validated."""
    lines = []
    for n in range(triples // 30):
        lines += [
            f":p{n} a oarf:Product ; oarf:dueFactor 3 .",
            f":sales{n} a oarf:Source ; oarf:generates :p{n} ; "
            f'oarf:timeBetweenOrders "exponential({triples * 100})" .',
        ]
        lines += [
            f":p{n} oarf:hasStep :p{n}s{step} . :p{n}s{step} a oarf:Step ; oarf:position {step} ; "
            f'oarf:runsOn :{on} ; oarf:takes "uniform({1 + n % 9}, {20 + n % 50})" .'
            for step, on in enumerate(["turning", "hobber", "turning", "grinder", "turning"])
        ]
    return "\n".join(lines)


def shop_with(folder: Path, example: str, more: str = "") -> Path:
    init(folder, example)
    shop = folder / "shop.ttl"
    shop.write_text(shop.read_text(encoding="utf-8") + more, encoding="utf-8")
    return shop


def command(*arguments: str | Path) -> str:
    """Run a command afresh, and return its CPU time and peak memory."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, "-m", "oarf", *arguments], stdout=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"oarf {arguments[0]} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def inference(shop: Path) -> tuple[float, str]:
    start = time.process_time()
    ontology = read(shop)
    stated = len(ontology)
    infer(ontology)
    seconds = time.process_time() - start
    return seconds, f"{stated:,} stated, {len(ontology) - stated:,} inferred in {seconds:.2f} s"


def owlrl_seconds(shop: Path) -> float:
    import owlrl
    import rdflib

    start = time.process_time()
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(rdflib.Graph().parse(shop))
    return time.process_time() - start


def main() -> None:
    large = {"assets": assets(TRIPLES), "products": products(TRIPLES)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shops = {example: shop_with(folder / example, example) for example in EXAMPLES}
        shops |= {kind: shop_with(folder / kind, "gear-shop", more) for kind, more in large.items()}
        # Commands go first, as a child's peak memory starts from its parent's.
        for title, shop in shops.items():
            derive, query = command("derive", shop), command("query", shop, "rewards")
            print(f"{title:11} derive {derive}; query {query}")
        for title, shop in shops.items():
            print(f"{title:11} {inference(shop)[1]}")
        shop = shop_with(folder / "peer", "gear-shop", assets(TRIPLES // 20))
        (ours, found), theirs = inference(shop), owlrl_seconds(shop)
        print(f"{found}; owlrl takes {theirs:.1f} s, or {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
