"""Advice that would be wrong without fair baselines, one verdict and runs that are long enough."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest

from oarf import load
from oarf.sim.errors import OarfError
from tests.support import ROOT

QUICK = ("--runs", 60, "--test-runs", 30, "--no-report")


@pytest.fixture
def fault(tmp_path, short_races):
    def copy(name):
        return shutil.copy(ROOT / f"tests/fixtures/faults/advice/{name}.ttl", tmp_path)

    return copy


def test_on_a_history_learn_and_compare_show_one_interval_that_more_runs_do_not_narrow(
    oarf, short_races
):
    oarf("init", ".", "--example", "plant-log")
    oarf("import", "log.csv", "--into", "plant")
    learned = oarf("learn", "plant/shop.ttl", *QUICK, "--json")
    over_fifo = learned["comparisons"][0]["gain"]
    assert learned["recommended"] != "FIFO" or over_fifo["low"] <= 0

    def compared(runs):
        rules = ("--rule", "learned", "--rule", "FIFO", "--runs", runs, "--json")
        rows = oarf("compare", "plant/shop.ttl", *rules)["rules"]
        return next(row["gain_over_current"] for row in rows if row["rule"] == "learned")

    assert compared(30) == pytest.approx(over_fifo)
    # Were the runs independent, eight times as many would give a third of the width.
    assert compared(240)["high"] - compared(240)["low"] > 0.6 * (
        over_fifo["high"] - over_fifo["low"]
    )


def test_a_class_first_and_then_a_textbook_rule_is_a_baseline(oarf, fault):
    # On one machine the cμ rule is optimal, and here it is nearly: gold first, then SPT.
    learned = oarf("learn", fault("gold-orders"), *QUICK, "--json")
    textbook = learned["comparisons"][1]
    assert textbook["rival"] == "Gold first, then SPT"
    assert textbook["gain"]["mean"] < 0.02


def test_the_advice_is_no_worse_than_the_start_with_a_textbook_rule(oarf, fault):
    shop = fault("limit-with-a-rule")
    advised = oarf("learn", shop, "--start", "avoid", *QUICK, "--json")["recommended"]
    rows = {row.rule: row for row in load(shop).compare([advised, "MOD+avoid"], runs=30).rules}
    assert rows[advised].limits[0].verdict == "holds"
    assert rows[advised].objective.mean <= 1.03 * rows["MOD+avoid"].objective.mean


def test_under_a_limit_the_rule_that_a_person_would_write_is_found(oarf, fault):
    learned = oarf("learn", fault("limit"), *QUICK, "--json")
    assert learned["limits"][0]["verdict"] == "holds"
    assert learned["comparisons"][0]["broken"] == ["lim"]
    assert learned["comparisons"][1]["rival"].endswith("LoudOnY last, then EarliestFinish")


def test_a_rule_that_overloads_the_shop_gets_no_percentage(oarf, fault):
    shop = fault("setups")
    # A step takes 50, and three in four need a setup of 60: 95 of work for each 65 of time.
    assert "146%" in oarf("check", shop)
    printed = oarf("compare", shop, "--rule", "FIFO", "--rule", "SST", "--runs", 5)
    (row,) = [line for line in printed.splitlines() if line.startswith("FIFO (current)")]
    assert "overloads this shop" in row and "%" not in row
    assert printed.startswith("Use SST")
    assert "FIFO overloads this shop" in oarf("simulate", shop)


def test_a_cost_stands_beside_the_verdict_with_a_limit_that_prevents_it(oarf, fault, tmp_path):
    shop = fault("late-share")
    verdict, cost, limit = oarf("learn", shop, *QUICK).split("…\n")[-1].splitlines()[:3]
    assert "Keep" not in verdict and "maximum flow time" in cost
    with Path(shop).open("a") as file:
        file.write(limit)
    rows = {row.rule: row for row in load(shop).compare(["learned", "FIFO"], runs=100).rules}
    assert (rows["FIFO"].limits[0].verdict, rows["learned"].limits[0].verdict) == ("holds", "fails")


def test_tables_lead_with_the_measures_and_end_with_the_objective(oarf, shop):
    lines = oarf("compare", shop, "--rule", "SPT", "--rule", "FIFO", "--runs", 5).splitlines()
    header = next(line for line in lines if line.startswith("Rule"))
    assert header.split("  ", 1)[1].strip().startswith("Mean tardiness (weighted)")
    assert header.endswith("Objective")
    assert "SPT: shortest processing time." in lines
    assert any("240 are counted after a warm-up of 30" in line for line in lines)


def test_a_worse_second_search_leaves_the_tested_rule(shop, short_races):
    project = load(shop)
    first = project.learn(runs=300, test_runs=40, report=False)
    second = project.learn(runs=1, test_runs=40, seed=0, report=False)
    assert second.evidence.objective.mean <= first.evidence.objective.mean
    assert load(shop).simulate("learned", runs=40).objective <= first.evidence.objective.mean + 1e-9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--method", "dqn", "--most-terms", 3), "--most-terms"),
        (("--leaves", 3), "only a neural method"),
        (("--seconds", 5, "--seconds", 9), "--seconds is given 2 times"),
        (("--seconds", 5, "--runs", 9), "Give one budget"),
        (("--report", "--no-report"), "given 2 times"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(oarf, shop, words, message):
    if "dqn" in words:
        pytest.importorskip("torch")
    assert message in oarf("learn", shop, *words, status=1)


def test_a_budget_that_cannot_do_says_what_it_needs(shop, edit):
    edit(shop, "ordersPerRun 300", "ordersPerRun 2500")
    with pytest.raises(OarfError, match=r"Give at least --seconds \d+, or fewer than 900,000"):
        load(shop).learn(seconds=1, test_runs=900_000)


def test_a_function_is_compared_on_the_same_runs(shop, tmp_path):
    def shortest(duration):
        return duration

    (tmp_path / "mine.py").write_text("def longest(duration):\n    return -duration\n")
    rules = [shortest, "SPT", f"{tmp_path / 'mine.py'}:longest", "LPT"]
    rows = {row.rule: row for row in load(shop).compare(rules, runs=3).rules}
    assert rows["shortest"].values == pytest.approx(rows["SPT"].values)
    assert rows["longest"].values == pytest.approx(rows["LPT"].values)
    assert math.isclose(np.mean(rows["SPT"].values), rows["SPT"].objective.mean)


def test_what_was_added_holds_for_another_table_of_orders(shop, tmp_path):
    table = tmp_path / "orders.csv"
    table.write_text("order,release,step,resource,duration\na,0,1,M0,9\nb,0,1,M0,1\n")
    project = load(shop)
    project.state(":cap a oarf:Limit ; oarf:about oarf:FlowTime ; oarf:atMost 6 .")
    # Flow times are 9 and 10 with the long order first, and else 1 and 10.
    assert project.simulate("FIFO", orders=table).limits[0].verdict == "fails"
    assert project.compare(["FIFO", "SPT"], orders=table).recommended == "SPT"
    assert project.solve(orders=table).broken_limits == ()
