"""The time that a job may take, and work that stops when it is spent."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

DEFAULT_SECONDS = 60.0

Item = TypeVar("Item")
Done = TypeVar("Done")


class Budget:
    """So many ``seconds`` from now. A budget and its parts share the list of what was ``cut``."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds, self._end = seconds, time.monotonic() + seconds
        self.cut: list[str] = []

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    @property
    def is_spent(self) -> bool:
        return self.left == 0

    def of(self, seconds: float) -> Budget:
        """A part that lasts so long from now."""
        part = Budget(max(seconds, 0.0))
        part.cut = self.cut
        return part

    def part(self, share: float) -> Budget:
        """A part with a share of the time that is left."""
        return self.of(share * self.left)

    def allows(self, what: str, seconds: float = 0.0) -> bool:
        """Whether there is time for something that can be left out; if not, it counts as cut."""
        if self.left <= seconds:
            self.cut.append(what)
        return self.left > seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self.left
        yield
        self._end = time.monotonic() + left

    def paced(
        self, what: str, items: Sequence[Item], fewest: int, work: Callable[[Sequence[Item]], Done]
    ) -> list[Done]:
        """Do the ``fewest`` first items, and then as many more as the time allows, in blocks."""
        if self.seconds == math.inf:
            return [work(items)]
        results, done, size, started = [], 0, max(fewest, 1), time.monotonic()
        while size:
            results.append(work(items[done : done + size]))
            done += size
            if done >= len(items):
                return results
            size = min(int(self.left * done / max(time.monotonic() - started, 1e-6)), 6 * done)
        self.cut.append(what)
        return results
