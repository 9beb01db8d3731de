"""Reads a formula that is written as a Python expression. Nothing in it is run."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from oarf.sim.constants import FAR, TINY
from oarf.sim.formulas.operators import takes
from oarf.sim.formulas.tree import Apply, Formula, Is, Read

CONSTANTS = {"FAR": FAR, "TINY": TINY, "INFINITY": math.inf}
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.USub: "neg",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or", ast.Not: "not",
}  # fmt: skip


def parse(text: str, names: Mapping[str, Formula] | None = None) -> Formula:
    """Read a text such as ``max(Slack, 0) if product == 'gear' else hobber.QueueLength``.

    A name is that of a property or an attribute, unless ``names`` or ``CONSTANTS`` has it.
    """
    return Parser(names or {}).parse(text)


@dataclass
class Parser:
    names: Mapping[str, Formula] = field(default_factory=dict)

    def parse(self, text: str) -> Formula:
        return self.formula(ast.parse(f"({text})", mode="eval").body)

    def formula(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(int(value) | float(value)):
                return float(value)
            case ast.Name(name):
                return self.names.get(name, CONSTANTS.get(name, Read(name)))
            case ast.Attribute(ast.Name(machine), name):
                return Read(name, machine)
            case ast.Compare(ast.Name(attribute), [ast.Eq()], [ast.Constant(str(text))]):
                return Is(attribute, text)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return -float(value)
            case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
                return self.apply(_SIGNS[type(sign)], operand)
            case ast.BinOp(a, sign, b) | ast.Compare(a, [sign], [b]) if type(sign) in _SIGNS:
                return self.apply(_SIGNS[type(sign)], a, b)
            case ast.BoolOp(sign, operands):
                return self.apply(_SIGNS[type(sign)], *operands)
            case ast.IfExp(test, a, b):
                return self.apply("if", test, a, b)
            case ast.Call(ast.Name(name), operands, []) if takes(name, len(operands)):
                return self.apply(name, *operands)
        raise SyntaxError(f"{ast.unparse(node)} cannot stand in a formula.")

    def apply(self, operator: str, *operands: ast.expr) -> Formula:
        return Apply(operator, *map(self.formula, operands))
