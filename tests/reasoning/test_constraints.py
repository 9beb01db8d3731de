import pytest

from oarf.sim.errors import OarfError
from tests.support.beliefs import DOWN, LATE, RUSH, defined, facet, limit, restriction, swrl

MAXIMUM = "oarf:statistic oarf:Maximum"


def only(on, sign, bound):
    return facet(f"oarf:{on}", sign, bound, "allValuesFrom")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (
            limit("FlowTime", "oarf:atMost 200"),
            ["mean FlowTime at most 200", "mean WaitingTime at most 200"],
        ),
        (
            limit("WaitingTime", "oarf:atLeast 5"),
            ["mean WaitingTime at least 5", "mean FlowTime at least 5"],
        ),
        (
            f":Rush rdfs:subClassOf {restriction('oarf:waitingTime', 'hasValue', 0)} .",
            ["maximum WaitingTime of Rush at most 0"],
        ),
        (
            swrl("oarf:waitingTime(?o, ?t) ^ swrlb:greaterThan(?t, 9) -> owl:Nothing(?o)"),
            ["maximum WaitingTime at most 9"],
        ),
        (
            defined("Stuck", facet("oarf:waitingTime", ">", 50))
            + ":Stuck owl:disjointWith :Rush .",
            ["maximum WaitingTime of OrderWeight ≥ 3 at most 50"],
        ),
        (limit("WaitingTime", "oarf:atMost 50 , 40"), ["mean WaitingTime at most 40"]),
        (
            limit("Utilisation", "oarf:atLeast 0.1 ; oarf:atMost 0.9 ; oarf:appliesTo :oven"),
            ["mean Utilisation of oven at least 0.1", "mean Utilisation of oven at most 0.9"],
        ),
        (
            f":Rush rdfs:subClassOf {only('waitingTime', '<=', 90)} .",
            ["maximum WaitingTime of Rush at most 90"],
        ),
        (
            f"oarf:Shop rdfs:subClassOf {only('workInProgress', '<=', 20)} .",
            ["maximum WorkInProgress at most 20"],
        ),
        (f":shop a {only('lateShare', '<=', 0.1)} .", ["mean LateShare at most 0.1"]),
        (
            f":Lathe rdfs:subClassOf {only('utilisation', '>=', 0.1)} .",
            ["mean Utilisation of lathe1 at least 0.1", "mean Utilisation of lathe2 at least 0.1"],
        ),
        (
            swrl(
                ":Rush(?o) ^ oarf:waitingTime(?o, ?t) ^ swrlb:lessThan(70, ?t) "
                "-> oarf:Forbidden(?o)"
            ),
            ["maximum WaitingTime of OrderWeight ≥ 3 at most 70"],
        ),
        (
            swrl(
                ":Lathe(?m) ^ oarf:utilisation(?m, ?u) ^ swrlb:greaterThan(?u, 0.5) "
                "-> oarf:Forbidden(?m)"
            ),
            ["mean Utilisation of lathe1 at most 0.5", "mean Utilisation of lathe2 at most 0.5"],
        ),
        (
            defined("Stuck", "oarf:Order", facet("oarf:waitingTime", ">", 500))
            + ":Stuck rdfs:subClassOf oarf:Forbidden .",
            ["maximum WaitingTime at most 500"],
        ),
        (
            limit("WaitingTime", MAXIMUM)
            + swrl("oarf:takes(:bake, ?t) ^ swrlb:multiply(?b, ?t, 5) -> oarf:atMost(:cap, ?b)"),
            ["maximum WaitingTime at most 300"],
        ),
        (
            limit("WaitingTime", "oarf:atMost 90") + swrl(":Rush(?o) -> oarf:atMost(:cap, 30)"),
            ["mean WaitingTime at most 90", "mean WaitingTime of OrderWeight ≥ 3 at most 30"],
        ),
    ],
)
def test_constraints_are_deduced(shop, statements, expected):
    assert sorted(map(str, shop(LATE, RUSH, statements).objective.constraints)) == sorted(expected)


def test_a_limit_on_a_maximum_keeps_its_confidence(shop):
    project = shop(LATE, limit("FlowTime", f"{MAXIMUM} ; oarf:atMost 900 ; oarf:confidence 0.99"))
    assert [one.confidence for one in project.objective.constraints] == [0.99, 0.99]


def test_a_groups_target_binds_each_of_its_machines_and_the_load_settles_it(shop):
    derived = shop(LATE, ":turning oarf:targetUtilisation 0.1 .").derive()
    assert [one.inequality for one in derived.constraints] == [
        "0.1 × available time − WorkingTime of lathe1 ≤ 0",
        "0.1 × available time − WorkingTime of lathe2 ≤ 0",
    ]
    assert "turning works 15%" in derived.constraints[0].settled
    assert str(derived.objective.constraints[1]) == "mean Utilisation of lathe2 at least 0.1"


def test_a_target_above_the_load_is_called_out(shop, caplog):
    (one,) = shop(LATE, ":oven oarf:targetUtilisation 0.7 .").derive().constraints
    assert "cannot hold" in one.settled
    assert "oven works 60%" in caplog.text


def test_the_load_settles_nothing_where_a_run_has_a_horizon(shop):
    project = shop(LATE, ":oven oarf:targetUtilisation 0.5 . :shop oarf:horizon 500 .")
    assert project.derive().constraints[0].settled == ""


def test_the_load_settles_nothing_where_routing_can_send_work_elsewhere(shop):
    project = shop(LATE, ":lathe1 oarf:targetUtilisation 0.2 .")
    assert project.derive().constraints[0].settled == ""


def test_a_restriction_on_a_class_with_no_members_is_named(shop, caplog):
    project = shop(LATE, f":Slow rdfs:subClassOf {only('flowTime', '<=', 3)} .")
    assert project.objective.constraints == ()
    assert "state it under Equivalent To" in caplog.text


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (limit("FlowTime", "oarf:atMost 100 ; oarf:atLeast 200"), "cannot both hold"),
        (
            limit("FlowTime", "oarf:atMost 100") + limit("WaitingTime", "oarf:atLeast 200", "slow"),
            ":cap.*:slow",
        ),
        (
            limit("Tardiness", f"{MAXIMUM} ; oarf:atMost 10")
            + limit("Tardiness", "oarf:atLeast 20 ; oarf:appliesTo :Rush", "odd"),
            ":cap.*:odd",
        ),
        (
            limit("Utilisation", f"{MAXIMUM} ; oarf:atMost 0.05")
            + ":turning oarf:targetUtilisation 0.1 .",
            ":cap.*:turning",
        ),
        (limit("Utilisation", "oarf:atLeast 70"), "70% as 0.7"),
        (limit("LateShare", "oarf:atMost 30"), "can never fail.*70% as 0.7"),
        (limit("Tardiness", "oarf:atMost -1"), "never below 0"),
        (limit("Tardiness", MAXIMUM), "needs oarf:atMost or oarf:atLeast"),
        (limit("Tardiness", 'oarf:atMost "ten"'), "number"),
        (limit("Tardiness", "oarf:atMost 9 ; oarf:confidence 0.9"), "confidence interval"),
        (limit("Tardiness", f"{MAXIMUM} ; oarf:atMost 9 ; oarf:during :Down"), "does not accrue"),
        (f":Rush rdfs:subClassOf {only('flowTime', '>=', 90)} .", "no minimum"),
    ],
)
def test_limits_that_cannot_hold_or_have_no_meaning_are_refused(shop, statements, message):
    with pytest.raises(OarfError, match=f"shop.ttl.*{message}"):
        shop(LATE, RUSH, DOWN, statements).derive()
