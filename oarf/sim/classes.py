"""Classes and situations: conditions that the kernel evaluates as the shop runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

# A number; the name of a property or of a numeric order attribute; or (operator, *operands).
#   ("is", attribute, text)     attribute: "product", "source", "order", "machine" or the user's own
#   ("at", machine, property)   a machine property, read at the named machine
#   ("and" | "or" | "+" | "*" | "min" | "max", a, b, ...), ("not" | "abs", a)
#   ("<" | "<=" | ">" | ">=" | "==" | "!=" | "-" | "/" | "**", a, b)
# True is 1 and false is 0. Division by 0 gives 0.
Expression = float | str | tuple[Any, ...]


@dataclass(frozen=True)
class DefinedClass:
    """The orders or machines for which ``test`` holds. A class of shops is a situation."""

    name: str
    of: Literal["order", "machine", "shop"]
    test: Expression


def leaves(expression: Expression) -> Iterator[Expression]:
    """Yield what an expression reads: names, and its ``is`` and ``at`` parts."""
    if isinstance(expression, str) or (
        isinstance(expression, tuple) and expression[0] in ("is", "at")
    ):
        yield expression
    elif isinstance(expression, tuple):
        for operand in expression[1:]:
            yield from leaves(operand)
