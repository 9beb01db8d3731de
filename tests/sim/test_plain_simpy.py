"""A line with setups, failures and blocking, modelled again with SimPy's own resources."""

import itertools

import numpy as np
import pytest
import simpy

from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.shop import Alternative, Machine, Product, Setup, Shop, Source, Step
from tests.support.random_shops import simulated

BUFFERS = {"saw": None, "lathe": 1, "grinder": 0}
SETUPS = {("red", "blue"): 0.7, ("blue", "red"): 0.2}
ROUTE = tuple(
    Step(name, at, (Alternative(name, distribution("uniform(0.2, 1.8)")),))
    for at, name in enumerate(BUFFERS)
)
LINE = Shop(
    "line",
    tuple(
        Machine(
            name,
            buffer=buffer,
            setups=tuple(Setup(takes, *pair) for pair, takes in SETUPS.items()),
            time_between_failures=distribution("exponential(25)"),
            time_to_repair=distribution("uniform(1, 4)"),
        )
        for name, buffer in BUFFERS.items()
    ),
    products=(Product("red", ROUTE), Product("blue", ROUTE)),
    sources=(Source("sales", ("red", "blue"), distribution("exponential(2.1)")),),
    orders_per_run=600,
)


class PlainMachine:
    def __init__(self, env, buffer, ups_and_downs):
        self.env, self.family = env, None
        self.place = simpy.Resource(env)
        self.room = simpy.Resource(env, 10**9 if buffer is None else buffer + 1)
        self.fails, self.mended = env.event(), None
        env.process(self.fail(ups_and_downs))

    def fail(self, ups_and_downs):
        for up, down in itertools.cycle(ups_and_downs.reshape(-1, 2)):
            yield self.env.timeout(up)
            self.mended = self.env.timeout(down)
            self.fails.succeed()
            self.fails = self.env.event()
            yield self.mended
            self.mended = None

    def work(self, family, duration):
        left = SETUPS.get((self.family, family), 0) + duration
        self.family = family
        while True:
            if self.mended:
                yield self.mended
            since, done = self.env.now, self.env.timeout(left)
            if done in (yield done | self.fails):
                return
            left -= self.env.now - since


def plain_ends(scenario):
    """When each order ends, given the same arrivals, durations and failures."""
    env, orders = simpy.Environment(), scenario.orders
    line = [
        PlainMachine(env, *each) for each in zip(BUFFERS.values(), scenario.failures, strict=True)
    ]

    def order(at):
        yield env.timeout(orders.release[at])
        held = []
        for machine, duration in zip(line, orders.actual[3 * at :], strict=False):
            yield (room := machine.room.request())
            for request in held:  # blocked until now
                request.resource.release(request)
            yield (place := machine.place.request())
            yield from machine.work(orders.word(orders.product[at]), duration)
            held = [room, place]
        for request in held:
            request.resource.release(request)
        return env.now

    processes = [env.process(order(at)) for at in range(len(orders))]
    env.run(env.all_of(processes))
    return np.array([process.value for process in processes])


@pytest.mark.parametrize("seed", range(3))
def test_every_order_ends_when_it_does_in_plain_simpy(seed):
    run = simulated(LINE, "FIFO", seed)
    schedule, expected, counted = run.schedule(), plain_ends(run.scenario), run.scenario.counted
    np.testing.assert_allclose(schedule.ended[schedule.counted], expected[counted], rtol=1e-12)
    assert run.cost() == pytest.approx((expected - run.scenario.orders.release)[counted].mean())
    assert schedule.is_setup.sum() > 500
    assert len(schedule.downtime) > 100
