import pytest

from oarf.ontologies.examples import EXAMPLES
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import parse
from tests.support.beliefs import DOWN, LATE, RUSH, TIGHT, belief, defined, example, facet, swrl

TOTAL, MAXIMUM = "oarf:statistic oarf:Total", "oarf:statistic oarf:Maximum"


def weights(project):
    return {str(cost.measure): pytest.approx(cost.weight) for cost in project.objective.costs}


@pytest.mark.parametrize(
    ("about", "more", "weight"),
    [
        ("Tardiness", "", 8 / 60),
        ("Lateness", MAXIMUM, 8 / 60),
        ("FlowTime", TOTAL, 8 / (60 * 800)),
        ("WaitingTime", "oarf:weightedBy oarf:OrderWeight", 8 / (60 * 2)),
        ("Tardiness", "oarf:weightedBy :margin", 8 / (60 * 4)),
        ("LateShare", "", 8),
        ("LateShare", TOTAL, 8 / 800),
        ("Makespan", "", 8 / 40_000),
        ("WorkInProgress", "", 8 / (60 / 50)),  # Little's law, with no waiting
        ("WorkInProgress", TOTAL, 8 / (60 * 800)),  # the same as total flow time
        ("Throughput", "", 8 / (1 / 50)),
        ("Utilisation", "", 8),
        ("WorkingTime", f"{TOTAL} ; oarf:appliesTo :Lathe", 8 / (2 * 40_000)),
        ("Tardiness", "oarf:costPerUnit 2.5", 8 * 2.5),
    ],
)
def test_a_weight_is_the_importance_over_the_scale(shop, about, more, weight):
    (cost,) = shop(belief(about, more)).objective.costs
    assert (cost.measure.about, cost.weight) == (about, pytest.approx(weight))


def test_a_positive_belief_has_a_negative_weight_and_a_cost_needs_no_importance(shop):
    project = shop(belief("Throughput", f"{TOTAL} ; oarf:costPerUnit 30", "sales", "Positive", ""))
    assert weights(project) == {"total Throughput": -30}


def test_a_shop_sets_its_own_degrees_and_the_highest_of_several_applies(shop):
    project = shop(
        belief("Tardiness", "oarf:importance oarf:Highest , oarf:Low"),
        belief("FlowTime", "oarf:importance :Vital", "flow", importance=""),
        "oarf:High oarf:standsFor 30 . :Vital a oarf:Importance ; oarf:standsFor 90 .",
    )
    assert weights(project) == {"mean Tardiness": 30 / 60, "mean FlowTime": 90 / 60}


def test_a_shop_may_have_its_own_names_for_properties_and_degrees(shop):
    aliases = ":Delay owl:sameAs oarf:Tardiness . :Top owl:sameAs oarf:High ."
    project = shop(belief(":Delay", "oarf:importance :Top", importance=""), aliases)
    assert weights(project) == {"mean Tardiness": 8 / 60}


def test_the_gear_shop_has_a_reward_for_each_decision_and_situation(tmp_path):
    # Gears (130 of work) and shafts (115) come in the ratio 90 : 65.
    work = (130 * 90 + 115 * 65) / 155
    project = example("gear-shop", tmp_path)
    assert weights(project) == {
        "mean Tardiness": 8 / work,
        "mean WaitingTime of RushOrder": 16 / work,
        "mean WorkInProgress during Breakdown": 2 / (130 / 65 + 115 / 90),
    }
    assert [(r.decision.term, r.situation, len(r.costs)) for r in project.derive()] == [
        ("Sequencing", "", 2),
        ("Sequencing", "Breakdown", 3),
        ("Routing", "", 2),
        ("Routing", "Breakdown", 3),
    ]


def test_the_work_areas_have_the_three_rewards_of_the_paper(tmp_path):
    training = example("work-areas", tmp_path).objective.training
    assert {(kind, cost.measure.about, cost.weight < 0) for kind, cost in training} == {
        (Decision.RELEASE, "DueDate", True),
        (Decision.ROUTING, "WorkingTime", True),
        (Decision.SEQUENCING, "WaitingTime", False),
    }


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_what_is_read_back_from_the_file_is_what_was_derived(name, tmp_path):
    derived = example(name, tmp_path).derive()
    assert not derived.edited
    assert derived.objective.costs == tuple(t.cost for t in derived.terms if t.decision is None)
    assert derived.objective.constraints == tuple(one.constraint for one in derived.constraints)
    assert derived.objective.priorities == tuple((p.about, p.priority) for p in derived.priorities)


