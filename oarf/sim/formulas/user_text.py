"""Reads a formula as users write it: ``if(TimeOfDay < 06:00, power, 2 * power) / 1 h``.

Its signs are put into Python's spelling, for ``parsing`` to read. Nothing in it is run.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.formulas.evaluation import evaluate
from oarf.sim.formulas.operators import OPERATORS, takes
from oarf.sim.formulas.parsing import Parser
from oarf.sim.formulas.tree import Apply, Formula, Read
from oarf.sim.units import SECONDS_IN, UNIT_NAMED, seconds_in

MOST_CHARACTERS = 10_000
FUNCTIONS = ("if", "min", "max", "abs", "ln", "exp", "mod", "sqrt", "floor", "ceil", "table")
_UNITS = "|".join(sorted(UNIT_NAMED, key=len, reverse=True))
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<text>"[^"]*"|'[^']*'|“[^”]*”)
    | (?P<time>[0-9]+(?::[0-9]{{2}}){{1,2}}|(?:{_NUMBER}\s*(?i:{_UNITS})\b(?!\s*\()\s*)+)
    | (?P<number>{_NUMBER}(?:[eE][+-]?[0-9]+)?)
    | (?P<name>(?:\w*:)?[^\W\d]\w*(?:\.(?:\w*:)?[^\W\d]\w*)?)(?P<call>(?=\s*\())?
    | (?P<sign>\*\*|<=|>=|==|!=|<>|&&|\|\||\S))""",
    re.VERBOSE,
)
_SIGNS = {sign: sign for sign in "+ - * / ** ( ) , < <= > >= == != % and or not if else".split()}  # noqa: SIM905
_SIGNS |= {"^": "**", "=": "==", "<>": "!=", "mod": "%", "&&": "and", "||": "or", ";": ","}
_SIGNS |= {"×": "*", "·": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">=", "≠": "!="}
_SIGNS |= {"true": "1", "false": "0"}
_LARGEST_EXPONENT = 200.0  # so that no sum of results overflows
_CYCLES = (Read("TimeOfDay"), Read("DayOfWeek"))


def parse_users(
    text: str, unit: str, value: Callable[[str], Formula], test: Callable[[str, str], Formula]
) -> Formula:
    """``value`` gives what a name stands for, and ``test`` whether it equals a text."""
    if len(text) > MOST_CHARACTERS:
        raise OarfError(f"it has over {MOST_CHARACTERS:,} characters", "split it into properties.")
    parser = _UsersParser(value=value, test=test)
    try:
        return parser.parse(parser.as_python(text.strip().removeprefix("="), unit))
    except (RecursionError, MemoryError):
        raise OarfError("it is nested too deeply", "split it into properties.") from None
    except SyntaxError:
        raise OarfError(
            "it is not a whole formula.",
            "Check its brackets and the signs between its parts, and write if(test, a, b).",
        ) from None


@dataclass
class _UsersParser(Parser):
    value: Callable[[str], Formula] = Read
    test: Callable[[str, str], Formula] = Read
    words: list[str] = field(default_factory=list)  # Python sees the name _3 for the fourth

    def as_python(self, text: str, unit: str) -> str:
        parts: list[str] = []
        for token in _TOKEN.finditer(text):
            word = token[0].strip()
            follows_value = bool(parts) and parts[-1] not in {*_SIGNS.values()} - {")", "1", "0"}
            is_call = token["call"] is not None and not follows_value and word.lower() != "not"
            if token["text"]:
                parts.append(repr(word[1:-1]))
            elif token["number"] or token["time"]:
                parts.append(repr(_amount(word, unit) if token["time"] else _finite(float(word))))
            elif word.lower() in _SIGNS and not is_call:
                parts.append(_SIGNS[word.lower()])
            elif token["name"]:
                parts.append(f"_{len(self.words)}")
                self.words.append(word)
            else:
                raise OarfError(f"it has the sign {word}, which means nothing in a formula.")
        return " ".join(parts)

    def word(self, name: ast.Name) -> str:
        return self.words[int(name.id[1:])]

    def formula(self, node: ast.expr) -> Formula:
        match node:
            case ast.Name():
                return self.value(self.word(node))
            case ast.Compare(ast.Name() as name, [ast.Eq() | ast.NotEq() as sign], [
                ast.Constant(str(text))
            ]) | ast.Compare(ast.Constant(str(text)), [ast.Eq() | ast.NotEq() as sign], [
                ast.Name() as name
            ]):  # fmt: skip
                test = self.test(self.word(name), text)
                return test if isinstance(sign, ast.Eq) else _applied("not", test)
            case ast.Compare(first, [_, _, *_] as signs, others):
                pairs = zip(pairwise([first, *others]), signs, strict=True)
                return self.apply("and", *(ast.Compare(a, [s], [b]) for (a, b), s in pairs))
            case ast.BinOp(a, ast.Mod(), b):
                return self.apply("mod", a, b)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.formula(operand)
            case ast.Call(ast.Name() as name, operands, []):
                return _called(self.word(name), [*map(self.formula, operands)])
            case ast.Constant(str(text)):
                raise OarfError(
                    f"it has the text {text!r} where a number belongs", "drop the quotes."
                )
            case ast.Tuple([_, *_]):
                raise OarfError("it has a comma outside a function", "write 0.5 for 0,5.")
        return super().formula(node)

    def apply(self, operator: str, *operands: ast.expr) -> Formula:
        return _applied(operator, *map(self.formula, operands))


