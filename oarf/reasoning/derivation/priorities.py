"""Stages 1 and 2: what each kind of decision observes, and which properties matter most."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, SSN, Term, local_name
from oarf.ontologies.vocabulary import observables
from oarf.reasoning.derivation.beliefs import Belief
from oarf.reasoning.derivation.results import Contribution, Priority, Schema
from oarf.reasoning.names import Names
from oarf.sim.decisions import Decision
from oarf.sim.events import Outage
from oarf.sim.formulas import Apply, names_read
from oarf.sim.formulas.tree import walk
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics

# A link passes on half of a belief's importance: one degree less, by the default numbers.
PASSED_ON = 0.5
_LINKS: dict[NamedNode, int] = {OARF.increases: 1, OARF.decreases: -1}


def schemas(names: Names, beliefs: list[Belief]) -> list[Schema]:
    if names.is_domain:
        classes = dict.fromkeys(cls for belief in beliefs for cls in belief.classes)
        return [Schema(None, _by_feature(names), tuple(classes))]
    return [_schema(names, beliefs, kind) for kind in shop_statistics(names.shop).decisions]


def _by_feature(names: Names) -> dict[str, tuple[str, ...]]:
    concepts = defaultdict(list)
    for term, name in names.own.names.items():
        owners = names.ontology.subjects(SSN.hasProperty, term)
        for owner in map(local_name, owners) if owners else ["environment"]:
            concepts[owner].append(name)
    return {name: tuple(found) for name, found in concepts.items()}


def _schema(names: Names, beliefs: list[Belief], kind: Decision) -> Schema:
    concepts = defaultdict(list)
    for one in names.shop.properties.values():
        if kind in one.decisions:
            concepts[one.of.title()].append(one.name)
    if "Order" in concepts:
        concepts["Order"] += sorted(names.attributes)
    heeded = (belief for belief in beliefs if belief.decision in (None, kind))
    classes = dict.fromkeys(cls for belief in heeded for cls in belief.classes)
    return Schema(kind, {name: tuple(found) for name, found in concepts.items()}, tuple(classes))


def priorities(names: Names, beliefs: list[Belief]) -> list[Priority]:
    """Each property that a belief reaches, with the highest priority first."""
    reached = defaultdict(list)
    for belief in beliefs:
        for term, contribution in _contributions(names, belief).items():
            reached[term].append(contribution)
    found = [
        Priority(_name(names, term), sum(part.amount for part in parts), tuple(parts), term)
        for term, parts in reached.items()
    ]
    return sorted(found, key=lambda one: (-one.priority, one.about))


def _contributions(names: Names, belief: Belief) -> dict[Term, Contribution]:
    """A belief counts once for each property, by the shortest way there."""
    stated = Contribution(belief.name, belief.sign, belief.highest, source=belief.node)
    found = {_canonical(names, belief.about): stated}
    for name, how in _read_by(names, belief):
        watched = replace(stated, sign=0, amount=stated.amount * PASSED_ON, how=how)
        found.setdefault(names.property_node(name), watched)
    waiting = deque([_canonical(names, belief.about)] if belief.sign else [])
    while waiting:
        effect = waiting.popleft()
        for cause, link in _causes(names, effect):
            if cause not in found:
                here = found[effect]
                step = f"{local_name(link)} {_name(names, effect)}"
                how = f"{step}, which {here.how}" if here.how and here.how.count(",") < 5 else step
                sign, amount = here.sign * _LINKS[link], here.amount * PASSED_ON
                found[cause] = replace(stated, sign=sign, amount=amount, how=how)
                waiting.append(cause)
    return found


def _read_by(names: Names, belief: Belief) -> Iterator[tuple[str, str]]:
    """Yield the properties that decide to whom and when a belief applies."""
    if belief.measure and belief.measure.weighted_by:
        yield belief.measure.weighted_by, "weighs its orders"
    if belief.measure and (formula := belief.measure.formula) is not None:
        how = f"is part of {belief.measure.about}"
        parts = (node.name for node in walk(formula) if isinstance(node, Apply))
        own = filter(names.is_own, parts)
        yield from ((name, how) for name in sorted({*own, *names_read(formula)}))
    for cls in belief.classes:
        yield from ((name, f"defines {cls.name}") for name in names_read(cls.test))
    for degree in belief.raised:
        yield from ((name, "raises its importance") for name in names_read(degree.test))


def _causes(names: Names, effect: Term) -> list[tuple[Term, NamedNode]]:
    """The properties that bear on one. A built-in link counts only where the shop has its cause."""
    ontology = names.ontology
    absent = {*observables()} if names.is_domain else _absent(names.shop)
    return [
        (_canonical(names, cause), link)
        for link in _LINKS
        for cause in ontology.subjects(link, effect)
        if names.property(cause) not in absent
        or not getattr(ontology.document((cause, link, effect)), "built_in", False)
    ]


def _absent(shop: Shop) -> set[str]:
    """The properties that are always 0 in a shop, or that none of its decisions can read."""
    kinds, machines = {*shop_statistics(shop).decisions}, shop.machines + shop.second_resources
    can_fail = any(m.time_between_failures for m in machines) or any(
        isinstance(event, Outage) for event in shop.events
    )
    needs = {
        "SetupTime": any(machine.setups for machine in machines),
        "TripTime": bool(shop.travel),
        "IsDown": can_fail,
        "TimeUntilBack": can_fail or any(machine.calendar for machine in machines),
    }
    unread = {name for name, one in PROPERTIES.items() if not kinds & {*one.decisions}}
    return unread | {name for name, is_there in needs.items() if not is_there}


def _canonical(names: Names, term: Term) -> Term:
    name = names.property(term)
    return names.property_node(name) if name else term


def _name(names: Names, term: Term) -> str:
    return names.property(term) or local_name(term)
