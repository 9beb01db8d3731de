"""Small shops, built in Python, and the two commonest objectives."""

from oarf.sim.distributions import constant
from oarf.sim.distributions import parse_distribution as distribution
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.orders import Order
from oarf.sim.shop import (
    Alternative,
    Machine,
    Product,
    Shop,
    Sink,
    Source,
    Step,
    Travel,
)
from tests.support.schedules import shop_of

FLOW_TIME = Objective((Cost(Measure("FlowTime")),))
WEIGHTED_TARDINESS = Objective((Cost(Measure("Tardiness", weighted_by="OrderWeight")),))


def job_shop(orders=400, gap=41):
    job = Product(
        "job",
        random_steps=distribution("integers(2, 5)"),
        random_step=Alternative("", distribution("integers(1, 99)")),
        weight=distribution("choice(1: 20%, 2: 60%, 4: 20%)"),
        due_factor=distribution(3),
    )
    return Shop(
        "jobs",
        tuple(Machine(f"M{at}") for at in range(5)),
        products=(job,),
        sources=(Source("sales", ("job",), distribution(f"exponential({gap})")),),
        orders_per_run=orders,
    )


def one_machine(takes="uniform(1, 15)", gap=10, orders=300, planned=None, **machine):
    step = Step("cut", 1, (Alternative("saw", distribution(takes), planned=planned),))
    return Shop(
        "saw",
        (Machine("saw", **machine),),
        products=(
            Product(
                "plank", (step,), weight=distribution("integers(1, 5)"), due_factor=distribution(4)
            ),
        ),
        sources=(Source("sales", ("plank",), distribution(f"exponential({gap})")),),
        orders_per_run=orders,
    )


def on_lathe(*durations, **more):
    return [Order("abcdef"[at], [("lathe", time)], **more) for at, time in enumerate(durations)]


def product(takes, name="gear", **more):
    step = Step("cut", 1, (Alternative("lathe", constant(takes)),))
    return Product(name, (step,), **more)


def spread_out(orders, **more):
    return shop_of(
        orders,
        [Machine("lathe", area="west"), Machine("mill", area="east")],
        sources=(Source("gate", area="west"),),
        sinks=(Sink("dock", "west"),),
        travel=(Travel(2, "west", "east"), Travel(3, "east", "west")),
        **more,
    )
