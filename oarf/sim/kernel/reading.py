"""Reads one property, or one textbook rule's score, for a range of candidates."""

from collections.abc import Callable
from typing import Any

from oarf.sim.kernel import State, kernel
from oarf.sim.properties import PROPERTIES
from oarf.sim.textbook import TEXTBOOK

_READERS = [
    *(one.compute for one in PROPERTIES.values()),
    *dict.fromkeys(one.score for one in TEXTBOOK.values()),
]
number_of = _READERS.index


def _make_read() -> Callable[[State, int, int, int], None]:
    # Compiled code cannot call through a list. A chain of tests, written out from the list,
    # becomes a jump table, and keeps the choice of reader outside the loop over candidates.
    lines = ["def read(s, reader, first, end):"]
    for number in range(len(_READERS)):
        lines += [
            f"    if reader == {number}:",
            "        while first < end:",
            f"            s.values[first] = reader_{number}(s, s.candidates[first])",
            "            first += 1",
            "        return",
        ]
    names: dict[str, Any] = {f"reader_{at}": reader for at, reader in enumerate(_READERS)}
    names["__name__"] = __name__
    exec(compile("\n".join(lines), "<readers>", "exec"), names)
    return kernel(names["read"])


read = _make_read()
