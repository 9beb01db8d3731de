"""The reports that put a snapshot on the floor."""

from __future__ import annotations

import math

import numpy as np

from oarf.sim.kernel.state import MachineReport
from oarf.sim.kernel.tables import blank
from oarf.sim.orders import NONE
from oarf.sim.packing.floor import coded, family_numbers, pack_floor
from oarf.sim.precedence import longest_paths
from oarf.sim.reports import Reports, Stage, report_rows
from oarf.sim.shop import Shop, once_a_shop
from oarf.sim.snapshot import Snapshot


@once_a_shop
def pack_snapshot(shop: Shop) -> Reports:
    snapshot = shop.snapshot
    assert snapshot
    orders, present = snapshot.orders, snapshot.open_rows[: snapshot.present]

    def of_each_order(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, orders.first_step[:-1])[present]

    rows = _rows(shop, snapshot, of_each_order(snapshot.worked))
    whole, left = (longest_paths(one, one.step_work()) for one in (orders, snapshot.open_orders))
    work_done = whole[present] - left[: len(present)]
    return Reports(snapshot.now, len(present), rows, _machines(shop, snapshot), work_done)


def _rows(shop: Shop, snapshot: Snapshot, served: np.ndarray) -> np.ndarray:
    now, left, steps = snapshot.now, snapshot.open_orders, snapshot.current_steps
    stations, specs = pack_floor(shop).stations, left.step_orders()[snapshot.ready_steps]
    rows = report_rows(
        len(steps),
        time=now,
        ready=np.where(np.isnan(ready := snapshot.ready[steps]), left.release[specs], ready),
        served=served[specs],
        spec=specs,
        step=snapshot.ready_steps,
        stage=snapshot.stage[steps],
        station=coded(left, snapshot.machine[steps], stations),
        second=coded(left, snapshot.second[steps], stations),
        begun=(snapshot.worked[steps] > 0) & (snapshot.stage[steps] != Stage.IN_PROCESS),
    )
    # A hold ends when the step is ready. If nobody says when, the machines choose once without it.
    is_held = (rows["stage"] == Stage.HELD) | (
        (rows["stage"] == Stage.WAITING) & (rows["ready"] > now)
    )
    is_held &= ~np.isin(specs, left.all_parents()[:, 1])
    later = rows[is_held]
    later["time"] = later["ready"] = np.maximum(later["ready"], math.nextafter(now, math.inf))
    later["stage"], rows["stage"][is_held] = Stage.WAITING, Stage.HELD
    rows = np.concatenate([rows, later], dtype=rows.dtype)
    # Those who name what they hold take it first. In a queue, a tie goes to the table's first row.
    is_named = (rows["station"] != NONE) & (rows["station"] < len(shop.machines))
    claims = (rows["stage"] == Stage.IN_PROCESS) * (1 + is_named + 2 * (rows["second"] != NONE))
    return rows[
        np.lexsort((snapshot.open_steps[rows["step"]], rows["ready"], -claims, rows["time"]))
    ]


def _machines(shop: Shop, snapshot: Snapshot) -> np.ndarray:
    floor, families = shop.machines + shop.second_resources, family_numbers(shop, snapshot.orders)
    return blank(
        MachineReport,
        len(floor),
        family=[families.get(snapshot.set_up_for.get(m.name, m.set_up_for), -1) for m in floor],
        worked=[
            snapshot.utilisation.get(m.name, 0) * max(snapshot.now, 0) * m.places for m in floor
        ],
    )
