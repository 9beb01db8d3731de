from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from oarf.agents.neural.agent import Agent
from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.environment import Environment
from oarf.agents.neural.network import Network
from oarf.agents.neural.policy_gradient import MASKED, Heads, Padded
from oarf.agents.neural.rewards import forms_of, repriced, reward_for
from oarf.agents.neural.scorer import Scorer, encode, score
from oarf.sim.decisions import Decision
from oarf.sim.objective import Constraint, Cost, Measure, Objective
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input
from oarf.sim.textbook import textbook
from tests.support.neural import FIFO, FLOW_TIME, batch_shop, evaluator_of, linear_scorer
from tests.support.random_shops import example

SEQUENCING = Decision.SEQUENCING
ASK = Ask((Input("Duration"), Input("FlowTime")))
QUEUES = st.lists(st.lists(st.integers(-3, 3), min_size=1, max_size=5), min_size=1, max_size=6)


def candidates_of(queues):
    rows = np.array([value for queue in queues for value in queue], np.float32)[:, None]
    return Candidates(rows, np.array([*map(len, queues)]))


def environment_of(form, shop=None, objective=FLOW_TIME):
    evaluator = evaluator_of(shop or batch_shop(3, "2"), objective)
    return Environment(
        evaluator, Agent(FIFO), SEQUENCING, ASK, reward_for(evaluator, SEQUENCING, form, FIFO)
    )


def episode(environment):
    """The two steps of the first run's next whole episode: their costs, unscaled, and discounts."""
    first = np.zeros(len(environment), int)
    while environment.step(first).discount[0]:
        pass
    steps = [environment.step(first) for _ in range(2)]
    costs = np.array([step.costs[0, 0] for step in steps]) * environment.scales["return"]
    return costs, [step.discount[0] for step in steps]


@given(QUEUES)
def test_the_first_highest_score_wins_in_any_selection_of_decisions(queues):
    backwards = candidates_of(queues).take(np.arange(len(queues))[::-1])

    assert backwards.best(backwards.rows[:, 0]).tolist() == [np.argmax(q) for q in queues[::-1]]


@given(QUEUES, st.booleans())
def test_numpy_scores_as_torch_does_whatever_else_is_in_the_batch(queues, compares):
    candidates = candidates_of(queues)
    network = Network(candidates.rows, compares)
    batch, scorer = network.batch(candidates), Scorer(ASK, network.arrays())

    alone = np.concatenate([scorer.scores(candidates_of([queue])) for queue in queues])

    expected = score(network, batch, encode(network, batch.rows)).detach().numpy()
    assert alone == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "shop",
    [batch_shop(300), example("job-shop", orders_per_run=60)],
    ids=["long queue", "job shop"],
)
def test_a_network_for_shortest_first_scores_exactly_as_spt(shop):
    evaluator, agent = evaluator_of(shop), Agent(FIFO, {SEQUENCING: linear_scorer(Duration=-1)})

    expected = evaluator.evaluate([textbook("SPT")], 3).objective

    assert agent.evaluate(evaluator, 3).objective == pytest.approx(expected)
    assert agent.simulate(
        evaluator.scenarios.get("simulate", 2), FLOW_TIME
    ).cost() == pytest.approx(expected[0, 2])


def test_costs_accrue_and_are_discounted_by_the_time_that_passed():
    # Three orders of 2. All three are in the shop for the first 2: 6 ÷ 3 orders = 2.
    # The last needs no choice, so the second step lasts to the end: (2 + 4) ÷ 3 = 2.
    # The lookahead is four times an order's work, so the first discount is exp(−2 ÷ 8).
    costs, discounts = episode(environment := environment_of("accruing"))

    level = environment.scales["level"][0]
    assert discounts == pytest.approx([np.exp(-1 / 4), 0])
    assert costs + level * (1 - np.array(discounts)) == pytest.approx([2, 2])


def test_a_final_reward_comes_at_the_end_and_is_not_discounted():
    costs, discounts = episode(environment := environment_of("final"))

    assert discounts == [1, 0]
    assert costs + np.array([0, environment.scales["level"][0]]) == pytest.approx(
        [0, (2 + 4 + 6) / 3]
    )


def test_shaping_moves_the_return_of_every_choice_by_the_same_amount():
    plain, shaped = (environment_of(form, batch_shop(3)) for form in ("accruing", "shaped"))
    shifts = []
    for environment in (plain, shaped):
        start, total, weight = environment._potential[:, 0], 0.0, 1.0
        for _ in range(2):
            step = environment.step(environment.observation.candidates.counts - 1)
            total = total + weight * step.costs[:, 0] * environment.scales["return"]
            weight = weight * step.discount
        shifts.append(total + start)

    assert shaped.scales["slopes"].any() and not plain.scales["slopes"].any()
    assert shifts[1] == pytest.approx(shifts[0])


def test_a_priority_gives_its_property_more_of_the_potential():
    def slope(*priorities):
        objective = replace(FLOW_TIME, priorities=priorities)
        return environment_of("shaped", batch_shop(3), objective).scales["slopes"][-2, 0]

    assert slope(("Duration", 16)) > 3 * slope(("FlowTime", 16)) > 0


def test_empty_slots_are_masked_and_a_long_queue_is_sampled():
    environment = environment_of("accruing", batch_shop(60))
    padded, counts = Padded(environment), environment.observation.candidates.counts

    logits = Heads(padded.shown, environment.seen.rows).forward_actor(torch.tensor(padded.reset()))

    assert counts.min() < padded.shown < counts.max()
    assert (logits > MASKED).sum(axis=1).tolist() == np.minimum(counts, padded.shown).tolist()


def test_only_a_maximum_has_a_surrogate_and_that_accrues():
    worst = Objective((Cost(Measure("Lateness", "Maximum")),))

    reward = reward_for(evaluator_of(batch_shop(), worst), SEQUENCING, "surrogate", FIFO)

    assert "surrogate" not in forms_of(FLOW_TIME, SEQUENCING)
    assert forms_of(worst, SEQUENCING)[0] == "surrogate"
    assert all(cost.weight > 0 and not cost.measure.is_maximum for cost in reward.costs)


def test_a_price_rises_while_its_limit_is_broken_and_never_falls_below_nothing():
    limits = (
        Constraint(Measure("FlowTime"), "at most", 10),
        Constraint(Measure("Utilisation"), "at least", 0.5),
    )
    evaluator = evaluator_of(batch_shop(), replace(FLOW_TIME, constraints=limits))

    # The first is passed by 10%: 0.5 × 4 × 0.1 = 0.2. The second holds.
    assert repriced(np.zeros(2), evaluator, np.array([[1, -0.4]])) == pytest.approx([0.2, 0])
