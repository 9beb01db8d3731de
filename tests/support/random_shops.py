"""Random shops that mix every feature, and runs of the kernel on them."""

from dataclasses import replace
from functools import cache

import numpy as np

from oarf.ontologies.examples import EXAMPLES
from oarf.ontologies.loading import read
from oarf.reasoning.inference import infer
from oarf.shopfile.floor import read_shop
from oarf.sim.calendars import Calendar
from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.events import Cancellation, DueDateChange, Outage, Rush
from oarf.sim.scenario import draw
from oarf.sim.shop import (
    Alternative,
    Group,
    Machine,
    Product,
    Setup,
    Shop,
    Sink,
    Source,
    Step,
    Travel,
    Vehicle,
)
from oarf.sim.simulation import Simulation
from oarf.sim.textbook import textbook
from tests.support.small_shops import FLOW_TIME


@cache
def example(name, **changes):
    ontology = read(EXAMPLES[name])
    infer(ontology)
    return replace(read_shop(ontology), **changes)


def simulated(shop, policy="FIFO", seed=0, objective=FLOW_TIME):
    policy = textbook(policy) if isinstance(policy, str) else policy
    return Simulation(draw(shop, seed), objective, policy, log=True).run()


def mixed_shop(seed):
    rng = np.random.default_rng(seed)

    def maybe(value, otherwise=None, chance=0.3):
        return value if rng.random() < chance else otherwise

    def resource(name, **more):
        fails = rng.random() < 0.2
        return Machine(
            name,
            places=maybe(2, 1),
            calendar=maybe(Calendar("shifts", 24, ((0, 8), (9, 20)), ((30, 41),)), chance=0.2),
            time_between_failures=distribution("exponential(40)") if fails else None,
            time_to_repair=distribution("exponential(3)") if fails else None,
            **more,
        )

    def machine(name):
        return resource(
            name,
            area=str(rng.choice(["east", "west"])),
            buffer=maybe(int(rng.integers(0, 3))) if buffered else None,
            setups=maybe((Setup(1.5), Setup(0.5, "red", "blue"), Setup(0.25, "red", "red")), ()),
            set_up_for=maybe("blue", ""),
            preemptive=maybe(True, False, 0.2),
        )

    def step(position):
        if rng.random() < 0.12:
            return Step("cool", position, (Alternative("", takes),))
        names = rng.choice(["m0", "m1", "m2", "m3", "pair"], maybe(2, 1), replace=False)
        ways = tuple(
            Alternative(str(n), takes, actual_factor=maybe(distribution(1.25))) for n in names
        )
        return Step("cut", position, ways, needs=maybe("crew", ""))

    buffered, moves = rng.random(2) < 0.35
    takes = distribution(str(rng.choice(["integers(0, 4)", "uniform(0.5, 4)"])))
    events = [
        Cancellation("call", every=distribution("exponential(15)")),
        DueDateChange("sooner", distribution(-5), every=distribution(20)),
        Outage("cut", "m1", distribution(6), at=distribution(10)),
        Outage("fire", "m3", at=distribution("uniform(20, 60)")),
        Outage("leaves", "ann", at=distribution(33.5)),
        Rush("rush", "red", distribution(3), at=distribution(12)),
    ]
    return Shop(
        "mixed",
        tuple(machine(f"m{at}") for at in range(4)),
        groups=(
            Group("pair", ("m2", "m3"), maybe(False, True), maybe(2) if buffered else None),
            Group("crew", ("ann", "bob")),
        ),
        second_resources=(resource("ann"), resource("bob")),
        products=tuple(
            Product(
                name,
                tuple(map(step, range(1, 4))),
                due_factor=distribution(3),
                weight=distribution("choice(1, 3)"),
            )
            for name in ("red", "blue")
        ),
        sources=(
            Source(
                "sales",
                ("red", "blue"),
                distribution("exponential(3.5)"),
                area="east",
                cap=maybe(4),
            ),
        ),
        sinks=maybe((Sink("dock", "west"),), ()),
        travel=(Travel(0.75, "east", "west"), Travel(0.25)) if moves else (),
        vehicles=maybe((Vehicle("cart", "east", 0.1),), (), 0.5) if moves else (),
        events=tuple(event for event in events if rng.random() < 0.25),
        orders_per_run=30,
        horizon=maybe(90.0),
    )
