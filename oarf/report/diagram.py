"""A rule in plain words."""

from __future__ import annotations

from oarf.evaluation.condition_words import condition_words
from oarf.evaluation.wording import label
from oarf.sim.cards import is_card
from oarf.sim.formulas import names_read
from oarf.sim.properties import Property
from oarf.sim.rule import Branch, Policy, Rule, Term
from oarf.sim.rule_tree import is_flag
from oarf.sim.shop import Shop
from oarf.sim.wording import SIGNED, is_product, number
from oarf.words import listed

_BELOW_ZERO = ("LogOnePlusNegative", "NegativePart")
_ABOVE_ZERO = ("LogOnePlus", "PositivePart")


def preference(term: Term) -> str:
    """Which candidates a term moves forward."""
    about, transform = term.input.about, term.input.transform
    low = (term.coefficient > 0) != (transform in _BELOW_ZERO)
    if is_flag(about):
        return f"{'not ' * low}“{label(about)}”"
    side = " when below 0" if transform in _BELOW_ZERO else ""
    side = " when above 0" if transform in _ABOVE_ZERO and about in SIGNED else side
    return f"{'low' if low else 'high'} {label(about)}{side}"


def by_strength(branch: Branch) -> list[Term]:
    return sorted(branch.terms, key=lambda term: -abs(term.coefficient))


def branch_words(rule: Rule, at: int) -> str:
    branch = rule.branches[at]
    tests = " and ".join(map(condition_words, branch.conditions))
    opening = (
        f"{'Otherwise, if' if at else 'If'} {tests}, it"
        if tests
        else "Otherwise it"
        if at
        else "It"
    )
    wishes = list(dict.fromkeys(preference(t) for t in by_strength(branch) if t.coefficient))
    for whole in [w.removesuffix(" when above 0") for w in wishes if w.endswith("above 0")]:
        if f"{whole} when below 0" in wishes:
            wishes = list(
                dict.fromkeys(whole if w.startswith(f"{whole} when") else w for w in wishes)
            )
    if not wishes:
        return f"{opening} gives the score {number(branch.constant)}."
    return f"{opening} favours {listed(wishes, most=len(wishes))}."


def is_by_hand(rule: Rule) -> bool:
    """Whether a rule is shown as a card or a product, and not as a tree."""
    return is_card(rule) or is_product(rule.branches[0])


def properties_read(shop: Shop, *policies: Policy) -> list[Property]:
    rules = [rule for policy in policies for rule in policy.rules]
    abouts = [source.about for rule in rules for source in rule.inputs]
    for defined in (one for rule in rules for one in rule.classes):
        abouts += names_read(defined.test)
    return [shop.properties[about] for about in sorted(set(abouts)) if about in shop.properties]
