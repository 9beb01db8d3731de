"""How long reading, inference, `oarf derive` and `oarf query` take, up to 100,000 triples."""

from __future__ import annotations

import gc
import tempfile
import time
from pathlib import Path

from benchmarks import timing
from benchmarks.deriving import large_shop, measure
from oarf.api.starting import init
from oarf.ontologies.loading import read
from oarf.reasoning.inference import infer

TRIPLES = 100_000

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


def shop_with(folder: Path, more: str = "") -> Path:
    init(folder, "gear-shop")
    shop = folder / "shop.ttl"
    shop.write_text(shop.read_text(encoding="utf-8") + more, encoding="utf-8")
    return shop


def inference(shop: Path) -> tuple[float, str]:
    gc.collect()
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        large_shop(folder / "products")
        shops = {
            "gear-shop": shop_with(folder / "gear-shop"),
            "products": folder / "products/shop.ttl",
            "tools": shop_with(folder / "tools", assets(TRIPLES)),
        }
        # Commands go first, as a child's peak memory starts from its parent's.
        for title, shop in shops.items():
            measure(f"derive {title}", shop)
            print(
                f"query {title}: {timing.command('query', shop, 'rewards').cpu_seconds:.2f} CPU s"
            )
        for title, shop in shops.items():
            print(f"read and infer {title}: {inference(shop)[1]}")
        shop = shop_with(folder / "peer", assets(TRIPLES // 20))
        (ours, found), theirs = inference(shop), owlrl_seconds(shop)
        print(f"{found}; owlrl takes {theirs:.1f} s, or {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
