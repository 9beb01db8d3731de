"""The exports read the user's own properties, and switch rules, as the kernel does."""

from dataclasses import replace

import pytest

from oarf.plant.export.calculation import calculation_for
from oarf.sim.classes import DefinedClass
from oarf.sim.formulas import Is, Read
from oarf.sim.formulas.user_text import bounded, parse_users
from oarf.sim.properties.own import own_property
from oarf.sim.rule import Rule
from tests.support import exports
from tests.support.export_shops import WORKS
from tests.support.hosts import linear, policy_of

MACHINE = WORKS.machines[0].name
TEXTS = {
    "Urgency": "Slack / OrderWeight + sqrt(Lateness) + 2 ^ (Duration / 20)",
    "Energy": f"if(machine = '{MACHINE}', 3, 1) * Duration * table(TimeOfDay, 03:00, 3, 05:30, -1)",
    "Odd": "mod(Clock, 90) < 45",
}
OWN = {name: bounded(parse_users(text, "minute", Read, Is)) for name, text in TEXTS.items()}
SHOP = replace(WORKS, own_properties=tuple(own_property(*pair) for pair in OWN.items()))
POLICY = policy_of(
    linear(Urgency=1, Energy=2),
    Rule(textbook="SPT", during=DefinedClass("Odd", "shop", OWN["Odd"])),
)


@pytest.mark.parametrize("target", ["python", "sqlite", "libreoffice"])
def test_an_export_chooses_as_the_kernel_does(target, tmp_path, need):
    count, more = (3, (tmp_path, need("soffice"))) if target == "libreoffice" else (20, ())
    decisions = exports.record(SHOP, POLICY, count, every=7)
    results = getattr(exports, f"in_{target}")(calculation_for(SHOP, POLICY), decisions, *more)
    assert sum(exports.agreement(decisions, results)) == count
