"""Reads the measure that a belief, a limit or a stored term speaks of, and checks its meaning."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, SWRL, Term, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of
from oarf.reasoning.classes.catalogue import Kind
from oarf.reasoning.classes.generated import generated_class
from oarf.reasoning.inference.swrl import swrl_rule
from oarf.reasoning.names import one_of, our_value
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.formulas import (
    Formula,
    Is,
    leaves,
)
from oarf.sim.objective import MEASURABLE, Measure, Statistic
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import Shop
from oarf.sim.visibility import changing, is_about_shop, unreadable
from oarf.sim.wording import formula_text

MEASURE_PARTS = "about statistic weightedBy appliesTo during atMachine"
WEIGHTS = ("OrderWeight", "OrderQuantity")
OF_A_MARKET = ("Stock", "LostSales", "Overstock")


@contextmanager
def blaming(graph: Ontology, node: Term) -> Iterator[None]:
    """Add a node's file, line and name to any error that the block raises."""
    try:
        yield
    except OarfError as error:
        name = graph.show(node)
        if graph.is_a(node, SWRL.Imp):
            name = f"the SWRL rule {swrl_rule(graph, node).name!r}"
        raise error.at(graph.place(node), f"{name}:") from None


def read_measure(classes: Classes, graph: Ontology, node: Term) -> Measure:
    """``graph`` holds the node: it is the shop's ontology, or a file that oarf wrote."""
    names = classes.names
    about = _measurable(classes, graph, node)
    default = "Mean" if "Mean" in MEASURABLE[about].statistics else "Total"
    statistic = one_of(graph, node, OARF.statistic, ["Mean", "Total", "Maximum"]) or default
    weight = (
        names.readable(graph, node, OARF.weightedBy) if graph.held(node, OARF.weightedBy) else ""
    )
    applies_to, machines = None, names.machines_at(graph, node)
    scope = graph.value(node, OARF.appliesTo)
    if scope not in (None, OARF.Shop, names.shop_node):
        if MEASURABLE[about].over == "machines":
            machines = _machines(classes, graph, node, machines)
        else:
            applies_to = class_at(classes, graph, node, OARF.appliesTo, "order")
    during = class_at(classes, graph, node, OARF.during, "shop")
    with blaming(graph, node):
        measure = Measure(
            about,
            cast(Statistic, statistic),
            weight,
            _unless_all(applies_to),
            _unless_all(during),
            machines,
        )
        return meaningful(classes.shop, measure)


def _unless_all(cls: DefinedClass | None) -> DefinedClass | None:
    return None if cls is None or cls.test == TRUE else cls


def _measurable(classes: Classes, graph: Ontology, node: Term) -> str:
    if (term := our_value(graph, node, OARF.about)) is None:
        raise graph.error(node, f"{graph.show(node)} needs oarf:about, such as oarf:Tardiness.")
    name = classes.names.property(term)
    if name in MEASURABLE:
        return name
    classes.names.refuse_own(graph, node, OARF.about, "is about")
    hint = did_you_mean(local_name(term), MEASURABLE)
    if name in classes.names.attributes:
        hint = " To make some orders count for more, give it as oarf:weightedBy instead."
    elif name:
        hint = " A NeutralBelief about it would raise its priority as an input of rules."
    message = f"{graph.show(node)} is about {graph.show(term)}, of which a run has no measure."
    raise graph.error(node, f"{message}{hint} Measured are: {', '.join(MEASURABLE)}.", OARF.about)


def _machines(
    classes: Classes, graph: Ontology, node: Term, at: tuple[str, ...]
) -> tuple[str, ...]:
    scope = graph.values(node, OARF.appliesTo)[0]
    found = tuple(name for name in classes.machines(scope) if name in at or not at)
    if not found:
        message = (
            f"{graph.show(node)} is measured over machines, but no machine is in "
            f"{graph.show(scope)}. Give a class of machines, a group or a machine."
        )
        raise graph.error(node, message, OARF.appliesTo)
    return () if {*found} == {machine.name for machine in classes.shop.machines} else found


