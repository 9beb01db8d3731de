"""Every property and textbook rule, worked by hand on a few frozen scenes."""

import math
from collections import Counter

import numpy as np
import pytest

from oarf.sim.calendars import Calendar
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.distributions import constant
from oarf.sim.events import Outage
from oarf.sim.formulas import Apply, Read, parse
from oarf.sim.orders import Order, OrderStep
from oarf.sim.packing.program import Ask
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import TRANSFORMS, Branch, Condition, Input, Membership, Rule, Term
from oarf.sim.shop import Demand, Group, Machine, Market, Product, Setup, Shop, Vehicle
from oarf.sim.simulation import Simulation, Status
from oarf.sim.textbook import TEXTBOOK
from oarf.sim.world import draw
from tests.sim.shops import policy_of, scheduled
from tests.sim.test_features import on_lathe, product, spread_out
from tests.verify.floors import FLOW_TIME, simulated
from tests.verify.plans import shop_of


def decision_at(time, shop, inputs=(), *rules, kind=Decision.SEQUENCING):
    inputs = tuple(Input(one) if isinstance(one, str) else one for one in inputs)
    run = Simulation(draw(shop), FLOW_TIME, policy_of(*rules), asks={kind: Ask(inputs)})
    run.advance(time - 0.5)
    while run.now < time:
        assert run.advance() == Status.DECISION
    assert run.now == time
    return run


def seen(time, shop, names, *rules, **kind):
    table = decision_at(time, shop, names, *rules, **kind).observe()
    return dict(zip(names, table.T.tolist(), strict=True))


