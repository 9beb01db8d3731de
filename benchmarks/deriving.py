"""Time and memory of ``oarf derive``: on each example, and on a shop of 100,000 triples."""

from __future__ import annotations

import tempfile
from pathlib import Path

from benchmarks import timing
from oarf.api.starting import init
from oarf.ontologies.examples import EXAMPLES
from oarf.ontologies.syntaxes import parse_file

MACHINES, PRODUCTS, STEPS = 200, 3400, 5


def large_shop(folder: Path) -> None:
    """The gear shop with many more machines and products, and a belief about a class of those."""
    init(folder, "gear-shop")
    lines = [
        ":Special a owl:Class . :margin a owl:DatatypeProperty .",
        ':more a oarf:Source ; oarf:timeBetweenOrders "exponential(5)" .',
        ":special a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:appliesTo :Special ;",
        "    oarf:weightedBy :margin ; oarf:importance oarf:Low .",
        *(f":M{at} a oarf:Machine ; oarf:targetUtilisation 0.01 ." for at in range(MACHINES)),
    ]
    for product in range(PRODUCTS):
        kinds = "oarf:Product , :Special" if product % 10 == 0 else "oarf:Product"
        lines.append(f":P{product} a {kinds} ; oarf:dueFactor 3 ; :margin {product % 7 + 1} .")
        lines.append(
            f':P{product} rdfs:label "part {product}" . :more oarf:generates :P{product} .'
        )
        for step in range(STEPS):
            name, machine = f":P{product}s{step}", (7 * product + 31 * step) % MACHINES
            lines.append(f":P{product} oarf:hasStep {name} . {name} a oarf:Step .")
            lines.append(f"{name} oarf:position {step} ; oarf:runsOn :M{machine} ; oarf:takes 20 .")
    with (folder / "shop.ttl").open("a", encoding="utf-8") as shop:
        shop.write("\n".join(lines))


def measure(name: str, shop: Path) -> None:
    _, seconds, megabytes = timing.command("derive", shop)
    triples = len(parse_file(shop).triples)
    print(f"{name:16}{triples:9,} triples{seconds:7.2f} CPU s{megabytes:6.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        for name in EXAMPLES:
            init(Path(root, name), name)
            measure(name, Path(root, name, "shop.ttl"))
        large_shop(Path(root, "large"))
        measure("large", Path(root, "large", "shop.ttl"))


if __name__ == "__main__":
    main()
