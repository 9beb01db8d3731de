"""Reads the beliefs of a shop, stated or given by inference, and refuses those that clash."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, RDF, Term, Triple, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import TRUE, all_of
from oarf.reasoning.classes.catalogue import Kind
from oarf.reasoning.classes.values import Named
from oarf.reasoning.derivation.claims import SIGNS, Claim, claims
from oarf.reasoning.derivation.measures import MEASURE_PARTS, class_at, read_measure
from oarf.reasoning.derivation.misplaced import refuse_misplaced
from oarf.reasoning.names import decision_of, our_values, refuse_others
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, Place, did_you_mean
from oarf.sim.formulas import Formula
from oarf.sim.objective import Measure
from oarf.sim.shop_statistics import shop_statistics

DEGREES = {"Lowest": 1.0, "Low": 2.0, "Middle": 4.0, "High": 8.0, "Highest": 16.0}
_OF_A_PROPERTY = "hasBelief formula scale increases decreases neverExceeds"
SIGN_WORDS = {1: "positive", -1: "negative", 0: "neutral"}


@dataclass(frozen=True)
class Degree:
    """A degree of importance. It applies while ``test``, the body of a SWRL rule, holds."""

    name: str
    amount: float
    test: Formula = TRUE


@dataclass(frozen=True)
class Belief:
    """A belief as read from the ontology. With no ``measure`` it affects priorities, not rewards.

    ``raised`` holds the higher importances that SWRL rules give it under some condition.
    """

    name: str
    sign: int
    about: Term
    importance: Degree | None
    raised: tuple[Degree, ...]
    measure: Measure | None
    classes: tuple[DefinedClass, ...]
    decision: Decision | None
    cost_per_unit: float | None
    node: Term = field(repr=False)
    facts: tuple[Triple, ...] = field(repr=False)
    in_force: Formula = field(default=TRUE, repr=False)  # when a rule gives it its sign
    scale: float | None = field(default=None, repr=False)  # as stated on its property

    @property
    def highest(self) -> float:
        """The highest importance that it can have. A cost with no importance counts once."""
        degrees = (self.importance, *self.raised)
        return max((degree.amount for degree in degrees if degree), default=1.0)


def degrees(ontology: Ontology) -> dict[Term, Degree]:
    """Every degree of importance in a shop, from the lowest to the highest."""
    amounts: dict[Term, float] = {OARF[name]: amount for name, amount in DEGREES.items()}
    for term, _ in ontology.pairs(OARF.standsFor):
        amounts[term] = ontology.number(term, OARF.standsFor) or 0.0
    return {t: Degree(local_name(t), amounts[t]) for t in sorted(amounts, key=amounts.__getitem__)}


def read_beliefs(classes: Classes) -> list[Belief]:
    ontology = classes.ontology
    found = claims(classes)
    refuse_misplaced(ontology, {claim.node for claim in found})
    beliefs = [_belief(classes, claim) for claim in found]
    beliefs.sort(key=lambda belief: (belief.name, repr(belief)))
    _refuse_opposites(ontology, beliefs)
    if not any(belief.measure and belief.decision is None for belief in beliefs):
        raise _nothing_to_judge_by(ontology, beliefs)
    names = distinct(belief.name for belief in beliefs)
    return [replace(belief, name=name) for belief, name in zip(beliefs, names, strict=True)]


def distinct(names: Iterable[str]) -> list[str]:
    """Make names unique by numbering the repeats: ``late``, ``late-2``."""
    found: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for stem in names:
        name = stem
        while name in found:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}-{repeats[stem]}"
        found[name] = None
    return list(found)


def facts_about(ontology: Ontology, node: Term, *kinds: Term) -> tuple[Triple, ...]:
    """The statements that define a belief or a limit."""
    return tuple(
        (subject, predicate, value)
        for subject, predicate, value in ontology.about(node)
        if predicate in OARF or (predicate == RDF.type and value in kinds)
    )


def _belief(classes: Classes, claim: Claim) -> Belief:
    ontology, (node, about, sign, *_) = classes.ontology, claim
    parts = f"{MEASURE_PARTS} importance forDecision costPerUnit"
    is_property = classes.names.property(node) is not None
    refuse_others(ontology, node, "a belief", parts + f" {_OF_A_PROPERTY}" * is_property)
    measure = _measure(classes, claim)
    importance, raised = _importances(classes, node)
    cost = ontology.number(node, OARF.costPerUnit)
    if importance is None and not raised and cost is None:
        remedy = f"Give it one of {', '.join(DEGREES)}, or an oarf:costPerUnit."
        raise ontology.error(node, f"{ontology.show(node)} has no oarf:importance. {remedy}")
    if claim.test != TRUE:
        always = importance or (Degree("stated", 1.0) if cost and not raised else None)
        given = filter(None, (always, *raised))
        importance = None
        raised = tuple(replace(one, test=all_of([one.test, claim.test])) for one in given)
    scopes = (measure.applies_to, measure.during) if measure else _scopes(classes, node)
    unnamed = SIGN_WORDS[sign] + local_name(about)
    return Belief(
        name=local_name(node) if isinstance(node, NamedNode) else unnamed,
        sign=sign,
        about=about,
        importance=importance,
        raised=raised,
        measure=measure,
        classes=tuple(scope for scope in scopes if scope),
        decision=_decision(classes, node),
        cost_per_unit=cost,
        node=node,
        facts=(*facts_about(ontology, node, *SIGNS), *_signed(ontology, about)),
        in_force=claim.test,
        scale=_stated_scale(classes, about),
    )


def _stated_scale(classes: Classes, about: Term) -> float | None:
    names, ontology = classes.names, classes.ontology
    name = names.property(about) or ""
    holders = [about, *([names.property_node(name)] if name else [])]
    holder = next((one for one in holders if ontology.held(one, OARF.scale)), None)
    if holder is None:
        return None
    if not (names.is_own(name) or names.is_domain):
        cause = f"{ontology.show(holder)} has an oarf:scale, but the model gives its scale."
        raise ontology.error(holder, cause, OARF.scale, remedy="Use oarf:costPerUnit instead.")
    if not 0 < (scale := ontology.number(holder, OARF.scale) or 0.0) < math.inf:
        raise ontology.error(holder, "oarf:scale takes a number above 0.", OARF.scale)
    return scale


def _signed(ontology: Ontology, about: Term) -> list[Triple]:
    return [fact for fact in ontology.about(about) if fact[1] == OARF.hasBelief]


def _measure(classes: Classes, claim: Claim) -> Measure | None:
    node, about, sign, _, scope = claim
    ontology, name = classes.ontology, classes.names.property(about)
    said = f"{ontology.show(node)} is about {ontology.show(about)}"
    is_cause = ontology.held(about, OARF.increases) or ontology.held(about, OARF.decreases)
    has_causes = ontology.holders(OARF.increases, about) or ontology.holders(OARF.decreases, about)
    if sign == 0 and (name or is_cause or has_causes):
        return None
    if name is None and has_causes:
        ontology.note(
            f"{said}, which no run measures. It adds to the priorities of the properties linked "
            "to that, and not to the reward."
        )
        return None
    measure = read_measure(classes, ontology, node, about, scope)
    is_dated = measure.needs_due_dates and not classes.names.is_domain
    if is_dated and not shop_statistics(classes.shop).has_due_dates:
        ontology.note(
            f"{said}, but no order has a due date, so it tells no rule from another.",
            remedy="Give the products an oarf:dueFactor, or the order table a column due.",
        )
    return measure


def _scopes(classes: Classes, node: Term) -> tuple[DefinedClass | None, ...]:
    kinds: tuple[Kind, ...] = ("shop",) if classes.names.is_domain else ("order", "machine", "shop")
    return (
        class_at(classes, classes.ontology, node, OARF.appliesTo, *kinds),
        class_at(classes, classes.ontology, node, OARF.during, "shop"),
    )


def _importances(classes: Classes, node: Term) -> tuple[Degree | None, tuple[Degree, ...]]:
    """The highest importance that always applies, and the higher ones that sometimes do."""
    ontology = classes.ontology
    known = degrees(ontology)

    def degree(term: object) -> Degree:
        if term not in known:
            name = local_name(term) if isinstance(term, NamedNode) else str(term)
            message = (
                f"{ontology.show(node)} has the importance {name}, which stands for no number."
                f"{did_you_mean(name, DEGREES)} Use one of {', '.join(DEGREES)}, or give it "
                "an oarf:standsFor."
            )
            raise ontology.error(node, message, OARF.importance)
        return known[term]  # type: ignore[index]

    found = [degree(term) for term in our_values(ontology, node, OARF.importance)]
    for one in classes.conclusions(node, OARF.importance):
        term = one.value.node if isinstance(one.value, Named) else one.value
        found.append(replace(degree(term), test=one.test))
    found.sort(key=lambda one: (one.amount, repr(one)))
    always = next((one for one in reversed(found) if one.test == TRUE), None)
    return always, tuple(one for one in found if one.amount > (always.amount if always else 0))


def _decision(classes: Classes, node: Term) -> Decision | None:
    ontology = classes.ontology
    if (decision := decision_of(ontology, node, OARF.forDecision)) is None:
        return None
    if classes.names.is_domain:
        cause = f"{ontology.show(node)} has an oarf:forDecision, but only a shop has decisions"
        raise ontology.error(node, cause, OARF.forDecision, remedy="remove it.")
    if decision not in (present := shop_statistics(classes.shop).decisions):
        message = (
            f"{ontology.show(node)} is for the decision of {decision.question}, which this shop "
            f"never makes. It has: {', '.join(kind.term for kind in present)}."
        )
        raise ontology.error(node, message, OARF.forDecision)
    return decision


def _refuse_opposites(ontology: Ontology, beliefs: list[Belief]) -> None:
    first: dict[object, Belief] = {}
    for belief in (one for one in beliefs if one.sign):
        measure = belief.measure
        subject = (measure.about, measure.machines) if measure else belief.about
        scopes = frozenset((scope.of, scope.test) for scope in belief.classes)
        other = first.setdefault((subject, scopes, belief.decision, belief.in_force), belief)
        if other.sign != belief.sign:
            message = (
                f"{ontology.show(belief.node)} is a {SIGN_WORDS[belief.sign]} belief about "
                f"{ontology.show(belief.about)}, and {ontology.show(other.node)} "
                f"({ontology.place(other.node)}) is a {SIGN_WORDS[other.sign]} one, for the same "
                "class, situation and decision. Remove one, or set them apart with "
                "oarf:appliesTo, oarf:during or oarf:forDecision."
            )
            raise ontology.error(belief.node, message)


def _nothing_to_judge_by(ontology: Ontology, beliefs: list[Belief]) -> OarfError:
    listed = ", ".join(ontology.show(belief.node) for belief in beliefs)
    found = (
        f"each belief ({listed}) is neutral, for one kind of decision, or about nothing measured"
        if beliefs
        else "the shop has no belief"
    )
    return OarfError(
        f"{found}, so nothing says which rule is better.",
        "Add one, such as:\n  :lateOrdersCost a oarf:NegativeBelief ; oarf:about oarf:Tardiness ; "
        "oarf:importance oarf:High .",
        Place(str(ontology.path)),
    )
