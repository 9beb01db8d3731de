"""A class compiler that finds violations of axioms. It follows more links than the usual one."""

from __future__ import annotations

from collections.abc import Iterator

from pyoxigraph import NamedNode

from oarf.reasoning.classes.compiler import Compiler
from oarf.reasoning.classes.dependence import Dependence
from oarf.reasoning.classes.values import Case, Named, TheOrder, Uncompilable, Value
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.names import Names
from oarf.sim.formulas import Formula
from oarf.sim.properties import PROPERTIES


class Probe(Compiler):
    """Follows links backwards to orders, and takes a group for its machines.

    If ``is_strict``, an order has only the properties of orders, and a machine those of machines.
    """

    def __init__(self, names: Names, dependence: Dependence, is_strict: bool = False) -> None:
        super().__init__(names, dependence)
        self._is_strict = is_strict

    def member(self, cls: owl.Expression, value: Value) -> Formula:
        match cls:
            case owl.OneOf(nodes) if isinstance(value, Named) and value.current:
                groups = (node for node in nodes if node in self.names.groups)
                behind = tuple(
                    name for group in groups for name in self.names.machines_behind(group)
                )
                cls = owl.OneOf((*nodes, *self.names.machine_nodes(behind)))
            case owl.Count(along, least, most) if most or least > 1:
                if any(isinstance(found, TheOrder) for _, found in self.values(along, value)):
                    raise Uncompilable("it counts orders, and a test sees one at a time")
        return super().member(cls, value)

    def values(self, along: owl.Property, subject: Value) -> list[Case]:
        if not isinstance(along, owl.Inverse):
            inverses = self.dependence.inverses(along)
            backwards = (case for one in inverses for case in self._holders(one, subject))
            return [*dict.fromkeys([*self._values(along, subject), *backwards])]
        return [*self._holders(along.property, subject)]

    def _holders(self, link: NamedNode, value: Value) -> Iterator[Case]:
        if isinstance(value, Named):
            yield from super().values(owl.Inverse(link), value)
            if self.dependence.is_of_a_run(link):
                for when, found in self._values(link, TheOrder()):
                    if isinstance(found, Named) and found.node == value.node:
                        yield when, TheOrder()

    def _reading(self, name: str, subject: TheOrder | Named) -> Formula | None:
        if self._is_strict and name in PROPERTIES:
            of, is_shop = PROPERTIES[name].of, subject == Named(self.names.shop_node)
            if (of == "shop") != is_shop or (of == "machine" and isinstance(subject, TheOrder)):
                return None
        return super()._reading(name, subject)
