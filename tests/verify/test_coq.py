import re

import numpy as np
import pytest

from oarf.sim.errors import OarfError
from oarf.sim.orders import Order, OrderStep
from oarf.sim.shop import Machine
from oarf.verify.certificate import Certificate
from oarf.verify.checker import check_schedule
from oarf.verify.claim import Claim
from oarf.verify.language.parsing import parse
from oarf.verify.proving import NO_ASSUMPTIONS, SOURCES, compile_text, development, prove
from oarf.verify.timeline import Timeline
from tests.support import ROOT
from tests.support.schedules import (
    EVERY_CONSTRUCT,
    GOOD,
    A,
    B,
    coq_verdicts,
    corrupted,
    list_schedule,
    plan,
    random_shop,
    shop_of,
)


@pytest.fixture(scope="module", autouse=True)
def library(need):
    need("coqc")
    return development()


def test_the_soundness_theorem_rests_on_nothing(library):
    for source in SOURCES:
        assert not re.search(r"\b(Admitted|admit|Axiom|Parameter)\b", source.read_text())
        assert not source.with_suffix(".vo").exists()
    answer = compile_text(
        "From Oarf Require Import Soundness. Print Assumptions soundness.", library
    )
    assert answer.stdout.strip() == NO_ASSUMPTIONS


def test_a_certificate_is_accepted_or_not_and_names_stay_text(tmp_path):
    name = 'x" *) Axiom cheat : False. (* "'
    shop = shop_of([Order(name, [("lathe", 0.25)])])
    for end, accepted in ((0.25, True), (0.24, False)):
        t = Timeline(shop, Claim(plan(shop, (name, 1, "lathe", 0, end))))
        proof = prove(t, tmp_path / "plan.certificate.v")
        assert (proof.accepted, proof.scale) == (accepted, 100)
    assert [path.name for path in tmp_path.iterdir()] == ["plan.certificate.v"]


def test_python_and_coq_agree_on_random_schedules_and_their_corruptions():
    cases = []
    for seed, unit in enumerate([1, 0.1, np.pi, 1 / 3]):
        shop = random_shop(seed, count=5, unit=unit)
        good = list_schedule(shop, seed)
        cases += [(shop, good), *((shop, bad) for _, bad in corrupted(shop, good, seed))]
    expected = [check_schedule(*case).ok for case in cases]
    assert sum(expected) == 4
    assert coq_verdicts([Certificate(Timeline(shop, Claim(s))) for shop, s in cases]) == expected


def test_one_car_cannot_serve_two_operations():
    orders = [Order(name, [OrderStep({"oven": 2}, needs="car")]) for name in "AB"]
    shop = shop_of(orders, [Machine("oven", 2)], second_resources=(Machine("car"),))
    schedules = [
        plan(shop, ("A", 1, "oven", 0, 2, "car"), ("B", 1, "oven", start, start + 2, car))
        for start, car in ((2, "car"), (1, "car"), (2, ""))
    ]
    verdicts = coq_verdicts([Certificate(Timeline(shop, Claim(one))) for one in schedules])
    assert verdicts == [True, False, False]


def test_coq_runs_a_handwritten_program_as_python_does():
    shop = shop_of([A, B])
    t = Timeline(shop, Claim(plan(shop, *GOOD)))
    # The last command is stuck unless the variables hold what the interpreter finds.
    right = EVERY_CONSTRUCT + "; if x = 2 and y = 3 and z = 5 and good = 1 then else at 0 end"
    programs = [
        right,
        right.replace("z = 5", "z = 6"),
        right.replace("x * x", "x + 1"),
        right + "; c := plan()",
        right + "; while true do end",
    ]
    assert coq_verdicts([Certificate(t, parse(text)) for text in programs]) == [True] + [False] * 4


def test_a_certificate_of_format_1_is_still_accepted(library):
    text = (ROOT / "tests/fixtures/format-1/plan.certificate.v").read_text()
    assert compile_text(text, library).stdout.strip() == NO_ASSUMPTIONS


def test_without_coq_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OarfError, match="apt install coq"):
        development()
