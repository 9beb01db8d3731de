"""Runs formulas that are data, such as the tests of classes, a column of candidates at a time.

A formula is postfix code. Its stack is the table ``values``, with a column for each level.
"""

import math

from oarf.sim.formulas import OPERATORS, Apply, Leaf, Variable
from oarf.sim.kernel.generating import choice_of
from oarf.sim.kernel.lots import critical_lot, duration_left
from oarf.sim.kernel.readers import read
from oarf.sim.kernel.state import State

END, NUMBER, READ, READ_AT, IS_MACHINE, IS_PRODUCT, IS_STEP, IS_SECOND = range(8)
# RECALL skips the code of a memo that is still valid, and REMEMBER ends that code. UNLESS_ANY skips
# the rest of an "and" that is false for every candidate.
BY_MACHINE, RECALL, REMEMBER, UNLESS_ANY, FIRST_OPERATOR = range(8, 13)
OPERATION_OF = {sign: at for at, sign in enumerate(OPERATORS, FIRST_OPERATOR)}
MOST_OPERANDS = 3

_OPERANDS: dict[Leaf, str] = {Variable(name): name for name in "abc"}
_operate = choice_of(
    "operate",
    _OPERANDS,
    {at: Apply(s, *[*_OPERANDS][: OPERATORS[s].operands]) for s, at in OPERATION_OF.items()},
)


def next_turn(s: State, first: int, end: int, after: float) -> float:
    soonest = math.inf
    for at in range(first, end):
        turn = s.turns[at]
        time = turn.offset
        if turn.period < math.inf:
            time += (math.floor((after - time) / turn.period) + 1) * turn.period
            time += turn.period * (time <= after)
        if time > after:
            soonest = min(soonest, time)
    return soonest


def _remember(s: State, at: int, value: float) -> None:
    """Near a turn, rounding decides which side a time is on, so there the code always runs."""
    memo, now = s.memos[at], s.run.now
    margin = 1e-11 * (now + s.floor.day)
    memo.value, memo.since = value, now
    memo.until = next_turn(s, memo.first_turn, memo.end_turn, now - margin) - margin


def evaluate_rows(s: State, at: int, first_row: int, end_row: int) -> None:
    """Run the code from ``at`` on, and leave each candidate's result in its row of ``values``."""
    height = s.program.most_candidates + 1
    while s.code[at].operation != END and first_row < end_row:
        code = s.code[at]
        operation, start = code.operation, code.level * height
        if operation >= FIRST_OPERATOR:
            for cell in range(start + first_row, start + end_row):
                b, c = s.values[cell + height], s.values[cell + 2 * height]
                s.values[cell] = _operate(operation, s.values[cell], b, c)
        elif operation == READ:
            read(s, code.index, code.index + 1, first_row, end_row, start)
        elif operation == RECALL:
            memo = s.memos[code.index]
            if memo.since <= s.run.now and s.run.now < memo.until:
                for row in range(first_row, end_row):
                    s.values[start + row] = memo.value
                at = memo.end_code - 1
        elif operation == UNLESS_ANY:
            row = first_row
            while row < end_row and s.values[start + row] == 0:
                row += 1
            at = code.index - 1 if row == end_row else at
        elif operation == REMEMBER:
            _remember(s, code.index, s.values[start + first_row])
        elif operation == BY_MACHINE:
            for row in range(first_row, end_row):
                s.values[start + row] = s.by_machine[code.index + 1 + s.candidates[row].machine]
        elif operation == READ_AT:
            first = s.candidates[first_row]
            machine, first.machine = first.machine, code.machine
            read(s, code.index, code.index + 1, first_row, first_row + 1, start)
            first.machine = machine
            for row in range(first_row + 1, end_row):
                s.values[start + row] = s.values[start + first_row]
        elif operation in (IS_STEP, IS_SECOND):
            for row in range(first_row, end_row):
                one = s.candidates[row]
                named = s.steps[one.step].number if operation == IS_STEP else one.second
                s.values[start + row] = 1.0 * (code.index == named)
        else:
            for row in range(first_row, end_row):
                one = s.candidates[row]
                holds = code.index == (one.machine if operation == IS_MACHINE else one.product)
                s.values[start + row] = code.value if operation == NUMBER else 1.0 * holds
        at += 1


def value_at(s: State, at: int, row: int) -> float:
    """One candidate's value of the formula whose code starts at ``at``."""
    evaluate_rows(s, at, row, row + 1)
    return s.values[row]


def holds(s: State, at: int, row: int) -> bool:
    return value_at(s, at, row) != 0


def as_candidate(s: State, order: int) -> int:
    """Describe an order, wherever it is, in the spare row of the candidates."""
    lot = critical_lot(s, order)
    o, c = s.orders[lot], s.candidates[s.program.most_candidates]
    c.order = lot
    c.step = o.step
    c.product = o.product
    c.machine = o.home
    c.duration = duration_left(s, o)
    return s.program.most_candidates
