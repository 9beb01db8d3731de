"""The shipped rules on Taillard's and Brandimarte's instances, and CP-SAT in the same time."""

import sys
import time

import numpy as np

from benchmarks.shops import MAKESPAN, best_known, instance
from oarf.agents.exact import solve_exactly
from oarf.agents.solving import portfolio, solve
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.errors import OarfError
from oarf.sim.textbook import textbook
from oarf.verify.checker import check_schedule


def makespans(shop, with_exact):
    evaluator = Evaluator(shop, MAKESPAN)
    textbook_rules = evaluator.evaluate([textbook("SPT"), textbook("MWKR")], 1).objective[:, 0]
    found = dict(zip(("SPT", "MWKR"), textbook_rules, strict=True))
    for samples in (1, 512):
        started = time.perf_counter()
        run, _ = solve(evaluator, portfolio(evaluator), samples)
        seconds = time.perf_counter() - started
        check_schedule(shop, run.schedule()).require()
        found[f"best of {samples}"] = run.cost()
    if with_exact:
        try:
            found["CP-SAT"] = solve_exactly(
                shop, MAKESPAN, seconds, evaluator.workers.count
            ).objective
        except OarfError:  # no schedule in that time
            found["CP-SAT"] = np.nan
    return found, seconds


def main(with_exact=True):
    makespans(instance("ft06"), with_exact)
    for family, prefix in (("Taillard", "ta"), ("Brandimarte", "mk")):
        bounds = best_known(prefix)
        rows, seconds = zip(
            *(makespans(instance(name), with_exact) for name in bounds), strict=True
        )
        gaps = {
            key: np.array([row[key] for row in rows]) / [*bounds.values()] - 1 for key in rows[0]
        }
        print(f"{family}, {len(rows)} instances, {np.mean(seconds):.2f} s each for 512 samples")
        for key, gap in gaps.items():
            solved = np.isfinite(gap)
            beside = (
                f" on {solved.sum()}, where sampling has {gaps['best of 512'][solved].mean():.1%}"
            )
            print(f"  {key}: {np.nanmean(gap):.1%}{'' if solved.all() else beside}", flush=True)


if __name__ == "__main__":
    main("--no-exact" not in sys.argv)