def class_at(
    classes: Classes, graph: Ontology, node: Term, predicate: Term, *kinds: Kind
) -> DefinedClass | None:
    """The class that is a node's value of ``predicate``, compiled; None if there is no value."""
    if (term := graph.value(node, predicate)) is None:  # type: ignore[arg-type]
        return None
    if graph.held(term, OARF.holdsWhen):
        return generated_class(classes.names, graph, term)
    if found := classes.defined(term, *kinds):
        _note_unknown_texts(classes, term, found)
        return found
    cause = _why_empty(classes, term, kinds)
    message = f"{graph.show(node)} has {graph.show(predicate)} {graph.show(term)}, but {cause}"
    raise graph.error(node, message, predicate)


def _note_unknown_texts(classes: Classes, term: Term, cls: DefinedClass) -> None:
    """Warn of a class that asks for "Gold" where orders say "gold", as it would be empty."""
    names, ontology = classes.names, classes.ontology
    for leaf in leaves(cls.test):
        match leaf:
            case Is(attribute, text) if attribute in names.attributes:
                if text and text not in (known := names.texts_of(attribute)):
                    ontology.note(
                        f"{cls.name} asks for the {attribute} {text!r}, which no order has.",
                        did_you_mean(text, known),
                        term,
                    )


def _why_empty(classes: Classes, term: Term, kinds: tuple[Kind, ...]) -> str:
    ontology = classes.ontology
    if term not in ontology.forward:
        hint = did_you_mean(local_name(term), map(local_name, ontology.instances(OWL.Class)))
        return f"the shop's own file does not define that class.{hint}"
    if kinds == ("order",) and classes.test(term, "shop") == FALSE != classes.test(term, "machine"):
        return (
            "that holds machines, and this is measured over orders. For the orders that are at "
            f"them, define a class as: Order and atMachine some {local_name(term)}"
        )
    return (
        f"no {' or '.join(kinds)} can ever be in it. Define it with Equivalent To or a SWRL rule. "
        "A class of orders goes with oarf:appliesTo, and a class of shops with oarf:during."
    )


def meaningful(shop: Shop, measure: Measure) -> Measure:
    """Return the measure, unless it has no meaning in this shop."""
    cls, weight = measure.applies_to, measure.weighted_by
    if (
        measure.is_maximum
        and measure.about != "WorkInProgress"
        and cls
        and (moving := changing(cls.test))
    ):
        raise OarfError(
            f"a maximum over {cls.name} has no meaning, as orders enter and leave that class while "
            f"they are in the shop (it reads {formula_text(moving[0])}).",
            "Use a Mean or a Total, or a class that is fixed at release.",
        )
    if cls and (unknown := unreadable(cls.test, Decision.RELEASE)):
        raise OarfError(
            f"{cls.name} reads {formula_text(unknown[0])}, which is known only at the moment of a "
            "decision, whereas a cost accrues all the time. Such a class can only split a rule."
        )
    if weight in PROPERTIES and weight not in WEIGHTS:
        raise OarfError(
            f"{weight} cannot weigh orders.",
            f"Use {', '.join(WEIGHTS)} or an attribute of your own.",
        )
    is_mean = measure.statistic == "Mean" and not measure.is_maximum
    if shop.market and is_mean and MEASURABLE[measure.about].over == "orders":
        raise OarfError(
            f"a mean of {measure.about} has no meaning in a shop that makes to stock, where the "
            "rule decides how many orders there are.",
            "Use a Total.",
        )
    if not shop.market and measure.about in OF_A_MARKET:
        raise OarfError(f"the shop has no {measure.about}, as it has no oarf:Market", "add one.")
    return measure


def narrowed(shop: Shop, measure: Measure, test: Formula) -> Measure:
    """The measure, for only the orders or the times for which a test holds as well."""
    if test == TRUE:
        return measure
    is_situation = bool(leaves(test)) and is_about_shop(test)
    old = measure.during if is_situation else measure.applies_to
    name = formula_text(test) if old is None else f"{old.name} and {formula_text(test)}"
    both = all_of([test, old.test if old else TRUE])
    cls = (
        old
        if old and both == old.test
        else DefinedClass(name, "shop" if is_situation else "order", both)
    )
    changed = replace(measure, during=cls) if is_situation else replace(measure, applies_to=cls)
    return meaningful(shop, changed)
