"""oarf tradeoff, on one machine where theory gives both ends of the curve."""

from pathlib import Path

import pytest

from oarf import load
from oarf.sim.cards import is_card
from tests.support.beliefs import FLOOR, belief

pytestmark = pytest.mark.usefixtures("short_races")
SHOP = (
    FLOOR.partition(":shop a")[0]
    + """
:shop a oarf:Shop ; rdfs:label "<b>Saws</b>" ; oarf:ordersPerRun 150 .
:saw a oarf:Machine .
:plank a oarf:Product ; oarf:hasStep :cut .
:cut a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes "exponential(8)" .
:yard a oarf:Source ; oarf:generates :plank ; oarf:timeBetweenOrders "exponential(10)" .
"""
    + belief("FlowTime", name="usual", importance="Highest")
    + belief("FlowTime", "oarf:statistic oarf:Maximum", name="longest", importance="Lowest")
    + belief("FlowTime", name="again", importance="Low").replace("Negative", "Neutral")
    + belief("WaitingTime", "oarf:forDecision oarf:Sequencing", name="training")
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "shop.ttl").write_text(SHOP)
    return tmp_path / "shop.ttl"


def test_the_curve_runs_from_shortest_first_to_first_in_and_each_rule_is_stored(oarf, path):
    words = ("tradeoff", path, "usual", "longest", "--points", 3, "--test-runs", 30, "--json")
    result = oarf(*words, "--runs", 4500)

    def measured(rule):
        found = oarf("simulate", path, "--rule", rule, "--runs", 30, "--json")
        return {"usual": found["mean_flow_time"], "longest": found["maximum_flow_time"]}

    # SPT has about the least mean flow time, and FIFO the least maximum.
    spt, fifo = measured("SPT"), measured("FIFO")
    first, middle, last = (point["values"] for point in result["points"])
    assert first["usual"] < 1.05 * spt["usual"] and last["longest"] < 1.1 * fifo["longest"]
    assert first["usual"] < middle["usual"] < last["usual"]
    assert first["longest"] > middle["longest"] > last["longest"]
    assert middle == pytest.approx(measured("tradeoff-2"))
    assert (result["baselines"][0]["rule"], result["baselines"][0]["values"]) == (
        "FIFO",
        pytest.approx(fifo),
    )
    assert load(path).rule_names == ["tradeoff-1", "tradeoff-2", "tradeoff-3"]
    assert load(path).evidence("tradeoff-2").test_runs == 30
    page = Path("shop.tradeoff.html").read_text("utf-8")
    assert "Mean flow time against maximum flow time" in page and "<b>Saws" not in page


def test_each_rule_can_be_a_card(path):
    result = load(path).tradeoff("usual", "longest", points=3, form="card", runs=1500, test_runs=5)

    trees = [rule for point in result.points for rule in point.policy.rules if rule.branches]
    assert trees and all(map(is_card, trees))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("usual", "longets"), "Did you mean longest"),
        (("usual", "usual"), "both about mean flow time"),
        (("again", "longest"), "nothing to trade"),
        (("usual", "training"), "oarf:forDecision"),
        (("usual", "longest", "--points", 1), "give 2 to 9"),
        (("usual", "longest", "--out", "shop.ttl"), "own files"),
    ],
)
def test_a_trade_off_that_cannot_be_made_is_refused(oarf, path, words, message):
    assert message in oarf("tradeoff", path, *words, status=1)


def test_a_sweep_gives_each_beliefs_value(oarf, path):
    (row,) = oarf("sweep", path, "--runs", 10, "--test-runs", 5, "--json")

    values = {name: float(row[f"value_{name}"]) for name in ("usual", "longest", "training")}
    weights = {cost.name: cost.weight for cost in load(path).objective.costs}
    assert float(row["objective"]) == pytest.approx(sum(w * values[n] for n, w in weights.items()))
    # An order's flow time is its wait and its step, which takes 8 on average.
    assert values["usual"] - values["training"] == pytest.approx(8, abs=1)
