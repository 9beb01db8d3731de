import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.reasoning.classes.algebra import all_of, any_of, negation, simplified
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Read, from_stored
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from oarf.sim.wording import formula_text
from tests.support.beliefs import (
    DOWN,
    LATE,
    RUSH,
    TIGHT,
    belief,
    both,
    defined,
    facet,
    restriction,
    swrl,
)

ORDERS, DURING = belief("FlowTime", "oarf:appliesTo :C"), belief("FlowTime", "oarf:during :C")
CLASS = ":C a owl:Class .\n"
IS_DOWN = restriction("oarf:isDown", "hasValue", "true")


def compiled(project):
    measure = project.objective.costs[0].measure
    return formula_text((measure.applies_to or measure.during).test)


@pytest.mark.parametrize(
    ("statements", "test"),
    [
        (defined("C", "[ owl:unionOf ( :Rush :Tight ) ]"), "Slack < 0 or OrderWeight ≥ 3"),
        (defined("C", "oarf:Order", "[ owl:complementOf :Rush ]"), "OrderWeight < 3"),
        (
            CLASS + ":Rush rdfs:subClassOf :C . :Tight rdfs:subClassOf :C .",
            "Slack < 0 or OrderWeight ≥ 3",
        ),
        (defined("C", ":Rush", ":Tight"), "Slack < 0 and OrderWeight ≥ 3"),
        (defined("C", ":D") + defined("D", ":C") + ":Rush rdfs:subClassOf :D .", "OrderWeight ≥ 3"),
        (defined("C", facet("oarf:slack", ">", 5, "allValuesFrom")), "Slack > 5"),
        (defined("C", "oarf:Order", facet(":margin", ">", 4)), "margin > 4"),
        (defined("C", "oarf:Order", restriction(":tier", "hasValue", '"gold"')), "tier is gold"),
        (defined("C", restriction("oarf:forProduct", "hasValue", ":gear")), "product is gear"),
        (defined("C", restriction("oarf:fromSource", "hasValue", ":export")), "source is export"),
        (CLASS + ":shaft a :C .", "product is shaft"),
        (
            defined(
                "C", restriction("oarf:forProduct", "someValuesFrom", facet(":margin", "<", 3))
            ),
            "product is gear",
        ),
        (
            defined("C", restriction("oarf:atMachine", "someValuesFrom", ":Lathe")),
            "machine is lathe1 or machine is lathe2",
        ),
        (
            defined("C", ":Rush", restriction("oarf:inShop", "someValuesFrom", ":Down")),
            "MachinesDown ≥ 1 and OrderWeight ≥ 3",
        ),
        (
            CLASS
            + swrl(
                "swrlb:lessThan(?s, ?t) ^ swrlb:multiply(?t, ?w, 2) ^ oarf:slack(?o, ?s) "
                "^ oarf:workRemaining(?o, ?w) -> :C(?o)"
            ),
            "Slack < (WorkRemaining × 2)",
        ),
        (
            ":stake a owl:DatatypeProperty ."
            + defined("C", "oarf:Order", facet(":stake", ">=", 10))
            + swrl(
                "oarf:orderWeight(?o, ?w) ^ :margin(?o, ?m) "
                "^ swrlb:multiply(?x, ?w, ?m) -> :stake(?o, ?x)"
            ),
            "(OrderWeight × margin) ≥ 10",
        ),
        (
            ":customer a owl:ObjectProperty ; owl:propertyChainAxiom ( oarf:forProduct :soldTo ) ."
            ":soldTo a owl:ObjectProperty . :gear :soldTo :acme . :Key a owl:Class . :acme a :Key ."
            + defined("C", restriction(":customer", "someValuesFrom", ":Key")),
            "product is gear",
        ),
    ],
)
def test_a_class_of_orders_is_compiled(shop, statements, test):
    assert compiled(shop(RUSH, TIGHT, DOWN, ORDERS, statements)) == test


