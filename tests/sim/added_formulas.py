"""Uses the property Urgency and the textbook rule MU, which a test adds to a copy of oarf."""

import sys
from pathlib import Path

import numpy as np

from oarf.agents.inputs import spare_inputs
from oarf.ontologies.vocabulary import turtle
from oarf.plant.export.calculation import calculation_for
from oarf.sim.decisions import Decision
from oarf.sim.hosts.dispatcher import Dispatcher
from oarf.sim.kernel.readers import COMPILED
from oarf.sim.textbook import textbook
from tests.support import exports
from tests.support.export_shops import SINGLES
from tests.support.hosts import in_simpy
from tests.support.worked_properties import SCENE, scores_under, seen

# Slacks are 18, −5 and −4, weights 1, 4 and 2, and durations 4, 6 and 2.
assert "Urgency" in COMPILED
assert seen(10, SCENE, ["Urgency"]) == {"Urgency": [18, -1.25, -2]}
assert scores_under("MU")[0].tolist() == [26, 10.75, 2]

policy = textbook("MU")
env, shop = in_simpy(SCENE, policy)
env.run(9)
assert shop.read("Urgency", order="c") == (8 - 9 - 2) / 2
assert Dispatcher(policy.rules[0]).scores([{"Urgency": 18, "Duration": 4}]) == [26]

assert "Urgency" in [one.about for one in spare_inputs(SINGLES, Decision.SEQUENCING)]
assert all(f"oarf:{term} a owl:" in turtle() for term in ("Urgency", "urgency", "MU"))

decisions, calculation = (
    exports.record(SINGLES, policy, 1, every=30),
    calculation_for(SINGLES, policy),
)
exported = [
    exports.in_python(calculation, decisions),
    exports.in_sqlite(calculation, decisions),
    exports.in_libreoffice(calculation, decisions, Path.cwd(), sys.argv[1]),
]
assert [exports.agreement(decisions, lists) for lists in exported] == [(1, 0)] * 3
scores = [[float(entry["score"]) for entry in lists[0]] for lists in exported]
np.testing.assert_allclose(scores, [scores[0]] * 3)
