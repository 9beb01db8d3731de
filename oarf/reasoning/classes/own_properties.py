"""Compiles the user's own properties into formulas over built-in ones and order attributes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice
from typing import TYPE_CHECKING

from oarf.ontologies.terms import OARF, Term
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, any_of, apply, simplified
from oarf.reasoning.classes.formula_names import FormulaNames
from oarf.reasoning.classes.possibility import can_hold
from oarf.reasoning.classes.values import Case, Named, TheOrder, Uncompilable, number_in
from oarf.sim.constants import FAR
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Apply, Formula, Is, Node, Read, Sensed, named
from oarf.sim.formulas.tree import walk
from oarf.sim.formulas.user_text import bounded, parse_users
from oarf.sim.properties import Property
from oarf.sim.properties.own import own_property, subject_of_formula
from oarf.sim.wording import formula_text

if TYPE_CHECKING:
    from oarf.reasoning.classes.compiler import Compiler

MOST_NODES, MOST_DEPTH = 20_000, 60
_IS_AN_ORDER = Apply(">", Read("OrderQuantity"), 0.0)


class NoValueError(OarfError):
    """Nothing gives a term a number, so it is no property after all."""


class OwnProperties:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler, self.names, self.ontology = compiler, compiler.names, compiler.ontology
        self._done: dict[str, Property] = {}
        self._open: list[str] = []

    def usable(self) -> tuple[Property, ...]:
        """All that compile. A formula must; a SWRL rule that nothing uses need not."""
        found, own = [], self.names.own
        for term, name in own.names.items():
            if term in own.with_formula:
                found.append(self[name])
            elif not self.names.attribute(term):
                with suppress(OarfError):
                    found.append(self[name])
        return tuple(found)

    def __getitem__(self, name: str) -> Property:
        term = self.names.own.terms[name]
        if name in self._open:
            circle = " reads ".join([*self._open[self._open.index(name) :], name])
            cause = f"{name} is defined by itself ({circle})"
            raise self.ontology.error(term, cause, OARF.formula, remedy="break the circle.")
        if name not in self._done:
            self._open.append(name)
            try:
                self._done[name] = self._compiled(term, name)
            finally:
                self._open.pop()
        return self._done[name]

    def _compiled(self, term: Term, name: str) -> Property:
        ontology, own = self.ontology, self.names.own
        if len(self._open) > MOST_DEPTH:
            raise self._too_large(term)
        if term in own.with_formula:
            formula = self._parsed(term, name)
        elif term in own.computed:
            formula = self._from_cases(term)
        else:
            formula = Sensed(name)
        if _depth(formula) > MOST_DEPTH or next(islice(walk(formula), MOST_NODES, None), None):
            raise self._too_large(term)
        definition = ontology.text(term, OARF.formula) or formula_text(formula)
        made = own_property(name, named(bounded(formula), name), definition)
        is_stated = term in own.computed and not self.compiler.dependence.rules_for(term)
        return replace(made, searched=not is_stated)

    def _too_large(self, term: Term) -> OarfError:
        cause = f"{self.ontology.show(term)} is too large or too deeply nested, with all it reads."
        return self.ontology.error(term, cause, OARF.formula)

    def _parsed(self, term: Term, name: str) -> Formula:
        ontology, known = self.ontology, FormulaNames(self, name)
        text = ontology.text(term, OARF.formula) or ""
        if term in self.names.own.computed or name in self.names.attributes:
            cause = f"{ontology.show(term)} has a formula, and values from elsewhere too"
            raise ontology.error(term, cause, OARF.formula, remedy="keep one, or rename it.")
        try:
            return parse_users(text, ontology.time_unit, known.value, known.test)
        except OarfError as error:
            if error.message.place.file:
                raise
            context = f"the formula of {ontology.show(term)} cannot be used:"
            raise error.at(ontology.place(term, OARF.formula), context) from None

    def _from_cases(self, term: Term) -> Formula:
        """The values that rules and statements give to the shop, machines, products or orders."""
        try:
            for cases, is_of_orders in self._cases(term):
                if cases:
                    formula = self._joined(term, cases)
                    # Or else one that reads only the clock would be summed over time.
                    is_hidden = is_of_orders and subject_of_formula(formula) != "order"
                    return Apply("*", formula, _IS_AN_ORDER) if is_hidden else formula
        except Uncompilable as why:
            cause = f"{self.ontology.show(term)} cannot be worked out as the shop runs: {why}."
            raise self.ontology.error(term, cause) from None
        cause = f"nothing gives {self.ontology.show(term)} a value as the shop runs."
        raise NoValueError(cause, "Give it an oarf:formula.", self.ontology.place(term))

    def _cases(self, term: Term) -> Iterator[tuple[list[Case], bool]]:
        names, values = self.names, self.compiler.cases_of
        self.compiler.steps = 0
        yield [case for whole in names.wholes for case in values(term, Named(whole))], False
        for attribute, parts in (("machine", names.machines), ("product", names.products)):
            cases = []
            for node, name in parts.items():
                groups = (Named(group) for group in self.ontology.values(node, OARF.inGroup))
                own = values(term, Named(node, True)) or [
                    c for g in groups for c in values(term, g)
                ]
                cases += [(all_of([Is(attribute, name), when]), value) for when, value in own]
            yield cases, False
        yield (values(term, TheOrder()) if names.machines else []), True

    def _joined(self, term: Term, cases: list[Case]) -> Formula:
        """One formula: 0 where no case holds, and the highest value where several do."""
        whens: dict[Formula, list[Formula]] = defaultdict(list)
        for when, value in cases:
            if (number := number_in(value)) is None:
                raise Uncompilable("one of its values is not a number")
            whens[number].append(when)
        tests = {value: any_of(whens[value]) for value in sorted(whens, key=repr)}
        is_plain = all(isinstance(when, Is) for when, _ in cases)
        if len({when for when, _ in cases}) == len(cases) if is_plain else self._exclude(tests):
            parts = [v if when == TRUE else Apply("if", when, v, 0.0) for v, when in tests.items()]
            return parts[0] if len(parts) == 1 else apply("+", *parts)
        shown = self.ontology.show(term)
        if self.compiler.dependence.rules_for(term):
            self.ontology.note(f"Where {shown} gets several values, the highest is its value.")
        elif len(tests) > 1:
            raise Uncompilable("it has several values for one machine, or for the shop")
        highest = apply("max", -FAR, *(apply("if", when, v, -FAR) for v, when in tests.items()))
        return simplified(apply("if", any_of(tests.values()), highest, FALSE), {})

    def _exclude(self, tests: dict[Formula, Formula]) -> bool:
        both = (all_of(pair) for pair in combinations(tests.values(), 2))
        return not any(can_hold(self.names.shop, one) for one in both)


def _depth(formula: Formula) -> int:
    level, depth = {id(formula): formula}, 0
    while level := {
        id(p): p for one in level.values() if isinstance(one, Node) for p in one.parts()
    }:
        depth += 1
    return depth
