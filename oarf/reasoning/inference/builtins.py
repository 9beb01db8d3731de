"""SWRL's built-ins for comparison, arithmetic and text."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from pyoxigraph import Literal

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import Term, as_number, as_truth, literal
from oarf.reasoning.inference.clauses import Check, NotApplicable
from oarf.reasoning.inference.comparison import amount, compare
from oarf.reasoning.inference.patterns import pattern_of
from oarf.reasoning.inference.swrl import Builtin
from oarf.sim.errors import did_you_mean

LONGEST_TEXT = 10_000
_ANY = None

_ORDERS = {
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
}
_TEXT_TESTS: dict[str, Callable[[str, str], object]] = {
    "stringEqualIgnoreCase": lambda a, b: a.casefold() == b.casefold(),
    "contains": operator.contains,
    "containsIgnoreCase": lambda a, b: b.casefold() in a.casefold(),
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "matches": lambda a, b: pattern_of(b).search(a),
}


def _decimal(term: Term) -> Decimal | None:
    """Sums are done in decimal digits, so that 0.1 + 0.2 equals 0.3."""
    return None if (number := as_number(term)) is None else Decimal(repr(number))


def _as_plain(ontology: Ontology, term: Term) -> Term:
    """Arithmetic takes a time as a number in the shop's unit."""
    time = amount(ontology, term) if as_number(term) is None else None
    return term if time is None else literal(time)


def _text(term: Term) -> str | None:
    return term.value if isinstance(term, Literal) else None


# For each function: how it reads an argument, how many it takes, and what it computes.
_FUNCTIONS: dict[str, tuple[Callable[[Term], Any], int | None, Callable[..., Any]]] = {
    "add": (_decimal, _ANY, lambda *terms: sum(terms)),
    "subtract": (_decimal, 2, operator.sub),
    "multiply": (_decimal, _ANY, lambda *factors: math.prod(factors)),
    "divide": (_decimal, 2, operator.truediv),
    "integerDivide": (_decimal, 2, operator.floordiv),
    "mod": (_decimal, 2, operator.mod),
    "pow": (_decimal, 2, math.pow),
    "unaryPlus": (_decimal, 1, operator.pos),
    "unaryMinus": (_decimal, 1, operator.neg),
    "abs": (_decimal, 1, abs),
    "ceiling": (_decimal, 1, math.ceil),
    "floor": (_decimal, 1, math.floor),
    "round": (_decimal, 1, lambda number: math.floor(number + Decimal("0.5"))),
    "roundHalfToEven": (_decimal, 1, round),
    "sin": (_decimal, 1, math.sin),
    "cos": (_decimal, 1, math.cos),
    "tan": (_decimal, 1, math.tan),
    "booleanNot": (as_truth, 1, operator.not_),
    "stringConcat": (_text, _ANY, lambda *texts: "".join(texts)),
    "stringLength": (_text, 1, len),
    "upperCase": (_text, 1, str.upper),
    "lowerCase": (_text, 1, str.lower),
    "normalizeSpace": (_text, 1, lambda text: " ".join(text.split())),
}
NAMES = ("equal", "notEqual", *_ORDERS, *_FUNCTIONS, *_TEXT_TESTS)


def check_for(ontology: Ontology, builtin: Builtin) -> Check:
    name, arguments = builtin.name, builtin.arguments
    equal = partial(compare, ontology, operator.eq)
    if name not in NAMES:
        raise NotApplicable(f"the built-in {name} is not supported.{did_you_mean(name, NAMES)}")
    inputs = _FUNCTIONS[name][1] if name in _FUNCTIONS else 1
    if len(arguments) < 2 or inputs not in (_ANY, len(arguments) - 1):
        raise NotApplicable(f"swrlb:{name} takes {inputs + 1 if inputs else '2 or more'} arguments")
    if name == "equal":
        return Check(arguments, equal, lambda other: [other])
    if name == "notEqual":
        return Check(arguments, lambda a, b: not equal(a, b))
    if name in _ORDERS:
        return Check(arguments, partial(compare, ontology, _ORDERS[name]))
    if name == "matches":
        if not isinstance(arguments[1], Literal):
            raise NotApplicable("swrlb:matches needs its pattern as a text in quotes")
        pattern_of(arguments[1].value)
    if name in _TEXT_TESTS:
        return Check(arguments, lambda a, b: bool(_TEXT_TESTS[name](a.value, b.value)))
    makes = partial(_results, ontology, name)
    return Check(arguments, lambda first, *rest: any(equal(first, r) for r in makes(*rest)), makes)


def _results(ontology: Ontology, name: str, *arguments: Term) -> list[Term]:
    """Return the function's one result, or none if it is undefined, as for a division by zero."""
    read, _, compute = _FUNCTIONS[name]
    values = [read(_as_plain(ontology, each) if read is _decimal else each) for each in arguments]
    if None in values:
        return []
    try:
        result = compute(*values)
    except OverflowError:
        raise
    except (ArithmeticError, ValueError):
        return []
    if isinstance(result, Decimal | float):
        number = float(result)
        result = int(result) if number.is_integer() and abs(number) < 1e18 else number
    if len(result) > LONGEST_TEXT if isinstance(result, str) else math.isinf(result):
        raise OverflowError
    return [literal(result)]
