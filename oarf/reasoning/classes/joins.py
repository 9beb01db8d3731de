"""Solves the body of a SWRL rule, leaving what it reads of a running shop as a condition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, apply
from oarf.reasoning.classes.dependence import terms_of_atom
from oarf.reasoning.classes.values import (
    Named,
    Number,
    TheOrder,
    Uncompilable,
    Value,
    beside,
    compare,
    number_in,
    value_of,
)
from oarf.reasoning.inference.expressions import HasValue
from oarf.reasoning.inference.swrl import (
    Argument,
    Atom,
    Builtin,
    ClassAtom,
    PropertyAtom,
    SwrlRule,
    Variable,
)
from oarf.sim.formulas import (
    Formula,
)

if TYPE_CHECKING:
    from oarf.reasoning.classes.compiler import Compiler

Bound = dict[Variable, Value]
Solution = tuple[Formula, Bound]

_COMPARISONS = {
    "equal": "==",
    "notEqual": "!=",
    "lessThan": "<",
    "lessThanOrEqual": "<=",
    "greaterThan": ">",
    "greaterThanOrEqual": ">=",
}
# For each SWRL built-in: our operator, constants to put before its operands, and their number.
_ARITHMETIC: dict[str, tuple[str, tuple[float, ...], range]] = {
    "add": ("+", (), range(2, 100)),
    "multiply": ("*", (), range(2, 100)),
    "subtract": ("-", (), range(2, 3)),
    "divide": ("/", (), range(2, 3)),
    "mod": ("mod", (), range(2, 3)),
    "pow": ("**", (), range(2, 3)),
    "abs": ("abs", (), range(1, 2)),
    "unaryMinus": ("-", (0.0,), range(1, 2)),
    "unaryPlus": ("+", (0.0,), range(1, 2)),
}
_IDENTITY = {OWL.sameAs: "==", OWL.differentFrom: "!="}


def solutions(
    compiler: Compiler, rule: SwrlRule, subject: Argument, value: Value
) -> list[Solution]:
    """Each way in which a rule's body holds when ``subject`` is ``value``, with its condition."""
    ontology = compiler.ontology
    found = [*_matched(ontology, (TRUE, {}), subject, value)]
    atoms = list(rule.body)
    try:
        while atoms and found:
            atom = min(atoms, key=lambda each: _effort(each, found[0][1]))
            atoms.remove(atom)
            found = [new for old in found for new in _extended(compiler, old, atom)]
            found = [solution for solution in found if solution[0] != FALSE]
        if any([*bound.values()].count(TheOrder()) > 1 for _, bound in found):
            raise Uncompilable("it relates two orders, and a test sees one at a time")
    except Uncompilable as why:
        raise Uncompilable(f"in the SWRL rule {rule.name!r}, {why}") from None
    return found


def value_in(ontology: Ontology, bound: Bound, argument: Argument) -> Value:
    if not isinstance(argument, Variable):
        return value_of(ontology, argument)
    if argument not in bound:
        raise Uncompilable(f"nothing gives ?{argument.name} a value")
    return bound[argument]


def _is_open(argument: Argument, bound: Bound) -> bool:
    return isinstance(argument, Variable) and argument not in bound


def _effort(atom: Atom, bound: Bound) -> int:
    """A sort key for a rule's atoms: those whose inputs are already bound go first."""
    if isinstance(atom, Builtin):
        inputs = atom.arguments if atom.name in _COMPARISONS else atom.arguments[1:]
        return 5 if any(_is_open(argument, bound) for argument in inputs) else 2
    if isinstance(atom, ClassAtom):
        return 3 if _is_open(atom.subject, bound) else 0
    if atom.property in _IDENTITY:
        return 5 if _is_open(atom.subject, bound) or _is_open(atom.value, bound) else 0
    return 4 if _is_open(atom.subject, bound) else 1


