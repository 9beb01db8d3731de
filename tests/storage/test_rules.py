import math
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oarf import load
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import parse
from oarf.sim.rule import TRANSFORMS, Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.wording import policy_text
from tests.support.beliefs import FLOOR, LATE, RUSH, defined, facet

OWN = """
:mine a oarf:Rule ; rdfs:label "Rush first" ; oarf:waitsUpTo 5 ; oarf:hasBranch :rest , :first .
:first oarf:position 1 ; oarf:constant -100 ; oarf:hasCondition [ oarf:memberOf :Rush ] .
:rest oarf:position 2 ; oarf:hasTerm [ oarf:about :margin ; oarf:coefficient -2 ;
                                       oarf:scale 4 ; oarf:transform oarf:Log ] .
"""
IS_RUSH = Membership(DefinedClass("Rush", "order", parse("OrderWeight >= 3")))

NUMBERS = st.floats(-1e30, 1e30)
INPUTS = st.builds(
    Input,
    st.sampled_from(["Slack", "margin"]),
    st.sampled_from([*TRANSFORMS]),
    st.floats(1e-9, 1e9),
)
TERMS = st.lists(st.builds(Term, NUMBERS, INPUTS), max_size=11).map(tuple)
MADE = DefinedClass('a "made" one', "shop", parse("saw.QueueLength > 2"))
CONDITIONS = st.builds(Condition, TERMS, NUMBERS, NUMBERS | st.just(-math.inf)) | st.sampled_from(
    [IS_RUSH, Membership(MADE)]
)
GUARDED = st.builds(Branch, TERMS, NUMBERS, st.lists(CONDITIONS, min_size=1, max_size=2).map(tuple))


@settings(max_examples=12)
@given(st.lists(GUARDED, max_size=2), st.builds(Branch, TERMS, NUMBERS), st.booleans())
def test_a_stored_policy_reads_back_exactly(guarded, last, with_others):
    others = (
        Rule(Decision.ROUTING, textbook="LeastWork"),
        Rule(textbook="ATC", parameters=(0.1, 2.0), machines=("lathe1", "oven")),
    )
    policy = Policy("learned", (Rule(branches=(*guarded, last)), *others * with_others))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "shop.ttl")).write_text(FLOOR + LATE + RUSH, encoding="utf-8")
        (project := load(path)).store_rule(policy)
        assert project.policy("learned") == policy


@pytest.mark.parametrize("name", ["mine", ":mine", "Rush first"])
def test_a_rule_written_in_the_shop_file_is_found_by_name_or_label(shop, name):
    branches = (Branch((), -100, (IS_RUSH,)), Branch((Term(-2, Input("margin", "Log", 4)),)))
    assert shop(LATE, RUSH, OWN).policy(name).rules == (Rule(branches=branches, waits_up_to=5),)


def test_a_rule_reads_as_sentences(shop):
    assert policy_text(shop(LATE, RUSH, OWN).policy("mine,LeastWork")).splitlines() == [
        "Sequencing (which order a machine takes): the lowest score wins.",
        "  If the order is in Rush, the score is −100.",
        "  Otherwise the score is −2 × ln(margin/4).",
        "  A machine may wait up to 5 for a coming order.",
        "Routing (which machine an order goes to): follow LeastWork.",
    ]


def test_a_condition_may_test_the_machine(shop):
    busy = defined("Rush", "oarf:Machine", facet("oarf:queueLength", ">", 3))
    (test,) = shop(LATE, busy, OWN).policy("mine").rules[0].branches[0].conditions
    assert (test.of.of, test.of.test) == ("machine", parse("QueueLength > 3"))


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("spt", ["SPT"]),
        ("CR+SPT", ["CR+SPT"]),
        ("SPT+LeastWork", ["SPT", "LeastWork"]),
        ("LeastWork + 2PT+WINQ+NPT", ["LeastWork", "2PT+WINQ+NPT"]),
        ("PT+WINQ+SL+LeastWork", ["PT+WINQ+SL", "LeastWork"]),
        ("ATC(3, 2), oarf:LeastWork", ["ATC", "LeastWork"]),
    ],
)
def test_names_join_rules_though_some_have_a_plus_themselves(shop, name, parts):
    assert [rule.textbook for rule in shop(LATE).policy(name).rules] == parts


def test_the_current_rule_has_a_value_for_each_decision_and_for_chosen_machines(shop):
    assert shop(LATE).current.name == "FIFO"
    current = shop(
        LATE,
        ":shop oarf:currentRule oarf:LeastWork , oarf:EDD , :patient .",
        ':patient a oarf:Rule ; oarf:follows oarf:ATC ; oarf:parameters "3, 2" ;'
        " oarf:atMachine :turning .",
    ).current
    assert {(rule.textbook, rule.parameters, rule.machines) for rule in current.rules} == {
        ("ATC", (3, 2), ("lathe1", "lathe2")),
        ("EDD", (), ()),
        ("LeastWork", (), ()),
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("learned", "oarf learn"),
        ("SPTT", "Did you mean SPT"),
        ("SPT+EDD", "two rules"),
        ("", "no rule"),
    ],
)
def test_a_name_that_gives_no_policy_is_refused(shop, name, message):
    with pytest.raises(OarfError, match=message):
        shop(LATE).policy(name)


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (":shop oarf:currentRule oarf:EDD , oarf:SPT .", "two rules"),
        (OWN.replace("oarf:position 2 ;", ""), "position of its own"),
        (OWN.replace("oarf:position 2", "oarf:position 0"), "last branch"),
        (OWN.replace("oarf:coefficient -2 ;", ""), "needs oarf:coefficient"),
        (OWN.replace(":margin", "oarf:TripTime"), "TripTime is not known"),
        (OWN.replace("oarf:memberOf :Rush", "a oarf:Condition"), "oarf:below"),
        (OWN.replace("oarf:constant", "oarf:weight"), "takes no oarf:weight"),
        (":p a oarf:Policy ; oarf:hasRule :p .", "no other rule"),
        (":r a oarf:Rule .", "branches"),
        (":r a oarf:Rule ; oarf:follows oarf:SPT ; oarf:parameters 2 .", "wrong parameters"),
        (
            ":r a oarf:Rule ; oarf:follows oarf:LeastWork ; oarf:decides oarf:Sequencing .",
            "decides Routing",
        ),
    ],
)
def test_check_finds_a_mistake_in_a_rule(shop, statements, message):
    with pytest.raises(OarfError, match=f"shop.ttl.*{message}"):
        shop(LATE, RUSH, statements).check()
