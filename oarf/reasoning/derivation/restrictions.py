"""Bounds that are stated as OWL: class restrictions, and whatever is ``oarf:Forbidden``."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from pyoxigraph import BlankNode, NamedNode

from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, XSD, Term, Triple, literal, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import (
    FALSE,
    TRUE,
    all_of,
    negation,
    operands,
)
from oarf.reasoning.classes.values import Named, Number, TheOrder, Value
from oarf.reasoning.derivation.measures import blaming, meaningful, narrowed
from oarf.reasoning.derivation.results import DerivedConstraint, Grounds
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.swrl import SwrlRule
from oarf.reasoning.prohibitions import prohibitions
from oarf.reasoning.prohibitions.demands import (
    NOT_ENFORCED,
    REMEDY,
    bounded_measure,
    refusal,
)
from oarf.sim.errors import OarfError
from oarf.sim.formulas import (
    Apply,
    Formula,
    Read,
    leaves,
)
from oarf.sim.objective import MEASURABLE, Constraint, Measure, Statistic
from oarf.sim.properties import PROPERTIES
from oarf.sim.wording import formula_text

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# The statistic that a bound on one of these applies to. For any other it is the maximum.
_AT_THE_END: dict[str, Statistic] = {
    "LateShare": "Mean",
    "Makespan": "Maximum",
    "Profit": "Total",
    "SetupTime": "Mean",
    "Throughput": "Total",
    "Utilisation": "Mean",
    "WorkingTime": "Mean",
}


def from_restrictions(classes: Classes) -> Iterator[DerivedConstraint]:
    """``RushOrder SubClassOf flowTime only xsd:decimal[<= 900]`` bounds every rush order."""
    ontology = classes.ontology
    for fact in ontology.stated():
        owner, predicate, node = fact
        if predicate in (RDFS.subClassOf, RDF.type) and isinstance(node, BlankNode):
            whole = owl.expression(ontology, node)
            for part in owl.conjuncts(whole):
                if about := bounded_measure(part):
                    yield from _of_restriction(classes, owner, about, part, fact)


def _changes(name: str) -> bool:
    return bool(name) and not (name in PROPERTIES and PROPERTIES[name].fixed)


def _of_restriction(
    classes: Classes, owner: Term, about: str, part: owl.Expression, fact: Triple
) -> Iterator[DerivedConstraint]:
    ontology = classes.ontology
    at_most_zero = owl.Datatype(XSD.decimal, (("maxInclusive", literal(0)),))
    allowed = part.filler if isinstance(part, owl.Some | owl.Only) else at_most_zero
    label = local_name(owner) if isinstance(owner, NamedNode) else "class"
    with classes.compiling(owner):
        test = classes.compiler.member(allowed, Number(Read(about)))
    said = f"A restriction on {label} allows only {formula_text(test)}."
    scopes = _scopes(classes, owner, about)
    with blaming(ontology, owner):
        for bound in operands("and", test) if test != TRUE else ():
            for scope in scopes:
                constraint = _constraint(classes, scope, negation(bound), f"{label}-{about}")
                yield DerivedConstraint(constraint, Grounds((said,), owner, (fact,)))


def _scopes(classes: Classes, owner: Term, about: str) -> list[Measure]:
    """A measure for the orders of a class, or one for each of its machines."""
    measure = _measure(about)
    if MEASURABLE[about].over == "machines":
        scopes = [replace(measure, machines=(name,)) for name in classes.machines(owner)]
    elif cls := classes.defined(owner, "shop", "order"):
        with blaming(classes.ontology, owner):
            key = "during" if cls.of == "shop" else "applies_to"
            scopes = [measure if cls.test == TRUE else replace(measure, **{key: cls})]  # type: ignore[arg-type]
    else:
        scopes = []
    if not scopes:
        classes.ontology.note(
            f"a restriction on {classes.ontology.show(owner)} gives no constraint, as nothing that "
            f"has {about} can be in it.",
            "To recognise members by it, state it under Equivalent To.",
            owner,
        )
    return scopes


def _measure(about: str) -> Measure:
    statistics = MEASURABLE[about].statistics
    return Measure(about, _AT_THE_END.get(about, "Maximum" if "Maximum" in statistics else "Total"))


def from_forbidden(classes: Classes) -> Iterator[DerivedConstraint]:
    """Turn each definition or SWRL rule of ``oarf:Forbidden`` into a constraint.

    One part of its test becomes the bound, and the rest says which orders or times it covers.
    """
    names = classes.names
    members: list[Value] = [TheOrder(), *map(Named, (names.shop_node, *names.machines))]
    for cls, member in product((OARF.Forbidden, OWL.Nothing), members):
        with classes.compiling(cls):
            ways = [*classes.compiler.ways_in(cls, member)]
        for way, test in ways:
            if isinstance(way, SwrlRule):
                yield from _forbidden(classes, test, "A SWRL rule", way.node)
            elif isinstance(way, owl.Named):
                fact = (way.iri, RDFS.subClassOf, cls)
                yield from _forbidden(classes, test, "A class", way.iri, fact)
            else:
                yield from _forbidden(classes, test, "A class", cls)


def from_other_axioms(classes: Classes) -> Iterator[DerivedConstraint]:
    """``RushOrder DisjointWith LongWait`` forbids an order to be both. Only a bound is enforced."""
    for one in prohibitions(classes):
        subject, predicate, value = fact = one.axiom.triple
        is_pair = predicate == OWL.disjointWith
        node = min(subject, value, key=str) if is_pair else subject
        try:
            constraint = _forbidding(classes, one.test, _name(node))
        except OarfError:
            raise refusal(one.axiom, f"that {formula_text(one.test)}") from None
        reason = f"{'A disjointness' if is_pair else 'An axiom'} forbids {formula_text(one.test)}."
        yield DerivedConstraint(constraint, Grounds((reason,), node, (fact,)))


def _name(node: Term) -> str:
    return local_name(node) if isinstance(node, NamedNode) else "Forbidden"


def _forbidden(
    classes: Classes, test: Formula, origin: str, node: Term, *facts: Triple
) -> Iterator[DerivedConstraint]:
    for case in operands("or", test) if test != FALSE else ():
        with blaming(classes.ontology, node):
            constraint = _forbidding(classes, case, _name(node))
        yield DerivedConstraint(
            constraint, Grounds((f"{origin} forbids {formula_text(case)}.",), node, facts)
        )


def _forbidding(classes: Classes, case: Formula, name: str) -> Constraint:
    parts = operands("and", case)
    bounds = [part for part in parts if _bounded(part)]
    if len(bounds) != 1:
        raise OarfError(
            f"it forbids {formula_text(case)}, which gives no constraint. {NOT_ENFORCED}",
            f"{REMEDY} Or compare exactly one measured property with a number. Measured are: "
            f"{', '.join(MEASURABLE)}.",
        )
    (read,) = (leaf for leaf in leaves(bounds[0]) if isinstance(leaf, Read))
    measure = replace(_measure(read.name), machines=(read.at,) if read.at else ())
    scope = narrowed(classes.shop, measure, all_of(part for part in parts if part != bounds[0]))
    return _constraint(classes, scope, bounds[0], name)


def _bounded(test: Formula) -> tuple[str, float] | None:
    """The sign and the number of a test such as ``FlowTime > 900``, on a measured property."""
    match test:
        case Apply(sign, (float(bound), Read() as reading)) if sign in _MIRRORED:
            return _bounded(Apply(_MIRRORED[sign], reading, bound))
        case Apply(sign, (Read(about), float(bound))) if sign in _MIRRORED:
            return (sign, bound) if about in MEASURABLE and _changes(about) else None
    return None


def _constraint(classes: Classes, measure: Measure, breach: Formula, name: str) -> Constraint:
    """The constraint that the test ``breach`` never holds."""
    if (found := _bounded(breach)) is None:
        raise OarfError(f"{formula_text(negation(breach))} is not a bound with <, ≤, > or ≥.")
    sign, bound = found
    if sign.startswith("<") and measure.about not in _AT_THE_END:
        raise OarfError(
            f"it puts a floor under every value of {measure.about}, but a run has no minimum.",
            "State an oarf:Limit with oarf:atLeast on the mean.",
        )
    meaningful(classes.shop, measure)
    return Constraint(measure, "at most" if sign.startswith(">") else "at least", bound, name=name)
