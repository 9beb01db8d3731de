import itertools
import re

import pytest

from oarf.ontologies.terms import OARF, Namespace, as_number
from oarf.reasoning.inference import chaining
from oarf.reasoning.inference.explanation import explain
from oarf.sim.errors import OarfError

T = Namespace("https://example.org/t#")


def atom(text):
    name, *arguments = re.split(r"\(|, ", text.removesuffix(")").replace("?", "var:"))
    if name.startswith("swrlb:"):
        listed = " ".join(arguments)
        return f"[ a swrl:BuiltinAtom ; swrl:builtin {name} ; swrl:arguments ( {listed} ) ]"
    if len(arguments) == 1:
        return f"[ a swrl:ClassAtom ; swrl:classPredicate {name} ; swrl:argument1 {arguments[0]} ]"
    ends = f"swrl:argument1 {arguments[0]} ; swrl:argument2 {arguments[1]}"
    return f"[ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate {name} ; {ends} ]"


def rule(text, more=""):
    """The Turtle of a rule that is written as in Protégé's SWRL tab."""
    body, head = (" ".join(map(atom, side.split(" ^ "))) for side in text.split(" -> "))
    variables = " ".join(f"var:{name} a swrl:Variable ." for name in re.findall(r"\?(\w+)", text))
    return f"\n:rule a swrl:Imp ; {more} swrl:body ( {body} ) ; swrl:head ( {head} ) . {variables}"


BELIEFS = """
:big a oarf:NegativeBelief ; :loss 600 .
:small a oarf:NegativeBelief ; :loss 500.0e0 ."""
ATOMS = [
    "oarf:NegativeBelief(?b)",
    ":loss(?b, ?n)",
    "swrlb:multiply(?twice, ?n, 2)",
    "swrlb:greaterThan(?twice, 1000)",
]
RAISE = " -> oarf:importance(?b, oarf:Highest)"


@pytest.mark.parametrize("atoms", list(itertools.permutations(ATOMS))[::2])
def test_a_rule_sets_an_importance_whatever_the_order_of_its_atoms(inferred, atoms):
    ontology = inferred(BELIEFS + rule(" ^ ".join(atoms) + RAISE))

    # 2 × 600 is over 1000, and 2 × 500 is not.
    assert ontology.subjects(OARF.importance, OARF.Highest) == [T.big]


def test_a_disabled_rule_is_not_applied(inferred):
    ontology = inferred(BELIEFS + rule(" ^ ".join(ATOMS) + RAISE, "swrla:isRuleEnabled false ;"))

    assert ontology.subjects(OARF.importance, OARF.Highest) == []


def test_an_explanation_gives_the_facts_and_then_the_rule_with_their_lines(inferred):
    ontology = inferred(BELIEFS + rule(" ^ ".join(ATOMS) + RAISE))

    reasons = explain(ontology, (T.big, OARF.importance, OARF.Highest))

    assert [str(reason) for reason in reasons[:2]] == [
        ":big a oarf:NegativeBelief (shop.ttl:2)",
        ":big :loss 600 (shop.ttl:2)",
    ]
    assert str(reasons[2].place) == "shop.ttl:4"
    assert "swrlb:greaterThan(?twice, 1000)" in reasons[2].text


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("add(?r, 0.1, 0.2)", [0.3]),
        ("add(?r, 1, 2.5e0, 3)", [6.5]),
        ("subtract(?r, 7, 9)", [-2]),
        ("multiply(?r, 0.1234567891, 0.1234567891)", [pytest.approx(0.015241578774881878)]),
        ("divide(?r, 1, 3)", [1 / 3]),
        ("divide(?r, 1, 0)", []),
        ("integerDivide(?r, -7, 2)", [-3]),
        ("mod(?r, -7, 2)", [-1]),
        ("pow(?r, 9, 0.5)", [3]),
        ("pow(?r, -9, 0.5)", []),
        ("round(?r, 2.5)", [3]),
        ("round(?r, -2.5)", [-2]),
        ("roundHalfToEven(?r, 2.5)", [2]),
        ("ceiling(?r, 1.2)", [2]),
        ("abs(?r, -4)", [4]),
        ("equal(?r, 5)", [5]),
        ('add(?r, 1, "two")', []),
        ('stringLength(?r, "Größe")', [5]),
    ],
)
def test_built_ins_compute_as_xpath_defines(inferred, call, expected):
    ontology = inferred(":a a :A ." + rule(f":A(?x) ^ swrlb:{call} -> :result(?x, ?r)"))

    assert list(map(as_number, ontology.values(T.a, T.result))) == expected


