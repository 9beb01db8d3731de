"""The changes that a what-if can make to a shop."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from oarf.sim.calendars import Calendar, Span, merged, without
from oarf.sim.distributions import constant
from oarf.sim.errors import OarfError
from oarf.sim.events import Surge
from oarf.sim.formulas import Apply, Formula, Is, Leaf, replaced
from oarf.sim.hard_rules import SECOND, HardRule
from oarf.sim.shop import Machine, Shop
from oarf.sim.stand_ins import idle_machines, mates_of, with_newcomers, with_stand_ins

WEEKS_AHEAD = 104  # for so long, a shift on one date is closed in every other week
FOR_EVER = 1e14


def _changed(shop: Shop, names: Collection[str], change: Callable[[Machine], Machine]) -> Shop:
    """Change the named machines, second resources and groups; with no name, all."""
    chosen = {one.name for name in names or shop.members for one in shop.members[name]}
    machines, seconds = (
        tuple(change(one) if one.name in chosen else one for one in floor)
        for floor in (shop.machines, shop.second_resources)
    )
    return replace(shop, machines=machines, second_resources=seconds)


def closed(shop: Shop, names: Collection[str], span: Span) -> Shop:
    def close(machine: Machine) -> Machine:
        calendar = machine.calendar or Calendar(machine.name)
        return replace(machine, calendar=replace(calendar, closed=(*calendar.closed, span)))

    return _changed(shop, names, close)


def with_shifts(
    shop: Shop, names: Collection[str], spans: Sequence[Span], week: float, is_weekly: bool
) -> Shop:
    """Open in these spans: in every week, or else just once, and then even on a holiday."""

    def opened(machine: Machine) -> Machine:
        calendar = machine.calendar
        for span in spans if calendar else ():
            assert calendar
            calendar = _with_shift(calendar, span, week, is_weekly)
        return replace(machine, calendar=calendar)

    return _changed(shop, names, opened)


def _with_shift(calendar: Calendar, span: Span, week: float, is_weekly: bool) -> Calendar:
    shut = [*calendar.closed] if is_weekly else without([*calendar.closed], [span])
    if not calendar.period:
        return replace(calendar, closed=tuple(shut))
    period = max(calendar.period, week)
    if any(abs(period / part - round(period / part)) > 1e-9 for part in (calendar.period, week)):
        raise OarfError(
            f"The calendar {calendar.name} does not repeat by the day or week",
            "add the shift in Turtle.",
        )
    usual = replace(calendar, closed=()).open_spans(0, period)
    starts = [span[0] % period] if not is_weekly else [
        span[0] % week + week * count for count in range(round(period / week))
    ]  # fmt: skip
    extra = [
        (start - lap, start - lap + span[1] - span[0]) for start in starts for lap in (0, period)
    ]
    extra = without(extra, [(-math.inf, 0), (period, math.inf), *usual])
    if not is_weekly:
        laps = range(-WEEKS_AHEAD, WEEKS_AHEAD)
        offsets = [(span[0] // period + lap) * period for lap in laps]
        shut += without([(at + low, at + high) for at in offsets for low, high in extra], [span])
    return Calendar(calendar.name, period, tuple(merged([*usual, *extra])), tuple(merged(shut)))


def with_machines_like(shop: Shop, name: str, count: int) -> tuple[Shop, list[str]]:
    """Copies of a machine, which join its groups and share its work; or of a group's first."""
    model = shop.members[name][0]
    numbers = (n for n in range(1, 10**6) if f"{model.name} (new {n})" not in shop.members)
    copies = tuple(
        replace(
            model, name=f"{model.name} (new {n})", label=f"{model.label or model.name} (new {n})"
        )
        for n, _ in zip(numbers, range(count), strict=False)
    )
    new = tuple(one.name for one in copies)
    groups = tuple(
        replace(one, members=one.members + new)
        if one.name == name or (name == model.name and name in one.members and not one.replaces)
        else one
        for one in shop.groups
    )
    shop = replace(shop, hard_rules=tuple(_also(one, model.name, new) for one in shop.hard_rules))
    floor = "machines" if model in shop.machines else "second_resources"
    larger = replace(
        _on_its_routes(shop, shop), groups=groups, **{floor: getattr(shop, floor) + copies}
    )
    return with_stand_ins(larger, {one.name: new for one in shop.members[name]}), [*new]


def _also(rule: HardRule, model: str, copies: Sequence[str]) -> HardRule:
    """What a hard rule says of a machine, it says of its copies."""

    def widened(leaf: Leaf) -> Formula:
        if isinstance(leaf, Is) and leaf.attribute in ("machine", SECOND) and leaf.text == model:
            return Apply("or", leaf, *(Is(leaf.attribute, name) for name in copies))
        return leaf

    return replace(rule, test=replaced(rule.test, widened))


def with_new_machines(base: Shop, changed: Shop) -> tuple[Shop, list[str]]:
    """Give new machines that no step names the work of their groups. Also name those left idle."""
    changed = _on_its_routes(changed, base)
    idle = [name for name in idle_machines(changed) if name not in base.members]
    stand_ins = mates_of(changed, idle)
    sharing = {name for names in stand_ins.values() for name in names}
    return with_newcomers(changed, stand_ins), [name for name in idle if name not in sharing]


def _on_its_routes(shop: Shop, base: Shop) -> Shop:
    """A route that draws among all machines goes on drawing among those of the ``base``."""
    among = tuple(one.name for one in base.machines)
    products = (
        replace(one, random_among=among) if one.random_steps and not one.random_among else one
        for one in shop.products
    )
    return replace(shop, products=tuple(products))


def with_pace(
    shop: Shop, factor: float, start: float, end: float = math.inf, source: str = ""
) -> Shop:
    """Orders come ``factor`` times as fast."""
    start = max(start, 0)
    lasts = constant(min(end - start, FOR_EVER))
    surge = Surge(f"what if {len(shop.events)}", lasts, factor, source, at=constant(start))
    return replace(shop, events=(*shop.events, surge))
