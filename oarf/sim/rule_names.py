"""The names of textbook rules with their settings: ``Gold first, then ATC(3, 2) by margin``."""

from __future__ import annotations

import re
from typing import NamedTuple

from oarf.sim.classes import DefinedClass
from oarf.sim.formulas import Is
from oarf.sim.rule import Rule

THEN, BY, UNWEIGHTED = ", then ", " by ", " unweighted"


def name_of(rule: Rule) -> str:
    values = ", ".join(f"{value:g}" for value in rule.parameters)
    name = f"{rule.textbook}({values})" if values else rule.textbook
    if rule.weighted_by != "OrderWeight":
        name += f"{BY}{rule.weighted_by}" if rule.weighted_by else UNWEIGHTED
    return tiers_text(rule) + name


def tiers_text(rule: Rule) -> str:
    """``Gold first, then ``, or nothing for a rule with no tiers."""
    tiers = [*(f"{one.name} first" for one in rule.first), *(f"{c.name} last" for c in rule.last)]
    return "".join(tier + THEN for tier in tiers)


class NameParts(NamedTuple):
    """``weight`` is None if the name says nothing of it, and empty for no weight."""

    first: list[str]
    last: list[str]
    rule: str
    weight: str | None


def parts_of(name: str) -> NameParts:
    tiers: dict[str, list[str]] = {"first": [], "last": []}
    while tier := re.match(r"(.+?)\s+(first|last)\s*,?\s*then\s+", name, re.IGNORECASE):
        tiers[tier[2].lower()].append(tier[1].removeprefix(":"))
        name = name[tier.end() :]
    weighted = re.fullmatch(r"(.+?)\s+(?:by\s+(.+)|unweighted)", name, re.IGNORECASE)
    rule, weight = (weighted[1], weighted[2] or "") if weighted else (name, None)
    return NameParts(tiers["first"], tiers["last"], rule, weight)


def machine_class(name: str) -> DefinedClass:
    """The class of one machine, for a rule that takes it first or last."""
    return DefinedClass(name, "machine", Is("machine", name))
