"""Lets a new machine share the work of those that it can stand in for.

A log names the machine that did each step, so a machine that is added later would get no work.
Each of the others is therefore replaced, in steps, by a group of itself and the new ones.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from oarf.sim.needs import names_in, needs_in, needs_text
from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Group, Shop


def named_resources(shop: Shop) -> set[str]:
    """The machines, second resources and groups that some step names."""
    steps = [step for product in shop.products for step in product.steps]
    names = {one.resource for step in steps for one in step.alternatives}
    names |= {name for step in steps for name in names_in(step.needs)}
    for product in filter(lambda one: one.random_steps, shop.products):
        names |= {*(product.random_among or (one.name for one in shop.machines))}
    if shop.orders is not None:
        names |= {*map(shop.orders.word, np.unique(shop.orders.resource))}
        names |= {n for at in np.unique(shop.orders.needs) for n in names_in(shop.orders.word(at))}
    return names - {""}


def idle_machines(shop: Shop) -> list[str]:
    """The machines that no step can use."""
    used = {one.name for name in named_resources(shop) for one in shop.members[name]}
    return [one.name for one in shop.machines if one.name not in used]


def mates_of(shop: Shop, newcomers: Collection[str]) -> dict[str, list[str]]:
    """For each other member of the newcomers' groups, the newcomers that it shares one with."""
    found: dict[str, list[str]] = {}
    for group in filter(lambda one: not one.replaces, shop.groups):
        new = [name for name in group.members if name in newcomers]
        for name in group.members if new else ():
            if name not in newcomers:
                found[name] = [*dict.fromkeys([*found.get(name, ()), *new])]
    return found


def with_newcomers(shop: Shop, stand_ins: Mapping[str, Sequence[str]]) -> Shop:
    """Like ``with_stand_ins``. A new machine with no calendar keeps its first mate's shifts."""
    mates = {
        new: shop.members[name][0] for name in reversed([*stand_ins]) for new in stand_ins[name]
    }
    machines = tuple(
        replace(one, calendar=one.calendar or mates[one.name].calendar)
        if one.name in mates
        else one
        for one in shop.machines
    )
    return with_stand_ins(replace(shop, machines=machines), stand_ins) if stand_ins else shop


def with_stand_ins(shop: Shop, stand_ins: Mapping[str, Sequence[str]]) -> Shop:
    """The shop in which any step on a machine of ``stand_ins`` may also use those listed for it."""
    groups = {one.name: one for one in shop.groups}
    earlier = {one.replaces: one for one in shop.groups}
    for name, others in stand_ins.items():
        group = earlier.get(name) or Group(f"{name} or the like", (name,), replaces=name)
        label = " or ".join(
            shop.members[one][0].label or one for one in dict.fromkeys([*group.members, *others])
        )
        members = tuple(dict.fromkeys([*group.members, *others]))
        groups[group.name] = replace(group, members=members, label=label)
    shop = replace(shop, groups=tuple(groups.values()))
    return shop if shop.orders is None else replace(shop, orders=shared_out(shop, shop.orders))


def shared_out(shop: Shop, orders: Orders) -> Orders:
    """The orders, with each machine that has stand-ins replaced by its group."""
    names = {group.replaces: group.name for group in shop.groups if group.replaces}
    if not names:
        return orders
    for text in {*map(orders.word, np.unique(orders.needs))} - {""}:
        names[text] = needs_text(n._replace(name=names.get(n.name, n.name)) for n in needs_in(text))
    words = tuple(dict.fromkeys([*orders.words, *names.values()]))
    number = {word: at for at, word in enumerate(words)}
    codes = np.array([*(number[names.get(word, word)] for word in orders.words), NONE], np.int32)
    return replace(orders, words=words, resource=codes[orders.resource], needs=codes[orders.needs])
