"""The one form that every axiom and rule takes: if these facts hold, so do those."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import Term, Triple
from oarf.reasoning.inference.expressions import Expression
from oarf.reasoning.inference.swrl import Argument, SwrlRule, Variable


class NotApplicable(Exception):
    """Part of an axiom has no clause. The message says why."""


@dataclass(frozen=True)
class Template:
    subject: Argument
    predicate: NamedNode
    value: Argument

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.subject, self.value


@dataclass(frozen=True)
class Check:
    """A test on terms. ``makes``, if given, computes the first argument from the others."""

    arguments: tuple[Argument, ...]
    holds: Callable[..., bool]
    makes: Callable[..., Iterable[Term]] | None = None

    def is_ready(self, known: Iterable[Argument]) -> bool:
        needed = self.arguments[1:] if self.makes else self.arguments
        return all(each in known for each in needed if isinstance(each, Variable))


Condition = Template | Check


@dataclass(eq=False)
class Axiom:
    """One statement of the ontology, and the clauses that apply it.

    ``triple`` locates it, and ``mentions`` are its class expressions. ``gap`` says why a part of it
    cannot be applied. ``inclusions`` (pairs of a subclass and a superclass) and ``rule`` are what
    it asserts; ``reasoning.prohibitions`` checks those against a running shop.
    """

    ontology: Ontology = field(repr=False)
    triple: Triple
    wording: Callable[[], str]
    mentions: tuple[Expression, ...] = ()
    clauses: list[Clause] = field(default_factory=list)
    gap: str | None = None
    inclusions: list[tuple[Expression, Expression]] = field(default_factory=list)
    rule: SwrlRule | None = None

    def add(self, body: Iterable[Condition], head: Template | None) -> None:
        self.clauses.append(Clause(tuple(body), head, self))


@dataclass(frozen=True, eq=False)
class Clause:
    """A clause with no head says that its body must never hold."""

    body: tuple[Condition, ...]
    head: Template | None
    axiom: Axiom = field(repr=False)

    @property
    def patterns(self) -> list[Template]:
        return [condition for condition in self.body if isinstance(condition, Template)]


@dataclass(slots=True)
class Origin:
    """The origin of an inferred triple: a clause, and the terms that satisfied its body."""

    clause: Clause
    columns: dict[Argument, int]
    row: tuple[Any, ...]

    def premises(self) -> list[Triple]:
        return [
            (self.row[self.columns[p.subject]], p.predicate, self.row[self.columns[p.value]])
            for p in self.clause.patterns
        ]


def bound_by(body: Iterable[Condition]) -> set[Argument]:
    """Return the arguments to which a body gives a value."""
    known = {each for p in body if isinstance(p, Template) for each in p.arguments}
    makers = [check for check in body if isinstance(check, Check) and check.makes]
    for _ in makers:
        known |= {check.arguments[0] for check in makers if check.is_ready(known)}
    return known
