"""Scores the candidates of a decision with its rule."""

import math

from oarf.sim.kernel import Record, State, kernel
from oarf.sim.kernel.expressions import attribute, evaluate
from oarf.sim.kernel.layout import ATTRIBUTE, NOISE, PROPERTY
from oarf.sim.kernel.reading import read
from oarf.sim.kernel.stations import is_in
from oarf.sim.rule import LOG_FLOOR, TRANSFORMS
from oarf.sim.textbook import draw_uniform

IDENTITY, LOG, LOG_ONE_PLUS, LOG_ONE_PLUS_NEGATIVE, POSITIVE_PART, NEGATIVE_PART = range(
    len(TRANSFORMS)
)


@kernel
def _transformed(transform: int, x: float) -> float:
    if transform == IDENTITY:
        return x
    if transform == LOG:
        return math.log(max(x, LOG_FLOOR))
    if transform == LOG_ONE_PLUS:
        return math.log(1 + max(x, 0.0))
    if transform == LOG_ONE_PLUS_NEGATIVE:
        return math.log(1 + max(-x, 0.0))
    return max(x if transform == POSITIVE_PART else -x, 0.0)


@kernel
def _read_input(s: State, one: Record) -> None:
    if one.kind == PROPERTY:
        read(s, one.index, 0, s.run.count)
        return
    for row in range(s.run.count):
        if one.kind == ATTRIBUTE:
            s.values[row] = attribute(s, s.candidates[row].order, one.index)
        else:
            s.values[row] = evaluate(s, one.index, row)


@kernel
def observe(s: State, rule: Record) -> None:
    """Fill ``features`` with a rule's inputs, one row a candidate."""
    columns, count = s.program.columns, s.run.count
    for column in range(rule.end_input - rule.first_input):
        one = s.inputs[rule.first_input + column]
        _read_input(s, one)
        transform, scale = one.transform, one.scale
        for row in range(count):
            s.features[row * columns + column] = _transformed(transform, s.values[row] / scale)


@kernel
def _sum(s: State, start: int, part: Record, total: float) -> float:
    for at in range(part.first_factor, part.end_factor):
        total += s.numbers[s.factors[at].number] * s.features[start + s.factors[at].column]
    return total


@kernel
def _meets(s: State, start: int, branch: Record) -> bool:
    for at in range(branch.first_condition, branch.end_condition):
        condition = s.conditions[at]
        total = _sum(s, start, condition, 0.0)
        if not s.numbers[condition.number] <= total < s.numbers[condition.number + 1]:
            return False
    return True


@kernel
def _score_by_tree(s: State, rule: Record) -> None:
    observe(s, rule)
    for row in range(s.run.count):
        start, at = row * s.program.columns, rule.first_branch
        while not _meets(s, start, s.branches[at]):
            at += 1
        s.values[row] = _sum(s, start, s.branches[at], s.numbers[s.branches[at].number])


@kernel
def choose(s: State) -> int:
    """Return the row of the candidate with the lowest score; a tie goes to the first to join."""
    run = s.run
    rule, count = s.rules[run.rule], run.count
    if rule.textbook < 0:
        _score_by_tree(s, rule)
    else:
        total = 0.0
        for row in range(count):
            total += s.candidates[row].duration
        run.mean_duration = total / count
        read(s, rule.textbook, 0, count)
    if s.numbers[NOISE] > 0:
        for row in range(count):
            s.values[row] += s.numbers[NOISE] * math.log(-math.log(draw_uniform(s)))
    best, least, first = 0, s.values[0], s.candidates[0].joined
    for row in range(1, count):
        value, joined = s.values[row], s.candidates[row].joined
        if (value < least) | ((value == least) & (joined < first)):
            best, least, first = row, value, joined
    return best


@kernel
def match_patterns(s: State, chosen: int) -> None:
    """Add half the weight of each pattern that a choice follows, and take it off if it breaks one."""
    plan = s.orders[s.candidates[chosen].order].plan
    for at in range(s.program.patterns):
        pattern = s.patterns[at]
        if pattern.station >= 0 and not is_in(s, s.candidates[chosen].machine, pattern.station):
            continue
        ahead, behind = False, False
        if pattern.input >= 0:
            _read_input(s, s.inputs[pattern.input])
            for row in range(s.run.count):
                gap = (s.values[row] - s.values[chosen]) * (1 if pattern.lowest_first else -1)
                ahead, behind = ahead or gap > 0, behind or gap < 0
        else:
            for row in range(s.run.count):
                other = s.orders[s.candidates[row].order].plan
                ahead = ahead or (plan == pattern.first and other == pattern.then)
                behind = behind or (plan == pattern.then and other == pattern.first)
        if ahead or behind:
            s.run.matches += pattern.weight * (-0.5 if behind else 0.5)
