"""Any decision may be put off."""

from dataclasses import replace

import numpy as np
import pytest

from oarf.sim.decisions import Decision
from oarf.sim.packing.program import Ask
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation, Status
from oarf.verify.checker import check_schedule
from tests.support.hosts import rows_of
from tests.support.random_shops import example
from tests.support.schedules import shop_of
from tests.support.small_shops import FLOW_TIME, on_lathe

SHOPS = {
    Decision.SEQUENCING: "job-shop",
    Decision.ROUTING: "gear-shop",
    Decision.RELEASE: "work-areas",
    Decision.TRANSPORT: "work-areas",
    Decision.ASSIGNMENT: "car-shop",
}


def asking(shop, kind, postpone_by):
    return Simulation(draw(shop), FLOW_TIME, asks={kind: Ask(postpone_by=postpone_by)}, log=True)


def test_a_machine_that_waits_twice_starts_that_much_later():
    shop = shop_of(on_lathe(4))
    run = asking(shop, Decision.SEQUENCING, 3)
    while run.advance() == Status.DECISION:
        assert [one.not_yet for one in run.candidates()] == [False, True]
        run.choose(1 if run.now < 5 else 0)
    assert rows_of(shop, run.schedule()) == [("a", "lathe", 6, 10)]


@pytest.mark.parametrize(("kind", "name"), SHOPS.items())
def test_a_decision_that_is_put_off_comes_up_again_in_time(kind, name):
    shop, rng = replace(example(name), orders_per_run=30), np.random.default_rng(0)
    shop = replace(shop, horizon=shop.horizon and 200.0)
    run, put_off = asking(shop, kind, 2), 0
    assert run.advance() == Status.DECISION
    start = run.now
    while run.now < start + 5:  # nothing of this kind happens, so it must keep coming up
        before = run.now
        run.choose(len(run.candidates()) - 1)
        assert run.advance() == Status.DECISION
        assert run.now <= before + 2
    while run.advance() == Status.DECISION:
        if rng.random() < 0.3:
            assert run.candidates()[-1].not_yet
            run.choose(len(run.candidates()) - 1)
            put_off += 1
    assert put_off > 3
    assert len(run.schedule()) > 10
    check_schedule(shop, run.schedule()).require()