def _matched(
    ontology: Ontology, solution: Solution, argument: Argument, value: Value
) -> Iterator[Solution]:
    when, bound = solution
    if isinstance(argument, Variable) and argument not in bound:
        yield when, {**bound, argument: value}
    elif (
        both := all_of([when, compare("==", value_in(ontology, bound, argument), value)])
    ) != FALSE:
        yield both, bound


def _extended(compiler: Compiler, solution: Solution, atom: Atom) -> Iterator[Solution]:
    compiler.count_step()
    ontology = compiler.ontology
    when, bound = solution
    if isinstance(atom, Builtin):
        yield from _computed(ontology, solution, atom)
    elif isinstance(atom, PropertyAtom) and atom.property in _IDENTITY:
        pair = value_in(ontology, bound, atom.subject), value_in(ontology, bound, atom.value)
        yield all_of([when, compare(_IDENTITY[atom.property], *pair)]), bound
    elif _is_open(atom.subject, bound):
        for candidate in _candidates(compiler, atom):
            for tried in _matched(ontology, solution, atom.subject, candidate):
                yield from _extended(compiler, tried, atom)
    elif isinstance(atom, ClassAtom):
        yield (
            all_of([when, compiler.member(atom.cls, value_in(ontology, bound, atom.subject))]),
            bound,
        )
    elif not isinstance(atom.value, Variable) and atom.value in compiler.names.groups:
        subject = value_in(ontology, bound, atom.subject)
        yield all_of([when, compiler.member(HasValue(atom.property, atom.value), subject)]), bound
    else:
        for guard, value in compiler.values(atom.property, value_in(ontology, bound, atom.subject)):
            yield from _matched(ontology, (all_of([when, guard]), bound), atom.value, value)


def _computed(ontology: Ontology, solution: Solution, atom: Builtin) -> Iterator[Solution]:
    when, bound = solution
    if atom.name in _COMPARISONS and len(atom.arguments) == 2:
        left, right = (value_in(ontology, bound, argument) for argument in atom.arguments)
        pair = beside(ontology, left, right), beside(ontology, right, left)
        yield all_of([when, compare(_COMPARISONS[atom.name], *pair)]), bound
        return
    if atom.name not in _ARITHMETIC or len(atom.arguments) - 1 not in _ARITHMETIC[atom.name][2]:
        usable = ", ".join([*_COMPARISONS, *_ARITHMETIC])
        count = len(atom.arguments)
        raise Uncompilable(f"{atom.name} with {count} arguments is not one of {usable}")
    operator, leading, _ = _ARITHMETIC[atom.name]
    inputs = [number_in(value_in(ontology, bound, argument)) for argument in atom.arguments[1:]]
    numbers = [number for number in inputs if number is not None]
    if len(numbers) < len(inputs):
        raise Uncompilable(f"{atom.name} is given something that is not a number")
    yield from _matched(
        ontology, solution, atom.arguments[0], Number(apply(operator, *leading, *numbers))
    )


def _candidates(compiler: Compiler, atom: ClassAtom | PropertyAtom) -> list[Value]:
    """Whatever could be the subject of an atom."""
    names, ontology, terms = compiler.names, compiler.ontology, terms_of_atom(atom)
    floor = {"shop": names.wholes, "machine": names.machines, "product": names.products}
    if isinstance(atom, PropertyAtom) and (read := compiler.read_by(atom.property)):
        return [TheOrder()] if read.of == "order" else [Named(node) for node in floor[read.of]]
    nodes = {node for term in terms for node in ontology.instances(term)}
    nodes |= {node for term in terms for node, _ in ontology.pairs(term)}
    nodes |= {node for part in floor.values() for node in part}
    may_be_order = compiler.dependence.is_of_a_run(*terms) and not names.is_domain
    order: list[Value] = [TheOrder()] if may_be_order else []
    return order + [Named(node) for node in sorted(nodes, key=str)]
