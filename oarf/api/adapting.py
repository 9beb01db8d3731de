"""Rewards that follow the shop: its observations, beliefs added as it runs, and what-ifs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from oarf.api.base import Base
from oarf.api.outputs import output_path
from oarf.sim.errors import OarfError, did_you_mean

if TYPE_CHECKING:
    from pyoxigraph import NamedNode

    from oarf.reasoning.derivation.results import Derivation
    from oarf.reasoning.observations.now import Now
    from oarf.sim.objective import Objective
    from oarf.sim.schedule import Schedule

T = TypeVar("T")
SIGNS = ("negative", "positive", "neutral")


@dataclass(frozen=True)
class Shifted:
    """The objective if one ``belief`` had another ``importance``, ``step`` degrees from its own."""

    belief: str
    importance: str
    step: int
    objective: Objective


class Adapting(Base):
    def explain(self, derived: Derivation | None = None) -> dict[str, list[str]]:
        """The statements behind each reward term and constraint, with their files and lines."""
        from oarf.reasoning.derivation.tracing import statements

        return statements(self._classes, derived or self._derived)

    def observe(self, observations: Path | str) -> Now:
        """Which situations hold by a file of ``sosa:Observation``s, and the rewards for them."""
        from oarf.reasoning.observations.now import observe

        return observe(self._classes, self._derived, Path(observations))

    def write_observations(self, path: Path | str, schedule: Schedule) -> None:
        """Write a run as ``sosa:Observation``s."""
        from oarf.reasoning.observations.run import write_observations

        write_observations(output_path(path, *self.files), self._classes.names, self.shop, schedule)

    def believe(
        self,
        about: str,
        sign: Literal["negative", "positive", "neutral"] = "negative",
        importance: str = "Middle",
        *,
        statistic: str | None = None,
        weighted_by: str | None = None,
        applies_to: str | None = None,
        during: str | None = None,
        for_decision: str | None = None,
        name: str | None = None,
    ) -> Objective:
        """Add a belief in memory, derive again, and return the new objective.

        Terms are given by their local names: ``believe("WaitingTime", applies_to="RushOrder")``.
        """
        from oarf.ontologies.terms import OARF
        from oarf.reasoning.derivation.beliefs import distinct

        if sign not in SIGNS:
            raise OarfError(f"A belief is {', '.join(SIGNS)}; it cannot be {sign!r}.")
        parts = {
            OARF.about: about,
            OARF.importance: importance,
            OARF.statistic: statistic,
            OARF.weightedBy: weighted_by,
            OARF.appliesTo: applies_to,
            OARF.during: during,
            OARF.forDecision: for_decision,
        }
        free = distinct([*self._terms(), name or sign + about])[-1]
        if name and free != name:
            raise OarfError(f"The shop has something called {name} already; choose another name.")
        stated = "".join(f" ; {link} {self._term(value)}" for link, value in parts.items() if value)
        return self.state(f"{self.ontology.namespace[free]} a oarf:{sign.title()}Belief{stated} .")

    def state(self, turtle: str) -> Objective:
        """Add statements in memory, with the shop's prefixes, and return the new objective.

        No file changes. Statements that are refused leave everything as it was.
        """
        from oarf.ontologies.syntaxes import parse_text

        known = {"": self.ontology.namespace.iri, **self.ontology.prefixes}
        prefixes = "".join(f"@prefix {name}: <{iri}> . " for name, iri in known.items())
        ontology = self.ontology.copy()
        ontology.include(parse_text(prefixes + turtle, "the added statements"))
        twin = self.copy()
        for name in [*vars(twin)]:
            if isinstance(getattr(type(twin), name, None), cached_property):
                delattr(twin, name)
        twin._stated, twin._in_memory, twin._read = ontology, True, {}
        objective = twin.objective
        self._note_edits_left_out()
        self.__dict__ = vars(twin)
        return objective

    def with_importances(self, importances: Mapping[str, str]) -> Objective:
        """The objective if beliefs had other importances, both by name. Nothing changes."""
        from oarf.reasoning.derivation.beliefs import degrees, read_beliefs

        if not importances:
            return self.objective
        beliefs = {one.name: one for one in read_beliefs(self._classes)}
        known = {degree.name: degree for degree in degrees(self.ontology).values()}
        for name, importance in importances.items():
            belief, degree = (
                _named(beliefs, name, "belief"),
                _named(known, importance, "importance"),
            )
            beliefs[name] = replace(belief, importance=degree)
        self._note_edits_left_out()
        return self._rewards([*beliefs.values()]).derivation.objective

    def shifted_objectives(self) -> list[Shifted]:
        """The objective with each of its beliefs one degree less important, and one more."""
        from oarf.reasoning.derivation.beliefs import degrees, read_beliefs

        ladder = [degree.name for degree in degrees(self.ontology).values()]
        return [
            Shifted(
                belief.name, ladder[rung], step, self.with_importances({belief.name: ladder[rung]})
            )
            for belief in read_beliefs(self._classes)
            if belief.importance and belief.measure and belief.decision is None
            for step in (-1, 1)
            if 0 <= (rung := ladder.index(belief.importance.name) + step) < len(ladder)
        ]

    def _note_edits_left_out(self) -> None:
        from oarf.reasoning.stored.companion import Companion
        from oarf.reasoning.stored.rewards_file import is_edited

        graph = Companion(self.ontology, "rewards").read()
        if graph is not None and is_edited(graph):
            self.ontology.note(f"What is derived in memory leaves out the edits in {graph.path}.")

    def _terms(self) -> dict[str, NamedNode]:
        """Every named term by its local name. The user's own come before the vocabulary's."""
        from pyoxigraph import NamedNode

        from oarf.ontologies.terms import OARF, local_name

        names = self._classes.names
        terms = [term for term in self.ontology.forward if isinstance(term, NamedNode)]
        terms += map(names.property_node, names.attributes)
        terms.sort(
            key=lambda term: (
                term in self.ontology.namespace,
                term in OARF,
                local_name(term)[:1].isupper(),
            )
        )
        return {local_name(term): term for term in terms}

    def _term(self, name: str) -> NamedNode:
        terms = self._terms()
        if (name := name.removeprefix("oarf:").removeprefix(":")) not in terms:
            raise OarfError(f"The shop has no term {name!r}.{did_you_mean(name, terms)}")
        return terms[name]


def _named(choices: Mapping[str, T], name: str, kind: str) -> T:
    if name not in choices:
        hint = f"{did_you_mean(name, choices)} The shop has: {', '.join(choices)}."
        raise OarfError(f"There is no {kind} {name!r}.{hint}")
    return choices[name]
