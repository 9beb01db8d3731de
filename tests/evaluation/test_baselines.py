from dataclasses import replace

import pytest

from oarf.evaluation.baselines import best_textbook, weighted_variants
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.distributions import parse_distribution
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.rule import Rule
from oarf.sim.rule_names import name_of
from tests.support.small_shops import FLOW_TIME, one_machine


def variants(shop, objective, name):
    return [name_of(rule) for rule in weighted_variants(shop, objective, Rule(textbook=name))]


def with_product(shop, **changes):
    return replace(shop, products=(replace(shop.products[0], **changes),))


@pytest.mark.parametrize(("name", "tried"), [("ATC", ["ATC"]), ("SPT", ["SPT"]), ("WSPT", [])])
def test_with_equal_weights_each_rule_is_tried_once(name, tried):
    shop = with_product(one_machine(), weight=parse_distribution("1"))
    assert variants(shop, FLOW_TIME, name) == tried


def test_an_objective_without_weights_gets_the_rules_without_them_too():
    assert variants(one_machine(), FLOW_TIME, "ATC") == ["ATC", "ATC unweighted"]


def test_smiths_rule_is_found_with_a_beliefs_own_weight():
    margin = (("margin", parse_distribution("uniform(1, 90)")),)
    objective = Objective((Cost(Measure("FlowTime", weighted_by="margin")),))
    best = best_textbook(Evaluator(with_product(one_machine(), attributes=margin), objective))
    assert best.name == "WSPT by margin"
