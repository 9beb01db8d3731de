"""Asks the kernel for a decision's candidates and scores, without letting it decide."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from oarf.sim.decisions import Decision
from oarf.sim.engine import Engine
from oarf.sim.future import event_times, repairs
from oarf.sim.kernel import codes as k
from oarf.sim.kernel.crews import hold_of, need_of
from oarf.sim.kernel.state import Sale
from oarf.sim.kernel.stations import is_in, setup_time, with_room
from oarf.sim.kernel.tables import blank
from oarf.sim.packing.program import Ask, pack_program
from oarf.sim.packing.snapshot import pack_snapshot
from oarf.sim.reports import Reports
from oarf.sim.rule import Policy
from oarf.sim.scenario import Scenario
from oarf.sim.scoresheet import Listing
from oarf.sim.script import Scripted, draw_outages
from oarf.sim.shop import Shop
from oarf.sim.stalls import bans_at
from oarf.sim.streams import Streams


class Follower:
    """Follows ``reports`` about the shop's orders. Steps are rows of ``shop.orders``."""

    def __init__(
        self,
        shop: Shop,
        reports: Reports,
        policy: Policy,
        ask: Ask,
        kind: Decision = Decision.SEQUENCING,
        script: Sequence[Scripted] = (),
    ) -> None:
        assert shop.orders is not None
        self.shop, self.kind, self._inputs = shop, kind, len(ask.inputs)
        self.engine = Engine(shop, pack_program(shop, (), policy, {kind: ask}))
        scenario = Scenario(
            shop=shop,
            seed=0,
            orders=shop.orders,
            arrivals=reports.orders,
            counted=np.ones(len(shop.orders), bool),
            window=(reports.start, reports.start),
            script=[*script],
            failures=[np.zeros(0) for _ in shop.machines + shop.second_resources],
            sales=blank(Sale, 0),
            reports=replace(reports, only_follows=True),
        )
        self.engine.start(scenario)

    @classmethod
    def of_snapshot(cls, shop: Shop, policy: Policy, ask: Ask, kind: Decision) -> Follower:
        """The floor as the shop's snapshot shows it."""
        reports, streams = pack_snapshot(shop), Streams((0,))
        times = event_times(shop, streams, reports.start, reports.start)
        script = repairs(shop, streams) + draw_outages(shop, streams, times)
        follower = cls(shop, reports, policy, ask, kind, script)
        follower.engine.advance(reports.start)
        return follower

    def listings(self, until: float) -> Iterator[tuple[int, Listing]]:
        """The row of each report that asks for a list and finds candidates, with that list."""
        while self.engine.advance(until) == k.DECISION:
            yield self.engine.tables.run.next_report - 1, self._listing()

    def at_machine(self, machine: int) -> Listing | None:
        """What a machine would choose from, if it were free and open now."""
        with self._as_if_free(machine):
            return self._list(machine)

    def for_step(self, step: int) -> Listing | None:
        """The machines that the lot which has reached a step could be sent to."""
        s = self.engine.tables
        slots = s.orders[: s.run.slots_used]
        return self._list(int(np.argmax((slots["step"] == step) & (slots["status"] == k.LEAVING))))

    def waiting_at(self, machine: int) -> np.ndarray:
        """The steps in a machine's queues, also those that it cannot start."""
        s = self.engine.tables
        here = s.stations[machine]
        stations = s.related["station"][here.first_related : here.end_related]
        slots = s.orders[: s.run.slots_used]
        slots = slots[slots["status"] == k.QUEUED]
        may_use = np.isin(s.station_of[:], stations)
        is_eligible = np.logical_or.reduceat(may_use, s.steps["first_alternative"][:-1])
        is_here = np.where(
            slots["target"] >= 0, slots["target"] == machine, is_eligible[slots["step"]]
        )
        return slots["step"][is_here]

    def bans_on(self, step: int, machine: int) -> list[str]:
        """The names of the hard rules that keep a waiting step off a machine now."""
        s = self.engine.tables
        slots = s.orders[: s.run.slots_used]
        order = int(np.argmax((slots["step"] == step) & (slots["status"] == k.QUEUED)))
        ways = range(s.steps[step].first_alternative, s.steps[step].end_alternative)
        way = next(at for at in ways if is_in(s, machine, s.station_of[at]))
        return [*dict.fromkeys(rule.name for rule in bans_at(self.engine, order, machine, way))]

    def is_free(self, machine: int) -> bool:
        m = self.engine.tables.machines[machine]
        return bool(m.busy < m.places and not m.down)

    def reserve_seconds(self, step: int, machine: int) -> None:
        """Keep the second resources that a step would take on a machine."""
        s = self.engine.tables
        wants = s.requirements[s.steps[step].requires]
        end = wants.end_need if setup_time(s, machine, step) > 0 else wants.first_for_setup
        for need in s.needs[wants.first_need : end]:
            s.machines[with_room(s, need["station"], need["parts"])].taken += need["parts"]

    @contextmanager
    def _as_if_free(self, machine: int) -> Iterator[None]:
        """The machine gives back its second resources, and none of them is between shifts."""
        s = self.engine.tables
        seconds = s.machines[len(self.shop.machines) :]
        before = seconds.copy()
        if len(seconds) and not self.is_free(machine):
            slots = s.orders[: s.run.slots_used]
            for lot in np.flatnonzero((slots["machine"] == machine) & slots["carries"]).tolist():
                for number in range(slots["held"][lot]):
                    s.machines[hold_of(s, lot, number)].taken -= need_of(s, lot, number).parts
        seconds["off_shift"], seconds["shut"] = False, 0
        yield
        seconds[:] = before

    def _list(self, listed: int) -> Listing | None:
        run = self.engine.tables.run
        run.status, run.listed, run.listed_kind = k.PAUSED, listed, self.kind
        return self._listing() if self.engine.advance(run.now) == k.DECISION else None

    def _listing(self) -> Listing:
        s = self.engine.tables
        count, columns = s.run.count, s.program.columns
        inputs = s.features[: count * columns].reshape(count, columns)[:, : self._inputs]
        return Listing(s.candidates[:count].copy(), inputs.copy())
