import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oarf
from oarf.api.starting import init
from oarf.evaluation import wording
from oarf.evaluation.statistics import Estimate, LimitCheck
from oarf.report import charts, diagram
from oarf.report.losers import who_loses
from oarf.report.stress import stress
from oarf.report.study import study_of
from oarf.sim.errors import OarfError
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.orders import Order, orders_of
from oarf.sim.rule import Branch, Condition, Input, Rule, Term
from oarf.sim.rule_tree import Fork, tree_of
from oarf.sim.shop import Machine, Shop
from oarf.sim.textbook import textbook
from tests.support.commands import invoke
from tests.support.reports import SHORTEST, WORKS, deep_tree, evidence, project, text_of

BROKEN = LimitCheck("noneForgotten", "", Estimate(6000, 5900, 6100), 0.1, "fails")
KEPT = replace(BROKEN, verdict="holds", cost=1.0)


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    return project(tmp_path_factory.mktemp("works"))


@pytest.mark.parametrize(
    ("known", "headline", "also"),
    [
        (evidence(), "Use the learned rule", "40% better than today's FIFO, and 5.0% better"),
        # The objective is 6 with the limit and 6 − 1 = 5 without: a fifth more.
        (evidence(limits=(KEPT,)), "Use the learned rule", "costs 1.00 in the objective, or 20%"),
        (evidence("fitted"), "Use the learned rule, for these orders", "Who loses"),
        (evidence("keep", "EDD", 0.01), "Use EDD, a textbook rule", "not clearly better than"),
        (evidence("keep", "EDD", limits=(BROKEN,)), "Use EDD, a textbook rule", "breaks the limit"),
        (
            evidence("undecided", undecided=("EDD",)),
            "The best bet is the learned rule",
            "cannot decide",
        ),
        (evidence("untested", "FIFO"), "The learned rule is untested", "the page's own runs"),
        (
            evidence("infeasible", "FIFO", limits=(BROKEN,)),
            "No rule that was found keeps the limit noneForgotten",
            "Loosen it",
        ),
    ],
)
def test_the_page_opens_with_the_verdict(works, known, headline, also):
    works.store_rule(SHORTEST, known)
    report = works.report(runs=4)
    assert (report.verdict, report.headline) == (known.verdict, headline)
    assert headline in text_of(report.path)[:200]
    assert also in text_of(report.path)


def test_the_page_never_advises_a_rule_that_its_own_table_shows_beaten(works):
    works.store_rule(SHORTEST, evidence("keep", "FIFO"))
    report = works.report(runs=4)
    assert report.verdict == "compared" and "FIFO" not in report.headline


def test_sections_come_in_order_and_the_bytes_repeat(works):
    works.store_rule(deep_tree(4), evidence())
    first = works.report(runs=4).path.read_bytes()
    assert re.findall(r'<section id="(\w+)"', first.decode()) == [
        *("rule", "sizes", "comparison", "losers", "limits"),
        *("stress", "beliefs", "gantt", "learning"),
    ]
    assert b"learned-1" in first
    assert b"lateCosts raised to Middle" in first
    assert oarf.load(works.path).report(runs=4).path.read_bytes() == first
    assert works.report(runs=4, seed=1).path.read_bytes() != first


def test_with_no_rule_a_textbook_rule_is_set_against_todays(tmp_path):
    path = project(tmp_path).path
    result = invoke("report", str(path), "--runs", "8", "--json")
    report = json.loads(result.stdout)
    assert (report["verdict"], report["headline"]) == ("unlearned", "A textbook rule beats today's")
    assert "Waiting grows for a'; --" in text_of(tmp_path / "shop.report.html")


def test_the_test_of_a_stale_rule_is_set_aside(tmp_path):
    project(tmp_path).store_rule(SHORTEST, evidence())
    report = project(tmp_path, WORKS.replace("takes 40", "takes 30")).report(runs=4)
    assert report.verdict == "compared"
    assert "Out of date" in text_of(report.path)
    assert "250" not in text_of(report.path).partition("The rule")[0]


def test_a_report_never_replaces_the_shop(works):
    with pytest.raises(OarfError, match="is one of the inputs"):
        works.report(out=works.path)


def test_a_shop_that_sells_from_stock_shows_unmet_demand(tmp_path):
    init(tmp_path, "bakery-a")
    bakery = oarf.load(tmp_path / "shop.ttl")
    none, plenty = textbook("StockThreshold(0)"), textbook("StockThreshold(5)")
    study = study_of(bakery.shop, bakery.objective, none, plenty, plenty, runs=3)
    everyone, *products = who_loses(study, ()).groups
    assert [group.mean[0] for group in (everyone, *products)] == [1] * (1 + len(products))
    # The products' figures come from their stocks, and the whole from the kernel's own count.
    assert sum(g.share * g.mean[1] for g in products) == pytest.approx(everyone.mean[1], abs=0.01)


