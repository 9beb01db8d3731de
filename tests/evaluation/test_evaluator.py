import numpy as np
import pytest

from oarf.evaluation.baselines import best_textbook, tuned
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import runs_of
from oarf.evaluation.workers import threads
from oarf.sim.errors import OarfError
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.orders import Order, orders_of
from oarf.sim.scenario import draw
from oarf.sim.shop import Machine, Shop
from oarf.sim.simulation import Simulation
from oarf.sim.textbook import TEXTBOOK, textbook
from tests.support.small_shops import FLOW_TIME, WEIGHTED_TARDINESS, job_shop, one_machine

RULES = [textbook(name) for name in ("ATC(1, 0)", "RAND", "SPT", "ATC(7, 2)", "FIFO")]


@pytest.mark.parametrize("count", [1, 3])
def test_a_batch_gives_what_single_runs_give_on_any_number_of_threads(count):
    shop = job_shop(3000)
    alone = [
        [Simulation(draw(shop, 5, run), WEIGHTED_TARDINESS, rule).run().cost() for run in range(3)]
        for rule in RULES
    ]
    evaluator = Evaluator(shop, WEIGHTED_TARDINESS, 5, workers=threads(count))
    assert evaluator.evaluate(RULES, 3).objective.tolist() == alone


def test_runs_that_differ_by_seed_alone_give_what_single_runs_give():
    orders = orders_of(Order(str(n), [("saw", n + 1)]) for n in range(9))
    shop, rules = Shop("list", (Machine("saw"),), orders=orders), RULES[1:3]
    alone = [
        [Simulation(draw(shop, 5, run), FLOW_TIME, rule).run().cost() for run in range(2, 30)]
        for rule in rules
    ]
    assert len({*alone[0]}) > 10
    assert Evaluator(shop, FLOW_TIME, 5).evaluate(rules, range(2, 30)).objective.tolist() == alone


def test_runs_of_another_purpose_or_seed_are_other_runs():
    seen = [
        Evaluator(job_shop(), FLOW_TIME, seed).evaluate(RULES[2:3], 20, purpose).objective
        for seed in (0, 1)
        for purpose in ("train", "select", "test")
    ]
    assert len(np.unique(seen)) == 120


def test_an_overloaded_shop_is_refused_with_its_load():
    with pytest.raises(OarfError, match="overloaded: saw at 160%"):
        Evaluator(one_machine(gap=5), FLOW_TIME)


def test_smiths_rule_is_found_for_weighted_flow_time_on_one_machine():
    objective = Objective((Cost(Measure("FlowTime", weighted_by="OrderWeight")),))
    evaluator = Evaluator(one_machine(), objective)
    found, smith = evaluator.evaluate(
        [best_textbook(evaluator), textbook("WSPT")], 50
    ).objective.mean(1)
    assert found == pytest.approx(smith, rel=0.002)


def test_open_parameters_are_tuned_to_the_shop_and_given_ones_are_kept():
    evaluator = Evaluator(job_shop(), WEIGHTED_TARDINESS)
    chosen = tuned(evaluator, textbook("COVERT"))
    grid = [textbook(f"COVERT({k})") for k in TEXTBOOK["COVERT"].grid[0]]
    means = evaluator.evaluate([chosen, *grid], 200).objective.mean(axis=1)
    assert means[0] <= 1.02 * means[1:].min() < means[1:].max()
    assert tuned(evaluator, textbook("COVERT(0.5)")) == textbook("COVERT(0.5)")


def test_a_long_run_counts_as_several_batches():
    # 20,000 counted orders of 3.5 steps are 70,000 steps, or three and a half long runs' worth.
    # So batch 5 falls in run 1, and 14 batches take four runs.
    assert runs_of(Evaluator(job_shop(25_000), FLOW_TIME), 5, 14) == range(1, 5)
