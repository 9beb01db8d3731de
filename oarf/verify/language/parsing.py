"""Reads the text of a program."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedInput, UnexpectedToken

from oarf.files import read_text
from oarf.sim.errors import OarfError, Place
from oarf.verify.language.syntax import FORMAT_VERSION, HEADER, Node, node, walk

MOST_BYTES = 50_000_000
DEEPEST = 100


def _value(part: Any) -> Any:
    if not isinstance(part, Token):
        return part
    if part.type in ("NUMBER", "WHOLE"):
        return Decimal(part)
    return json.loads(part) if part.type == "QUOTED" else str(part)


class _Nodes(Transformer):
    """Makes a node of each rule, and spells the short forms in the language's own terms."""

    def __default__(self, kind: str, children: list[Any], meta: Any) -> Node | Tree:
        if kind.startswith("_"):  # lark's own rule for a repetition, which it splices in
            return Tree(kind, children)
        line = next((child.line for child in children if getattr(child, "line", 0)), 0)
        parts = tuple(map(_value, children))
        match kind, parts:
            case "if_only", _:
                kind, parts = "if", (*parts, node("block"))
            case "negative", (value,):
                kind, parts = "number", (value.copy_negate(),)
            case "at_least", (a, b):
                kind, parts = "at_most", (b, a)
            case "below", (a, b):
                kind, parts = "not", (node("at_most", b, a),)
            case "above" | "unequal", (a, b):
                kind, parts = "not", (node("at_most" if kind == "above" else "equal", a, b),)
            case "operation", (duration, machine, step, setup):
                if step == 0:
                    raise OarfError(
                        "steps count from 1, so there is no step 0.", place=Place(line=line)
                    )
                parts = (duration, machine or "", int(step or 0), bool(setup))
            case "plan", (car, operations, resource):
                parts = (car, operations, resource or "")
        return Node(str(kind), parts, line)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start="block", parser="lalr", transformer=_Nodes())


def parse(text: str, source: str = "program") -> Node:
    """Return the program's tree. An error names ``source``, the line and the column."""
    stated = re.match(rf"{HEADER} (\d{{1,9}})", text)
    if stated and int(stated[1]) > FORMAT_VERSION:
        raise OarfError(f"{source} has format {stated[1]}, which is too new", "upgrade oarf.")
    try:
        program: Any = _parser().parse(text)
    except UnexpectedInput as error:
        place = Place(source, error.line, column=error.column)
        raise OarfError(_syntax_error(error), place=place) from None
    except OarfError as error:
        raise error.at(Place(source, error.message.place.line)) from None
    for part, depth in walk(program):
        if depth > DEEPEST:
            raise OarfError(
                f"the program nests more than {DEEPEST} deep",
                "split the command or expression.",
                Place(source, part.line),
            )
    return program


def _syntax_error(error: Any) -> str:
    if isinstance(error, UnexpectedToken):
        found = "end of the program" if error.token.type == "$END" else repr(error.token[:40])
        expected = error.accepts or error.expected
    else:
        found, expected = repr(error.char), error.allowed or set()
    patterns = {one.name: one.pattern for one in _parser().terminals}
    names = {
        patterns[name].value if patterns[name].type == "str" else _TERMINALS[name]
        for name in expected
        if name in patterns
    }
    return f"unexpected {found}; expected one of: {', '.join(sorted(names))}"


_TERMINALS = {
    "TASK": "a task such as t1",
    "CAR": "a car such as c1",
    "VARIABLE": "a variable",
    "WORD": "a name",
    "QUOTED": "a name in double quotes",
    "NUMBER": "a number",
    "WHOLE": "a whole number",
}


def read_program(path: Path) -> Node:
    if path.stat().st_size > MOST_BYTES:
        raise OarfError(
            f"{path} is larger than {MOST_BYTES:,} bytes", "give the schedule as a table."
        )
    return parse(read_text(path), str(path))
