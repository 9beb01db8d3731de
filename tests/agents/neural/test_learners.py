from dataclasses import replace

import numpy as np
import pytest

from oarf.agents.neural.options import LEARNERS
from oarf.agents.neural.q_learning import lambda_returns
from oarf.evaluation.statistics import gain
from oarf.sim.decisions import Decision
from oarf.sim.objective import Constraint, Cost, Measure, Objective
from oarf.sim.textbook import textbook
from tests.support.neural import FIFO, FLOW_TIME, batch_shop, evaluator_of, trained
from tests.support.random_shops import example

WEIGHTED_TARDINESS = Objective((Cost(Measure("Tardiness", weighted_by="OrderWeight")),))


@pytest.fixture(scope="module")
def job_shop():
    return evaluator_of(example("job-shop", orders_per_run=250), WEIGHTED_TARDINESS)


@pytest.mark.parametrize("method", LEARNERS)
def test_a_learner_finds_shortest_first_on_one_machine(method):
    evaluator = evaluator_of(batch_shop())
    durations = [evaluator.scenarios.get("test", run).orders.actual for run in range(20)]
    least = [np.sort(one).cumsum().mean() for one in durations]

    agent = trained(evaluator, method, steps=8000).agent

    assert agent.evaluate(evaluator, 20, "test").objective[0] == pytest.approx(least)


@pytest.mark.parametrize("method", ["fitted-q", "dueling-dqn", "ppo"])
def test_a_learner_clearly_beats_fifo_on_the_job_shop(method, job_shop):
    # All the default inputs would need several times as many steps.
    inputs = ("Duration", "OrderWeight", "Slack")
    agent = trained(job_shop, method, inputs=inputs, steps=30_000).agent

    learned = agent.evaluate(job_shop, 40, "test").objective[0]
    fifo = job_shop.evaluate([FIFO], 40, "test").objective[0]

    assert gain(learned, fifo).low > 0.2


def test_a_limit_is_kept_at_the_objectives_cost():
    # The objective asks for long flow times, which longest first gives. The limit lies a third of
    # the way from shortest first to longest first.
    free = evaluator_of(batch_shop(), Objective((Cost(Measure("FlowTime"), -1),)))
    low, high = -free.evaluate([textbook("SPT"), textbook("LPT")], 50).objective.mean(axis=1)
    limit = Constraint(Measure("FlowTime"), "at most", low + (high - low) / 3)
    evaluator = evaluator_of(free.shop, replace(free.objective, constraints=(limit,)))

    course = trained(evaluator, steps=20_000)

    assert course.checkpoints[Decision.SEQUENCING].arrays["prices"][0] > 0
    assert course.agent.evaluate(evaluator, 50).excess.mean() < 0


def test_production_is_learned_from_its_own_training_reward():
    # Profit pays for baking, but the belief for this decision charges far more for stock.
    profit, stock = Cost(Measure("Profit", "Total"), -1), Cost(Measure("Stock", "Total"), 100)
    objective = Objective((profit,), training=((Decision.PRODUCTION, stock),))
    evaluator, baseline = evaluator_of(example("bakery-a"), objective), textbook("StockThreshold")
    fixed = ("Sequencing=FIFO", "Release=ReleaseFIFO")

    agent = trained(evaluator, baseline=baseline, steps=8000, learners=fixed).agent

    stocks = evaluator_of(evaluator.shop, Objective((stock,)))
    assert (
        agent.evaluate(stocks, 8).objective.mean()
        < stocks.evaluate([baseline], 8).objective.mean() / 5
    )


def test_two_learners_and_a_fixed_rule_share_a_shop():
    evaluator = evaluator_of(example("work-areas", horizon=400), FLOW_TIME)
    learners = ("routing=ppo", "Release=ReleaseLIFO", "Transport=NearestVehicle", "Sequencing=LPT")

    course = trained(evaluator, machines=("M1", "groupB"), learners=learners, steps=2)

    plans = {kind: one.spec for kind, one in course.checkpoints.items()}
    assert [(kind, one.method, one.ask.machines) for kind, one in plans.items()] == [
        (Decision.SEQUENCING, "dqn", ("M1", "groupB")),
        (Decision.ROUTING, "ppo", ()),
    ]
    assert {rule.textbook for rule in course.agent.policy.rules} == {
        "ReleaseLIFO",
        "NearestVehicle",
        "LPT",
    }


def test_the_lower_learner_picks_the_car_before_the_upper_learns_the_task():
    evaluator = evaluator_of(example("car-shop"), Objective((Cost(Measure("Makespan")),)))

    course = trained(evaluator, learners=("Assignment=ppo",), steps=2)

    assert [*course.agent.scorers] == [Decision.ASSIGNMENT, Decision.SEQUENCING]


def test_lambda_returns_blend_what_followed_with_the_best_next_value():
    # The last step: 2 + 0.5 × 20 = 12.
    # The first, with trace 0.25: 1 + 0.8 × (0.25 × 12 + 0.75 × 10) = 9.4.
    # In the second run the first step ends the episode, so it is worth its reward alone.
    returns = lambda_returns(
        rewards=np.array([[1.0, 1.0], [2.0, 2.0]]),
        discounts=np.array([[0.8, 0.0], [0.5, 0.5]]),
        traces=np.full((2, 2), 0.25),
        best_next=np.array([[10.0, 10.0], [20.0, 20.0]]),
    )

    assert returns == pytest.approx(np.array([[9.4, 1.0], [12.0, 12.0]]))