def test_a_belief_for_one_decision_does_not_judge_rules(shop):
    busy = belief("Utilisation", "oarf:forDecision oarf:Routing", "busy", "Positive")
    objective = shop(LATE, busy).objective
    assert [cost.name for cost in objective.reward(Decision.SEQUENCING)] == ["late"]
    assert [cost.name for cost in objective.reward(Decision.ROUTING)] == ["late", "busy"]


def test_beliefs_travel_back_along_links_at_half_their_importance_and_leave_the_reward_alone(shop):
    project = shop(
        LATE,
        belief("Tardiness", f"{MAXIMUM}", "worst", importance="Low"),
        ":Skill oarf:decreases :Rework . :Rework oarf:increases oarf:Tardiness , :Skill .",
    )
    found = {one.about: one for one in project.derive().priorities}
    assert [found[name].priority for name in ("Tardiness", "Rework", "Skill")] == [10, 5, 2.5]
    assert [found[name].beliefs[0].sign for name in ("Rework", "Skill")] == [-1, 1]
    assert {cost.measure.about for cost in project.objective.costs} == {"Tardiness"}
    assert "SetupTime" not in found  # the shop has no setups


def test_patterns_reward_training_and_do_not_judge_rules(shop):
    pattern = ":short a oarf:PropertyPattern ; oarf:about oarf:Duration ; oarf:atMachine :saw ."
    objective = shop(LATE, pattern).objective
    ((decision, cost),) = objective.training
    assert [one.about for one in objective.patterns] == ["Duration"]
    # Middle importance, over 800 orders of 2 steps.
    assert (decision, cost.weight) == (Decision.SEQUENCING, pytest.approx(-4 / 1600))
    assert len(objective.costs) == 1


def test_a_neutral_belief_only_adds_to_a_priority(shop):
    objective = shop(
        LATE, belief(":margin", name="watch", kind="Neutral", importance="Highest")
    ).objective
    assert objective.priorities[0] == ("margin", 16)
    assert len(objective.costs) == 1


def test_a_belief_about_a_property_of_ones_own_reaches_its_causes_with_a_note(shop, caplog):
    happy = belief(":Goodwill", name="happy", kind="Positive", importance="Low")
    objective = shop(LATE, happy, "oarf:Tardiness oarf:decreases :Goodwill .").objective
    assert dict(objective.priorities)["Tardiness"] == 8 + 1
    assert "not to the reward" in caplog.text


BUSY = [
    "oarf:Shop(?s)",
    "oarf:ordersPerRun(?s, ?n)",
    "swrlb:greaterThan(?n, 500)",
]


@pytest.mark.parametrize("atoms", [BUSY, BUSY[::-1]])
def test_a_swrl_rule_sets_an_importance_whatever_the_order_of_its_atoms(shop, atoms):
    rule = swrl(" ^ ".join(atoms) + " -> oarf:importance(:late, oarf:Highest)")
    assert weights(shop(LATE, rule)) == {"mean Tardiness": 16 / 60}


def test_a_disabled_rule_is_not_applied(shop):
    off = "<http://swrl.stanford.edu/ontologies/3.3/swrla.owl#isRuleEnabled> false ;"
    rule = swrl(":Down(?s) -> oarf:importance(:late, oarf:Highest)", more=off)
    assert weights(shop(LATE, DOWN, rule)) == {"mean Tardiness": 8 / 60}


def test_rules_that_read_the_running_shop_make_situations_with_higher_weights(shop):
    def when(sign, count, degree):
        body = f"oarf:workInProgress(?s, ?n) ^ swrlb:{sign}(?n, {count})"
        return swrl(f"{body} -> oarf:importance(:late, oarf:{degree})", degree)

    low = belief("Tardiness", name="late", importance="Low")
    project = shop(
        low,
        when("greaterThan", 5, "Middle"),
        when("greaterThan", 9, "Highest"),
        when("lessThan", 2, "Lowest"),
    )
    # 2 always, 2 + 2 = 4 above five orders, and 2 + 2 + 12 = 16 above nine.
    assert weights(project) == {
        "mean Tardiness": 2 / 60,
        "mean Tardiness during WorkInProgress > 5 or WorkInProgress > 9": 2 / 60,
        "mean Tardiness during WorkInProgress > 9": 12 / 60,
    }


