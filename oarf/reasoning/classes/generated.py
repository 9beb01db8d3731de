"""Classes that oarf makes itself, from SWRL conditions, as they stand in written files."""

from __future__ import annotations

import json
from typing import Any

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term
from oarf.ontologies.writing import Properties
from oarf.reasoning.classes.catalogue import Kind
from oarf.reasoning.names import Names
from oarf.sim.classes import DefinedClass
from oarf.sim.formulas import Formula, Read, Sensed, as_stored, from_stored, leaves, replaced
from oarf.sim.properties import PROPERTIES

_KINDS: dict[Kind, Term] = {"shop": OARF.Shop, "machine": OARF.Machine, "order": OARF.Order}


def description(cls: DefinedClass) -> Properties:
    return {
        RDF.type: OWL.Class,
        RDFS.label: cls.name,
        RDFS.subClassOf: _KINDS[cls.of],
        OARF.holdsWhen: json.dumps(as_stored(cls.test), ensure_ascii=False),
    }


def generated_class(names: Names, graph: Ontology, term: Term) -> DefinedClass:
    text = graph.text(term, OARF.holdsWhen) or ""
    try:
        test = _test(names, json.loads(text))
    except (ValueError, RecursionError) as error:
        message = f"the test of {graph.show(term)} cannot be read: {error}."
        raise graph.error(term, message, OARF.holdsWhen) from None
    wider = graph.values(term, RDFS.subClassOf)
    of: Kind = next((kind for kind, cls in _KINDS.items() if cls in wider), "order")
    return DefinedClass(graph.label(term), of, test)


def _test(names: Names, data: Any) -> Formula:
    test = from_stored(data)
    if names.is_domain:
        return replaced(test, lambda leaf: Sensed(leaf.name) if isinstance(leaf, Read) else leaf)
    for leaf in (leaf for leaf in leaves(test) if isinstance(leaf, Read)):
        at_machine = leaf.at in names.shop.members and leaf.name in PROPERTIES
        if not (at_machine if leaf.at else leaf.name in {*PROPERTIES, *names.attributes}):
            shown = json.dumps(as_stored(leaf))
            raise ValueError(f"{shown} is not a number, a property or an operation")
    return test
