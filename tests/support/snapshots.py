"""Takes a snapshot of a run, as a plant's system would: it shows nothing of the future."""

from dataclasses import replace

import numpy as np

from oarf.sim.kernel import codes as k
from oarf.sim.orders import NONE
from oarf.sim.reports import Stage
from oarf.sim.snapshot import Breakdown, Snapshot


def snapshot_of(run):
    """The orders in the shop of a paused run, which has no order on its way or in a setup."""
    s, shop = run.engine.tables, run.shop
    floor = [one.name for one in shop.machines + shop.second_resources]
    slots = sorted((s.orders[at] for at in s.slot_of[:] if at >= 0), key=lambda o: o["joined"])
    orders = run.scenario.orders.take(np.array([o["spec"] for o in slots]))
    words = tuple(dict.fromkeys([*orders.words, *floor]))
    found = Snapshot.untouched(run.now, replace(orders, words=words))
    for first, o in zip(orders.first_step, slots, strict=False):
        step = first + o["step"] - run.scenario.orders.first_step[o["spec"]]
        is_busy = o["status"] in (k.WORKING, k.DELAYED)
        machine = o["machine"] if is_busy else o["target"]
        found.stage[first:step] = Stage.ENDED
        found.stage[step] = Stage.IN_PROCESS if is_busy else Stage.WAITING
        found.worked[first] = o["served"] - o["worked"]
        found.worked[step] = o["worked"] + (is_busy and not o["paused"]) * (run.now - o["since"])
        found.ready[step] = o["ready"]
        found.machine[step] = words.index(floor[machine]) if machine >= 0 else NONE
        second = s.holds[s.slot_of[o["spec"]] * s.floor.most_held] if o["held"] else NONE
        found.second[step] = words.index(floor[second]) if o["held"] else NONE
    log = s.log[: s.run.rows]
    families = run.scenario.orders.family[log["step"]]
    return replace(
        found,
        set_up_for={
            floor[machine]: orders.word(family)
            for kind, machine, family in zip(log["kind"], log["machine"], families, strict=True)
            if kind <= k.SETUP_ROW and machine >= 0
        },
        down={name: Breakdown() for name, m in zip(floor, s.machines, strict=True) if m["down"]},
    )


def is_plain(run):
    statuses = run.engine.tables.orders["status"][: run.engine.tables.run.slots_used]
    return (
        run.engine.tables.run.in_shop
        and np.isin(statuses, [k.FREE, k.QUEUED, k.WORKING, k.DELAYED]).all()
    )
