"""Rules that put classes first or last, and textbook rules that read another weight."""

from dataclasses import replace

import pytest

from oarf.agents.records import as_record, from_record
from oarf.sim.classes import DefinedClass
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Is, parse
from oarf.sim.hosts.dispatcher import Dispatcher
from oarf.sim.orders import Order
from oarf.sim.rule import Policy
from oarf.sim.shop import Group
from oarf.sim.textbook import textbook
from oarf.sim.wording import policy_text
from tests.support.hosts import linear, scheduled
from tests.support.schedules import shop_of

GOLD, SILVER = (DefinedClass(name, "order", Is("grade", name)) for name in ("gold", "silver"))
HEAVY = DefinedClass("Heavy", "order", parse("OrderWeight >= 5"))
GOLD_ON_LATHE = DefinedClass(
    "GoldOnLathe", "order", parse("grade == 'gold' and machine == 'lathe'")
)
#        duration, weight, quantity, grade, margin
ORDERS = {
    "a": (1, 1, 1, "plain", 1),
    "b": (2, 1, 10, "silver", 3),
    "c": (4, 1, 8, "gold", 40),
    "d": (3, 9, 1, "gold", 6),
}


def rule(name, **changes):
    return replace(textbook(name).rules[0], **changes)


def shop_for(resource):
    orders = [
        Order(name, [(resource, time)], weight=w, quantity=n, attributes={"grade": g, "margin": m})
        for name, (time, w, n, g, m) in ORDERS.items()
    ]
    return shop_of(orders, groups=(Group("pair", ("lathe", "mill")),))


@pytest.mark.parametrize(
    ("given", "sequence"),
    [
        (rule("SPT"), "abdc"),
        (rule("SPT", first=(GOLD,)), "dcab"),
        (rule("SPT", first=(SILVER, GOLD)), "bdca"),
        (rule("SPT", last=(SILVER, HEAVY)), "acbd"),
        (rule("SPT", first=(GOLD,), last=(HEAVY,)), "cabd"),
        (replace(linear(Duration=-1), first=(SILVER,), last=(GOLD,)), "bacd"),
        (rule("WSPT"), "dabc"),
        (rule("WSPT", weighted_by=""), "abdc"),
        (rule("WSPT", weighted_by="OrderQuantity"), "bcad"),
        (rule("WSPT", weighted_by="margin"), "cdba"),
        (rule("HW", weighted_by="margin", first=(SILVER,)), "bcda"),
    ],
)
def test_the_sequence_at_one_machine(given, sequence):
    rows = sorted(scheduled(shop_for("lathe"), given), key=lambda row: row[2])
    assert "".join(row[0] for row in rows) == sequence

    dispatcher, keys = (
        Dispatcher(given),
        ("Duration", "OrderWeight", "OrderQuantity", "grade", "margin"),
    )
    for at, name in enumerate(sequence):
        queue = sorted(sequence[at:])
        values = [dict(zip(keys, ORDERS[one], strict=True)) for one in queue]
        needed = [{key: one[key] for key in dispatcher.needs} for one in values]
        assert queue[dispatcher.choose(needed)] == name


@pytest.mark.parametrize("name", ["CommonQueue", "LeastWork"])
def test_the_common_queue_is_no_way_round_a_class_that_goes_last(name):
    def gold_machines(given):
        return {row[1] for row in scheduled(shop_for("pair"), given) if row[0] in "cd"}

    assert gold_machines(rule(name)) == {"lathe", "mill"}
    assert gold_machines(rule(name, last=(GOLD_ON_LATHE,))) == {"mill"}
    assert gold_machines(rule(name, first=(GOLD_ON_LATHE,))) == {"lathe"}


def test_a_dispatcher_keeps_a_class_that_goes_last_out_of_the_common_queue():
    dispatcher = Dispatcher(rule("CommonQueue", last=(GOLD_ON_LATHE,)))
    idle = dict.fromkeys(dispatcher.needs, 0)
    queues = [{"machine": "lathe"}, {"machine": "mill", "WorkQueued": 9}, {"IsCommonQueue": 1}]
    assert [dispatcher.choose(queues, idle | {"grade": g}) for g in ("gold", "plain")] == [1, 2]


def test_tiers_and_weights_in_words():
    given = rule("WSPT", weighted_by="margin", first=(GOLD, SILVER), last=(HEAVY,))
    assert policy_text(Policy("", (given,))) == (
        "Sequencing (which order a machine takes): follow WSPT, weighted by margin. Whatever their "
        "scores, those in gold go first, and then those in silver. Those in Heavy go only if there "
        "is no other."
    )


def test_tiers_count_in_the_size_of_a_tree_only():
    assert rule("SPT", first=(GOLD,)).size == 0
    assert replace(linear(Duration=1), first=(GOLD,), last=(HEAVY,)).size == 3


def test_digests_and_records_name_tiers_and_weights_only_when_they_are_used():
    assert repr(rule("SPT")) == (
        "Rule(decides=<Decision.SEQUENCING: 0>, branches=(), textbook='SPT', parameters=(), "
        "waits_up_to=0.0, machines=())"
    )
    assert "first" not in as_record(rule("SPT"))["Rule"]
    full = rule("WSPT", weighted_by="margin", first=(GOLD,), last=(HEAVY,))
    assert from_record(as_record(full)) == full
    assert "margin" in repr(full)


def test_a_weight_that_a_rule_would_not_read_is_refused():
    with pytest.raises(OarfError, match="SPT reads no weight"):
        scheduled(shop_for("lathe"), rule("SPT", weighted_by="margin"))
    with pytest.raises(OarfError, match="weigh by OrderWeight, OrderQuantity or an attribute"):
        scheduled(shop_for("lathe"), rule("WSPT", weighted_by="Slack"))
