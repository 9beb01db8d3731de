"""Bounds that are stated as OWL: class restrictions, and whatever is ``oarf:Forbidden``."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from oarf.reasoning.classes.values import Named, Number
from oarf.reasoning.derivation.measures import blaming, meaningful, narrowed
from oarf.reasoning.derivation.own_bounds import own_bound
from oarf.reasoning.derivation.results import DerivedConstraint, Grounds
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.swrl import SwrlRule
from oarf.reasoning.prohibitions import Prohibitions
from oarf.reasoning.prohibitions.demands import (
    bounded_measure,
)
from oarf.reasoning.prohibitions.sources import (
    Source,
    source_of_axiom,
    source_of_fact,
    source_of_way,
)
from oarf.sim.errors import OarfError
from oarf.sim.formulas import (
    Apply,
    Formula,
    Read,
    leaves,
    names_read,
)
from oarf.sim.hard_rule_scope import is_about_a_place
from oarf.sim.objective import MEASURABLE, Constraint, Measure, Statistic
from oarf.sim.properties import PROPERTIES, subject_of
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


@dataclass(frozen=True)
class Forbidden:
    """A ``test`` that must never hold. For ``involving``, see ``Prohibition``."""

    test: Formula
    involving: Formula | None
    source: Source
    grounds: Grounds


def from_forbidden(classes: Classes) -> Iterator[DerivedConstraint]:
    """The constraints among all that is forbidden. The rest are hard rules."""
    is_domain = classes.names.is_domain
    cases = forbidden_cases(classes, Prohibitions(classes))
    for case in (*cases, *(_of_features(classes) if is_domain else ())):
        if constraint := as_constraint(classes, case):
            yield constraint
        elif is_domain:
            cause = f"{case.source} forbids that {formula_text(case.test)}, but only a shop has "
            remedy = "State an oarf:Limit, or a belief during that situation."
            raise OarfError(f"{cause}choices to rule out.", remedy, case.source.place)


def forbidden_cases(classes: Classes, finder: Prohibitions) -> Iterator[Forbidden]:
    """Each way into ``oarf:Forbidden``, and each case that another axiom rules out."""
    for cls in (OARF.Forbidden, OWL.Nothing):
        probe = finder.probe([cls])
        for member in finder.measured:
            with classes.compiling(cls):
                probe.steps = 0
                ways = [pair for pair in probe.ways_in(cls, member) if pair[1] != FALSE]
            for way, test in ways:
                source = source_of_way(classes.ontology, way, cls)
                for case in operands("or", test):
                    yield Forbidden(case, probe.involving(member), source, _of_way(way, cls, case))
    for one in finder.of_axioms():
        subject, predicate, value = fact = one.axiom.triple
        is_pair = predicate == OWL.disjointWith
        node = min(subject, value, key=str) if is_pair else subject
        reason = f"{'A disjointness' if is_pair else 'An axiom'} forbids {formula_text(one.test)}."
        grounds = Grounds((reason,), node, (fact,))
        yield Forbidden(one.test, one.involving, source_of_axiom(one.axiom), grounds)


def _of_features(classes: Classes) -> Iterator[Forbidden]:
    """The observed values of a domain that a restriction or a disjointness rules out."""
    ontology, member = classes.ontology, classes.compiler.member
    for fact in ontology.stated():
        owner, link, other = fact
        is_demand = link in (RDFS.subClassOf, RDF.type) and isinstance(other, BlankNode)
        for whole in classes.names.wholes if is_demand or link == OWL.disjointWith else ():
            scope = owl.OneOf((owner,)) if link == RDF.type else owl.expression(ontology, owner)
            with classes.compiling(owner):
                if (within := member(scope, Named(whole))) == FALSE:
                    continue
                holds = member(owl.expression(ontology, other), Named(whole))
            parts = operands("and", holds)
            for breach in map(negation, parts) if is_demand else [holds]:
                if leaves(test := all_of([within, breach])):
                    grounds = Grounds((f"An axiom forbids {formula_text(test)}.",), owner, (fact,))
                    yield Forbidden(test, None, source_of_fact(ontology, fact), grounds)


def _of_way(way: SwrlRule | owl.Expression, cls: NamedNode, case: Formula) -> Grounds:
    if isinstance(way, SwrlRule):
        return Grounds((f"A SWRL rule forbids {formula_text(case)}.",), way.node)
    reasons = (f"A class forbids {formula_text(case)}.",)
    if isinstance(way, owl.Named):
        return Grounds(reasons, way.iri, ((way.iri, RDFS.subClassOf, cls),))
    return Grounds(reasons, cls)


def as_constraint(classes: Classes, case: Forbidden) -> DerivedConstraint | None:
    """One part of a test becomes the bound, and the rest says which orders or times it covers.

    A test with no such part, or one that names where a step is done, is about a choice instead.
    """
    bounds = [part for part in operands("and", case.test) if _bounded(part)]
    if len(bounds) > 1 or is_about_a_place(case.test):
        return None
    node = case.grounds.source or OARF.Forbidden
    name = local_name(node) if isinstance(node, NamedNode) else "Forbidden"
    if not bounds:
        with blaming(classes.ontology, node):
            own = own_bound(classes, case.test, name)
        return DerivedConstraint(own, case.grounds) if own else None
    (about,) = names_read(bounds[0])
    is_of_a_part = any(subject_of(leaf) != "machine" for leaf in leaves(case.involving or TRUE))
    if is_of_a_part and MEASURABLE[about].over != "orders":
        return None
    try:
        with blaming(classes.ontology, node):
            return DerivedConstraint(_forbidding(classes, case.test, bounds, name), case.grounds)
    except OarfError:
        if MEASURABLE[about].over == "orders":
            raise
        return None


def _forbidding(classes: Classes, case: Formula, bounds: list[Formula], name: str) -> Constraint:
    parts = operands("and", case)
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
