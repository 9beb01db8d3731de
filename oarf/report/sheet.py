"""A card or a short rule on one page, to print and to work by hand."""

from __future__ import annotations

from oarf.report.page import template
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.rule import MOST_PARTS, Policy
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics
from oarf.words import counted


def sheet(title: str, shop: Shop, policy: Policy, only: Decision | None = None) -> str:
    """The page has a part for each kind of decision that the shop takes, or for ``only`` one."""
    kinds = [only] if only else shop_statistics(shop).decisions
    rules = tuple(rule for rule in policy.rules if rule.decides in kinds)
    if not rules:
        raise OarfError(f"{policy.name} does not decide {kinds[0].question}; name another rule.")
    for rule in rules:
        if len(rule.branches) > 1 or rule.size > MOST_PARTS + len(rule.tiers):
            raise OarfError(
                f"With {counted(rule.size, 'term')}, {policy.name} is too much to work by hand.",
                "Name a card or a short rule, such as --rule learned-card.",
            )
    page = template("sheet.html.j2")
    return page.render(
        title=title,
        policy=Policy(policy.name, rules),
        shop=shop,
        time_unit=shop.time_unit,
        hard_rules=shop.hard_rules,
    )
