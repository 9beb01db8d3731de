"""A percentile of the orders' values, interpolated between its two neighbours."""

import math

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.state import State, Term

UPDATES = 256  # of a percentile in a long run, however often a caller asks


def keep_sample(s: State, term: Term, spec: int, value: float) -> None:
    s.samples[spec * s.program.percentiles + term.sampled] = value


def is_due(s: State, term: Term) -> bool:
    """Finding a percentile takes a pass over all orders, which is too much for every decision."""
    goes_on = s.run.status in (k.DECISION, k.PAUSED, k.FULL)
    return not goes_on or s.run.finished - term.sampled_at >= s.scenario.specs // UPDATES


def _select(s: State, count: int, rank: int) -> None:
    """Hoare's selection: put the value of that rank in its place, with no larger one before it."""
    low, high = 0, count - 1
    while low < high:
        pivot, left, right = s.sorting[rank], low, high
        while left <= right:
            while s.sorting[left] < pivot:
                left += 1
            while pivot < s.sorting[right]:
                right -= 1
            if left <= right:
                s.sorting[left], s.sorting[right] = s.sorting[right], s.sorting[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right


def percentile(s: State, term: Term) -> float:
    count, term.sampled_at = 0, s.run.finished
    for spec in range(s.scenario.specs):
        value = s.samples[spec * s.program.percentiles + term.sampled]
        if not math.isnan(value):
            s.sorting[count] = value
            count += 1
    if count == 0:
        return 0.0
    position = (count - 1) * term.percentile / 100
    rank = int(position)
    _select(s, count, rank)
    above = s.sorting[count - 1]
    for at in range(rank + 1, count):
        above = min(above, s.sorting[at])
    return s.sorting[rank] + (position - rank) * (above - s.sorting[rank])
