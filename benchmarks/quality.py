"""The default search on the job shop and its variants: python -m benchmarks.quality [ROW...]"""

import sys
import time

import numpy as np

from benchmarks.shops import VARIANTS, job_shop
from oarf.agents.learning import learn
from oarf.agents.task import Settings
from oarf.sim.textbook import textbook

SEEDS = (1, 2, 3)


def main(rows=()):
    for variant in [VARIANTS[int(row) - 1] for row in rows] or VARIANTS:
        gains = []
        for seed in SEEDS:
            started = time.perf_counter()
            tested = learn(*job_shop(*variant), textbook("FIFO"), Settings(seed=seed))
            policy, evidence = tested.policy, tested.evidence
            rival = evidence.comparisons[1]
            gains.append(rival.gain.mean)
            print(
                f"  seed {seed}: {gains[-1]:.1%} over {rival.rival} ({rival.rival_objective:.1f}), "
                f"{policy.size} terms, {len(policy.rules[0].branches)} branches, "
                f"{evidence.search_runs} runs, {time.perf_counter() - started:.0f} s",
                flush=True,
            )
        print(f"{variant}: mean gain {np.mean(gains):.1%}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
