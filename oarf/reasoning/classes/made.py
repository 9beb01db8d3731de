"""Classes that oarf makes itself, from SWRL conditions, as they stand in written files."""

from __future__ import annotations

import json
from typing import Any

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term
from oarf.ontologies.writing import Properties
from oarf.reasoning.classes.algebra import OPERATIONS
from oarf.reasoning.classes.catalogue import Kind
from oarf.reasoning.names import Names
from oarf.sim.classes import DefinedClass, Expression
from oarf.sim.properties import PROPERTIES

_KINDS: dict[Kind, Term] = {"shop": OARF.Shop, "machine": OARF.Machine, "order": OARF.Order}
_MANY = ("and", "or", "+", "*", "min", "max")


def description(cls: DefinedClass) -> Properties:
    return {
        RDF.type: OWL.Class,
        RDFS.label: cls.name,
        RDFS.subClassOf: _KINDS[cls.of],
        OARF.holdsWhen: json.dumps(cls.test, ensure_ascii=False),
    }


def made_class(names: Names, graph: Ontology, term: Term) -> DefinedClass:
    text = graph.text(term, OARF.holdsWhen) or ""
    try:
        test = _expression(names, json.loads(text))
    except (ValueError, RecursionError) as error:
        message = f"the test of {graph.show(term)} cannot be read: {error}."
        raise graph.error(term, message, OARF.holdsWhen) from None
    wider = graph.values(term, RDFS.subClassOf)
    of: Kind = next((kind for kind, cls in _KINDS.items() if cls in wider), "order")
    return DefinedClass(graph.label(term), of, test)


def _expression(names: Names, data: Any) -> Expression:
    match data:
        case int() | float():
            return float(data)
        case str() if data in PROPERTIES or data in names.attributes:
            return data
        case ["is", str(), str()]:
            return tuple(data)
        case ["at", str(machine), str(name)] if (
            machine in names.shop.members and name in PROPERTIES
        ):
            return tuple(data)
        case ["not" | "abs" as operator, operand]:
            return (operator, _expression(names, operand))
        case [str(operator), _, _, *more] if operator in _MANY or (
            operator in OPERATIONS and not more
        ):
            return (operator, *(_expression(names, operand) for operand in data[1:]))
    raise ValueError(f"{json.dumps(data)} is not a number, a property or an operation")
