"""Time and memory to validate and read a shop of 100,000 triples, all of them about the floor."""

import random
import resource
import time

from oarf.ontologies.reading import read_text
from oarf.reasoning.floor import read_shop
from oarf.reasoning.inference import infer
from oarf.reasoning.validation import validate

MACHINES, PRODUCTS, STEPS = 200, 1900, 10


def large_shop() -> str:
    rng = random.Random(0)
    lines = [
        "@prefix : <https://example.org/large#> . @prefix oarf: <https://w3id.org/oarf#> .",
        ":shop a oarf:Shop . :sales a oarf:Source ; oarf:timeBetweenOrders 9 .",
        *(f":m{n} a oarf:Machine ; oarf:places {rng.randint(1, 3)} ." for n in range(MACHINES)),
    ]
    for product in range(PRODUCTS):
        lines.append(f":sales oarf:generates :p{product} .")
        lines.append(f":p{product} a oarf:Product ; oarf:dueFactor {rng.randint(2, 6)} .")
        lines += [
            f":p{product} oarf:hasStep :s{product}_{n} . :s{product}_{n} a oarf:Step ; "
            f"oarf:position {n} ; oarf:runsOn :m{rng.randrange(MACHINES)} ; "
            f"oarf:takes {rng.uniform(1, 99):.2f} ."
            for n in range(STEPS)
        ]
    return "\n".join(lines)


def main() -> None:
    text, start = large_shop(), time.process_time()
    ontology = read_text(text)
    print(f"{len(ontology.stated()):,} triples, parsed in {time.process_time() - start:.2f} CPU s")
    for stage in (infer, validate, read_shop):
        start = time.process_time()
        stage(ontology)
        print(f"{stage.__name__}: {time.process_time() - start:.2f} CPU s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