def _amount(text: str, unit: str) -> float:
    if (seconds := seconds_in(text)) is None:
        raise OarfError(f"it has {text}, which is no time", "write one such as 06:30 or 90 min.")
    return float(seconds / SECONDS_IN[unit])


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise OarfError("it has a number that is too large.")
    return number


def _applied(operator: str, *operands: Formula) -> Formula:
    first = operands[0]
    if all(isinstance(operand, float) for operand in operands):
        return _finite(float(evaluate(bounded(Apply(operator, *operands)), lambda _: math.nan)))
    if isinstance(first, Apply) and first.operator == operator and OPERATORS[operator].chains:
        operands = operands if first.name else (*first.operands, *operands[1:])
    return Apply(operator, *operands)


def _called(name: str, operands: Sequence[Formula]) -> Formula:
    match name.lower(), operands:
        case "sqrt", [x]:
            return _applied("**", x, 0.5)
        case "floor", [x]:
            return _applied("-", x, _applied("mod", x, 1.0))
        case "ceil", [x]:
            return _applied("+", x, _applied("mod", _applied("neg", x), 1.0))
        case "table", [x, _, _, *_] if len(operands) % 2:
            return _table(x, operands[1::2], operands[2::2])
        case operator, _ if operator in FUNCTIONS and takes(operator, len(operands)):
            return _applied(operator, *operands)
        case operator, _ if operator in FUNCTIONS:
            usage = {"if": "test, a, b", "table": "x, from, value, from, value, ..."}
            usage |= dict.fromkeys(("min", "max", "mod"), "a, b")
            raise OarfError(
                f"it gives {name} the wrong number of values",
                f"write {operator}({usage.get(operator, 'x')}).",
            )
    remedy = f"{did_you_mean(name, FUNCTIONS)} Use: {', '.join(FUNCTIONS)}."
    raise OarfError(f"it calls {name}, which is no function.", remedy.strip())


def _table(x: Formula, starts: Sequence[Formula], values: Sequence[Formula]) -> Formula:
    """The value of the last row that starts at or below x. A day and a week go round."""
    numbers = [start for start in starts if isinstance(start, float)]
    if len(numbers) < len(starts) or any(a >= b for a, b in pairwise(numbers)):
        raise OarfError("its table's rows do not start at rising numbers", "sort them.")
    if x in _CYCLES and numbers[0] > 0:
        numbers, values = [0.0, *numbers], [values[-1], *values]

    def among(first: int, end: int) -> Formula:
        middle = (first + end) // 2
        if middle == first:
            return values[first]
        is_below = _applied("<", x, numbers[middle])
        return _applied("if", is_below, among(first, middle), among(middle, end))

    return among(0, len(numbers))


def bounded(formula: Formula) -> Formula:
    """The formula, with 0 for a power that is no real number, and no overflow in ``exp``."""
    if not isinstance(formula, Apply) or formula.name:
        return formula
    match formula := formula.map(bounded):
        case Apply("**", (base, float(power))) if power < 0:
            return Apply("/", 1.0, bounded(Apply("**", base, -power)))
        case Apply("**", (base, float(power))) if not power.is_integer():
            return Apply("**", Apply("max", base, 0.0), power)
        case Apply("**", (base, power)) if not isinstance(power, float):
            exponent = Apply("min", Apply("*", power, Apply("ln", base)), _LARGEST_EXPONENT)
            return Apply("if", Apply(">", base, 0.0), Apply("exp", exponent), 0.0)
        case Apply("exp", (x,)):
            return Apply("exp", Apply("min", x, _LARGEST_EXPONENT))
    return formula
