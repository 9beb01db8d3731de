"""A run that cannot go on says why, by name, in every host."""

from dataclasses import replace

import numpy as np
import pytest

from oarf.sim.calendars import Calendar
from oarf.sim.distributions import constant
from oarf.sim.errors import OarfError, StalledError
from oarf.sim.events import Cancellation, Outage
from oarf.sim.hosts.environments import ShopEnv
from oarf.sim.orders import Order, OrderStep
from oarf.sim.shop import Group, Machine, Travel, Vehicle
from tests.support.hosts import follow, in_simpy, scheduled
from tests.support.random_shops import simulated
from tests.support.schedules import shop_of
from tests.support.small_shops import FLOW_TIME

SWAP = [Order("a", [("lathe", 2), ("mill", 1)]), Order("b", [("mill", 2), ("lathe", 1)])]
DAYS = Calendar("days", 24, ((0, 8),))


def tight(**more):
    return [Machine("lathe", buffer=0, **more), Machine("mill", buffer=0)]


def stalls(shop, message):
    for run in (
        lambda: simulated(shop),
        lambda: in_simpy(shop)[0].run(),
        lambda: follow(ShopEnv(shop, FLOW_TIME)),
    ):
        with pytest.raises(StalledError, match=message):
            run()


@pytest.mark.parametrize(
    "shop",
    [
        shop_of(SWAP, tight()),
        shop_of(SWAP, tight(), horizon=100),
        shop_of(SWAP, tight(), vehicles=(Vehicle("cart"),), travel=(Travel(0.5),)),
        shop_of(SWAP, tight(), vehicles=(Vehicle("cart"),), travel=(Travel(0.5),), horizon=100),
        # Shifts and failures never run out, so the clock alone would go on for ever.
        shop_of(SWAP, tight(calendar=DAYS)),
        shop_of(SWAP, tight(time_between_failures=constant(9), time_to_repair=constant(1))),
    ],
    ids=["plain", "horizon", "vehicle", "vehicle and horizon", "shifts", "failures"],
)
def test_a_deadlock_names_its_orders_and_machines(shop):
    stalls(shop, "Deadlock .* a on lathe waits for room at mill; order b on mill .* at lathe")


@pytest.mark.parametrize("horizon", [None, 50])
def test_a_deadlock_through_the_buffer_of_a_group(horizon):
    # The saw is idle, but a and c fill its group.
    orders = [SWAP[0], Order("b", [("mill", 2), ("saw", 1)]), Order("c", [("lathe", 1)])]
    group = Group("cell", ("lathe", "saw"), buffer=0)
    machines = ["lathe", Machine("mill", buffer=0), "saw"]
    stalls(shop_of(orders, machines, groups=(group,), horizon=horizon), "b on mill .* at saw")


@pytest.mark.parametrize("more", [{"travel": (Travel(0),)}, {}])
def test_orders_that_could_swap_at_the_horizon_are_no_deadlock(more):
    machines = [Machine("lathe", buffer=1), Machine("mill", buffer=1)]
    assert len(scheduled(shop_of(SWAP, machines, horizon=2, **more))) == 2


def test_a_cancellation_still_to_come_ends_a_deadlock():
    shop = shop_of(SWAP, tight(), events=(Cancellation("call", at=constant(500), order="a"),))
    assert scheduled(shop)[-1] == ("b", "lathe", 500, 501)


@pytest.mark.parametrize("buffer", [None, 0])
def test_a_route_over_a_lost_machine(buffer):
    machines = [Machine("lathe", calendar=DAYS), Machine("mill", buffer=buffer)]
    shop = shop_of(SWAP[:1], machines, events=(Outage("fire", "mill", at=constant(1)),))
    stalls(shop, "step 2 of order a needs mill, which is lost")


def test_a_machine_and_an_operator_who_never_meet():
    ann = Machine("ann", calendar=Calendar("nights", 24, ((12, 20),)))
    orders = [Order("a", [OrderStep({"lathe": 1}, needs="ann")])]
    shop = shop_of(orders, [Machine("lathe", calendar=DAYS)], second_resources=(ann,))
    stalls(shop, "order a needs lathe together with ann, and they are never open")


def test_a_long_closure_is_no_stall():
    closed = Calendar("refit", 24, ((0, 8),), closed=((0, 24_000),))
    shop = shop_of([Order("a", [("lathe", 1)])], [Machine("lathe", calendar=closed)])
    assert scheduled(shop) == [("a", "lathe", 24_000, 24_001)]


def test_routes_that_cannot_be_travelled_are_refused():
    with pytest.raises(OarfError, match=r"Order 'a' names 'lath'.* Did you mean lathe"):
        shop_of([Order("a", [("lath", 1)])])
    machines = [Machine(name, area=name) for name in ("lathe", "mill", "saw")]
    with pytest.raises(OarfError, match=r"no travel time from lathe .* to saw"):
        simulated(shop_of(SWAP, machines, travel=(Travel(1, "lathe", "mill"),)))


def crowded_shop(seed):
    rng = np.random.default_rng(seed)
    names, buffers = ["m0", "m1", "m2", "cell"], rng.choice([None, 0, 0, 1], 4)
    return shop_of(
        [
            Order(f"o{n}", [(str(rng.choice(names)), rng.integers(1, 4)) for _ in range(4)])
            for n in range(8)
        ],
        [Machine(names[at], int(rng.choice([1, 1, 2])), buffer=buffers[at]) for at in range(3)],
        groups=(Group("cell", ("m1", "m2"), rng.random() < 0.5, buffers[3]),),
        vehicles=(Vehicle("cart", handling=0.5),) if rng.random() < 0.3 else (),
    )


def deadlock_in(shop):
    try:
        simulated(shop)
    except StalledError as error:
        assert str(error).startswith("Deadlock")
        return True
    return False


def test_a_deadlock_is_found_at_a_horizon_just_when_the_run_could_never_end():
    found = []
    for shop in map(crowded_shop, range(30)):
        found.append(deadlock_in(shop))
        assert deadlock_in(replace(shop, horizon=200)) == found[-1]
        assert found[-1] or not any(deadlock_in(replace(shop, horizon=at)) for at in (2, 5, 9))
    assert 5 < sum(found) < 25
