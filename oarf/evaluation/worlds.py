"""Keeps the latest worlds of a shop, so that rules and threads share them."""

from __future__ import annotations

import threading
from collections import OrderedDict
from typing import Any

from oarf.evaluation.budget import Budget
from oarf.sim.shop import Shop
from oarf.sim.world import World, draw

MOST_BYTES = 130_000_000
BYTES_A_STEP, BYTES_AN_ORDER, BYTES_A_WORLD = 90, 130, 20_000  # drawn and packed


class Worlds:
    def __init__(self, shop: Shop, seed: int) -> None:
        self.shop, self.seed = shop, seed
        self._kept: OrderedDict[tuple[str, int], World] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Worlds, (self.shop, self.seed)

    def draw(self, purpose: str, run: int) -> World:
        return draw(self.shop, self.seed, run, purpose)

    def get(self, purpose: str, run: int) -> World:
        with self._lock:
            if world := self._kept.get((purpose, run)):
                self._kept.move_to_end((purpose, run))
                return world
        world = self.draw(purpose, run)
        with self._lock:
            if self._kept.setdefault((purpose, run), world) is world:
                self._bytes += _size(world)
            while self._bytes > MOST_BYTES and len(self._kept) > 1:
                self._bytes -= _size(self._kept.popitem(last=False)[1])
        return world

    def several(self, purpose: str, count: int, budget: Budget) -> list[World]:
        """The first worlds of a purpose: at least one, and no more than time and memory allow."""
        worlds = [self.get(purpose, 0)]
        while len(worlds) < min(count, MOST_BYTES // _size(worlds[0])) and budget.allows(
            "learning"
        ):
            worlds.append(self.get(purpose, len(worlds)))
        return worlds

    def forget(self) -> None:
        with self._lock:
            self._kept.clear()
            self._bytes = 0


def _size(world: World) -> int:
    orders = world.orders
    return BYTES_A_WORLD + BYTES_A_STEP * len(orders.step) + BYTES_AN_ORDER * len(orders)
