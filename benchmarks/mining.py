"""How well patterns mined from a hidden rule's schedules predict its choices on new orders."""

from __future__ import annotations

import sys
import tempfile
import time

from oarf import load
from oarf.api.starting import init
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation

HIDDEN = {
    "job-shop": "FIFO SPT LWKR EDD WINQ WSPT 2PT+WINQ+NPT PT+WINQ+SL WCR+SPT WMDD MOD S/OPN "
    "FDD/MWKR ATC COVERT RR",
    "gear-shop": "EDD WSPT ATC",
    "work-areas": "EDD WSPT",
    "single-machine": "SPT EDD",
}
PAST_RUNS, NEW_RUNS = 3, 3


def main(examples: list[str]) -> None:
    print(f"{'Shop':<16}{'Hidden rule':<14}{'Predicted':>10}{'Terms':>7}{'CPU-s':>7}")
    for example in examples:
        for hidden in HIDDEN[example].split():
            with tempfile.TemporaryDirectory() as folder:
                init(folder, example)
                project = load(f"{folder}/shop.ttl")
                policy = project.policy(hidden).over(project.current)
                runs = [
                    Simulation(draw(project.shop, 0, run), project.objective, policy, log=True)
                    for run in range(PAST_RUNS + NEW_RUNS)
                ]
                schedules = [run.run().schedule() for run in runs]
                started = time.process_time()
                project.mine(schedules[:PAST_RUNS])
                seconds = time.process_time() - started
                share, size = project.agreement(schedules[PAST_RUNS:]), project.policy("mined").size
                print(
                    f"{example:<16}{hidden:<14}{share:>10.1%}{size:>7}{seconds:>7.1f}", flush=True
                )


if __name__ == "__main__":
    main(sys.argv[1:] or list(HIDDEN))
