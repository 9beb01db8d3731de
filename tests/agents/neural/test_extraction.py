import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from oarf.agents.neural.agent import Agent
from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.extraction import Extraction, smallest_good
from oarf.agents.neural.small_trees import tidied
from oarf.agents.neural.trees import Demonstrations, as_rule, grow
from oarf.agents.search import refine
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.packing.program import Ask
from oarf.sim.rule import TRANSFORMS, Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.textbook import textbook
from oarf.sim.wording import policy_text
from tests.support.neural import FIFO, batch_shop, evaluator_of, linear_scorer
from tests.support.small_shops import one_machine

SEQUENCING = Decision.SEQUENCING
APPLIED = {
    "Identity": lambda x: x,
    "Log": lambda x: np.log(np.maximum(x, 1e-6)),
    "LogOnePlus": lambda x: np.log1p(np.maximum(x, 0)),
    "LogOnePlusNegative": lambda x: np.log1p(np.maximum(-x, 0)),
    "LogAtLeastOne": lambda x: np.log(np.maximum(x, 1)),
    "PositivePart": lambda x: np.maximum(x, 0),
    "NegativePart": lambda x: np.maximum(-x, 0),
}


def below(name, bound):
    return Condition((Term(1.0, Input(name)),), below=bound)


def pairs(rows, scores):
    return Demonstrations(
        Candidates(np.float32(rows), np.full(len(rows) // 2, 2)), np.float32(scores)
    )


def test_a_decision_weighs_as_much_as_its_best_score_exceeds_its_worst():
    # The gaps are 1, 5 and 2, so from 0 to 1 they are 0, 1 and 0.25.
    shown = pairs(np.zeros((6, 1)), [3, 4, 0, -5, 7, 9])

    assert shown.weights.tolist() == [0, 1, 0.25]
    assert shown.chosen.tolist() == [1, 2, 5]


def test_a_few_weighty_decisions_outvote_many_close_ones():
    shown = pairs([[0], [1]] * 11, [0.1, 0] * 9 + [0.2, 0] + [0, 9])

    low, high = as_rule(grow(shown, 2), shown, SEQUENCING, Ask((Input("Slack"),))).branches

    assert high.constant < low.constant


@given(st.sampled_from([*TRANSFORMS]), st.integers(0, 99))
@example("Identity", 42)
def test_branches_on_the_raw_property_sort_candidates_as_the_tree_does(transform, seed):
    random = np.random.default_rng(seed)
    slack, rush = random.integers(-40, 40, 60), random.integers(0, 2, 60)
    shown = pairs(np.c_[APPLIED[transform](slack / 5), rush], random.normal(size=60))
    ask = Ask((Input("Slack", transform, 5), DefinedClass("Rush", "order", 1.0)))
    tree = grow(shown, 7)

    rule = as_rule(tree, shown, SEQUENCING, ask, purity=2)

    def meets(one, row):
        return rush[row] if isinstance(one, Membership) else one.at_least <= slack[row] < one.below

    def branch(row):
        return next(
            n for n, b in enumerate(rule.branches) if all(meets(c, row) for c in b.conditions)
        )

    matched = {*zip(tree.apply(shown.candidates.rows), map(branch, range(60)), strict=True)}
    assert len(matched) == len(rule.branches) == tree.n_leaves


@pytest.fixture(scope="module")
def extraction():
    teacher = Agent(FIFO, {SEQUENCING: linear_scorer(Duration=-1, FlowTime=0)})
    return Extraction(evaluator_of(batch_shop()), teacher, SEQUENCING)


def test_the_tree_of_a_network_for_shortest_first_is_optimal_too(extraction):
    tree = smallest_good(extraction.trees(leaves=3, purities=(1.0,), rounds=1))

    scores = extraction.evaluator.evaluate(
        [extraction.agent.following(tree.rule).policy, textbook("SPT")], 20
    )

    assert tree.leaves == 3
    assert extraction.agreement(tree.rule) == 1
    assert scores.objective[0] == pytest.approx(scores.objective[1])


def test_a_small_tree_with_linear_leaves_matches_a_network_with_a_smooth_score(short_races):
    teacher = Agent(FIFO, {SEQUENCING: linear_scorer(Duration=-1, FlowTime=0)})
    evaluator = evaluator_of(one_machine(orders=100))

    tree = Extraction(evaluator, teacher, SEQUENCING).best_tree()

    # Shortest first is optimal here, and two constant leaves would tell only short from long.
    own, best = evaluator.evaluate(
        [teacher.following(tree.rule).policy, textbook("SPT")], 50
    ).objective
    assert tree.leaves <= 2
    assert own.mean() <= 1.01 * best.mean()


def test_tuning_moves_a_shared_threshold_as_one(short_races):
    root = below("Duration", 2)
    branches = (Branch((), 1, (root, below("FlowTime", 5))), Branch((), 0, (root,)), Branch((), 2))

    policy = Policy("tree", (Rule(branches=branches),))
    first, second, _ = refine(evaluator_of(one_machine(orders=100)), policy, 500).rules[0].branches

    assert first.conditions[0] == second.conditions[0] != root


def test_idle_branches_go_and_a_stand_in_for_a_flag_becomes_the_flag():
    shown = pairs([[0, 9], [1, 0], [0, 4], [1, 0]], [1, 0, 0, 1])
    never, always = below("Stock", -1), below("Stock", 99)
    tests = [(never,), (always, below("Stock", 2)), ()]
    tree = Rule(branches=tuple(Branch((), at, one) for at, one in enumerate(tests)))

    found = tidied(tree, shown, (Input("MakesNothing"), Input("Stock")))

    assert policy_text(Policy("", (found,))).splitlines()[1:] == [
        "  If MakesNothing holds, the score is 1.",
        "  Otherwise the score is 2.",
    ]


def test_a_lower_purity_prunes_more(extraction):
    trees = extraction.trees(leaves=20, purities=(0.55, 1.0), rounds=1)

    assert 2 <= trees[0].leaves < trees[1].leaves