def test_a_rule_that_stalls_is_not_shown_as_a_gain(tmp_path):
    # Two orders each hold the machine that the other needs, unless the last is let in first.
    (tmp_path / "orders.csv").write_text(
        "order,release,step,resource,duration\n"
        "there,0,1,A,2\nthere,0,2,B,1\nlast,0,1,A,4\nback,1,1,B,1\nback,1,2,A,1\n"
    )
    shop = """:shop a oarf:Shop ; oarf:orderFile "orders.csv" ; oarf:currentRule oarf:ReleaseLIFO .
        :A a oarf:Machine ; oarf:buffer 0 . :B a oarf:Machine ; oarf:buffer 0 ."""
    report = project(tmp_path, shop).report("ReleaseFIFO")
    assert report.reason == "ReleaseFIFO can bring the shop to a halt."
    assert re.search(r"ReleaseFIFO [^%]* stalls", text_of(report.path))
    assert "100%" not in text_of(report.path)


def test_losers_and_gains_of_a_list_worked_by_hand():
    # FIFO runs long 0-9 and short 9-10: waits 0 and 9, flow 19. SPT: waits 1 and 0, flow 11.
    orders = [Order("1", [("saw", 9)], product="long"), Order("2", [("saw", 1)], product="short")]
    shop = Shop("two", (Machine("saw"),), orders=orders_of(orders))
    flow = Objective((Cost(Measure("FlowTime")),))
    study = study_of(shop, flow, textbook("FIFO"), textbook("SPT"), textbook("SPT"))
    groups = {group.name: (group.mean, group.fate) for group in who_loses(study, ()).groups}
    assert groups["long"] == ((0, 1), "loses")
    assert groups["short"] == ((9, 0), "gains")
    waiting = Objective((Cost(Measure("WaitingTime")),))
    modelled, _, reweighed = stress(study, {"waiting": waiting})
    assert modelled.over_today.mean == pytest.approx(8 / 19)
    assert reweighed.over_today.mean == pytest.approx(8 / 9)


def test_wrong_durations_mislead_only_a_rule_that_reads_them():
    orders = orders_of(Order(str(n), [("saw", 30 - n)]) for n in range(12))
    shop, flow = Shop("list", (Machine("saw"),), orders=orders), Measure("FlowTime")
    for name, loses in ("SPT", True), ("LIFO", False):
        rule = textbook(name)
        study = study_of(shop, Objective((Cost(flow),)), textbook("FIFO"), rule, rule)
        modelled, misjudged = (trial.over_today.mean for trial in stress(study, {}))
        assert (misjudged < modelled - 1e-9) == loses


def test_more_load_makes_shortest_first_matter_more(works):
    study = study_of(works.shop, works.objective, works.current, SHORTEST, SHORTEST, runs=20)
    modelled, less, more, _ = (trial.over_today.mean for trial in stress(study, {}))
    assert less < modelled < more


def follow(tree, x):
    while isinstance(tree, Fork):
        tree = next(way for tests, way in tree.ways if all(holds(test, x) for test in tests))
    return tree.number


def holds(test, x):
    return test.at_least <= x[test.terms[0].input.about] < test.below


TESTS = st.builds(
    lambda about, side, bound: Condition((Term(1, Input(about)),), **{side: bound}),
    st.sampled_from("ab"),
    st.sampled_from(["below", "at_least"]),
    st.sampled_from([1, 2]),
)


@given(st.lists(st.lists(TESTS, min_size=1, max_size=3), max_size=7))
def test_the_diagram_leads_to_the_first_branch_that_holds(paths):
    rule = Rule(branches=(*(Branch(conditions=tuple(path)) for path in paths), Branch()))
    for x in ({"a": a, "b": b} for a in range(3) for b in range(3)):
        first = next(n for n, p in enumerate([*paths, []], 1) if all(holds(t, x) for t in p))
        assert follow(tree_of(rule), x) == first


def test_long_times_are_shown_in_a_longer_unit():
    for work, shown in (300, "2,880 min"), (900, "48.0 h"), (20_000, "2.00 days"):
        shop = Shop("one", (Machine("saw"),), orders=orders_of([Order("1", [("saw", work)])]))
        assert wording.duration(2880, wording.unit_for(shop)).split() == shown.split()


def test_a_condition_reads_in_the_shops_own_units():
    # slack/50 − 0.5 × work/50 < 2  ⇔  slack < 0.5 × work + 100
    terms = (Term(1, Input("Slack", scale=50)), Term(-0.5, Input("WorkRemaining", scale=50)))
    text = diagram.condition_words(Condition(terms, below=2))
    assert text == "slack is below 0.5 × work remaining + 100"
    assert diagram.preference(Term(1, Input("Slack", "NegativePart"))) == "high slack when below 0"


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 4)), min_size=1))
def test_an_axis_holds_its_values(values):
    axis = charts.axis_for(values)
    slack = 1e-6 * (axis.high - axis.low)
    assert axis.low - slack <= min(values) <= max(values) <= axis.high + slack
    assert 2 <= len(axis.ticks) <= 7


def test_numbers_keep_three_digits():
    assert list(map(wording.amount, (1234.5, -0.01234, 0, float("inf")))) == [
        "1,234",
        "−0.0123",
        "0",
        "–",
    ]
    assert [wording.percent(x, True) for x in (0.081, -0.35, 0.9951, 0)] == [
        "+8.1%",
        "−35%",
        "+99.5%",
        "0%",
    ]


def test_the_page_lists_the_hard_rules(tmp_path):
    project(tmp_path, WORKS + ":pin a oarf:GoesFirst .").report(runs=2)
    assert "Goes first: product is pin." in text_of(tmp_path / "shop.report.html")