# At 10 the lathe has just finished "first", which was late, and chooses among a, b and c.
# The mill has 6 to go on "milling" and has 5 queued; the saw is idle; the oven is down.
# No choice comes before this one, so the scene is the same under every rule.
SCENE = shop_of(
    [
        Order("first", [("lathe", 8)], 2, 9, product="red"),
        Order("milling", [("mill", 16), ("saw", 30)], weight=2),
        Order("queued", [("mill", 5)], 1),
        Order("a", [("saw", 3), ("lathe", 4), ("mill", 2), ("saw", 6)], 0, 40, 1, 7, "red"),
        Order("b", [OrderStep({"lathe": 6, "oven": 4}), ("saw", 1)], 4, 12, 4, 1, "blue"),
        Order("c", [("lathe", 2)], 5, 8, 2, 3, "red"),
    ],
    [
        Machine("lathe", setups=(Setup(1.5),), calendar=Calendar("days", 100, ((0, 60),))),
        "mill",
        "saw",
        "oven",
    ],
    groups=(Group("cutters", ("lathe", "saw")),),
    products=(Product("red", price=9, cost=2), Product("blue", price=1, cost=0.5)),
    events=(Outage("jam", "oven", constant(50), at=constant(0)),),
    horizon=90,
)
ARRIVALS = sum(math.exp((time - 10) / 300) for time in (2, 0, 1, 0, 4, 5))  # memory: 20 × 90 / 6
TYPICAL = 55 / 8
BUSIEST, NEAR = 37 + TYPICAL, 3 * TYPICAL
OF_ORDERS = {
    "Duration": [4, 6, 2],
    "OrderWeight": [1, 4, 2],
    "OrderQuantity": [7, 1, 3],
    "TotalWork": [15, 5 + 1, 2],
    "WorkRemaining": [12, 7, 2],
    "StepsRemaining": [3, 2, 1],
    "NextDuration": [2, 1, 0],
    "ReleaseDate": [0, 4, 5],
    "DueDate": [40, 12, 8],
    "TimeUntilDue": [30, 2, -2],
    "TimeAllowed": [40, 8, 3],
    "Slack": [18, -5, -4],
    "SlackPerStep": [6, -2.5, -4],
    "SlackAfterQueues": [7, -5, -4],
    "CriticalRatio": [2.5, 2 / 7, -1],
    "StepDueDate": [40 * 7 / 15, 4 + 8 * 5 / 6, 8],
    "FlowTime": [10, 6, 5],
    "WaitingTime": [7, 6, 5],
    "TimeInQueue": [7, 6, 5],
    "Lateness": [-30, -2, 2],
    "Tardiness": [0, 0, 2],
    "TimeUntilArrival": [0, 0, 0],
    "SetupTimeNeeded": [0, 1.5, 0],
    "ExtraDuration": [0, 2, 0],
    "EligibleMachines": [1, 2, 1],
    "WorkAtNextMachine": [11, 0, 0],
    "WorkAtSecondMachine": [0, 0, 0],
    "WorkAlongRoute": [11, 0, 0],
    "MostWorkAhead": [11, 0, 0],
    "QueueAtNextMachine": [1, 0, 0],
    # Yet to start: 4 + 6 / 2 + 2 at the lathe, 5 + 2 at the mill, 30 + 6 + 1 at the saw.
    "LoadAtNextMachine": [7, 37, 0],
    "LoadAtSecondMachine": [37, 0, 0],
    "HeaviestLoadAhead": [37, 37, 0],
    "WorkBeforeBottleneck": [6, 5, 0],
    "WorkAfterBottleneck": [0, 0, 0],
    "WaitAtNextMachine": [11 - 4, 0 - 6, 0],
    # Eight steps of 55 in all are yet to start.
    "Criticality": [12 / BUSIEST, 7 / BUSIEST, 2 / BUSIEST],
    "BottleneckWait": [0, 0, 0],
    "Feeding": [
        (7 / BUSIEST * NEAR / (NEAR + 4 + 11)) ** 2 + (37 / BUSIEST * NEAR / (NEAR + 6)) ** 2,
        (37 / BUSIEST * NEAR / (NEAR + 6)) ** 2,
        0,
    ],
    "BottleneckFeeding": [
        (7 / BUSIEST) ** 8 * 2 / TYPICAL * (NEAR / (NEAR + 4 + 11)) ** 2
        + (37 / BUSIEST) ** 8 * 6 / TYPICAL * (NEAR / (NEAR + 6)) ** 2,
        (37 / BUSIEST) ** 8 * 1 / TYPICAL * (NEAR / (NEAR + 6)) ** 2,
        0,
    ],
    "UnitMargin": [7, 0.5, 7],
    "PiecesInProcess": [10, 1, 10],
}
OF_THE_LATHE_AND_SHOP = {
    "QueueLength": 3,
    "WorkQueued": 4 + 6 / 2 + 2,
    "Load": 9,
    "HighestLoad": 37,
    "TypicalStep": TYPICAL,
    "TimeUntilFree": 0,
    "FreePlaces": 1,
    "WorkingTime": 8,
    "Utilisation": 0.8,
    "IsDown": 0,
    "Availability": 1,
    "TimeUntilBack": 0,
    "TimeLeftInShift": 50,
    "Versatility": 1,
    "Clock": 10,
    "Makespan": 10,
    "TimeLeft": 80,
    "WorkInProgress": 5,
    "MeanWeightInShop": 10 / 5,
    "MachinesDown": 1,
    "ArrivalPace": math.exp(-10 / 300) + ARRIVALS / 20,
    "Throughput": 1,
    "LateShare": 1,
    "Profit": 9 - 2 * (1 + 7 + 3) - 0.5,
}
AT_THE_LATHE = OF_ORDERS | {name: [value] * 3 for name, value in OF_THE_LATHE_AND_SHOP.items()}
ON_THE_WAY = {  # the lathe, the mill and the common queue; see the test
    "TimeUntilFree": [3, 0, 3],
    "FreePlaces": [0, 2, 0],
    "IsDown": [0, 1, 0],
    "Availability": [1, 0.1, 1],
    "TimeUntilBack": [0, 9, 0],
    "IsCommonQueue": [0, 0, 1],
}
IN_THE_BAKERY = {  # nothing, and rolls; see the test
    "MakesNothing": [1, 0],
    "Stock": [0, 5],
    "PiecesInProcess": [0, 2],
    "StockPosition": [0, 7],
    "StockAge": [0, 4],
    "LeadTime": [0, 3],
    "DemandSoon": [0, 0.001 * 6 / 20],
    "DemandLeft": [0, 0.001 * 13 / 20],
}


def assert_seen(expected, time, shop, *rules, **kind):
    found = seen(time, shop, [*expected], *rules, **kind)
    assert found == {name: pytest.approx(values) for name, values in expected.items()}


def test_every_property_is_worked_here():
    assert {*AT_THE_LATHE, *ON_THE_WAY, *IN_THE_BAKERY, "TripTime", "EmptyRun"} == {*PROPERTIES}


def test_what_a_machine_sees():
    assert [one.order for one in decision_at(10, SCENE).candidates()] == ["a", "b", "c"]
    assert_seen(AT_THE_LATHE, 10, SCENE)


def test_what_lies_further_along_a_route():
    orders = [
        Order("a", [("lathe", 1), ("mill", 2), ("saw", 3), ("oven", 4)], 1),
        Order("b", [("lathe", 1)], 1),
        Order("c", [("mill", 3), ("lathe", 5)]),
        Order("d", [("saw", 21), ("saw", 9)]),
    ]
    rule = Rule(textbook="FIFO", waits_up_to=2)
    expected = {  # for a, b, and c, which is on its way
        "TimeUntilArrival": [0, 0, 2],
        "Duration": [1, 1, 5],
        "WorkAtSecondMachine": [20, 0, 0],
        "WorkAlongRoute": [2 + 20, 0, 0],
        "MostWorkAhead": [20, 0, 0],
        "WorkBeforeBottleneck": [3, 0, 0],  # the saw, with 3 + 9 to start
        "WorkAfterBottleneck": [4, 0, 0],
        # 1 + 1 + 5 are yet to start at the lathe, 12 at the saw, and 25 in seven steps in all.
        "BottleneckWait": [0, 0, 2 * (7 / (12 + 25 / 7)) ** 4],
    }
    assert_seen(expected, 1, shop_of(orders, ["lathe", "mill", "saw", "oven"]), rule)


