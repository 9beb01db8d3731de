"""Time and memory for tables of a million rows, and the accuracy of a log's calibration."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import oarf
from benchmarks import timing
from oarf.plant.made_up import write_log

ROWS = 1_000_000
WEEKS = 16
STAMPS = ("Released", "Due Date", "Start Time", "End Time")
READ_ORDERS = """
from oarf.plant.orders.order_reader import read_orders
from oarf.sim.shop import Machine, Shop
read_orders(sys.argv[1], Shop("shop", tuple(Machine(f"M{at}") for at in range(10))))
"""


def production_log(path: Path) -> None:
    """The made-up plant's log, copied to further halls and later periods."""
    write_log(path, WEEKS)
    log = pl.read_csv(path).with_columns(pl.col(STAMPS).str.to_datetime())
    copies = [
        log.with_columns(
            pl.col(STAMPS) + pl.duration(weeks=WEEKS * (copy // 20)),
            pl.col("Work Order") + f"-{copy}",
            pl.col("Work Center") + f" in hall {copy % 20}",
        )
        for copy in range(ROWS // len(log) + 1)
    ]
    pl.concat(copies).head(ROWS).write_csv(path, datetime_format="%Y/%m/%d %H:%M:%S%.3f")


def till_log(path: Path) -> None:
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 700, ROWS) * 86_400 + rng.integers(28_800, 64_800, ROWS))
    sold = pl.Series(np.datetime64("2024-01-01", "ms") + seconds * 1000)
    items = pl.Series(rng.zipf(1.5, ROWS) % 300).cast(pl.String) + " bun"
    columns = {"Date": sold.dt.date(), "Time": sold.dt.strftime("%T"), "Item": items}
    pl.DataFrame(columns | {"Transaction": np.arange(ROWS) // 2}).write_csv(path)


def order_table(path: Path) -> None:
    """A million orders of five steps."""
    rng, at = np.random.default_rng(0), np.arange(5 * ROWS)
    columns = {"order": at // 5, "release": at // 5 * 30.5, "step": at % 5 + 1}
    machines = "M" + pl.Series(rng.integers(0, 10, len(at))).cast(pl.String)
    pl.DataFrame(
        columns | {"resource": machines, "duration": rng.uniform(1, 99, len(at))}
    ).write_csv(path)


def measure(title: str, *arguments: object) -> None:
    seconds, cpu_seconds, megabytes = timing.python(*arguments)
    print(f"{title}: {cpu_seconds:.1f} CPU-seconds, {seconds:.1f} s, {megabytes:,.0f} MB")


def replay_errors(folder: Path) -> None:
    """How far the calibrated model is off on later orders, over made-up plants."""
    for weeks, idle_hours in ((16, 4), (8, 24), (8, 100)):
        errors = []
        for seed in range(1000, 1010):
            write_log(folder / "log.csv", weeks, seed, idle_hours)
            shop = oarf.import_files(folder / "log.csv", folder / f"{idle_hours}-{seed}").shop
            errors.append(oarf.load(shop).replay().later.mean_flow_time.error)
        print(
            f"replay {weeks} weeks, {idle_hours} idle hours a step: error {np.mean(errors):+z.0%} "
            f"on average, from {min(errors):+.0%} to {max(errors):+.0%}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child's peak memory starts at its parent's, so the files are made elsewhere.
        for make in (production_log, till_log, order_table):
            call = f"from benchmarks.importing import *; {make.__name__}(Path(sys.argv[1]))"
            subprocess.run(
                [sys.executable, "-c", call, folder / f"{make.__name__}.csv"], check=True
            )
        for kind in ("production_log", "till_log"):
            title = f"import a {kind.replace('_', ' ')} of {ROWS:,} rows"
            measure(title, "-m", "oarf", "import", folder / f"{kind}.csv", "--into", folder / kind)
        measure(
            f"read {ROWS:,} orders of five steps",
            "-c",
            "import sys" + READ_ORDERS,
            folder / "order_table.csv",
        )
        replay_errors(folder)


if __name__ == "__main__":
    main()
