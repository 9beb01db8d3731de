"""Evaluates the test of a class, which is stored as postfix code, for one candidate."""

from oarf.sim.kernel import State, kernel
from oarf.sim.kernel.layout import WORKING
from oarf.sim.kernel.reading import read

NUMBER, READ, READ_AT, IS_MACHINE, IS_PRODUCT, NOT, ABS, FIRST_BINARY = range(8)
BINARY = ("and", "or", "+", "-", "*", "/", "**", "min", "max", "<", "<=", ">", ">=", "==", "!=")
AND, OR, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MIN, MAX, LT, LE, GT, GE, EQ, NE = range(15)


@kernel
def combine(operator: int, a: float, b: float) -> float:
    if operator == ADD:
        return a + b
    if operator == SUBTRACT:
        return a - b
    if operator == MULTIPLY:
        return a * b
    if operator == DIVIDE:
        return a / b if b != 0 else 0.0
    if operator == POWER:
        return a**b
    if operator == MIN:
        return min(a, b)
    if operator == MAX:
        return max(a, b)
    holds = (
        (operator == AND and a != 0 and b != 0)
        or (operator == OR and (a != 0 or b != 0))
        or (operator == LT and a < b)
        or (operator == LE and a <= b)
        or (operator == GT and a > b)
        or (operator == GE and a >= b)
        or (operator == EQ and a == b)
        or (operator == NE and a != b)
    )
    return 1.0 if holds else 0.0


@kernel
def evaluate(s: State, defined: int, row: int) -> float:
    """Return the value of a class's test. This overwrites the candidate's first feature."""
    c, top = s.candidates[row], -1
    for at in range(s.classes[defined].first_code, s.classes[defined].end_code):
        code = s.code[at]
        operation, value = code.operation, code.value
        if operation >= FIRST_BINARY:
            top -= 2
            value = combine(operation - FIRST_BINARY, s.stack[top + 1], s.stack[top + 2])
        elif operation >= NOT:
            top -= 1
            value = abs(s.stack[top + 1]) if operation == ABS else 1.0 * (s.stack[top + 1] == 0)
        elif READ <= operation <= READ_AT:
            machine = c.machine
            if operation == READ_AT:
                c.machine = int(code.value)
            read(s, code.index, code.index + 1, row, row + 1)
            c.machine = machine
            value = s.features[row * s.program.columns]
        elif operation != NUMBER:
            value = 1.0 * (code.index == (c.machine if operation == IS_MACHINE else c.product))
        top += 1
        s.stack[top] = value
    return s.stack[0]


@kernel
def probe(s: State, order: int) -> int:
    """Describe an order, wherever it is, in the spare row of the candidates."""
    o, c = s.orders[order], s.candidates[s.program.most_candidates]
    c.order = order
    c.step = o.step
    c.product = o.product
    c.machine = o.home
    c.duration = max(s.steps[o.step].planned - o.worked, 0.0) if o.step < o.end_step else 0.0
    if o.status == WORKING and not o.paused:
        c.duration = max(o.expected - s.run.now, 0.0)
    return s.program.most_candidates
