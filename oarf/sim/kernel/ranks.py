"""A pairing heap beside each queue, for rules under which waiting orders never change places.

A run that starts from a snapshot may have thousands of orders in a queue. Scoring them all at each
decision would make its time grow with the square of the backlog.
"""

from oarf.sim.kernel.state import State
from oarf.sim.kernel.timers import goes_before


def _meld(s: State, one: int, other: int) -> int:
    if one < 0 or other < 0:
        return max(one, other)
    a, b = s.ranks[one], s.ranks[other]
    is_ahead = goes_before(a.score, a.joined, b.score, b.joined)
    winner, loser = (one, other) if is_ahead else (other, one)
    first = s.ranks[winner].child
    s.ranks[loser].sibling, s.ranks[loser].before = first, winner
    if first >= 0:
        s.ranks[first].before = loser
    s.ranks[winner].child = loser
    return winner


def _meld_children(s: State, entry: int) -> int:
    """Meld them in pairs from the left, and then the pairs from the right."""
    pairs, child = -1, int(s.ranks[entry].child)
    while child >= 0:
        second = int(s.ranks[child].sibling)
        rest = int(s.ranks[second].sibling) if second >= 0 else -1
        pair = _meld(s, child, second)
        s.ranks[pair].sibling = pairs
        pairs, child = pair, rest
    root = -1
    while pairs >= 0:
        rest = int(s.ranks[pairs].sibling)
        root, pairs = _meld(s, root, pairs), rest
    return root


def rank(s: State, station: int, entry: int, score: float, joined: int) -> None:
    """The entries before it in the queue are ranked already."""
    new = s.ranks[entry]
    new.score, new.joined, new.child, new.is_ranked = score, joined, -1, True
    # Orders often come in their turn. Hung under the one before, they form a chain that is quick.
    before = int(s.entries[entry].previous)
    last = s.ranks[before]
    if before >= s.floor.first_entry and goes_before(last.score, last.joined, score, joined):
        _meld(s, before, entry)
    else:
        s.stations[station].best = _meld(s, int(s.stations[station].best), entry)


def unrank(s: State, station: int, entry: int) -> None:
    old, here = s.ranks[entry], s.stations[station]
    if not old.is_ranked:
        return
    below = _meld_children(s, entry)
    if here.best == entry:
        here.best = below
        return
    if s.ranks[old.before].child == entry:
        s.ranks[old.before].child = old.sibling
    else:
        s.ranks[old.before].sibling = old.sibling
    if old.sibling >= 0:
        s.ranks[old.sibling].before = old.before
    here.best = _meld(s, int(here.best), below)
