"""Follows a run from one decision to the next, and shows each with its candidates."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oarf.sim.decisions import Decision
from oarf.sim.engine import Status
from oarf.sim.objective import Objective
from oarf.sim.rule import Policy, Rule
from oarf.sim.scenario import Scenario
from oarf.sim.scoresheet import Listing, OutsideScorer, Scoresheet
from oarf.sim.shop_statistics import shop_statistics
from oarf.sim.simulation import Candidate, Simulation


@dataclass(frozen=True, eq=False)
class Choice:
    """One decision. Its candidates are in the order of preference, so the first was taken.

    ``rule`` is None if a network or a function chose.
    """

    time: float
    kind: Decision
    rule: Rule | None
    named: list[Candidate]
    listing: Listing


class Recorder:
    """Does the same run as ``Simulation``, and also stops where there is only one candidate."""

    def __init__(
        self, scenario: Scenario, policy: Policy, scorers: Mapping[Decision, OutsideScorer]
    ) -> None:
        self.shop = shop = scenario.shop
        kinds = {Decision.SEQUENCING, *shop_statistics(shop).decisions}
        self.sheets = {kind: Scoresheet(shop, policy, kind, scorers.get(kind)) for kind in kinds}
        # The kernel asks about a single candidate only if the decision may be put off.
        asks = {
            kind: replace(sheet.ask, postpone_by=sheet.ask.postpone_by or 1.0)
            for kind, sheet in self.sheets.items()
        }
        self.simulation = Simulation(scenario, Objective(()), policy, asks=asks, log=True)
        self.simulation.advance(-math.inf)
        self.status = Status.PAUSED

    def advance(self, until: float = math.inf) -> bool:
        """Run on to a decision, and say whether one came before ``until`` and the end."""
        simulation, s = self.simulation, self.simulation.engine.tables
        stream = s.run.random
        self.status = simulation.advance(until)
        if self.status != Status.DECISION:
            return False
        self._sheet = self.sheets[simulation.decision]
        is_padded = simulation.decision != Decision.PRODUCTION and not self._sheet.ask.postpone_by
        self.count = s.run.count - is_padded
        if self.count == 1:
            s.run.random = stream  # A plain run does not score it, so a random rule draws nothing.
        elif self._sheet.outside and self._sheet.rule_for(listing := self._listing()) is None:
            simulation.choose(int(self._sheet.best_first(listing)[0]))
        return True

    def _listing(self) -> Listing:
        candidates = self.simulation.engine.tables.candidates[: self.count]
        return Listing(candidates.copy(), self.simulation.observe()[: self.count].copy())

    def choice(self) -> Choice:
        """The decision at which the run has stopped."""
        simulation, listing = self.simulation, self._listing()
        rows = self._sheet.best_first(listing)
        rows = rows[np.argsort(rows != simulation.suggested, kind="stable")]
        return Choice(
            simulation.now,
            simulation.decision,
            self._sheet.rule_for(listing),
            simulation.candidates(rows.tolist()),
            Listing(listing.candidates[rows], listing.inputs[rows]),
        )

    def choices(self) -> Iterator[Choice]:
        """Every decision that has several candidates."""
        while self.advance():
            if self.count > 1:
                yield self.choice()
