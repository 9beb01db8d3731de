"""Says why a run cannot go on: a deadlock, or a step that no machine will ever take."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarf.sim.engine import Engine
from oarf.sim.errors import StalledError
from oarf.sim.kernel import layout as k
from oarf.sim.shop import Machine


def _wanted(engine: Engine, slot: Any) -> list[Machine]:
    orders = engine.world.orders
    first, end = orders.first_alternative[slot["step"] : slot["step"] + 2]
    names = [orders.word(word) for word in orders.resource[first:end]]
    return [machine for name in names for machine in engine.shop.members.get(name, ())]


def deadlock(engine: Engine) -> StalledError | None:
    """Find machines whose every place holds a finished order that can go only to one of them."""
    s, shop = engine.tables, engine.shop
    slots = s.orders[: s.run["slots_used"]]
    blocked: dict[str, list[Any]] = {}
    for slot in slots[(slots["status"] == k.LEAVING) & slots["occupies"]]:
        blocked.setdefault(shop.machines[slot["machine"]].name, []).append(slot)
    stuck = {name for name, held in blocked.items() if len(held) >= shop.members[name][0].places}
    while loose := {
        name
        for name in stuck
        if any(m.name not in stuck for slot in blocked[name] for m in _wanted(engine, slot))
    }:
        stuck -= loose
    if not stuck:
        return None
    waits = [
        f"order {engine.world.orders.name[slot['plan']]} on {name} waits for room at "
        + " or ".join(machine.name for machine in _wanted(engine, slot))
        for name in sorted(stuck)[:6]
        for slot in blocked[name][:1]
    ]
    since = max(slot["ready"] for name in stuck for slot in blocked[name])
    return StalledError(
        f"Deadlock at time {since:g}: {'; '.join(waits)}. Enlarge one of these buffers, or cap "
        "the orders on the floor."
    )


def stall(engine: Engine) -> StalledError:
    if found := deadlock(engine):
        return found
    s, shop, orders = engine.tables, engine.shop, engine.world.orders
    floor = shop.machines + shop.second_resources
    lost = {floor[at].name for at in np.flatnonzero(s.machines["lost"])}
    slots = s.orders[: s.run["slots_used"]]
    open_slots = slots[(slots["status"] != k.FREE) & (slots["step"] < slots["end_step"])]

    def reason(slot: Any) -> tuple[int, str]:
        machines = [machine.name for machine in _wanted(engine, slot)]
        needs = orders.word(orders.needs[slot["step"]])
        seconds = [one.name for one in shop.members.get(needs, ())]
        for names in (machines, seconds):
            if names and lost.issuperset(names):
                return 0, f"needs {' or '.join(names)}, which is lost; give the step an alternative"
        if needs and slot["status"] >= k.QUEUED:
            return 1, (
                f"needs {' or '.join(machines)} together with {needs}, and they are never open "
                "at the same time; make their calendars overlap"
            )
        return 2, f"waits for {' or '.join(machines)}, which never has room; enlarge its buffer"

    slot = min(open_slots[:10_000], key=reason)
    return StalledError(
        f"The run cannot go on: step {orders.word(orders.step[slot['step']])} of order "
        f"{orders.name[slot['plan']]} {reason(slot)[1]}."
    )