def test_what_an_order_sees_of_its_machines():
    mill = Machine("mill", 2, time_between_failures=constant(1), time_to_repair=constant(9))
    orders = [*on_lathe(5), Order("b", [OrderStep({"lathe": 1, "mill": 1})], 2)]
    assert_seen(ON_THE_WAY, 2, shop_of(orders, ["lathe", mill]), kind=Decision.ROUTING)


def test_trips_and_empty_runs():
    carts = (Vehicle("far", "east"), Vehicle("near", "west"))
    shop = spread_out([Order("a", [OrderStep({"lathe": 1, "mill": 1})], 1)], vehicles=carts)
    assert_seen({"TripTime": [0, 2]}, 1, shop, kind=Decision.ROUTING)
    assert_seen({"EmptyRun": [3, 0]}, 1, shop, kind=Decision.TRANSPORT)


def test_what_production_sees():
    # 3 rolls at the start, batches of 2 ordered at 0 and 2, and so little demand that none comes.
    roll = product(3, "roll", quantity=constant(2), initial_stock=3)
    market = Market(constant(1), (Demand("roll", constant(0.001)),), 2)
    shop = Shop("bakery", (Machine("lathe"),), products=(roll,), market=market, horizon=20)
    assert_seen(IN_THE_BAKERY, 4, shop, "PositionThreshold(9)", kind=Decision.PRODUCTION)


def test_each_transform():
    x = np.array([18, -5, -4]) / 2
    expected = {
        "Identity": x,
        "Log": np.log(np.maximum(x, 1e-6)),
        "LogOnePlus": np.log1p(np.maximum(x, 0)),
        "LogOnePlusNegative": np.log1p(np.maximum(-x, 0)),
        "PositivePart": np.maximum(x, 0),
        "NegativePart": np.maximum(-x, 0),
    }
    table = decision_at(10, SCENE, [Input("Slack", name, 2) for name in TRANSFORMS]).observe()
    np.testing.assert_allclose(table.T, [expected[name] for name in TRANSFORMS], atol=1e-14)


EXPRESSIONS = [
    (parse("Duration + OrderWeight + 1"), [6, 11, 5]),
    (parse("(Duration * 2) - abs(Slack)"), [-10, 7, 0]),
    (parse("Duration / NextDuration"), [2, 6, 0]),
    (parse("Duration ** 2"), [16, 36, 4]),
    (parse("min(Duration, max(OrderWeight, 3))"), [3, 4, 2]),
    (parse("Duration > 2 and Duration <= 4"), [1, 0, 0]),
    (parse("Duration < 4 or Duration >= 6"), [0, 1, 1]),
    (parse("not (Duration == 4)"), [0, 1, 1]),
    (parse("-Duration if Slack > 0 else mod(Duration, 4)"), [-4, 2, 2]),
    (parse("exp(Duration * 0) + ln(1) + mod(1, 0) + (ln(-Duration) < -600)"), [2, 2, 2]),
    (Apply("max", 3.0, Read("Duration"), 5.0), [5, 6, 5]),
    (parse("mill.WorkQueued != WorkAlongRoute"), [0, 1, 1]),
    (parse("(product == 'red') + (order == 'c') + (machine == 'lathe')"), [2, 1, 3]),
]


def test_each_operator_of_a_class():
    classes = [DefinedClass("Tested", "order", test) for test, _ in EXPRESSIONS]
    table = decision_at(10, SCENE, ["Slack", *classes]).observe()
    assert table.T.tolist() == [OF_ORDERS["Slack"], *(values for _, values in EXPRESSIONS)]


def scores_under(rule):
    run = decision_at(10, SCENE, (), rule)
    return run.engine.tables.candidates["score"][:3], run.suggested


def test_a_candidate_takes_the_first_branch_that_it_meets():
    duration, slack = Input("Duration"), Input("Slack")
    blue = Membership(DefinedClass("Blue", "order", parse("product == 'blue'")))
    behind = Condition((Term(1, slack), Term(1, duration)), at_least=-2, below=22)
    branches = (
        Branch((Term(2, duration),), 1, (behind, blue)),
        Branch((), 100, (behind,)),
        Branch((Term(-1, slack),)),
    )
    # Slack plus duration is 22, 1 and −2: the lower bound is in, and the upper one is out.
    scores, chosen = scores_under(Rule(branches=branches))
    assert (scores.tolist(), chosen) == ([-18, 13, 100], 0)


