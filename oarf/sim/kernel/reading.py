"""Reads inputs of candidates: properties, users' attributes and textbook rules' scores."""

from collections.abc import Callable
from typing import Any

from oarf.sim.kernel import Record, State, kernel
from oarf.sim.properties import PROPERTIES, attribute  # noqa: F401
from oarf.sim.textbook import TEXTBOOK

_READERS = [
    *(one.compute for one in PROPERTIES.values()),
    *dict.fromkeys(one.score for one in TEXTBOOK.values()),
]
number_of = _READERS.index
# AGAIN takes the value of the input before, for another transform of it.
ATTRIBUTE, CLASS, AGAIN = range(len(_READERS), len(_READERS) + 3)


@kernel
def store(s: State, one: Record, at: int, value: float) -> None:
    """Every transform is a ramp, perhaps followed by a logarithm, which is taken later in bulk."""
    ramp = max(value * one.factor, one.least) + one.shift
    s.features[at] = 0.0 if one.is_log else ramp
    s.logarithms[at] = ramp if one.is_log else 1.0


# Compiled code cannot call through a list. A chain of tests, written out from the list, becomes
# a jump table. Each candidate meets the same readers in the same order, so the jumps are foreseen.
_SOURCE = """
def read(s, first_input, end_input, first_row, end_row):
    for row in range(first_row, end_row):
        c, value = s.candidates[row], 0.0
        for number in range(first_input, end_input):
            one = s.inputs[number]
            reader = one.reader
            if reader == ATTRIBUTE:
                value = attribute(s, c.order, one.index)
{cases}
            elif reader == CLASS:
                value = 0.0
            store(s, one, row * s.program.columns + number - first_input, value)
"""
_CASE = """\
            elif reader == {0}:
                value = 1.0 * reader_{0}(s, c)"""

_names: dict[str, Any] = globals() | {f"reader_{at}": one for at, one in enumerate(_READERS)}
exec(_SOURCE.format(cases="\n".join(map(_CASE.format, range(len(_READERS))))), _names)

# Fills the rows of ``features`` from first_row to end_row with a range of inputs.
read: Callable[[State, int, int, int, int], None] = kernel(_names["read"])
