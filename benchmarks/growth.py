"""Time and memory for up to a million orders on a thousand machines, through the command."""

import tempfile
from pathlib import Path

from benchmarks import timing
from oarf.ontologies.examples import EXAMPLES

MACHINES = 1000


def main():
    text = EXAMPLES["job-shop"].read_text().replace("35.294", f"{352.94 / MACHINES}")
    text += "".join(f":M{at} a oarf:Machine .\n" for at in range(10, MACHINES))
    with tempfile.TemporaryDirectory() as folder:
        shop, times = Path(folder, "shop.ttl"), []
        for orders in (100_000, 1_000_000):
            shop.write_text(text.replace("ordersPerRun 2500", f"ordersPerRun {orders}"))
            wall, cpu, memory = timing.command("simulate", shop, "--rule", "SPT", "--runs", "1")
            times.append(cpu)
            print(
                f"{orders:,} orders on {MACHINES:,} machines: "
                f"{wall:.1f} s, {cpu:.1f} CPU s, {memory:.0f} MB"
            )
    print(f"Ten times the orders take {times[1] / times[0]:.1f} times the CPU time")


if __name__ == "__main__":
    main()
