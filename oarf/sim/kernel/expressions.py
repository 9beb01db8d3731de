"""Runs formulas that are data, such as the tests of classes, a column of candidates at a time.

A formula is postfix code. Its stack is the table ``values``, with a column for each level.
"""

from oarf.sim.formulas import OPERATORS, Apply, Leaf, Variable
from oarf.sim.kernel.codes import DELAYED, WORKING
from oarf.sim.kernel.generating import choice_of
from oarf.sim.kernel.readers import read
from oarf.sim.kernel.state import State

END, NUMBER, READ, READ_AT, IS_MACHINE, IS_PRODUCT, IS_STEP, IS_SECOND, FIRST_OPERATOR = range(9)
OPERATION_OF = {sign: at for at, sign in enumerate(OPERATORS, FIRST_OPERATOR)}
MOST_OPERANDS = 3

_OPERANDS: dict[Leaf, str] = {Variable(name): name for name in "abc"}
_operate = choice_of(
    "operate",
    _OPERANDS,
    {at: Apply(s, *[*_OPERANDS][: OPERATORS[s].operands]) for s, at in OPERATION_OF.items()},
)


def evaluate_rows(s: State, at: int, first_row: int, end_row: int) -> None:
    """Run the code from ``at`` on, and leave each candidate's result in its row of ``values``."""
    height = s.program.most_candidates + 1
    while s.code[at].operation != END:
        code = s.code[at]
        operation, start = code.operation, code.level * height
        if operation >= FIRST_OPERATOR:
            for cell in range(start + first_row, start + end_row):
                b, c = s.values[cell + height], s.values[cell + 2 * height]
                s.values[cell] = _operate(operation, s.values[cell], b, c)
        elif operation == READ:
            read(s, code.index, code.index + 1, first_row, end_row, start)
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


def holds(s: State, at: int, row: int) -> bool:
    """Whether the test whose code starts at ``at`` holds for one candidate."""
    evaluate_rows(s, at, row, row + 1)
    return s.values[row] != 0


def as_candidate(s: State, order: int) -> int:
    """Describe an order, wherever it is, in the spare row of the candidates."""
    o, c = s.orders[order], s.candidates[s.program.most_candidates]
    c.order = order
    c.step = o.step
    c.product = o.product
    c.machine = o.home
    c.duration = max(s.steps[o.step].planned - o.worked, 0.0) if o.step < o.end_step else 0.0
    if (o.status == WORKING and not o.paused) or o.status == DELAYED:
        c.duration = max(o.expected - s.run.now, 0.0)
    return s.program.most_candidates
