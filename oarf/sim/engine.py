"""Owns the memory of one run at a time, and calls the kernel on it."""

from __future__ import annotations

import math
import time
from functools import cache
from typing import Any

import numpy as np

from oarf.sim.decisions import Decision
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.state import Tables, blank
from oarf.sim.packing.floor import pack_floor
from oarf.sim.packing.program import Program
from oarf.sim.packing.world import pack_world
from oarf.sim.shop import Shop
from oarf.sim.world import World

NEVER = 2**31 - 1


@cache
def _drive() -> Any:
    from oarf.sim.kernel.compiled import drive

    return drive


class Engine:
    """One thread's simulator for a shop. Give it a program and a world, then ``advance``."""

    def __init__(self, shop: Shop, program: Program, *, log: bool = False) -> None:
        self.shop, self.logs = shop, log
        self.tables = Tables()
        self.batch_seconds = 0.0  # the CPU time that the last batch spent in the kernel
        _drive()  # compile now, not in the first run
        self._slots, self._candidates, self._rows = 128, 128 + len(shop.products), 1024
        floor = pack_floor(shop).tables
        changing = ("floor", "machines", "stations", "sources", "vehicles", "products")
        self.tables.put(
            **{n: table.copy() if n in changing else table for n, table in floor.items()}
        )
        self.tables.put(run=blank("run", status=k.FRESH), choices=blank("choices", len(Decision)))
        self.set_program(program)

    def set_program(self, program: Program) -> None:
        self.program, s = program, self.tables
        s.put(**{name: table.copy() for name, table in program.tables.items()})
        s.program["logs"], s.program["most_in_shop"] = self.logs, NEVER
        self.resize()
        if "world" in vars(self):
            self.set_world(self.world)

    def set_world(self, world: World) -> None:
        self.world, s = world, self.tables
        for name, located in pack_world(world, self.program.attributes).items():
            s.use(name, located)
        self._lengthen(slot_of=len(world.orders), ended=len(world.orders))
        if any(pattern.first for pattern in self.program.patterns):
            rows = {name: row for row, name in enumerate(world.orders.name.astype(str))}
            for column in ("first", "then"):
                s.patterns[column] = [
                    rows.get(getattr(p, column), -1) for p in self.program.patterns
                ]

    def start(self, world: World) -> None:
        """Begin a run in ``world`` at the next call of the kernel."""
        if vars(self).get("world") is not world:
            self.set_world(world)
        self.tables.run["status"] = k.FRESH

    def advance(self, until: float = math.inf) -> int:
        while (status := _drive()(self.tables.address, until)) == k.FULL:
            self.make_room()
        return status

    def run_batch(self, numbers: np.ndarray, most_in_shop: int = NEVER) -> np.ndarray:
        """Run each row of ``numbers``. Return a row for each: the measures, then ``RESULTS``."""
        s = self.tables
        cells = len(numbers) * (len(s.terms) + k.RESULTS)
        self._lengthen(batch=numbers.size, results=cells)
        s.batch[: numbers.size] = numbers.ravel()
        s.program["batch"], s.program["most_in_shop"] = len(numbers), most_in_shop
        s.run["batch_at"], s.run["status"] = 0, k.FRESH
        started = time.thread_time()
        self.advance()
        self.batch_seconds = time.thread_time() - started
        s.program["batch"], s.program["most_in_shop"] = 0, NEVER
        return s.results[:cells].reshape(len(numbers), -1).copy()

    def make_room(self) -> None:
        """Double whichever table has filled up."""
        run = self.tables.run
        self._slots *= 2 if run["slots_used"] == self._slots else 1
        self._candidates *= 2 if run["count"] == self._candidates else 1
        self._rows *= 2 if run["rows"] > self._rows else 1
        self.resize()

    def resize(self) -> None:
        s = self.tables
        s.program["slots"], s.program["most_candidates"] = self._slots, self._candidates
        s.program["most_rows"] = self._rows
        # One more slot and candidate serve to evaluate classes, and one event can log a row a slot.
        slots, candidates = self._slots + 1, self._candidates + 1
        timers = s.floor["first_order_timer"] + slots
        cells = candidates * s.program["columns"] + k.LANES
        self._lengthen(
            orders=slots,
            entries=s.floor["first_entry"] + slots * s.floor["width"],
            charged=slots * len(s.terms),
            heap=timers,
            heap_at=timers,
            candidates=candidates,
            values=candidates * s.program["levels"],
            features=cells,
            logarithms=cells,
            log=self._rows + slots + 4 if self.logs else 0,
        )

    def _lengthen(self, **lengths: int) -> None:
        for name, length in lengths.items():
            old = vars(self.tables).get(name)
            if old is None or len(old) < length:
                new = np.zeros(length, k.TABLES[name])
                if old is not None:
                    new[: len(old)] = old
                self.tables.put(**{name: new})