@pytest.mark.parametrize(
    ("statements", "test"),
    [
        (defined("C", "oarf:Shop", "[ owl:complementOf :Down ]"), "MachinesDown < 1"),
        (
            defined(
                "C",
                "oarf:Shop",
                restriction("oarf:hasMachine", "someValuesFrom", both(":Lathe", IS_DOWN)),
            ),
            "IsDown at lathe1 = 1 or IsDown at lathe2 = 1",
        ),
        (
            CLASS
            + swrl(
                "oarf:Shop(?s) ^ oarf:queueLength(:oven, ?q) ^ swrlb:greaterThan(?q, 4) -> :C(?s)"
            ),
            "QueueLength at oven > 4",
        ),
        (
            CLASS
            + swrl(":Lathe(?m) ^ oarf:workQueued(?m, ?w) ^ swrlb:greaterThan(?w, 90) -> :C(:shop)"),
            "WorkQueued at lathe1 > 90 or WorkQueued at lathe2 > 90",
        ),
    ],
)
def test_a_situation_is_compiled(shop, statements, test):
    assert compiled(shop(DOWN, DURING, statements)) == test


@pytest.mark.parametrize(
    ("scope", "machines"),
    [
        (":Lathe", ("lathe1", "lathe2")),
        (":turning", ("lathe1", "lathe2")),
        (":oven", ("oven",)),
        (":Other", ("oven", "saw")),
        ("oarf:Machine", ()),
    ],
)
def test_a_class_of_machines_names_the_machines_that_are_measured(shop, scope, machines):
    other = defined("Other", "oarf:Machine", "[ owl:complementOf :Lathe ]")
    project = shop(other, belief("Utilisation", f"oarf:appliesTo {scope}"))
    assert project.objective.costs[0].measure.machines == machines


def test_a_column_of_the_order_table_works_in_classes_and_weights(shop, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "order,release,due,product,Line Value,customer\nA,0,5,gear,10,acme\nB,0,5,shaft,30,bolt\n"
    )
    project = shop(
        ':shop oarf:orderFile "orders.csv" . :lineValue a owl:DatatypeProperty .',
        ":customer a owl:ObjectProperty . :Key a owl:Class . :acme a :Key .",
        defined("C", restriction(":customer", "someValuesFrom", ":Key")),
        belief("Tardiness", "oarf:appliesTo :C ; oarf:weightedBy :lineValue"),
    )
    assert compiled(project) == "customer is acme"
    # The mean work is 60 and the mean line value 20.
    assert project.objective.costs[0].weight == pytest.approx(8 / (60 * 20))


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (
            ORDERS + ":marginn a owl:DatatypeProperty ." + defined("C", facet(":marginn", ">", 1)),
            ":C cannot be tested.*:marginn.*mean margin",
        ),
        (ORDERS + defined("C", facet(":tier", ">", 1)), "text tier as a number"),
        (
            ORDERS + defined("C", "oarf:Order", facet("oarf:setupTime", ">", 1)),
            "only when a run has ended",
        ),
        (
            ORDERS + defined("C", "oarf:Order", facet("oarf:queueLength", ">", 1)),
            "moment of a decision",
        ),
        (
            ORDERS + CLASS + swrl("oarf:slack(?o, ?s) ^ swrlb:sin(0, ?s) -> :C(?o)", "even"),
            "'even'.*sin",
        ),
        (
            ORDERS
            + CLASS
            + swrl("oarf:slack(?o, ?s) ^ oarf:slack(?p, ?t) ^ swrlb:lessThan(?s, ?t) -> :C(?o)"),
            "two orders",
        ),
        (DURING + CLASS + swrl("oarf:Shop(?s) ^ :Rush(?o) -> :C(?s)"), "single order"),
        (
            defined("C", "oarf:Machine", IS_DOWN) + belief("Utilisation", "oarf:appliesTo :C"),
            "never changes",
        ),
        (
            LATE + swrl(":Down(?s) -> oarf:buffer(:saw, 2)", "shrink"),
            "'shrink' concludes oarf:buffer",
        ),
        (
            LATE + ":Urgent a owl:Class ." + swrl(":Down(?s) -> :Urgent(:late)", "urge"),
            "'urge' concludes :Urgent",
        ),
    ],
)
def test_what_cannot_be_compiled_is_refused_by_name(shop, statements, message):
    with pytest.raises(OarfError, match=message):
        shop(RUSH, DOWN, statements).derive()