@pytest.mark.parametrize(
    ("call", "holds"),
    [
        ('equal(4, "4.0"^^xsd:float)', True),
        ('notEqual(4, "4")', True),
        ('lessThan("10", "9")', True),
        ("lessThan(10, 9)", False),
        ('lessThan(1, "9")', False),
        (
            'lessThan("2027-01-04T06:00:00"^^xsd:dateTime, "2027-01-04T07:00:00Z"^^xsd:dateTime)',
            True,
        ),
        ("add(3, 1, 2)", True),
        ("add(4, 1, 2)", False),
        ('startsWith("WO:1", "WO")', True),
        ('matches("WO:1", "^[0-9]")', False),
    ],
)
def test_built_ins_compare_by_value(inferred, call, holds):
    ontology = inferred(":a a :A ." + rule(f":A(?x) ^ swrlb:{call} -> :B(?x)"))

    assert ontology.is_a(T.a, T.B) == holds


def test_a_rule_may_build_on_its_own_results_along_a_long_chain(inferred):
    chain = " ".join(f":s{n} :next :s{n + 1} ." for n in range(300))
    count = ":next(?a, ?b) ^ :rank(?a, ?n) ^ swrlb:add(?m, ?n, 1) -> :rank(?b, ?m)"

    assert inferred(f":s0 :rank 0 . {chain}" + rule(count)).number(T.s300, T.rank) == 300


@pytest.mark.parametrize(
    "call",
    ["add(?m, ?n, 1)", "multiply(?m, ?n, ?n)", "divide(?m, ?n, 3)", "stringConcat(?m, ?n, ?n)"],
)
def test_a_rule_that_never_settles_is_stopped_and_named(inferred, call):
    with pytest.raises(OarfError, match=r'shop.ttl:2: inference does not settle.*the rule "rule"'):
        inferred(":a :n 2 ." + rule(f":n(?x, ?n) ^ swrlb:{call} -> :n(?x, ?m)"))


@pytest.mark.parametrize("limit", ["MOST_MATCHES", "MOST_INFERRED"])
def test_a_rule_that_pairs_everything_is_stopped(inferred, monkeypatch, limit):
    monkeypatch.setattr(chaining, limit, 5_000)
    things = " ".join(f":a{n} a :A ." for n in range(100))

    with pytest.raises(OarfError, match="over 5,000"):
        inferred(things + rule(":A(?x) ^ :A(?y) -> :knows(?x, ?y)"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (":loss(?b, ?n) ^ swrlb:greaterThen(?n, 1)", "greaterThen is not supported.*greaterThan"),
        (":loss(?b, ?n) ^ swrlb:greaterThan(?m, 1)", r"gives \?m a value"),
        (":loss(?c, ?n)", r"gives \?b a value"),
        (":loss(?b, ?n) ^ swrlb:subtract(?m, ?n)", "takes 3 arguments"),
        (':loss(?b, ?n) ^ swrlb:matches(?n, "[")', "pattern cannot be read"),
    ],
)
def test_a_rule_about_the_shop_that_cannot_be_applied_is_refused(inferred, body, cause):
    with pytest.raises(OarfError, match=f"shop.ttl:4: the rule .* cannot be applied: .*{cause}"):
        inferred(BELIEFS + rule(body + RAISE))


def test_a_rule_about_something_else_is_no_obstacle(inferred):
    assert inferred(rule(":born(?x, ?d) ^ swrlb:addDates(?e, ?d) -> :Old(?x)")).notes == []
