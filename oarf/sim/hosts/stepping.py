"""The compiled step that the single and the vector environment share.

A seat is one environment. Its observation shows a heat: the winner so far, if there is one, and
then as many of the candidates not yet shown as fit.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from oarf.sim.kernel import Record, State, kernel
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.loop import advance
from oarf.sim.kernel.scoring import is_ahead
from oarf.sim.kernel.state import tables_at

SEAT = k.record(
    floats="reward cost earlier time elapsed",
    longs="address action",
    ints="status decision suggested shown winner first",
)
LARGEST = 1e12  # an observation is cut off here


@kernel
def _candidate(seat: Record, slot: int) -> int:
    if seat.winner < 0:
        return slot
    return seat.winner if slot == 0 else seat.first + slot - 1


@kernel
def _answer(s: State, seat: Record) -> bool:
    """Take the seat's action. Return whether that was the last heat."""
    # An empty slot counts round again, so that every action is a feasible one.
    winner = _candidate(seat, seat.action % seat.shown)
    seat.first += seat.shown - (seat.winner >= 0)
    seat.winner = s.run.choice = winner
    return seat.first == s.run.count


@kernel
def _suggest(s: State, seat: Record) -> int:
    """The slot that the policy would choose."""
    best = 0
    for slot in range(1, seat.shown):
        c, leader = s.candidates[_candidate(seat, slot)], s.candidates[_candidate(seat, best)]
        if is_ahead(c, c.score, leader, leader.score):
            best = slot
    return best


@kernel
def _show(s: State, seat: Record, seen: Any, mask: Any, sources: Any) -> None:
    before, filled, columns = seat.shown, 0, s.program.columns
    seat.shown, seat.suggested = 1, 0
    if seat.status == k.DECISION:
        seat.decision = s.run.decision
        seat.shown = filled = min(len(seen), s.run.count - seat.first + (seat.winner >= 0))
        seat.suggested = _suggest(s, seat)
    source_of = sources[seat.decision]
    for slot in range(filled):
        target, start = seen[slot], _candidate(seat, slot) * columns
        for column in range(len(target)):
            source = source_of[column]
            # Below 0 stand the constants: −1 for 1 and −2 for 0.
            value = s.features[start + source] if source >= 0 else source + 2.0
            target[column] = min(max(value, -LARGEST), LARGEST)
    for slot in range(filled, max(before, 1)):
        seen[slot].fill(0)
    shown = seat.shown
    for slot in range(len(mask)):
        mask[slot] = slot < shown


@kernel
def _charge(s: State, seat: Record, at: int, values: Any, weights: Any) -> None:
    cost = seat.earlier
    for term in range(len(weights)):
        values[at, term] = s.terms[term].value
        cost += weights[term] * s.terms[term].value
    seat.reward = seat.cost - cost
    seat.cost = cost
    seat.elapsed = s.run.now - seat.time
    seat.time = s.run.now


def _step(
    first: int, end: int, seats: Any, seen: Any, masks: Any, sources: Any, values: Any, weights: Any
) -> int:
    """Step some seats. Return how many of them have stopped at anything but a decision."""
    stopped = 0
    for at in range(first, end):
        seat = seats[at]
        s = tables_at(seat.address)
        if seat.status != k.DONE and (seat.status != k.DECISION or _answer(s, seat)):
            seat.status = advance(s, np.inf)
            seat.winner, seat.first = -1, 0
        if seat.status != k.FULL:
            _charge(s, seat, at, values, weights)
            _show(s, seat, seen[at], masks[at], sources)
        stopped += seat.status != k.DECISION
    return stopped


@cache
def step_function() -> Any:
    from numba import from_dtype, types

    from oarf.sim.kernel.compiled import compiled

    arrays = (
        from_dtype(SEAT)[::1],
        types.float32[:, :, ::1],
        types.int8[:, ::1],
        types.int32[:, ::1],
        types.float64[:, ::1],
        types.float64[::1],
    )
    return compiled(_step, types.int64(types.int64, types.int64, *arrays))