def test_a_rule_that_reads_the_order_doubles_the_weight_of_just_those_orders(shop):
    rule = swrl(":Rush(?o) -> oarf:importance(:late, oarf:Highest)")
    # Each of the 800 orders counts 8 ÷ 60 ÷ 800 a minute, and a rush order as much again.
    assert weights(shop(LATE, RUSH, rule)) == {
        "mean Tardiness": 8 / 60,
        "total Tardiness of OrderWeight ≥ 3": 8 / 60 / 800,
    }


@pytest.mark.parametrize("number", ["33.3", "3.33e1", '"33.3"^^xsd:float'])
def test_numbers_count_by_value_whatever_their_datatype(shop, number):
    heavy = defined("Heavy", "oarf:Order", facet("oarf:totalWork", ">=", number))
    (cost,) = shop(
        heavy, belief("FlowTime", f"oarf:appliesTo :Heavy ; oarf:costPerUnit {number}")
    ).objective.costs
    assert (cost.weight, cost.measure.applies_to.test) == (266.4, parse("TotalWork >= 33.3"))


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("", "has no belief"),
        (belief("Slack", kind="Neutral"), r"each belief \(:it\) is neutral"),
        (LATE + belief("Tardiness", MAXIMUM, "more", "Positive"), ":more is a positive.*:late"),
        (LATE + ":late a oarf:PositiveBelief .", "exactly one of"),
        (belief("Tardyness"), "oarf:Tardiness"),
        (belief("Tardiness", importance=""), "no oarf:importance"),
        (belief("Tardiness", "oarf:importance :Huge"), "Huge.*stands for no number"),
        (belief("Tardiness", "oarf:atMost 3"), "takes no oarf:atMost"),
        (belief("QueueLength"), "no measure.*NeutralBelief"),
        (belief(":margin"), "weightedBy"),
        (belief("LateShare", MAXIMUM), "no meaning"),
        (belief("Utilisation", "oarf:weightedBy oarf:OrderWeight"), "takes no weight"),
        (belief("Tardiness", "oarf:weightedBy oarf:Slack"), "cannot weigh"),
        (belief("Tardiness", "oarf:weightedBy :tier"), "numeric order attribute"),
        (DOWN + belief("FlowTime", f"{MAXIMUM} ; oarf:during :Down"), "does not accrue"),
        (TIGHT + belief("FlowTime", f"{MAXIMUM} ; oarf:appliesTo :Tight"), "fixed at release"),
        (DOWN + belief("FlowTime", "oarf:appliesTo :Down"), "goes with oarf:appliesTo"),
        (RUSH + belief("FlowTime", "oarf:during :Rush"), "no shop can ever be in it"),
        (RUSH + belief("Utilisation", "oarf:appliesTo :Rush"), "no machine is in :Rush"),
        (belief("WaitingTime", "oarf:appliesTo :Lathe"), "atMachine some Lathe"),
        (RUSH + belief("FlowTime", "oarf:appliesTo :Rsh"), "Did you mean Rush"),
        (LATE + ":x oarf:about oarf:FlowTime ; oarf:atMost 4 .", "neither a belief nor a limit"),
        (LATE + "oarf:Slack oarf:priority 4 .", "are derived"),
        (belief("Stock"), "no oarf:Market"),
        (LATE + belief("FlowTime", "oarf:forDecision oarf:Transport"), "never makes"),
    ],
)
def test_what_has_no_meaning_is_refused_with_its_place(shop, statements, message):
    with pytest.raises(OarfError, match=f"shop.ttl.*{message}"):
        shop(statements).derive()


def test_opposite_beliefs_may_stand_for_different_classes(shop):
    slow = belief("Tardiness", "oarf:appliesTo :Rush", "odd", "Positive")
    assert len(shop(LATE, RUSH, slow).objective.costs) == 2


def test_a_mean_over_orders_is_refused_where_the_rule_makes_the_orders(tmp_path):
    with pytest.raises(OarfError, match="makes to stock"):
        example("bakery-a", tmp_path, belief("FlowTime")).derive()
