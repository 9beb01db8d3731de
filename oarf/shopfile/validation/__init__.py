"""Finds the mistakes in an ontology, all in one go, before a shop is read from it."""

from __future__ import annotations

from itertools import chain, islice

from oarf.ontologies.ontology import Ontology
from oarf.shopfile.validation.placement import misplaced
from oarf.shopfile.validation.shapes import misshapen
from oarf.shopfile.validation.spelling import misspelt
from oarf.shopfile.validation.values import unreadable
from oarf.sim.errors import Message, OarfError

MOST_SHOWN = 25


def validate(ontology: Ontology) -> None:
    """Raise one error that lists the problems of an ontology. Infer first."""
    found = chain(
        misspelt(ontology), misplaced(ontology), misshapen(ontology), unreadable(ontology)
    )
    listed = list(islice(found, MOST_SHOWN + 1))
    problems = sorted(
        dict.fromkeys(listed[:MOST_SHOWN]), key=lambda one: (one.place.file, one.place.line)
    )
    if len(problems) == 1:
        raise OarfError(problems[0])
    if problems:
        count = len(problems) if len(listed) <= MOST_SHOWN else f"more than {len(problems)}"
        raise OarfError(Message(f"The model has {count} problems:", details=tuple(problems)))
