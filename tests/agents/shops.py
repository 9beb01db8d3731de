from oarf.sim.distributions import parse_distribution as recipe
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.shop import Alternative, Machine, Product, Shop, Source, Step

FLOW_TIME = Objective((Cost(Measure("FlowTime")),))
WEIGHTED_TARDINESS = Objective((Cost(Measure("Tardiness", weighted_by="OrderWeight")),))


def job_shop(orders=400, gap=41):
    job = Product(
        "job",
        random_steps=recipe("integers(2, 5)"),
        random_step=Alternative("", recipe("integers(1, 99)")),
        weight=recipe("choice(1: 20%, 2: 60%, 4: 20%)"),
        due_factor=recipe(3),
    )
    return Shop(
        "jobs",
        tuple(Machine(f"M{at}") for at in range(5)),
        products=(job,),
        sources=(Source("sales", ("job",), recipe(f"exponential({gap})")),),
        orders_per_run=orders,
    )


def one_machine(takes="uniform(1, 15)", gap=10, orders=300, **machine):
    step = Step("cut", 1, (Alternative("saw", recipe(takes)),))
    return Shop(
        "saw",
        (Machine("saw", **machine),),
        products=(
            Product("plank", (step,), weight=recipe("integers(1, 5)"), due_factor=recipe(4)),
        ),
        sources=(Source("sales", ("plank",), recipe(f"exponential({gap})")),),
        orders_per_run=orders,
    )
