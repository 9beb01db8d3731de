"""The compiled classes of one shop, with the terms that they came from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, Term, local_name
from oarf.reasoning.classes.algebra import FALSE, TRUE, all_of, any_of, negation
from oarf.reasoning.classes.compiler import Compiler
from oarf.reasoning.classes.dependence import CONCLUDED, terms_of_atom
from oarf.reasoning.classes.joins import Bound, solutions, value_in
from oarf.reasoning.classes.possibility import can_hold
from oarf.reasoning.classes.values import Named, TheOrder, Uncompilable, Value, compare
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.swrl import Atom, Builtin, ClassAtom, PropertyAtom, SwrlRule
from oarf.reasoning.names import Names
from oarf.sim.classes import DefinedClass
from oarf.sim.errors import OarfError
from oarf.sim.formulas import (
    Formula,
)
from oarf.sim.shop import Shop
from oarf.sim.visibility import is_about_shop
from oarf.sim.wording import formula_text

Kind = Literal["order", "machine", "shop"]

# The only oarf terms that a SWRL rule may conclude if its body reads run-time values.
_CONCLUSIONS = {OARF.importance, OARF.atMost, OARF.atLeast, *CONCLUDED, OWL.Nothing}
_CONCLUSIONS |= {OARF.hasBelief, OARF.PositiveBelief, OARF.NegativeBelief, OARF.NeutralBelief}


@dataclass(frozen=True)
class Conclusion:
    """A value that a SWRL rule gives to a belief or a limit while ``test`` holds."""

    value: Value
    test: Formula
    rule: SwrlRule


class Classes:
    def __init__(self, names: Names) -> None:
        self.names, self.ontology, self.shop = names, names.ontology, names.shop
        self.compiler = Compiler(names)
        self.own = self.compiler.own
        self.terms: dict[DefinedClass, NamedNode] = {}

    @contextmanager
    def compiling(self, term: Term, what: str = "") -> Iterator[None]:
        """Refuse by name whatever cannot be compiled in the block."""
        self.compiler.steps = 0
        try:
            yield
        except Uncompilable as why:
            name = what or self.ontology.show(term)
            message = f"{name} cannot be tested as the shop runs: {why}."
            raise self.ontology.error(term, message) from None

    def test(self, term: Term, of: Kind) -> Formula:
        """The formula for membership of an order, a machine or the shop.

        ``term`` is a class, or an individual, which counts as the class of that one member.
        """
        cls = self._expression(term)
        with self.compiling(term):
            if of == "machine":
                return self.compiler.some(self.compiler.machine_cases, cls)
            if of == "shop":
                test = any_of(self.compiler.member(cls, Named(one)) for one in self.names.wholes)
                if not is_about_shop(test):
                    raise Uncompilable("a situation cannot depend on a single order")
                return test
            if (test := self.compiler.member(cls, TheOrder())) != FALSE:
                return test
            # A class of products or sources stands for their orders.
            links = {OARF.forProduct: self.names.products, OARF.fromSource: self.names.sources}
            ways = (owl.Some(link, cls) for link, parts in links.items() if parts)
            return any_of(self.compiler.member(way, TheOrder()) for way in ways)

    def _expression(self, term: Term) -> owl.Expression:
        names = self.names
        if term in names.groups:
            return owl.HasValue(OARF.inGroup, term)
        if term in (names.shop_node, *names.machines, *names.products, *names.sources):
            return owl.OneOf((term,))
        return owl.expression(self.ontology, term)

    def defined(self, term: Term, *kinds: Kind) -> DefinedClass | None:
        """Compile a class as the first of ``kinds`` that can have members; None if none can."""
        tests = {}
        for of in kinds:
            tests[of] = self.test(term, of)
            if not isinstance(tests[of], float):
                break
        possible = [of for of, test in tests.items() if test != FALSE]
        if not possible:
            return None
        of = possible[-1]
        name = local_name(term) if isinstance(term, NamedNode) else formula_text(tests[of])
        found = DefinedClass(name, of, tests[of])
        if isinstance(term, NamedNode):
            self.terms[found] = term
        return found

    def machines(self, term: Term) -> tuple[str, ...]:
        """The machines that are in a class, which must be the same throughout a run."""
        cls, found = self._expression(term), []
        with self.compiling(term):
            for node, name in self.names.machines.items():
                test = self.compiler.member(cls, Named(node))
                if not isinstance(test, float):
                    raise Uncompilable("a measure over machines needs a class that never changes")
                found += [name] if test == TRUE else []
        return tuple(sorted(found))

    def situations(self) -> list[DefinedClass]:
        """Every named class that the shop may enter and leave as it runs."""
        found = []
        for term in self.ontology.instances(OWL.Class):
            if isinstance(term, NamedNode) and term not in OARF:
                # A class that nothing uses need not be one that can be compiled.
                with suppress(OarfError):
                    found.append(self.defined(term, "shop"))
        return [one for one in found if one and not isinstance(one.test, float)]

    def conclusions(self, subject: Term, predicate: NamedNode) -> list[Conclusion]:
        """The values that SWRL rules give a subject, depending on what happens in a run."""
        found = []
        for rule, head in self.compiler.dependence.rules_for(predicate):
            assert isinstance(head, PropertyAtom)
            with self.compiling(rule.node, f"The condition for {self.ontology.show(subject)}"):
                tests: dict[Value, Formula] = {}
                for when, bound in solutions(self.compiler, rule, head.subject, Named(subject)):
                    value = value_in(self.ontology, bound, head.value)
                    tests[value] = any_of([tests.get(value, FALSE), when])
            found += [Conclusion(value, test, rule) for value, test in tests.items()]
        return found

    def concluded_member(self, subject: Term, cls: NamedNode) -> Formula:
        """When SWRL rules put an individual into a class, depending on what happens in a run."""
        tests = []
        for rule, head in self.compiler.dependence.rules_for(cls):
            assert isinstance(head, ClassAtom)
            with self.compiling(rule.node, f"The condition for {self.ontology.show(subject)}"):
                tests += [
                    t for t, _ in solutions(self.compiler, rule, head.subject, Named(subject))
                ]
        return any_of(tests)

    def refuse_model_changes(self) -> None:
        """Refuse a SWRL rule that would change the shop's model from run-time values."""
        for rule in self.compiler.dependence.running_rules:
            for head in () if self.compiler.dependence.is_settled(rule) else rule.head:
                terms = [term for term in terms_of_atom(head) if term not in _CONCLUSIONS]
                if (
                    terms
                    and not _only_denies(head)
                    and self._changes_the_model(rule, head, terms[0])
                ):
                    message = (
                        f"the SWRL rule {rule.name!r} concludes {self.ontology.show(terms[0])} "
                        "from what happens in a run. Such a rule can give orders, machines and "
                        "the shop a class or a property of your own, oarf:Forbidden or "
                        "oarf:GoesFirst; and beliefs and limits a sign, an oarf:importance, "
                        "oarf:atMost or oarf:atLeast."
                    )
                    raise self.ontology.error(rule.node, message)

    def _changes_the_model(self, rule: SwrlRule, head: Atom, term: Term) -> bool:
        assert not isinstance(head, Builtin)
        if term in OARF:
            with self.compiling(rule.node, "A condition"):
                found = solutions(self.compiler, rule, OWL.Thing, Named(OWL.Thing))
                found = [one for one in found if not self._is_redundant(head, *one)]
        else:
            wishes = (*self.ontology.instances(OARF.Belief), *self.ontology.instances(OARF.Limit))
            found = []
            # A rule that nothing uses need not be one that can be compiled.
            with suppress(Uncompilable):
                for wish in wishes:
                    found += solutions(self.compiler, rule, head.subject, Named(wish))
        # A rule may read an attribute of a product, and then inference has applied it.
        of_a_run = [when != TRUE or TheOrder() in bound.values() for when, bound in found]
        return bool(found) and all(of_a_run)

    def _is_redundant(self, head: ClassAtom | PropertyAtom, when: Formula, bound: Bound) -> bool:
        """Whether a conclusion would hold without its rule, as "is an Order" does for an order."""
        compiler, ontology = self.compiler, self.ontology
        subject = value_in(ontology, bound, head.subject)
        if isinstance(head, ClassAtom):
            holds = compiler.member(head.cls, subject)
        elif head.property in (OARF.forProduct, OARF.fromSource, OARF.inShop):
            value, cases = (
                value_in(ontology, bound, head.value),
                compiler.values(head.property, subject),
            )
            holds = any_of(all_of([guard, compare("==", found, value)]) for guard, found in cases)
        else:
            return False
        return not can_hold(self.shop, all_of([when, negation(holds)]))


def with_own_properties(ontology: Ontology, shop: Shop) -> Shop:
    names = Names(ontology, shop)
    own = Classes(names).own.usable() if names.own.names else ()
    return replace(shop, own_properties=own) if own else shop


def _only_denies(head: Atom) -> bool:
    """Whether a head is a "not" or "only".

    That is a prohibition, and changes no part of the model.
    """
    return isinstance(head, ClassAtom) and isinstance(head.cls, owl.Not | owl.Only)
