"""One formula means the same in every back end, and one declaration is all that it takes."""

import math
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oarf
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.formulas import OPERATORS, Apply, Is, Read, as_stored, evaluate, from_stored, parse
from oarf.sim.formulas.evaluation import scalar_function
from oarf.sim.hosts.dispatcher import Dispatcher
from oarf.sim.objective import Measure
from oarf.sim.order_measures import ORDER_MEASURES, by_order
from oarf.sim.properties import PROPERTIES, catalogue, expanded
from oarf.sim.rule import Input, Rule
from oarf.sim.textbook import TEXTBOOK, declare, score_of
from oarf.sim.visibility import unreadable
from oarf.sim.wording import formula_text
from tests.support import ROOT
from tests.support import worked_measures as by_hand
from tests.support.random_shops import simulated
from tests.support.worked_properties import AT_THE_LATHE, SCENE, decision_at, scores_under

NAMES = ("Slack", "Duration", "NextDuration")


def applied(inner):
    def of(name):
        one = OPERATORS[name]
        operands = st.lists(inner, min_size=one.operands, max_size=one.operands + one.chains)
        return operands.map(lambda parts: Apply(name, *parts))

    # These two soon leave the range in which back ends can be compared.
    return st.sampled_from(sorted(OPERATORS.keys() - {"**", "exp"})).flatmap(of)


FORMULAS = st.recursive(
    st.sampled_from([*map(Read, NAMES), 0.0, 2.0, -0.5]), applied, max_leaves=10
)


def in_kernel(*formulas):
    classes = [DefinedClass("Tested", "order", formula) for formula in formulas]
    return decision_at(10, SCENE, classes).observe().T


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(FORMULAS, min_size=5, max_size=5))
def test_the_kernel_and_python_agree_on_any_formula(formulas):
    for formula, expected in zip(formulas, in_kernel(*formulas), strict=True):
        whole = evaluate(formula, lambda leaf: np.array(AT_THE_LATHE[leaf.name]))
        single = [
            scalar_function(formula)(lambda leaf, at=at: AT_THE_LATHE[leaf.name][at])
            for at in range(3)
        ]
        np.testing.assert_allclose(whole + np.zeros(3), expected)
        np.testing.assert_allclose(single, expected)
        assert from_stored(as_stored(formula)) == formula


def test_a_derived_property_is_the_same_compiled_and_as_data():
    names = [name for name in AT_THE_LATHE if PROPERTIES[name].formula is not None]
    compiled = decision_at(10, SCENE, names).observe().T
    assert in_kernel(*(expanded(Read(name)) for name in names)).tolist() == compiled.tolist()


def test_a_textbook_rule_is_the_same_compiled_and_as_data():
    for name, one in TEXTBOOK.items():
        if one.decides == Decision.SEQUENCING and name != "RAND":
            rule = Rule(textbook=name)
            as_data = DefinedClass(name, "order", score_of(rule))
            found = decision_at(10, SCENE, [as_data], rule).observe()[:, 0]
            assert found.tolist() == scores_under(rule)[0].tolist()


def test_formulas_that_come_after_compiling_run_as_data(monkeypatch):
    for registry, name in ((PROPERTIES, "Urgency"), (PROPERTIES, "Room"), (TEXTBOOK, "MU")):
        monkeypatch.setitem(registry, name, None)  # so that it is taken out again
        del registry[name]
    catalogue.derive("Urgency", "Slack / OrderWeight", "time", "", "")
    catalogue.derive("Room", "Places - QueueLength", "count", "", "")
    declare(Decision.SEQUENCING, "MU", "k * Urgency + Duration", "", k=(2,))
    room = DefinedClass("Roomy", "shop", Read("Room", "mill"))
    inputs = [Input("Urgency"), Input("Urgency", "NegativePart", 2), "Duration", "Room", room]
    # Slacks are 18, −5 and −4, and weights 1, 4 and 2. The lathe has three waiting, the mill one.
    assert decision_at(10, SCENE, inputs).observe().T.tolist() == [
        [18, -1.25, -2],
        [0, 0.625, 1],
        [4, 6, 2],
        [-2, -2, -2],
        [0, 0, 0],
    ]
    assert scores_under("MU")[0].tolist() == [40, 3.5, -2]
    assert (PROPERTIES["Urgency"].of, PROPERTIES["Room"].of) == ("order", "machine")


def test_each_textbook_rule_reads_only_what_its_candidates_have():
    for one in TEXTBOOK.values():
        assert not unreadable(score_of(one.settings()[0]), one.decides)


@pytest.mark.parametrize("about", ORDER_MEASURES)
def test_the_measures_of_each_order_in_a_schedule_add_up_to_the_totals(about):
    values = by_order(by_hand.SHOP, simulated(by_hand.SHOP).schedule(), about)
    total = values.max() if Measure(about).is_maximum else values.sum()
    assert total == pytest.approx(by_hand.TOTAL_AND_MAXIMUM[about][0])


def test_a_formula_in_words_and_as_files_store_it():
    formula = parse("tier == 'gold' and not saw.QueueLength * 2 >= -Slack")
    assert formula.operands[0] == Is("tier", "gold")
    assert formula_text(formula) == "tier is gold and not((QueueLength at saw × 2) ≥ −Slack)"
    # Digests of stored rules are made from this text.
    assert repr(parse("saw.Load > 2 or tier == 'a'")) == (
        "('or', ('>', ('at', 'saw', 'Load'), 2.0), ('is', 'tier', 'a'))"
    )


def test_a_power_that_overflows_is_infinite():
    assert evaluate(parse("10 ** 400"), None) == in_kernel(parse("10 ** 400"))[0, 0] == math.inf


def test_a_dispatcher_can_go_to_another_process_and_needs_no_values_of_the_common_queue():
    dispatcher = pickle.loads(
        pickle.dumps(Dispatcher(Rule(Decision.ROUTING, textbook="LeastWork")))
    )
    assert dispatcher.scores([{"WorkQueued": 3}, {"IsCommonQueue": 1}]) == [3, math.inf]


ADDED = {
    "sim/properties/derived.py": 'derive("Urgency", "Slack / OrderWeight", "time", "Slack for '
    'each unit of weight.", "60 ÷ 4 is 15.")',
    "sim/textbook.py": 'sequencing("MU", "Urgency + k * Duration", "Most urgent.", k=(2, 1))',
}


def test_one_added_formula_works_everywhere(tmp_path, need):
    """A copy of the package gets the two lines, and runs ``added_formulas`` without compiling."""
    package = shutil.copytree(Path(oarf.__file__).parent, tmp_path / "oarf")
    for name, line in ADDED.items():
        with (package / name).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
    paths = os.pathsep.join(map(str, (tmp_path, ROOT)))
    subprocess.run(
        [sys.executable, "-m", "tests.sim.added_formulas", need("soffice")],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": paths},
        cwd=tmp_path,
        check=True,
    )
