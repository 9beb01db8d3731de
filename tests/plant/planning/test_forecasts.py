"""The odds of ``oarf plan``, against theory, against continued runs and against a history."""

from dataclasses import replace

import numpy as np
import pytest

import oarf
from benchmarks.planning import continued, errors
from oarf.plant.made_up import write_log
from oarf.plant.planning import changes
from oarf.plant.planning.open_work import past_of
from oarf.sim.formulas import Is, leaves
from oarf.sim.hard_rules import HardRule
from oarf.sim.orders import Order, orders_of
from oarf.sim.scenario import draw
from oarf.sim.shop import Machine, Shop
from oarf.sim.snapshot import Outlook, Snapshot, starting_from
from tests.support.reports import HEAD

ONE_STEP = """:shop a oarf:Shop . :lathe a oarf:Machine . :pin a oarf:Product ; oarf:hasStep :turn .
:turn a oarf:Step ; oarf:position 10 ; oarf:runsOn :lathe ; oarf:takes "uniform(50, 150)" {} ."""


@pytest.mark.parametrize(
    ("extra", "table", "expected"),
    [
        ("", "order,product,due\nA,pin,130", (60, 100, 140, 0.2)),
        (
            "; oarf:planned 100",
            "order,resource,duration,due\nA,lathe,200,260",
            (120, 200, 280, 0.2),
        ),
        ("", "order,resource,duration,due\nA,lathe,77,130", (77, 77, 77, 0)),
    ],
    ids=["by product", "planned", "seen at release"],
)
def test_a_step_strays_as_its_product_says(tmp_path, extra, table, expected):
    (tmp_path / "shop.ttl").write_text(HEAD + ONE_STEP.format(extra), encoding="utf-8")
    (tmp_path / "now.csv").write_text(table, encoding="utf-8")
    (one,) = oarf.load(tmp_path / "shop.ttl").plan(tmp_path / "now.csv").orders
    assert (one.p10, one.p50, one.p90) == pytest.approx(expected[:3], rel=0.06)
    assert one.late_chance == pytest.approx(expected[3], abs=0.05)


def test_the_job_shops_forecast_is_that_of_a_run_continued_with_other_futures(tmp_path):
    project = oarf.load(oarf.init(tmp_path, "job-shop")[0])
    ends = continued(project, "EDD", 1, 250, tmp_path / "now.csv", now=4000)
    median, width, off = errors(project.plan(tmp_path / "now.csv", "EDD", at=4000), ends).T
    assert len(median) > 15
    assert median.mean() < 0.04
    assert off.sum() < 0.2 * width.sum()


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    write_log(folder / "log.csv", open_path=folder / "open.csv")
    return oarf.load(oarf.import_files(folder / "log.csv", folder).shop)


def test_the_made_up_plants_range_holds_and_halves_the_simple_error(plant):
    tested = plant.plan(plant.path.with_name("open.csv"), runs=20).backtest
    assert 0.72 <= tested.held <= 0.88
    assert tested.error <= tested.simple_error / 2


def test_a_new_machine_in_a_group_takes_its_share_of_logged_work(plant, caplog):
    twin = plant.copy()
    twin.state(
        ":lathes a oarf:Group . :Lathe_1 oarf:inGroup :lathes . :spare a oarf:Machine . "
        ":Lathe_3 a oarf:Machine ; oarf:inGroup :lathes ."
    )
    before, after = plant.simulate().load, twin.simulate().load
    assert after["Lathe_1"] + after["Lathe_3"] == pytest.approx(before["Lathe_1"], abs=0.03)
    assert after["Lathe_3"] > 0.25
    assert "stands idle" in caplog.text


def test_a_hard_rule_about_a_machine_holds_for_its_copy():
    rule = HardRule("quiet", Is("machine", "saw"))
    shop = Shop("shop", (Machine("saw"), Machine("file")), hard_rules=(rule,))
    larger, (copy,) = changes.with_machines_like(shop, "saw", 1)
    assert Is("machine", copy) in leaves(larger.hard_rules[0].test)


def weekday_orders():
    """Two orders on each of the first five days of ten weeks."""
    days = [day for day in range(70) if day % 7 < 5]
    releases = [1440 * day + hour * 60 for day in days for hour in (9, 14)]
    orders = orders_of(Order(str(at), [("saw", 1 + at)], release=at) for at in releases)
    return Shop("shop", (Machine("saw"),), orders=orders, resample=True)


def to_come(shop, now, known=(), run=0):
    own = [Order(f"known {at}", [("saw", 1)], release=at) for at in (now, *known)]
    outlook = Outlook(history=past_of(shop, None, now).orders, length=1440 * 700)
    snapshot = replace(Snapshot.untouched(now, orders_of(own)), outlook=outlook)
    scenario = draw(starting_from(shop, snapshot), run=run)
    return scenario.orders.take(np.flatnonzero(~scenario.is_known))


def test_orders_to_come_keep_the_weeks_pattern_and_are_never_the_real_future():
    now = 1440 * 30 + 600
    orders = to_come(weekday_orders(), now)
    assert len(orders) == 1000
    assert {*(orders.release // 1440 % 7), *(orders.release % 1440)} == {0, 1, 2, 3, 4, 540, 840}
    assert orders.actual.max() - 1 <= now < orders.release.min()


def test_more_orders_and_known_orders_change_how_many_are_drawn():
    shop, now = weekday_orders(), 1440 * 70
    assert len(to_come(changes.with_pace(shop, 1.2, now), now)) == pytest.approx(1200, abs=40)
    assert len(to_come(changes.with_pace(shop, 0.5, now), now)) == pytest.approx(500, abs=50)
    assert len(to_come(shop, now, known=[now + 5, now + 9, now + 3000])) == 1000 - 3
