"""The nodes of a formula, ways to walk them, and the form in which files store them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from oarf.sim.formulas.operators import takes


class Node:
    """Any part of a formula but a number.

    Its repr is its stored form, because digests of users' files are made from reprs.
    """

    @property
    def stored(self) -> Any:
        return self

    def __repr__(self) -> str:
        return repr(self.stored)

    def parts(self) -> tuple[Formula, ...]:
        return ()

    def map(self, change: Callable[[Formula], Formula]) -> Formula:
        """The same node with each of its direct parts changed."""
        return self


Formula = float | Node


@dataclass(frozen=True, repr=False)
class Read(Node):
    """A property or a numeric attribute of the candidate; with ``at``, of the named machine."""

    name: str
    at: str = ""

    @property
    def stored(self) -> Any:
        return ("at", self.at, self.name) if self.at else self.name


@dataclass(frozen=True, repr=False)
class Sensed(Read):
    """A property of a domain that is no shop. Its environment reports the value."""


@dataclass(frozen=True, repr=False)
class Is(Node):
    """Whether the ``order``, ``product``, ``source``, ``machine`` or an attribute is ``text``."""

    attribute: str
    text: str

    @property
    def stored(self) -> Any:
        return ("is", self.attribute, self.text)


@dataclass(frozen=True)
class Variable(Node):
    """A value in a built-in formula that users have no term for, such as a rule's parameter."""

    name: str
    at: str = ""


Leaf = Read | Is | Variable


@dataclass(frozen=True, init=False, repr=False)
class Apply(Node):
    """An operator and its operands, as in ``Apply("<", Read("Slack"), 0.0)``."""

    operator: str
    operands: tuple[Formula, ...]
    name: str = field(compare=False, repr=False)  # of the user's property that it is

    def __init__(self, operator: str, *operands: Formula, name: str = "") -> None:
        vars(self).update(operator=operator, operands=operands, name=name)

    def __hash__(self) -> int:
        return hash(self.stored)  # much quicker than a walk, for the large tests of some classes

    @cached_property
    def stored(self) -> Any:
        return (self.operator, *map(as_stored, self.operands))

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(dict.fromkeys(leaf for one in self.operands for leaf in leaves(one)))

    def parts(self) -> tuple[Formula, ...]:
        return self.operands

    def map(self, change: Callable[[Formula], Formula]) -> Formula:
        return Apply(self.operator, *map(change, self.operands), name=self.name)


def named(formula: Formula, name: str) -> Formula:
    """The same formula, which is shown by that name."""
    return (
        Apply(formula.operator, *formula.operands, name=name)
        if isinstance(formula, Apply)
        else formula
    )


def walk(formula: Formula) -> Iterator[Node]:
    """Yield every node of a formula, each before its parts."""
    if isinstance(formula, Node):
        yield formula
        for part in formula.parts():
            yield from walk(part)


def leaves(formula: Formula) -> list[Leaf]:
    """All that a formula reads, each once, from left to right."""
    if isinstance(formula, Apply):
        return list(formula.leaves)
    return [formula] if isinstance(formula, Leaf) else []


def names_read(formula: Formula) -> list[str]:
    """The properties and numeric attributes that a formula reads, in alphabetical order."""
    return sorted({leaf.name for leaf in leaves(formula) if isinstance(leaf, Read)})


def replaced(formula: Formula, change: Callable[[Leaf], Formula]) -> Formula:
    """The formula with each leaf changed."""
    if isinstance(formula, Leaf):
        return change(formula)
    if isinstance(formula, Node):
        return formula.map(lambda part: replaced(part, change))
    return formula


def as_stored(formula: Formula) -> Any:
    """A formula as plain data for JSON: a number, a name, or an operator and its operands."""
    return formula.stored if isinstance(formula, Node) else formula


def from_stored(data: Any) -> Formula:
    match data:
        case int() | float():
            return float(data)
        case str():
            return Read(data)
        case ["is", str(attribute), str(text)]:
            return Is(attribute, text)
        case ["at", str(machine), str(name)]:
            return Read(name, machine)
        case [str(name), *operands] if takes(name, len(operands)):
            return Apply(name, *map(from_stored, operands))
    raise ValueError(f"{json.dumps(data)} is not a number, a property or an operation")
