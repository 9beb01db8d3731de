"""How long `oarf verify` takes: a million steps in Python, and a thousand in Coq."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from oarf.plant.schedule_table import write_schedule
from oarf.sim.orders import NONE, Order, orders_of
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Machine, Shop
from oarf.verify.checker import check_schedule
from oarf.verify.claim import bare_schedule
from oarf.verify.files import verify_file
from oarf.verify.proving import development
from oarf.verify.result import Verification

MACHINES = 10


def job_shop(steps: int) -> tuple[Shop, Schedule]:
    """Random routes with fractional times, scheduled one order after another."""
    rng, count = np.random.default_rng(0), steps // MACHINES
    routes = rng.permuted(np.tile(np.arange(MACHINES), (count, 1)), axis=1)
    takes, releases = rng.uniform(1, 99, routes.shape), np.cumsum(rng.exponential(300, count))
    free, starts, orders = [0.0] * MACHINES, [], []
    for at, now in enumerate(releases.tolist()):
        route = list(zip(routes[at].tolist(), takes[at].tolist(), strict=True))
        orders.append(Order(str(at), [(f"M{machine}", time) for machine, time in route], now))
        for machine, time in route:
            starts.append(max(now, free[machine]))
            now = free[machine] = starts[-1] + time
    shop = Shop("job shop", tuple(Machine(f"M{at}") for at in range(MACHINES)))
    return shop, bare_schedule(
        shop,
        orders_of(orders),
        step=np.arange(steps),
        machine=routes.ravel(),
        second_resource=np.full(steps, NONE),
        start=np.array(starts),
        end=np.array(starts) + takes.ravel(),
        is_setup=np.zeros(steps, bool),
    )


def report(what: str, check: Callable[..., Verification], *given: object, **more: object) -> None:
    before = os.times()
    check(*given, **more).require()
    *cpu, wall = np.subtract(os.times(), before)
    print(f"{what:<44}{sum(cpu):6.2f} CPU-s {wall:6.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plan.csv")
        for steps in (100_000, 1_000_000):
            shop, schedule = job_shop(steps)
            write_schedule(path, shop, schedule)
            report(f"{steps:,} steps, in memory", check_schedule, shop, schedule)
            report(f"{steps:,} steps, read from tables", verify_file, shop, path)
        if shutil.which("coqc"):
            development()
            for steps in (1_000, 10_000):
                shop, schedule = job_shop(steps)
                write_schedule(path, shop, schedule)
                report(f"{steps:,} steps, with Coq", verify_file, shop, path, coq=True)


if __name__ == "__main__":
    main()
