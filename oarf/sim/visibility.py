"""What a class or a kind of decision can know, and what is settled at an order's release."""

from __future__ import annotations

from oarf.sim.classes import DefinedClass, Expression, leaves
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Input


def is_fixed(defined: DefinedClass) -> bool:
    """Whether a class of orders is settled at release, so that no rule can influence it."""

    def fixed(leaf: Expression) -> bool:
        if isinstance(leaf, tuple):
            return leaf[0] == "is" and leaf[1] != "machine"
        return leaf not in PROPERTIES or PROPERTIES[str(leaf)].fixed

    return defined.of == "order" and all(map(fixed, leaves(defined.test)))


def _subject(leaf: Expression) -> str:
    if isinstance(leaf, tuple):
        subjects = {"machine": "machine", "product": "product"}
        return "shop" if leaf[0] == "at" else subjects.get(leaf[1], "order")
    return PROPERTIES[str(leaf)].of if leaf in PROPERTIES else "order"


def unreadable(one: Input | DefinedClass, kind: Decision) -> list[Expression]:
    def readable(leaf: Expression) -> bool:
        if isinstance(leaf, str) and leaf in PROPERTIES:
            return kind in PROPERTIES[leaf].decisions
        return kind != Decision.PRODUCTION or _subject(leaf) in ("shop", "product")

    reads = leaves(one.test if isinstance(one, DefinedClass) else one.about)
    return [leaf for leaf in reads if not readable(leaf)]


def is_readable(one: Input | DefinedClass, kind: Decision) -> bool:
    """Whether the candidates of a kind of decision have all that an input or class reads."""
    return not unreadable(one, kind)


def check_subject(defined: DefinedClass, subject: str) -> None:
    """An order has no one machine to read properties from, and a situation has no order."""
    for leaf in leaves(defined.test):
        if subject == "shop":
            known = _subject(leaf) == "shop"
        else:
            known = leaf not in PROPERTIES or Decision.RELEASE in PROPERTIES[str(leaf)].decisions
        if not known:
            raise OarfError(
                f"{defined.name} is used as a class of {subject}s, but reads {leaf}, which "
                f"such a class cannot know; remove that from its definition."
            )
