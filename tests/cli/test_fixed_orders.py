import csv

import numpy as np
import pytest

from oarf.evaluation.evaluator import Evaluator
from oarf.plant.importers.instances import read_instance
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.textbook import textbook

MAKESPAN = Objective((Cost(Measure("Makespan")),))


def test_spt_and_mwkr_give_the_published_gaps_on_taillards_instances(shared):
    folder, gaps = shared / "data/jobshop", []
    for row in csv.reader((folder / "bounds.csv").read_text().splitlines()):
        if row[0].startswith("ta"):
            evaluator = Evaluator(read_instance(folder / f"{row[0]}.txt"), MAKESPAN)
            makespans = evaluator.evaluate([textbook("SPT"), textbook("MWKR")], 1).objective[:, 0]
            gaps.append(makespans / float(row[-1]) - 1)
    assert len(gaps) == 80
    assert np.mean(gaps, axis=0) == pytest.approx([0.275, 0.196], abs=0.004)


def test_a_rule_learned_on_fixed_orders_is_called_fitted(oarf, shared):
    oarf("import", shared / "data/jobshop/ft10.txt", "--into", ".")
    learned = oarf("learn", "shop.ttl", "--runs", 8000, "--no-report", "--json")
    assert (learned["verdict"], learned["objective"]["low"]) == ("fitted", None)
    spans = {
        rule: oarf("simulate", "shop.ttl", "--rule", rule, "--json")
        for rule in ("learned", "SPT", "MWKR")
    }
    assert spans["learned"]["objective"] == pytest.approx(learned["objective"]["mean"])
    # 930 is the proved optimum.
    assert 930 <= spans["learned"]["makespan"] < min(spans[r]["makespan"] for r in ("SPT", "MWKR"))


@pytest.mark.parametrize(("name", "optimum"), [("ft06.txt", 55), ("mk01.fjs", 40)])
def test_solve_improves_with_samples_and_cp_sat_proves_the_optimum(oarf, shared, name, optimum):
    pytest.importorskip("ortools")
    oarf("import", shared / "data/jobshop" / name, "--into", ".")
    once = oarf("solve", "shop.ttl", "--json")
    sampled = oarf("solve", "shop.ttl", "--samples", 200, "--schedule", "out.csv", "--json")
    exact = oarf("solve", "shop.ttl", "--exact", "--json")
    assert (once["passes"], sampled["passes"]) == (1, 200)
    assert once["makespan"] >= sampled["makespan"] >= exact["makespan"] == optimum
    assert exact["optimal"]
    oarf("verify", "shop.ttl", "out.csv")
