"""What the names in a user's formula stand for: properties, attributes and classes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pyoxigraph import NamedNode

from oarf.ontologies.terms import OARF, OWL, Term, is_reserved, local_name
from oarf.reasoning.classes.algebra import FALSE, any_of
from oarf.reasoning.classes.values import Named, TheOrder, Uncompilable
from oarf.reasoning.inference import expressions as owl
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.formulas import Formula, Is, Read, Sensed, leaves, named
from oarf.sim.naming import spelling
from oarf.sim.objective import MEASURABLE
from oarf.sim.properties import PROPERTIES
from oarf.sim.properties.catalogue import at_machine
from oarf.sim.properties.own import subject_of_formula
from oarf.words import listed

if TYPE_CHECKING:
    from oarf.reasoning.classes.own_properties import OwnProperties

Meanings = dict[str, Callable[[], Formula]]


class FormulaNames:
    """For the formula of ``owner``. The user's own names come first, and exact spellings do."""

    def __init__(self, own: OwnProperties, owner: str) -> None:
        self.own, self.owner, self.names = own, owner, own.names

    def value(self, word: str) -> Formula:
        machine, _, word = word.rpartition(".")
        formula = self._meaning(word)
        if not machine:
            return formula
        machine, known = machine.rpartition(":")[2], [*self.names.machines.values()]
        if machine not in known:
            raise OarfError(f"there is no machine {machine}.{did_you_mean(machine, known)}")
        if subject_of_formula(formula) != "machine":
            raise OarfError(f"{word} is no property of machines", f"remove '{machine}.'.")
        return named(at_machine(formula, machine), f"{word} at {machine}")

    def test(self, word: str, text: str) -> Formula:
        """Whether the product, the machine or a text attribute is ``text``."""
        names, shop = self.names, self.names.shop
        parts = {"product": [*shop.product], "machine": [*shop.members], "order": [text]}
        parts["source"] = [source.name for source in shop.sources]
        texts = [name for name, is_number in names.attributes.items() if not is_number]
        spelt = {spelling(name): name for name in (*parts, *texts)}
        if (name := spelt.get(spelling(word.rpartition(":")[2]))) is None:
            cause = (
                f"it compares {word} with a text, but only {listed(spelt.values(), 9)} hold one."
            )
            raise OarfError(cause)
        known = parts.get(name) or names.texts_of(name)
        if text not in known:
            cause = f"no {name} is {text!r}.{did_you_mean(text, known)}"
            if name in ("machine", "source") or (name == "product" and shop.orders is None):
                raise OarfError(cause)
            names.ontology.note(f"In the formula of {self.owner}, {cause}")
        if name == "machine":
            return any_of(Is(name, member.name) for member in shop.members[text])
        return Is(name, text)

    def _meaning(self, word: str) -> Formula:
        prefix, colon, name = word.rpartition(":")
        ours: Meanings = {one: partial(self._built_in, one) for one in (*PROPERTIES, *MEASURABLE)}
        tables = [ours] if prefix == "oarf" else [self._users(), *([] if colon else [ours])]
        for spell in (str, spelling):
            for table in tables:
                if found := [key for key in table if spell(key) == spell(name)]:
                    return table[found[0]]()
        if spelling(name) == spelling(self.owner):
            return self._own(self.owner)
        hint = did_you_mean(name, [key for table in tables for key in table])
        remedy = "Declare it as a sosa:ObservableProperty."
        if self.names.machines:
            remedy = "An attribute needs a number on products, on machines, or in the order table."
        raise OarfError(f"{word} is no property, attribute or class.", hint.strip() or remedy)

    def _users(self) -> Meanings:
        names, ontology = self.names, self.names.ontology
        classes = (cls for cls in ontology.instances(OWL.Class) if isinstance(cls, NamedNode))
        found: Meanings = {
            local_name(cls): partial(self._member, cls)
            for cls in classes
            if cls not in OARF and not is_reserved(cls)
        }
        others = (name for name in names.own.terms if name != self.owner)
        found |= {name.removeprefix(":"): partial(self._own, name) for name in others}
        return found | {name: partial(self._attribute, name) for name in names.attributes}

    def _built_in(self, name: str) -> Formula:
        if not self.names.machines:
            return Sensed(name)
        if name not in PROPERTIES:
            hint = " IsSettingUp, summed over time, is the same." * (name == "SetupTime")
            raise OarfError(f"{name} is known only when a run has ended.{hint}")
        return Read(name)

    def _attribute(self, name: str) -> Formula:
        names = self.names
        if not names.attributes[name]:
            raise OarfError(f"{name} holds a text", f'compare it with one, as in {name} = "a".')
        term = names.own.terms.get(name)
        if isinstance(term, NamedNode) and any(
            names.ontology.held(machine, term) for machine in names.machines
        ):
            raise OarfError(f"both orders and machines have a {name}", "give each its own name.")
        return Read(name)

    def _own(self, name: str) -> Formula:
        found, names = self.own[name], self.names
        formula = found.formula or 0.0
        if not found.searched and found.of == "machine":
            has = {leaf.text for leaf in leaves(formula) if isinstance(leaf, Is)}
            if lacking := [one.name for one in names.shop.machines if one.name not in has]:
                names.ontology.note(f"Formulas take {name} as 0 for {listed(lacking)}, with none.")
        return formula

    def _member(self, cls: Term) -> Formula:
        """1 for an order or machine in the class, or in its situation."""
        compiler, names = self.own.compiler, self.names
        expression = owl.expression(names.ontology, cls)
        try:
            test = any_of(compiler.member(expression, Named(whole)) for whole in names.wholes)
            if test == FALSE and names.machines:
                test = compiler.some(compiler.machine_cases, expression)
            if test == FALSE and names.machines:
                test = compiler.member(expression, TheOrder())
            if test == FALSE and names.products:
                test = compiler.member(owl.Some(OARF.forProduct, expression), TheOrder())
        except Uncompilable as why:
            raise OarfError(
                f"{local_name(cls)} cannot be tested as the shop runs: {why}."
            ) from None
        if test == FALSE:
            raise OarfError(f"nothing can ever be in the class {local_name(cls)}.")
        return named(test, local_name(cls))
