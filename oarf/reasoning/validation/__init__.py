"""Finds the mistakes in an ontology, all in one go, before a shop is read from it."""

from __future__ import annotations

import re
from itertools import chain, islice

from oarf.ontologies.ontology import Ontology
from oarf.reasoning.validation.placement import misplaced
from oarf.reasoning.validation.recipes import unreadable
from oarf.reasoning.validation.shapes import misshapen
from oarf.reasoning.validation.spelling import misspelt
from oarf.sim.errors import OarfError

MOST_SHOWN = 25


def validate(ontology: Ontology) -> None:
    """Raise one error that lists the problems of an ontology. Infer first."""
    found = chain(
        misspelt(ontology), misplaced(ontology), misshapen(ontology), unreadable(ontology)
    )
    listed = list(islice(found, MOST_SHOWN + 1))
    problems = sorted(dict.fromkeys(listed[:MOST_SHOWN]), key=_line)
    if len(problems) == 1:
        raise OarfError(problems[0])
    if problems:
        count = len(problems) if len(listed) <= MOST_SHOWN else f"more than {len(problems)}"
        raise OarfError("\n  ".join([f"The model has {count} problems:", *problems]))


def _line(problem: str) -> tuple[str, int]:
    place = re.match(r"(.*?)(?::(\d+))?: ", problem)
    return (place[1], int(place[2] or 0)) if place else ("", 0)
