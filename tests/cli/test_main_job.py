import csv
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from oarf.agents import learning
from oarf.agents.task import Learned
from oarf.sim.textbook import textbook

pytestmark = pytest.mark.usefixtures("short_races")
QUICK = ("--runs", 600, "--test-runs", 40, "--no-report")


def test_learn_writes_a_rule_that_the_other_commands_read_back(oarf, shop):
    before = shop.read_bytes()
    learned = oarf("learn", shop, "--runs", 3000, "--json")
    assert learned["verdict"] == "better"
    assert [Path(file).name for file in learned["files"]] == ["shop.rules.ttl", "shop.report.html"]
    ranking = oarf("compare", shop, "--rule", "FIFO", "--rule", "learned", "--runs", 20, "--json")
    assert [row["rule"] for row in ranking["rules"]] == ["learned", "FIFO"]
    simulated = oarf("simulate", shop, "--rule", "learned", "--runs", 20, "--json")
    assert simulated["objective"] == pytest.approx(ranking["rules"][0]["objective"]["mean"])
    terms = "SELECT DISTINCT ?t { ?r a oarf:Rule ; oarf:hasBranch/oarf:hasTerm ?t }"
    assert len(oarf("query", shop, terms, "--json")) > 0
    assert shop.read_bytes() == before


def test_the_same_budget_in_runs_writes_the_same_bytes(oarf, shop):
    written = []
    for seed in (1, 1, 2):
        oarf("learn", shop, *QUICK, "--seed", seed)
        written.append(Path("shop.rules.ttl").read_bytes())
    assert written[0] == written[1] != written[2]


def test_learn_says_what_has_changed_and_a_worse_search_loses_no_rule(oarf, shop, monkeypatch):
    def objective(rule):
        return oarf("simulate", shop, "--rule", rule, "--runs", 2, "--json")["objective"]

    first = oarf("learn", shop, *QUICK, "--json")
    before, poor = objective("learned"), (*QUICK, "--inputs", "StepsRemaining", "--start", "none")
    assert first["revision"] is None
    with monkeypatch.context() as patched:
        patched.setattr(learning, "find_method", lambda _: lambda task: Learned(textbook("LPT"), 1))
        assert "found nothing better" in oarf("learn", shop, *QUICK)
    assert objective("learned") == before

    printed = oarf("learn", shop, *poor)
    assert re.search(r"kept as learned-v1\. On the same runs the new one is \S+% worse", printed)
    assert objective("learned-v1") == before != objective("learned")


def test_an_edited_coefficient_changes_the_schedule_and_outlives_learning(oarf, shop):
    oarf("learn", shop, *QUICK)
    before = oarf("simulate", shop, "--rule", "learned", "--runs", 1, "--json")["objective"]
    rules = Path("shop.rules.ttl")
    rules.write_text(re.sub(r"coefficient \S+", "coefficient -11.23456789", rules.read_text()))
    assert oarf("simulate", shop, "--rule", "learned", "--runs", 1, "--json")["objective"] != before
    assert "Starting from the stored rule" in oarf("learn", shop, *QUICK)
    assert "-11.23456789" in rules.read_text()


def test_simulate_gives_the_statistics_of_a_schedule_worked_by_hand(oarf, shop):
    Path("orders.csv").write_text(
        "order,release,due,weight,step,resource,duration\n"
        "a,0,5,2,1,M0,4\na,0,5,2,2,M1,3\nb,1,20,1,1,M0,2\n"
    )
    # a: M0 0-4, M1 4-7, so 2 late. b waits 3, and has M0 4-6.
    found = oarf("simulate", shop, "--orders", "orders.csv", "--schedule", "out.csv", "--json")
    expected = {
        "makespan": 7,
        "mean_flow_time": (7 + 5) / 2,
        "total_waiting_time": 3,
        "mean_weighted_tardiness": 2 * 2 / 2,
        "maximum_lateness": 2,
        "late_share": 1 / 2,
        "mean_work_in_progress": (7 + 5) / 7,
        "utilisation": (4 + 3 + 2) / (10 * 7),
        "decisions": 3,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    rows = [row[:5] for row in csv.reader(Path("out.csv").read_text().splitlines()[1:])]
    assert [(row[0], row[2], float(row[3])) for row in sorted(rows)] == [
        ("a", "M0", 0),
        ("a", "M1", 4),
        ("b", "M0", 4),
    ]


def test_a_limit_that_cannot_be_kept_comes_first_and_fails_the_command(oarf, shop):
    with shop.open("a") as file:
        file.write(":swift a oarf:Limit ; oarf:about oarf:FlowTime ; oarf:atMost 400 .\n")
    lines = oarf("learn", shop, *QUICK, status=1).splitlines()
    results = [line for line in lines if not line.endswith("…")]
    assert results[0].startswith("No rule that was found keeps the limits swift")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("simulate", "--rule", "SPTT"), "Did you mean SPT"),
        (("simulate", "--rule", "learned"), "oarf learn"),
        (("simulate", "--rule", "LeastWork"), "never has to"),
        (("simulate", "--runs", 0), "give 1 to"),
        (("learn", "--method", "dqnn"), "Did you mean dqn"),
        (("learn", "--leaves", 8), "only a neural method"),
        (("learn", "--seconds", 5, "--runs", 9), "one budget"),
        (("learn", "--decisions", "Routing"), "never decides"),
        (("solve",), "no fixed list"),
    ],
)
def test_a_mistake_gets_a_message(oarf, shop, words, message):
    assert message in oarf(words[0], shop, *words[1:], status=1)


def test_ctrl_c_keeps_the_best_rule_so_far_as_untested(oarf, shop):
    command = [sys.executable, "-m", "oarf", "learn", str(shop), "--seconds", "600"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        assert any("Searching" in line for line in run.stderr)
        time.sleep(0.2)
        run.send_signal(signal.SIGINT)
        assert "untested" in run.communicate(timeout=120)[0]
    assert run.returncode == 130
    assert "untested" in oarf("query", shop, "evidence")
    assert oarf("simulate", shop, "--rule", "learned", "--runs", 1, "--json")["decisions"] > 0


def test_a_sweep_resumes_where_it_stopped(oarf, shop):
    words = ("sweep", shop, "--belief", "lateOrdersCost=Low,High", "--runs", 100, "--test-runs", 5)
    first = oarf(*words, "--json")
    assert oarf(*words, "--seeds", 2).count("Learning") == 2
    rows = list(csv.DictReader(Path("sweep.csv").read_text().splitlines()))
    assert len(rows) == 4 and rows[:2] == first
    # High is four times Low, and a factor changes no choice.
    assert float(rows[1]["objective"]) == pytest.approx(4 * float(rows[0]["objective"]), rel=0.01)
    assert "not a table of a sweep" in oarf("sweep", shop, "--table", shop, status=1)


def test_orders_that_follow_random_recipes_are_drawn_again_for_each_run(oarf, shop):
    Path("orders.csv").write_text("order,release,due,product\na,0,900,job\nb,5,900,job\n")
    words = ("simulate", shop, "--orders", "orders.csv", "--json")
    spans = [
        oarf(*words, "--seed", seed, "--schedule", "out.csv")["makespan"] for seed in (1, 1, 2)
    ]
    assert spans[0] == spans[1] != spans[2]
    oarf("verify", shop, "out.csv", "--orders", "orders.csv")
    # An order has six steps of 50 on average.
    assert oarf(*words, "--runs", 300)["mean_flow_time"] == pytest.approx(310, rel=0.1)
