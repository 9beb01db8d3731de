"""The small language in which a rule's inputs are computed from a table, one column at a time.

It is the formula of ``oarf.sim.formulas`` over the ``Column``s of one row, with the nodes below and
these operators added: ``either(a, b, ...)`` is the first that is not blank, ``given(a)`` tests for
that, and ``BLANK`` is one. Only those two and a ``Window`` may be handed a blank.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar

from oarf.sim.formulas import OPERATORS, Apply, Formula, Node
from oarf.sim.formulas.operators import COMPARISONS
from oarf.sim.formulas.parsing import CONSTANTS, Parser
from oarf.sim.formulas.tree import walk

BLANK = Apply("blank")
WINDOWS = ("total", "most", "least", "place", "same")
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5}


@dataclass(frozen=True)
class Column(Node):
    name: str


@dataclass(frozen=True)
class Text(Node):
    text: str


@dataclass(frozen=True)
class LookUp(Node):
    """The entry of one of the shop's tables, or 0 for keys that it lacks."""

    table: str
    keys: tuple[Formula, ...]

    def parts(self) -> tuple[Formula, ...]:
        return self.keys

    def map(self, change: Callable[[Formula], Formula]) -> Formula:
        return LookUp(self.table, tuple(map(change, self.keys)))


@dataclass(frozen=True)
class Window(Node):
    """A window function of ``value`` over the rows that match this one in the columns ``by``.

    The kinds ``total``, ``most`` and ``least`` skip blanks, and give ``otherwise`` if nothing is
    left. With ``ahead = (a, b)`` they read only rows whose ``stage`` is a to b higher (None: no
    limit). ``place`` ranks the row by ``sort`` among those where ``value`` holds. ``same`` gives
    one number to all rows that have the same text in ``value``.
    """

    kind: str
    value: Formula
    by: tuple[str, ...] = ()
    ahead: tuple[int, int | None] | None = None
    otherwise: Formula = 0.0
    sort: tuple[str, ...] = ()

    @property
    def column(self) -> str:
        """The column that it sums up. In a finished plan, that is all that ``value`` is."""
        assert isinstance(self.value, Column)
        return self.value.name

    def parts(self) -> tuple[Formula, ...]:
        keys = (*self.by, *self.sort, *(["stage"] if self.ahead else []))
        return (*map(Column, keys), self.value, self.otherwise)

    def map(self, change: Callable[[Formula], Formula]) -> Window:
        return replace(self, value=change(self.value), otherwise=change(self.otherwise))


@cache
def parse(text: str) -> Formula:
    """Read a formula over columns that is written as a Python expression."""
    return _Parser().parse(text)


class _Parser(Parser):
    def formula(self, node: ast.expr) -> Formula:
        match node:
            case ast.Name(name) if name not in CONSTANTS:
                return BLANK if name == "BLANK" else Column(name)
            case ast.Constant(str(text)):
                return Text(text)
            case ast.Compare(left, [ast.Eq()], [right]):
                return self.apply("==", left, right)
            case ast.Call(ast.Name("either" | "given" as operator), operands):
                return self.apply(operator, *operands)
            case ast.Call(ast.Name("look_up"), [ast.Constant(str(table)), *keys]):
                return LookUp(table, tuple(map(self.formula, keys)))
            case ast.Call(ast.Name(kind), [value], keywords) if kind in WINDOWS:
                settings = {str(keyword.arg): self.setting(keyword) for keyword in keywords}
                return Window(kind, self.formula(value), **settings)
        return super().formula(node)

    def setting(self, keyword: ast.keyword) -> Any:
        if keyword.arg == "otherwise":
            return self.formula(keyword.value)
        if keyword.arg == "ahead":
            return ast.literal_eval(keyword.value)
        return tuple(name.id for name in ast.walk(keyword.value) if isinstance(name, ast.Name))


def mapped(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """The formula with each of its direct parts changed."""
    return formula.map(change) if isinstance(formula, Node) else formula


def columns_in(formula: Formula) -> list[str]:
    return list(dict.fromkeys(node.name for node in walk(formula) if isinstance(node, Column)))


class Dialect:
    """Writes formulas in one language. ``FORMS`` spells each operator that is not in ``SIGNS``.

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
        match formula:
            case Column(name):
                return self.column(name)
            case Text(text):
                return self.text(text)
            case LookUp(table, keys):
                return self.look_up(table, [self.value(key) for key in keys])
            case Apply(operator) if _is_test(operator):
                return self.FORMS["flag"].format(self.truth(formula))
            case Apply("neg", (operand,)):
                return self.value(Apply("-", 0.0, operand), binding)
            case Apply("either", (first, *others)) if len(others) > 1:
                return self.value(Apply("either", first, Apply("either", *others)))
            case Apply("min" | "max", (only,)):
                return self.value(only, binding)
            case Apply(operator, operands) if operator in _BINDING:
                return self._signed(operator, operands, self.value, binding)
            case Apply(operator, operands):
                return self._formed(operator, operands)
        assert not isinstance(formula, Node)
        return f"({self.number(formula)})" if formula < 0 else self.number(formula)

    def truth(self, formula: Formula, binding: int = 0) -> str:
        if not (isinstance(formula, Apply) and _is_test(formula.operator)):
            return self.truth(Apply("!=", formula, 0.0), binding)
        operator, operands = formula.operator, formula.operands
        if operator in COMPARISONS:
            return self._signed(operator, operands, self.value, binding)
        if operator in self.SIGNS:
            return self._signed(operator, operands, self.truth, binding)
        if operator in ("and", "or"):
            return self.FORMS[operator].format(all=", ".join(map(self.truth, operands)))
        return self._formed(operator, operands)

    def _formed(self, operator: str, operands: Sequence[Formula]) -> str:
        tests = operator in ("if", "not")
        texts = ["" if tests and at == 0 else self.value(one) for at, one in enumerate(operands)]
        test = self.truth(operands[0]) if tests else ""
        return self.FORMS[operator].format(*texts, all=", ".join(texts), test=test)

    def _signed(
        self,
        sign: str,
        operands: Sequence[Formula],
        write: Callable[[Formula, int], str],
        outer: int,
    ) -> str:
        binding = _BINDING[sign]
        texts = [write(operands[0], binding - 1), *(write(one, binding) for one in operands[1:])]
        text = f" {self.SIGNS.get(sign, sign)} ".join(texts)
        return f"({text})" if binding <= outer else text


def _is_test(operator: str) -> bool:
    return operator == "given" or (operator in OPERATORS and OPERATORS[operator].is_test)
