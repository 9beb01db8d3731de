"""How long each command takes on the job shop, and on one ten times its size."""

import tempfile
from pathlib import Path

from benchmarks import timing
from oarf.ontologies.examples import EXAMPLES

COMMANDS = (
    "check",
    "derive",
    "learn --seconds 10",
    "query rules",
    "simulate --runs 1",
    "simulate --rule learned --schedule {}/out.csv",
    "verify {}/out.csv",
    "compare --rule learned --rule SPT",
    "export --rule learned --to python",
    "report",
)


def main():
    small = EXAMPLES["job-shop"].read_text()
    large = small.replace("35.294", "3.5294").replace("ordersPerRun 2500", "ordersPerRun 25000")
    large += "".join(f":M{at} a oarf:Machine .\n" for at in range(10, 100))
    print(f"{'--help':48} {timing.command('--help').seconds:6.2f} s")
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        Path(first, "shop.ttl").write_text(small)
        Path(second, "shop.ttl").write_text(large)
        for command in COMMANDS:
            times = []
            for folder in (first, second):
                name, *rest = command.format(folder).split()
                times.append(timing.command(name, f"{folder}/shop.ttl", *rest).seconds)
            print(f"{command:48} {times[0]:6.2f} s {times[1]:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