def published_scores():
    """Each sequencing rule as the literature gives it, from the values worked above."""
    v = {name: np.array(values, float) for name, values in AT_THE_LATHE.items()}
    p, w, left, steps = v["Duration"], v["OrderWeight"], v["WorkRemaining"], v["StepsRemaining"]
    due, slack, winq, setup = v["DueDate"], v["Slack"], v["WorkAtNextMachine"], v["SetupTimeNeeded"]
    mdd, mod = np.maximum(due, 10 + left) - 10, np.maximum(v["StepDueDate"], 10 + p) - 10
    cr_spt, srpt_spt = p * np.maximum((due - 10) / left, 1), p * np.maximum(slack / left, 1)
    atc = w / p * np.exp(-np.maximum(due - 10 - p - (1 + 0.5) * (left - p), 0) / (2 * p.mean()))
    return {
        "FISFS": v["ReleaseDate"],
        "SPT": p,
        "WSPT": p / w,
        "LPT": -p,
        "HW": -w,
        "LWKR": left,
        "WLWKR": left / w,
        "MWKR": -left,
        "LOPNR": steps,
        "MOPNR": -steps,
        "FDD/MWKR": np.array([0 + 3 + 4, 4 + 5, 5 + 2]) / left,
        "EDD": due - 10,
        "ODD": v["StepDueDate"],
        "MDD": mdd,
        "WMDD": mdd / w,
        "MOD": mod,
        "WMOD": mod / w,
        "LS": slack,
        "S/OPN": np.where(slack >= 0, slack / steps, slack * steps),
        "CR": (due - 10) / left,
        "CR+SPT": cr_spt,
        "WCR+SPT": cr_spt / w,
        "S/RPT+SPT": srpt_spt,
        "WS/RPT+SPT": srpt_spt / w,
        "WINQ": winq,
        "NINQ": v["QueueAtNextMachine"],
        "PT+WINQ": p + winq,
        "PT+WINQ+SL": p + winq + np.minimum(slack, 0),
        "2PT+WINQ+NPT": 2 * p + winq + v["NextDuration"],
        "RR": slack * math.exp(-0.8) * p / left + math.exp(0.8) * p + winq,
        "ATC(2, 0.5)": -np.log(atc),
        "ATCS(2, 0.5, 0.1)": -np.log(atc * np.exp(-setup / (0.1 * p.mean()))),
        "COVERT(3)": -w / p * np.maximum(1 - np.maximum(slack, 0) / (3 * left), 0),
        "SST": setup,
        "SSPT": setup + p,
    }


@pytest.mark.parametrize(("name", "expected"), published_scores().items(), ids=published_scores())
def test_each_sequencing_rule(name, expected):
    scores, chosen = scores_under(name)
    assert scores == pytest.approx(expected)
    assert chosen == np.argmin(expected)


def test_every_sequencing_rule_is_worked_here():
    worked = {name.partition("(")[0] for name in published_scores()} | {"FIFO", "LIFO", "RAND"}
    assert worked == {name for name, one in TEXTBOOK.items() if one.decides == Decision.SEQUENCING}
    assert (scores_under("FIFO")[1], scores_under("LIFO")[1]) == (0, 2)


@pytest.mark.parametrize("name", [name for name in TEXTBOOK if name.startswith("Release")])
def test_a_release_rule_scores_as_its_twin_does(name):
    assert TEXTBOOK[name].formula is TEXTBOOK[name.removeprefix("Release")].formula


@pytest.mark.parametrize(
    ("rule", "first"), [("OldestRequest", "a"), ("NearestVehicle", "a"), ("MostUrgentRequest", "b")]
)
def test_each_transport_rule(rule, first):
    orders = [Order("a", [("mill", 1)], due=50), Order("b", [("mill", 1)], due=9)]
    shop = spread_out(orders, vehicles=(Vehicle("far", "east"), Vehicle("near", "west")))
    # Whoever is served first gets the near vehicle.
    assert [row[0] for row in scheduled(shop, rule) if row[2] == 2] == [first]


@pytest.mark.parametrize(
    ("rule", "orders", "column"),
    [
        ("RAND", on_lathe(1, 1, 1), "order"),
        ("RandomMachine", [Order("a", [OrderStep({"lathe": 1, "mill": 1, "saw": 1})])], "machine"),
    ],
)
def test_the_first_random_choice_is_fair_over_seeds(rule, orders, column):
    shop = shop_of(orders, ["lathe", "mill", "saw"])
    firsts = Counter(getattr(simulated(shop, rule, n).schedule(), column)[0] for n in range(150))
    assert all(30 <= firsts[at] <= 70 for at in range(3))  # 50 ± 3.5 deviations
