"""Turns built-in formulas into kernel functions, by writing them out as Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from oarf.sim.formulas import OPERATORS, Apply, Formula, Leaf

_OPERATOR_NAMES = {sign: f"operator_{at}" for at, sign in enumerate(OPERATORS)}


def source_of(formula: Any, names: Mapping[Leaf, str]) -> str:
    """A formula as a Python expression, in which each leaf goes by its name."""
    if isinstance(formula, Leaf):
        return names[formula]
    if not isinstance(formula, Apply):
        return repr(formula)

    def call(*operands: str) -> str:
        return f"(1.0 * {_OPERATOR_NAMES[formula.operator]}({', '.join(operands)}))"

    operands = [source_of(operand, names) for operand in formula.operands]
    return reduce(call, operands) if OPERATORS[formula.operator].chains else call(*operands)


def function_of(head: str, body: Sequence[str], names: Mapping[str, Any]) -> Callable[..., Any]:
    """A kernel function such as ``slack(s, c)``. Its body can use ``names`` and ``source_of``."""
    operators = {name: OPERATORS[sign].compute for sign, name in _OPERATOR_NAMES.items()}
    source = "\n    ".join([f"def {head}:", *body])
    defined: dict[str, Any] = {}
    exec(source, {"__name__": __name__, "inf": float("inf"), **operators, **names}, defined)
    return defined.popitem()[1]


def choice_of(name: str, arguments: Mapping[Leaf, str], formulas: Mapping[int, Formula]) -> Any:
    """A kernel function of a key and the ``arguments``, which works out that key's formula."""
    # A chain of tests on one number compiles to a jump table.
    cases = [
        f"if key == {key}: return {source_of(one, arguments)}" for key, one in formulas.items()
    ]
    return function_of(f"{name}(key, {', '.join(arguments.values())})", [*cases, "return 0.0"], {})
