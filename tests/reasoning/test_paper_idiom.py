"""Weights on relationships, beliefs that a rule brings into force, and policies that switch."""

from dataclasses import replace

import pytest

from oarf import load
from oarf.agents.switching import with_switches
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import parse
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.textbook import textbook
from tests.support.beliefs import DOWN, LATE, RUSH, belief, swrl
from tests.support.schedules import shop_of
from tests.support.small_shops import on_lathe

BAD = "oarf:WaitingTime oarf:hasBelief oarf:Negative .\n"
HAS = ":hasWaitingTime a owl:ObjectProperty ; oarf:importance oarf:High "
SEEN = (
    "sosa:Observation(?x) ^ sosa:observedProperty(?x, oarf:IsDown) ^ "
    "sosa:hasFeatureOfInterest(?x, :oven)"
)


@pytest.mark.parametrize(
    "relationship",
    [
        f"{HAS}; rdfs:domain oarf:Order ; rdfs:range oarf:WaitingTime .",
        f"{HAS}.",
        ":waits a owl:DatatypeProperty ; rdfs:subPropertyOf oarf:waitingTime ; "
        "oarf:importance oarf:High .",
        "oarf:waitingTime oarf:importance oarf:High .",
    ],
)
def test_a_weighted_relationship_derives_what_a_belief_does(shop, relationship):
    assert shop(BAD, relationship).derive().objective == shop(belief("WaitingTime")).objective


def test_the_weights_of_a_propertys_relationships_add_up_to_its_priority(shop):
    rush = (
        ":rushWaits a owl:ObjectProperty ; rdfs:domain :Rush ; rdfs:range oarf:WaitingTime ; "
        "oarf:importance oarf:Highest . :hasQueueLength a owl:ObjectProperty ; "
        "oarf:importance oarf:Vast . oarf:Vast oarf:standsFor 100 ."
    ).replace("oarf:Vast", ":Vast")
    objective = shop(RUSH, BAD, f"{HAS}.", rush).objective
    assert [(str(c.measure), round(60 * c.weight)) for c in objective.costs] == [
        ("mean WaitingTime", 8),
        ("mean WaitingTime of Rush", 16),
    ]
    priorities = dict(objective.priorities)
    assert (priorities["WaitingTime"], priorities["QueueLength"]) == (24, 100 + 24 / 4)


@pytest.mark.parametrize(
    ("statements", "situation"),
    [
        (f"{HAS}." + swrl(":Down(?s) -> oarf:hasBelief(oarf:WaitingTime, oarf:Negative)"),
         "MachinesDown ≥ 1"),
        (":it oarf:about oarf:WaitingTime ; oarf:importance oarf:High ."
         + swrl(f"{SEEN} ^ sosa:hasSimpleResult(?x, true) -> oarf:NegativeBelief(:it)"),
         "IsDown at oven = 1"),
        (belief("WaitingTime", importance="") + swrl(f"{SEEN} -> oarf:importance(:it, oarf:High)"),
         "IsDown at oven ≠ 0"),
    ],
    ids=["sign", "class", "importance"],
)  # fmt: skip
def test_a_rule_brings_a_belief_into_force(shop, statements, situation):
    calm, troubled = [r for r in shop(LATE, DOWN, statements).derive() if not r.decision]
    assert calm.formula == "−0.1333 × mean Tardiness"
    assert f"0.1333 × mean WaitingTime during {situation}" in troubled.formula


@pytest.mark.parametrize(
    ("statements", "said"),
    [
        (BAD, "no relationship to it has a weight"),
        (":hasColour a owl:ObjectProperty ; oarf:importance oarf:High .", "leads to no property"),
        (f"{HAS}. oarf:WaitingTime oarf:hasBelief :Bad .", "no sign"),
    ],
)
def test_half_of_the_idiom_is_refused(shop, statements, said):
    with pytest.raises(OarfError, match=said):
        shop(LATE, statements).check()


def test_a_policy_that_switches_is_read_and_stored(shop):
    rules = (
        ":both a oarf:Policy ; oarf:hasRule :usual , :hurried . "
        ":usual oarf:follows oarf:EDD . :hurried oarf:follows oarf:SPT ; oarf:during :Down ."
    )
    project = shop(LATE, DOWN, rules)
    policy = project.policy("both")
    assert policy.rule(Decision.SEQUENCING).textbook == "EDD"
    assert [one.during.name for one in policy.switches(Decision.SEQUENCING)] == ["Down"]
    project.store_rule(replace(policy, name="kept"))
    assert load(project.path).policy("kept").rules == policy.rules


def test_learning_tries_another_rule_in_each_situation():
    # Ending orders early is good until 6 and bad after it, so no one rule suits the whole run.
    early, later = (DefinedClass(t, "shop", parse(t)) for t in ("Clock < 6", "Clock >= 6"))
    costs = (Cost(Measure("FlowTime", "Total", during=s), w) for s, w in ((early, 9), (later, -1)))
    evaluator = Evaluator(shop_of(on_lathe(5, 1, 9, 2, 3, 7)), Objective(tuple(costs)))
    policy = with_switches(evaluator, textbook("SPT"), [Decision.SEQUENCING], Budget())
    # b, d and e end at 1, 3 and 6; then c, f and a at 15, 22 and 27.
    total = evaluator.evaluate([policy], 1).values[0] @ evaluator.weights
    assert total.tolist() == [9 * (1 + 3 + 4 * 6) - (9 + 16 + 21)]
