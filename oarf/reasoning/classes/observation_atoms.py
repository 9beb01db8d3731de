"""Lets a SWRL rule speak of a ``sosa:Observation`` where it means a property's present value."""

from __future__ import annotations

from dataclasses import replace

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, SOSA, literal, local_name
from oarf.ontologies.vocabulary import data_property
from oarf.reasoning.inference.expressions import Named
from oarf.reasoning.inference.swrl import Atom, Builtin, ClassAtom, PropertyAtom, SwrlRule, Variable

_PARTS = (SOSA.observedProperty, SOSA.hasFeatureOfInterest, SOSA.hasSimpleResult)


def with_readings(rule: SwrlRule) -> SwrlRule:
    """Replace the atoms about each observation by one that reads its property of its feature."""
    body = [*rule.body]
    for atom in rule.body:
        match atom:
            case PropertyAtom(SOSA.observedProperty, Variable() as seen, NamedNode() as about):
                body = _read(body, seen, about)
    return replace(rule, body=tuple(body))


def _read(body: list[Atom], seen: Variable, about: NamedNode) -> list[Atom]:
    parts = {
        atom.property: atom
        for atom in body
        if isinstance(atom, PropertyAtom) and atom.subject == seen and atom.property in _PARTS
    }
    dropped = [*parts.values(), ClassAtom(Named(SOSA.Observation), seen)]
    _, feature, result = (parts[link].value if link in parts else None for link in _PARTS)
    along = OARF[data_property(local_name(about))] if about in OARF else about
    value = result if isinstance(result, Variable) else Variable(f"{seen.name} result")
    # With no result named, the rule is about an event, such as a machine being down.
    test = Builtin("equal", (value, result)) if result else Builtin("notEqual", (value, literal(0)))
    reading: list[Atom] = [PropertyAtom(along, feature or seen, value)]
    reading += [test] if value != result else []
    return [*(atom for atom in body if atom not in dropped), *reading]
