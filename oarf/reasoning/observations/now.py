"""Reads a plant's observations, and says which situations hold by the latest of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import parse_file
from oarf.ontologies.terms import OARF, SOSA, Term, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.classes.algebra import simplified
from oarf.reasoning.derivation.results import Derivation, Reward, reward_for
from oarf.reasoning.names import OBSERVED, Names
from oarf.reasoning.observations.results import result_of
from oarf.sim.classes import DefinedClass
from oarf.sim.clock import DAY, Clock, zone_named
from oarf.sim.errors import OarfError, Place, did_you_mean
from oarf.sim.formulas import (
    Leaf,
    Read,
    Sensed,
    leaves,
)
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import Shop
from oarf.sim.wording import formula_text

_UNDATED = datetime.min.replace(tzinfo=UTC)

Reading = tuple[datetime, float]


@dataclass(frozen=True)
class Situation:
    """``holds`` is None if that depends on what is ``missing`` from the observations."""

    name: str
    holds: bool | None
    readings: dict[str, float]  # the observed values that it reads
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Observed:
    """The shop at its latest observation. A situation that cannot be told is taken not to hold."""

    time: datetime | None  # of the latest observation
    situations: tuple[Situation, ...]
    rewards: list[Reward]  # for the situations that hold

    @property
    def holding(self) -> list[str]:
        return [one.name for one in self.situations if one.holds]


def observe(classes: Classes, derived: Derivation, path: Path) -> Observed:
    graph = Ontology([parse_file(path)], classes.shop.time_unit)
    latest, time = _latest(classes.names, graph)
    known = {leaf: value for leaf, (_, value) in latest.items()} | _machines_down(classes, latest)
    known = _on_the_wall(time, classes.shop) | known
    defined = dict.fromkeys([*classes.situations(), *derived.situations])
    situations = {cls: _situation(cls, known) for cls in defined}
    holding = [cls for cls, one in situations.items() if one.holds]
    rewards = [reward_for(derived.objective, one.decides, holding) for one in derived.schemas]
    return Observed(None if time == _UNDATED else time, tuple(situations.values()), rewards)


def _on_the_wall(time: datetime, shop: Shop) -> dict[Leaf, float]:
    if time == _UNDATED:
        return {}
    clock = replace(Clock.of(shop), start=Clock.of(shop).on_wall(time))
    days, seconds = divmod(clock.seconds_into_week, DAY)
    return {Read("TimeOfDay"): clock.in_units(seconds), Read("DayOfWeek"): days + 1}


def _situation(cls: DefinedClass, known: dict[Leaf, float]) -> Situation:
    left = simplified(cls.test, known)
    return Situation(
        name=cls.name,
        holds=bool(left) if isinstance(left, float) else None,
        readings={formula_text(leaf): known[leaf] for leaf in leaves(cls.test) if leaf in known},
        missing=tuple(dict.fromkeys(map(formula_text, leaves(left)))),
    )


def _machines_down(classes: Classes, latest: dict[Leaf, Reading]) -> dict[Leaf, float]:
    """A plant more often reports each machine than their count. One never reported is up."""
    flags = (Read("IsDown", machine.name) for machine in classes.shop.machines)
    seen = [latest[flag] for flag in flags if flag in latest]
    count = Read("MachinesDown")
    if not seen or (count in latest and latest[count][0] >= max(seen)[0]):
        return {}
    return {count: float(sum(bool(value) for _, value in seen))}


def _latest(names: Names, graph: Ontology) -> tuple[dict[Leaf, Reading], datetime]:
    """The last reading of each property of the shop and of its machines, and the last time."""
    nodes = {
        *graph.instances(SOSA.Observation),
        *(s for s, _ in graph.pairs(SOSA.observedProperty)),
    }
    if not nodes:
        raise OarfError("the file holds no sosa:Observation.", place=Place(str(graph.path)))
    readings: dict[Leaf, dict[Reading, Term]] = {}
    last = _UNDATED
    for node in sorted(nodes, key=str):
        last = max(last, time := _time(graph, node, names.shop.time_zone))
        if (read := _leaf(names, graph, node)) is not None:
            readings.setdefault(read, {})[time, result_of(names.ontology, graph, node, read)] = node
    for leaf, found in readings.items():
        *others, newest = sorted(found)
        if others and others[-1][0] == newest[0]:
            message = (
                f"two observations give different values for {formula_text(leaf)}, and neither "
                "is later. Give each a sosa:resultTime of its own."
            )
            raise graph.error(found[newest], message)
    return {leaf: max(found) for leaf, found in readings.items()}, last


def _leaf(names: Names, graph: Ontology, node: Term) -> Read | None:
    """The formula leaf that an observation gives a value to; None if no situation can read it."""
    if (term := graph.value(node, SOSA.observedProperty)) is None:
        raise graph.error(node, f"{graph.show(node)} needs a sosa:observedProperty.")
    name = names.property(term)
    if name is None and term in OARF:
        hint = did_you_mean(local_name(term), OBSERVED.values())
        raise graph.error(
            node, f"{graph.show(term)} is not an observable property.{hint}", SOSA.observedProperty
        )
    if name is None:
        names.ontology.note(
            f"{graph.path}: observations of {graph.show(term)} are left aside, as it is none of "
            "oarf's properties. If it is one by another name, say so in the shop with owl:sameAs."
        )
    if name and names.is_domain:
        return Sensed(name)
    if name not in PROPERTIES or PROPERTIES[name].of not in ("machine", "shop"):
        return None
    return Read(name, _machine(names, graph, node) if PROPERTIES[name].of == "machine" else "")


def _machine(names: Names, graph: Ontology, node: Term) -> str:
    feature = graph.value(node, SOSA.hasFeatureOfInterest)
    name = local_name(feature) if isinstance(feature, NamedNode | Literal) else ""
    if name not in names.machines.values():
        hint = did_you_mean(name, names.machines.values())
        found = f", not {graph.show(feature)}" if feature else ""
        message = (
            f"{graph.show(node)} needs one of the shop's machines as its sosa:hasFeatureOfInterest"
        )
        raise graph.error(node, f"{message}{found}.{hint}", SOSA.hasFeatureOfInterest)
    return name


def _time(graph: Ontology, node: Term, zone: str | None) -> datetime:
    """A time with no offset is on the plant's clock, or in UTC if the shop has no zone."""
    if (text := graph.text(node, SOSA.resultTime)) is None:
        return _UNDATED
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        message = f"{text!r} is not a date and time such as 2027-01-04T06:00:00."
        raise graph.error(node, message, SOSA.resultTime) from None
    return time if time.tzinfo else time.replace(tzinfo=zone_named(zone) if zone else UTC)
