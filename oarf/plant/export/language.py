"""The small language in which a rule's inputs are computed from a table, one column at a time.

A formula is an ``Expression`` as in ``oarf.sim.classes``, whose names are columns of the same row,
with these operators added:

    ("if", test, a, b)    ("either", a, b, ...)  the first that is not blank    ("given", a)
    ("ln" | "exp", a)     ("mod", a, b)          ("text", "abc")                ("blank",)
    ("look_up", ("text", table), key, ...)       0 for a key that the table lacks

A ``Window`` reads other rows. Only ``either``, ``given`` and a window may be handed a blank.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

BLANK = ("blank",)
WINDOWS = ("total", "most", "least", "place", "same")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.And: "and", ast.Or: "or",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5}

Formula = Any  # a number, a column's name, a tuple as above, or a Window


@dataclass(frozen=True)
class Window:
    """Sums up ``value`` over the rows that agree with this one in the columns ``by``.

    ``total``, ``most`` and ``least`` skip blanks, and give ``otherwise`` if nothing is left. With
    ``ahead``, they read only rows whose ``stage`` is from so many to so many (None: any) higher.
    ``place`` counts the rows where ``value`` holds that ``sort`` no later than this one. ``same``
    gives one number to all rows that have the same text in ``value``.
    """

    kind: str
    value: Formula
    by: tuple[str, ...] = ()
    ahead: tuple[int, int | None] | None = None
    otherwise: Formula = 0.0
    sort: tuple[str, ...] = ()


def parse(text: str) -> Formula:
    """Read a formula that is written as a Python expression."""
    return _formula(ast.parse(f"({text})", mode="eval").body)


def _formula(node: ast.expr) -> Formula:
    match node:
        case ast.Name(id=name):
            return BLANK if name == "BLANK" else name
        case ast.Constant(value=value):
            return ("text", value) if isinstance(value, str) else float(value)  # type: ignore[arg-type]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ("not", _formula(operand))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return ("-", 0.0, _formula(operand))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            return (_SIGNS[type(sign)], _formula(left), _formula(right))
        case ast.BoolOp(sign, values):
            return (_SIGNS[type(sign)], *map(_formula, values))
        case ast.IfExp(test, body, orelse):
            return ("if", _formula(test), _formula(body), _formula(orelse))
        case ast.Call(ast.Name(id=kind), [value], keywords) if kind in WINDOWS:
            return Window(kind, _formula(value), **{str(k.arg): _setting(k) for k in keywords})
        case ast.Call(ast.Name(id=function), operands):
            return (function, *map(_formula, operands))
    raise SyntaxError(f"{ast.unparse(node)} is not a formula.")


def _setting(keyword: ast.keyword) -> Any:
    if keyword.arg == "otherwise":
        return _formula(keyword.value)
    if keyword.arg == "ahead":
        return ast.literal_eval(keyword.value)
    return tuple(name.id for name in ast.walk(keyword.value) if isinstance(name, ast.Name))


def mapped(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """The formula with each of its direct parts changed."""
    if isinstance(formula, Window):
        return replace(formula, value=change(formula.value), otherwise=change(formula.otherwise))
    if isinstance(formula, tuple) and formula[0] != "text":
        return (formula[0], *map(change, formula[1:]))
    return formula


def parts(formula: Formula) -> Iterator[Formula]:
    """The formula and everything in it, with the columns that its windows go by."""
    yield formula
    if isinstance(formula, Window):
        yield from (*formula.by, *formula.sort, *(["stage"] if formula.ahead else []))
        yield from (*parts(formula.value), *parts(formula.otherwise))
    elif isinstance(formula, tuple) and formula[0] != "text":
        for operand in formula[1:]:
            yield from parts(operand)


def names_in(formula: Formula) -> list[str]:
    return list(dict.fromkeys(part for part in parts(formula) if isinstance(part, str)))


class Dialect:
    """Writes formulas in one language. ``FORMS`` has a pattern for each operator that is no sign.

    In a pattern, ``{0}`` is the first operand, ``{all}`` is all of them with commas between, and
    ``{test}`` is the first as a truth. ``flag`` turns a truth into 1 or 0.
    """

    FORMS: ClassVar[Mapping[str, str]]
    SIGNS: ClassVar[Mapping[str, str]]

    def column(self, name: str) -> str:
        raise NotImplementedError

    def text(self, text: str) -> str:
        raise NotImplementedError

    def look_up(self, table: str, keys: list[str]) -> str:
        raise NotImplementedError

    def number(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def value(self, formula: Formula, binding: int = 0) -> str:
        """Write a formula, in brackets if it binds no tighter than ``binding``."""
        if isinstance(formula, str):
            return self.column(formula)
        if not isinstance(formula, tuple):
            return f"({self.number(formula)})" if formula < 0 else self.number(formula)
        if _is_truth(formula):
            return self.FORMS["flag"].format(self.truth(formula))
        operator, *operands = formula
        if operator == "text":
            return self.text(operands[0])
        if operator == "look_up":
            return self.look_up(operands[0][1], [self.value(key) for key in operands[1:]])
        if operator == "either" and len(operands) > 2:
            return self.value(("either", operands[0], ("either", *operands[1:])))
        if operator in _BINDING:
            return self._signed(operator, operands, self.value, binding)
        return self._formed(operator, operands)

    def truth(self, formula: Formula, binding: int = 0) -> str:
        if not _is_truth(formula):
            return self.truth(("!=", formula, 0.0), binding)
        operator, *operands = formula
        if operator in COMPARISONS:
            return self._signed(operator, operands, self.value, binding)
        if operator in self.SIGNS:
            return self._signed(operator, operands, self.truth, binding)
        if operator in ("and", "or"):
            return self.FORMS[operator].format(all=", ".join(map(self.truth, operands)))
        return self._formed(operator, operands)

    def _formed(self, operator: str, operands: list[Formula]) -> str:
        tests = operator in ("if", "not")
        texts = ["" if tests and at == 0 else self.value(one) for at, one in enumerate(operands)]
        test = self.truth(operands[0]) if tests else ""
        return self.FORMS[operator].format(*texts, all=", ".join(texts), test=test)

    def _signed(
        self, sign: str, operands: list[Formula], write: Callable[[Formula, int], str], outer: int
    ) -> str:
        binding = _BINDING[sign]
        texts = [write(operands[0], binding - 1), *(write(one, binding) for one in operands[1:])]
        text = f" {self.SIGNS.get(sign, sign)} ".join(texts)
        return f"({text})" if binding <= outer else text


def _is_truth(formula: Formula) -> bool:
    return isinstance(formula, tuple) and formula[0] in (*COMPARISONS, "and", "or", "not", "given")
