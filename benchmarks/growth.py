"""Time and memory of ``oarf simulate`` on a thousand machines: ``python -m benchmarks.growth``.

Name cases to run those alone.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import timing
from oarf.ontologies.examples import EXAMPLES

MACHINES = 1000
SHIFTS = """
:shop oarf:hasCalendar :days .
:days a oarf:Calendar ; oarf:hasShift :day .
:day a oarf:Shift ; oarf:from "06:00" ; oarf:until "22:00" .
"""


def job_shop(orders, pace=1.0):
    """The example at the same load, or at ``pace`` times that."""
    text = EXAMPLES["job-shop"].read_text().replace("35.294", f"{352.94 / MACHINES / pace}")
    text += "".join(f":M{at} a oarf:Machine .\n" for at in range(10, MACHINES))
    return text.replace("ordersPerRun 2500", f"ordersPerRun {orders}")


def generated(orders, folder):
    return job_shop(orders)


def disturbed(orders, folder):
    """Every machine is in a group of five, works two shifts, and fails."""
    groups = [f":G{at}" for at in range(MACHINES // 5)]
    text = job_shop(orders, 0.63) + SHIFTS + f":job oarf:randomAmong {' , '.join(groups)} .\n"
    text += "".join(f"{group} a oarf:Group .\n" for group in groups)
    return text + "".join(
        f':M{at} oarf:inGroup {groups[at // 5]} ; oarf:timeBetweenFailures "exponential(2000)" ; '
        'oarf:timeToRepair "exponential(100)" .\n'
        for at in range(MACHINES)
    )


def table(orders, folder):
    """A CSV file with six rows an order."""
    rng, rows = np.random.default_rng(0), 6 * orders
    release = rng.exponential(352.94 / MACHINES, orders).cumsum().round(2).repeat(6)
    columns = {
        "order": np.arange(rows) // 6,
        "release": release,
        "due": release.round() + 1200,
        "resource": rng.integers(MACHINES, size=rows),
        "duration": rng.integers(1, 100, rows),
    }
    named = (
        pl.format("WO-{}", "order").alias("order"),
        pl.format("M{}", "resource").alias("resource"),
    )
    pl.LazyFrame(columns).with_columns(named).sink_csv(folder / "orders.csv")
    text = job_shop(orders).replace(f"ordersPerRun {orders}", 'orderFile "orders.csv"')
    return text[: text.index(":sales")] + text[text.index(":lateOrdersCost") :]


CASES = {case.__name__: case for case in (generated, disturbed, table)}


def main():
    for name in sys.argv[1:] or CASES:
        times = []
        for orders in (100_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                shop = Path(folder, "shop.ttl")
                shop.write_text(CASES[name](orders, Path(folder)))
                wall, cpu, memory = timing.command("simulate", shop, "--rule", "SPT", "--runs", "1")
            times.append(cpu)
            print(f"{name}, {orders:,} orders: {wall:.1f} s, {cpu:.1f} CPU s, {memory:.0f} MB")
        print(f"{name}: ten times the orders take {times[1] / times[0]:.1f} times the CPU time")


if __name__ == "__main__":
    main()