@pytest.mark.parametrize(
    ("scope", "statements", "total"),
    [
        (ORDERS, defined("C", restriction(":tier", "hasValue", '"gold"')), 40),
        (ORDERS, defined("C", "oarf:Order", facet(":margin", ">", 4)), 85),
        (ORDERS, defined("C", restriction("oarf:forProduct", "hasValue", ":shaft")), 85),
        # The gear is at the saw until 10, and the shaft from 5 to 30.
        (ORDERS, defined("C", restriction("oarf:atMachine", "hasValue", ":saw")), 10 + 25),
        # Both are in the shop from 5 to 40.
        (DURING, defined("C", "oarf:Shop", facet("oarf:workInProgress", ">", 1)), 2 * 35),
        # The shaft waits for the saw from 5 to 10.
        (DURING, CLASS + swrl("oarf:queueLength(:saw, 1) -> :C(:shop)"), 2 * 5),
    ],
)
def test_the_kernel_charges_only_what_a_compiled_class_covers(
    shop, tmp_path, scope, statements, total
):
    # The gear is in the shop from 0 to 40, and the shaft from 5 to 90.
    (tmp_path / "orders.csv").write_text("order,release,product\nA,0,gear\nB,5,shaft\n")
    counting = ":it oarf:statistic oarf:Total ; oarf:costPerUnit 0.125 ."
    project = shop(scope, statements, counting, ':shop oarf:orderFile "orders.csv" .')
    simulation = Simulation(draw(project.shop), project.objective, project.current)
    simulation.run()
    assert simulation.cost() == pytest.approx(total)


def test_a_long_ladder_of_subclasses_compiles_once_for_each(shop):
    ladder = [f":C{n + 1} a owl:Class ; rdfs:subClassOf :C{n or ''} ." for n in range(40)]
    project = shop(RUSH, ORDERS, CLASS, *ladder, ":Rush rdfs:subClassOf :C40 .")
    assert compiled(project) == "OrderWeight ≥ 3"


COMPARISONS = st.tuples(
    st.sampled_from(["<", ">=", "=="]), st.sampled_from("ab"), st.sampled_from([0.0, 1.0])
)
FORMULAS = st.recursive(
    COMPARISONS | st.sampled_from([0.0, 1.0]),
    lambda inner: (
        st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or"]), inner, inner)
    ),
    max_leaves=8,
)


@given(FORMULAS, st.sampled_from([0.0, 1.0, 2.0]), st.sampled_from([0.0, 1.0]))
def test_simplifying_keeps_the_truth_of_a_test(formula, a, b):
    def built(part):
        if isinstance(part, float) or part[0] not in ("and", "or", "not"):
            return from_stored(part)
        parts = [built(operand) for operand in part[1:]]
        return {"and": all_of, "or": any_of, "not": lambda one: negation(*one)}[part[0]](parts)

    def python(part):
        if not isinstance(part, tuple):
            return str(part)
        return (
            f"({' ' + part[0]} {python(part[1])})"
            if part[0] == "not"
            else f"({python(part[1])} {part[0]} {python(part[2])})"
        )

    known = {"a": a, "b": b}
    assert simplified(built(formula), {Read("a"): a, Read("b"): b}) == bool(
        eval(python(formula), known)
    )


@pytest.mark.parametrize("late", ['"22:00"', '"22:00:00"^^xsd:time', '"22 h"', "1320"])
def test_the_time_of_day_is_compared_with_a_clock_time(shop, late):
    rule = swrl(f"oarf:timeOfDay(?s, ?t) ^ swrlb:greaterThanOrEqual(?t, {late}) -> :Night(?s)")
    project = shop(rule + belief("WorkInProgress", "oarf:during :Night"))
    assert compiled(project) == "TimeOfDay ≥ 1320"
