from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.agents.search import encoding, refine
from oarf.agents.search.pruning import pruned, rounded
from oarf.agents.search.sample import take_samples
from oarf.agents.search.structures import MOST_INPUTS, Structures
from oarf.agents.task import Settings, Task
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.formulas import parse
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.textbook import textbook
from tests.support.small_shops import FLOW_TIME, job_shop, one_machine

INPUTS = [Input(name, "Log") for name in ("Duration", "OrderWeight", "WorkRemaining")]
HEAVY = DefinedClass("Heavy", "order", parse("OrderWeight > 2"))


def linear(*coefficients):
    return Rule(branches=(Branch(tuple(map(Term, coefficients, INPUTS))),))


def tree(x):
    conditions = (Membership(HEAVY), Condition(tuple(map(Term, x[:2], INPUTS)), x[2], x[3]))
    first = Branch(tuple(map(Term, x[4:7], INPUTS)), x[7], conditions)
    return Policy("", (Rule(branches=(first, Branch((Term(x[8], INPUTS[1]),), x[9]))),))


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(job_shop(), FLOW_TIME)


@pytest.fixture(scope="module")
def sample(evaluator):
    return take_samples(evaluator, textbook("WSPT"), {Decision.SEQUENCING: INPUTS})[
        Decision.SEQUENCING
    ]


@given(st.lists(st.floats(-9, 9), min_size=10, max_size=10))
def test_a_policy_comes_back_from_the_kernels_numbers(evaluator, x):
    frame = tree(list(range(10)))
    program, numbers = evaluator.program(frame), evaluator.program(tree(x)).numbers
    assert encoding.with_numbers(frame, program, numbers) == tree(x)
    of_weights, _ = encoding.places(frame.rules[0], program)
    assert numbers[of_weights].tolist() == encoding.weights(tree(x).rules[0]).tolist()


def test_two_digits():
    values = np.array([1234.0, -0.04567, 0.0, np.inf, 0.3, 9.96])
    assert encoding.two_digits(values).tolist() == [1200, -0.046, 0, np.inf, 0.3, 10]


def test_imitating_wspt_finds_duration_over_weight(sample):
    _, duration, weight, remaining = sample.imitation(sample.design(linear(0, 0, 0)))
    assert weight / duration == pytest.approx(-1, abs=0.15)
    assert abs(remaining / duration) < 0.1


def test_pruning_drops_the_term_that_matters_least(sample):
    assert pruned(linear(1, -1, 0.02), sample, 2).inputs == tuple(INPUTS[:2])


def test_pruning_keeps_a_term_so_strong_that_none_of_its_choices_is_close(sample):
    assert pruned(linear(1, -1000, 0.3), sample, 1).inputs == (INPUTS[1],)


def test_linked_properties_do_not_crowd_out_the_usual_inputs(evaluator):
    linked = [name for name, one in PROPERTIES.items() if one.of == "order" and one.unit == "time"]
    linked = [name for name in linked if name not in ("Duration", "SetupTimeNeeded")]
    ranked = Evaluator(
        evaluator.shop, replace(FLOW_TIME, priorities=tuple((name, 1) for name in linked))
    )
    baseline = textbook("SPT")
    structures = Structures(Task(ranked, Settings(), (Decision.SEQUENCING,), baseline))
    (copy,) = structures.copies(
        take_samples(ranked, baseline, structures.columns(baseline))
    ).values()
    assert len(copy.inputs) == MOST_INPUTS
    assert {"Duration", "Feeding"} <= {one.about for one in copy.inputs}


def test_rounding_scales_the_largest_coefficient_to_one(sample):
    assert rounded(linear(4.0, -3.1416, 0.5551), sample) == linear(1, -0.79, 0.14)


def test_a_rule_is_round_if_its_coefficients_have_two_digits():
    assert encoding.is_round(linear(13, -0.079, 0))
    assert not encoding.is_round(linear(13.1117, -0.079, 0))


def test_refining_finds_smiths_ratio():
    objective = Objective((Cost(Measure("FlowTime", weighted_by="OrderWeight")),))
    start = Policy("", (Rule(branches=(Branch((Term(1, INPUTS[0]), Term(0.3, INPUTS[1]))),)),))
    (rule,) = refine(Evaluator(one_machine(), objective), start, 15_000).rules
    duration, weight = (term.coefficient for term in rule.branches[0].terms)
    assert weight / duration == pytest.approx(-1, abs=0.25)
