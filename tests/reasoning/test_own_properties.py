"""Properties of the user's own, as the ontology states them."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from oarf import load
from oarf.agents.inputs import default_inputs
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Is, Read, evaluate
from oarf.sim.formulas.user_text import bounded, parse_users
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from oarf.sim.wording import formula_text
from tests.support import ROOT
from tests.support.beliefs import LATE, RUSH, belief, defined, facet, limit, own, swrl
from tests.support.energy import FOUNDRY, cheap_share

FAULTS = ROOT / "tests/fixtures/faults/ontologies"
POWER = ":power a owl:DatatypeProperty . :oven :power 30 . :saw :power 2 . :turning :power 4 .\n"


def value(text, **values):
    formula = bounded(parse_users(text, "minute", Read, Is))
    return evaluate(formula, lambda leaf: values[getattr(leaf, "name", "")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 + x * 2 ^ 3 ^ 0 - -x^2 / 3", 11),
        ("= IF(x = 3; 1.5e1; 0) × (x ≠ 4) ÷ 5", 3),
        ("if (x > 1, 5, 6) + (7 if (x < 1) else 8)", 13),
        ("mod(7, x) + 7 mod x + 7 % (x) + (7 mod (x))", 4),
        ("(1 <= x < 4) + (1 < x < 2) + (x > 1 and not (x > 5)) + (x <> 3 or true)", 3),
        ("min(x, 2, 5) + max(x, 9) + abs(-x) + ln(exp(x)) + sqrt(x * 3)", 20),
        ("floor(x / 2) + ceil(x / 2) + floor(-x / 2)", 1),
        ("1 h 30 min + 06:15 + 2days + 5 min + min(x, 1)", 90 + 375 + 2880 + 5 + 1),
        ("table(x, 0, 10, 3, 20, 5, 30) + table(x, 4, 1, 5, 2)", 21),
        ("table(TimeOfDay, 06:00, 0.3, 22:00, 0.1) + yield", 2.1),
        ("x / 0 + (-x) ^ 0.5 + (x - 3) ^ -1 + 2 ^ x + (exp(1000 * x) > 1e80)", 9),
    ],
)
def test_a_formula_is_read_as_people_write_it(text, expected):
    assert value(text, x=3.0, TimeOfDay=100.0, **{"yield": 2.0}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("statements", "said"),
    [
        (own("P", "Slak / 2"), r"shop.ttl:\d+: the formula of :P .*Slak .*Did you mean Slack"),
        (own("P", "Slack / (2"), "not a whole formula"),
        (own("P", "Slack * 0,5"), "write 0.5"),
        (own("P", "log(Slack)"), "log, which is no function"),
        (own("P", "if(Slack, 1)"), r"write if\(test, a, b\)"),
        (own("P", "Slack $ 2"), r"sign \$"),
        (own("P", "table(Slack, 5, 1, 2, 1)"), "rising"),
        (own("P", "tier * 2"), "tier holds a text"),
        (own("P", "product = 'geer'"), "Did you mean gear"),
        (own("P", "ovn.QueueLength"), "Did you mean oven"),
        (own("P", "Q + 1") + own("Q", "2 * P"), "P reads Q reads P"),
        (own("P", "(" * 300 + "Slack" + ")" * 300), "the formula of :P"),
        ("".join(own(f"P{n}", f"P{n + 1} / P{n + 1}") for n in range(30)) + own("P30", "Slack"),
         "too large"),
        (own("P", "SetupTimeNeeded") + belief(":P"), "only at the moment of a decision"),
        (own("P", "Slack") + belief("FlowTime", "oarf:weightedBy :P"), "multiply by it"),
        (own("P", "margin") + ":oven :margin 3 .", "both orders and machines"),
        (":P a sosa:ObservableProperty ." + belief(":P"), "Give it an oarf:formula"),
        (belief("FlowTime", "oarf:percentile 0.95"), "from 1 to 100, such as 95"),
        (belief("Utilisation", "oarf:percentile 95"), "taken over orders"),
        (belief("FlowTime", "oarf:percentile 95 ; oarf:statistic oarf:Mean"), "no other statistic"),
    ],
    ids=lambda text: text[:24],
)  # fmt: skip
def test_a_mistake_is_named(shop, statements, said):
    with pytest.raises(OarfError, match=said):
        shop(LATE, statements).check()


def test_scales_follow_from_the_formula_and_survive_the_rewards_file(shop):
    project = shop(
        POWER,
        own("Squared", "tardiness ^ 2"),
        own("Tariff", "table(TimeOfDay, 06:00, 0.3, 18:00, 0.1)"),
        own("Energy", "power * IsWorking * Tariff / 1 h"),
        own("Crowding", "WorkInProgress ^ 2", "; oarf:scale 25"),
        belief(":Squared", name="a"),
        belief(":Energy", "oarf:statistic oarf:Total", name="b"),
        belief(":Crowding", name="c"),
        belief("FlowTime", "oarf:percentile 95", name="d"),
        limit("FlowTime", 'oarf:percentile 90 ; oarf:atMost "9 h"'),
    )
    # The mean power is 10 and the mean tariff 0.2, on four machines for 40,000 minutes.
    weights = [8 / 60**2, 8 / (10 * 0.2 / 60 * 40_000 * 4), 8 / 25, 8 / 60]
    derived = project.derive()
    assert [cost.weight for cost in derived.objective.costs] == pytest.approx(weights)
    assert load(project.path).objective == derived.objective
    assert [*map(str, derived.objective.constraints)] == [
        "p90 FlowTime at most 540",
        "p90 WaitingTime at most 540",
    ]
    assert dict(derived.objective.priorities)["power"] == 4
    read = {one.about for one in default_inputs(project.shop, project.objective, Decision.ROUTING)}
    assert {"power", "Squared"} <= read


def test_swrl_and_a_formula_mean_the_same(shop):
    rules = (
        "oarf:tardiness(?o, ?t) ^ :Rush(?o) ^ swrlb:multiply(?q, ?t, ?t) -> :late(?o, ?q)",
        "oarf:isWorking(?m, ?w) ^ :power(?m, ?p) ^ swrlb:multiply(?e, ?w, ?p) -> :used(?m, ?e)",
        "oarf:atMachine(?o, ?m) ^ :power(?m, ?p) -> :drawn(?o, ?p)",
        "oarf:Order(?o) ^ oarf:clock(?o, ?t) -> :ended(?o, ?t)",
    )
    formulas = {"Late2": "if(Rush, Tardiness ^ 2, 0)", "Used2": "IsWorking * power"}
    formulas |= {"Drawn2": "IsWorking * power", "Ended2": "ReleaseDate + FlowTime"}
    names = ["late", "used", "drawn", "ended", *formulas]
    project = shop(
        RUSH + POWER.replace(":turning :power 4", ":lathe1 :power 4 . :lathe2 :power 5"),
        *(swrl(rule, f"rule{at}") for at, rule in enumerate(rules)),
        *(own(*pair) for pair in formulas.items()),
        *(belief(f":{name}", name=f"b{at}") for at, name in enumerate(names)),
    )
    values = Simulation(draw(project.shop), project.objective).run().values
    assert (values > 0).all()
    np.testing.assert_allclose(values[:4], values[4:])


def test_a_class_reads_an_own_property_and_shows_its_name(shop):
    project = shop(
        own("Urgency", "Slack / OrderWeight") + own("Pressure", "QueueLength + IsWorking"),
        own("TimeOfDay", "oarf:TimeOfDay / 1 h"),
        defined("Urgent", "oarf:Order", facet(":urgency", "<", 5)),
        swrl(":pressure(:oven, ?p) ^ :TimeOfDay(?s, ?h) ^ swrlb:lessThan(?h, ?p) -> :Jam(:shop)"),
        belief("FlowTime", "oarf:appliesTo :Urgent ; oarf:during :Jam"),
    )
    measure = project.objective.costs[0].measure
    assert formula_text(measure.applies_to.test) == "Urgency < 5"
    assert formula_text(measure.during.test) == ":TimeOfDay < Pressure at oven"


def test_an_order_with_no_due_date_is_not_early(shop, tmp_path):
    (tmp_path / "o.csv").write_text("order,resource,duration,due\na,saw,10,50\nb,oven,5,\n")
    project = shop(own("Early", "max(0, -Lateness)"), belief(":Early", "oarf:statistic oarf:Total"))
    project = project.with_orders(tmp_path / "o.csv")
    assert Simulation(draw(project.shop), project.objective).run().values.tolist() == [40]


def test_squared_tardiness_equals_the_written_schedules(oarf, tmp_path):
    project = load(shutil.copy(FAULTS / "squared-tardiness.ttl", tmp_path))
    assert "mean sqTardiness" in oarf("derive", project.path)
    run = Simulation(draw(project.shop), project.objective, log=True).run()
    schedule = run.schedule()
    late = np.maximum(schedule.ended - schedule.due, 0)[schedule.counted]
    assert run.values[0] == pytest.approx(np.mean(late**2))


def test_a_rule_reads_what_swrl_computes_in_every_place(oarf, tmp_path):
    path = shutil.copy(FAULTS / "own-input.ttl", tmp_path)
    wip = tmp_path / "wip.csv"
    wip.write_text("order,resource,duration,due,weight\nA,Z,10,50,1\nB,Z,10,110,4\nC,Z,10,40,1\n")
    oarf("simulate", path, "--rule", "mine", "--runs", 1)
    assert "B" in oarf("plan", path, "--now", wip, "--at", 0, "--rule", "mine")
    project = load(path)
    ranked = [(one.order, one.score) for one in project.rank(wip, "mine", at=0).lists["Z"]]
    assert ranked == [("B", 25), ("C", 30), ("A", 40)]
    project.store_rule(replace(project.policy("mine"), name="kept"))
    assert load(path).policy("kept").rules == project.policy("mine").rules


def test_a_forbidden_value_of_an_own_measure_is_a_constraint(shop):
    project = shop(
        LATE + RUSH + own("Squared", "Tardiness ^ 2"),
        f":Rush rdfs:subClassOf {facet(':squared', '<=', 900, 'allValuesFrom')} .",
    )
    assert [*map(str, project.objective.constraints)] == [
        "maximum Squared of OrderWeight ≥ 3 at most 900"
    ]


def test_a_learned_rule_moves_heavy_work_to_cheap_hours(tmp_path, short_races):
    (tmp_path / "foundry.ttl").write_text(FOUNDRY)
    project = load(tmp_path / "foundry.ttl")
    result = project.learn(runs=1200, test_runs=20, report=False, form="full")
    best = next(one for one in result.evidence.comparisons if one.role == "textbook")
    assert best.gain.low > 0.05
    before, after = (
        cheap_share(Simulation(draw(project.shop, 9), project.objective, rule, log=True).run())
        for rule in (project.policy(best.rival), load(project.path).policy("learned"))
    )
    assert before < 0.55 and after > 0.65
