"""A small shop with everything that an export has to follow, and rules that read much of it."""

from dataclasses import replace

from oarf.sim.calendars import Calendar
from oarf.sim.classes import DefinedClass
from oarf.sim.distributions import parse_distribution as d
from oarf.sim.formulas import Read, parse
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.shop import Alternative, Group, Machine, Product, Setup, Shop, Source, Step

BOLD, QUOTE, SUM = "<b>x</b>", "a'; --", "=1+1"


def route(*steps):
    return tuple(
        Step(f"s{at}", 10 * at, tuple(Alternative(on, d(takes)) for on, takes in step.items()))
        for at, step in enumerate(steps, 1)
    )


def product(name, steps, tier):
    attributes = (("margin", d("uniform(1, 5)")), ("tier", tier))
    return Product(
        name,
        steps,
        weight=d("choice(1: 70%, 4: 30%)"),
        quantity=d("integers(1, 5)"),
        due_factor=d("uniform(1.5, 4)"),
        price=len(name),
        attributes=attributes,
    )


LONG, SHORT = "uniform(20, 70)", "uniform(5, 30)"
DAYS = Calendar("days", 1440, ((0, 600), (660, 1300)))
WORKS = Shop(
    "works",
    machines=(
        Machine("lathe1", label="Lathe 1"),
        Machine(SUM, time_between_failures=d("exponential(500)"), time_to_repair=d(LONG)),
        Machine(BOLD, setups=(Setup(4), Setup(9, "gear", QUOTE))),
        Machine("007", places=2, calendar=DAYS),
        Machine("7"),
    ),
    groups=(Group("turning", ("lathe1", SUM)), Group("finishing", (SUM, "7"))),
    products=(
        product("gear", route({"turning": LONG}, {BOLD: SHORT}, {"007": LONG}, {"7": SHORT}), SUM),
        product(QUOTE, route({BOLD: SHORT}, {"": SHORT}, {"lathe1": LONG, "7": SHORT}), "b"),
        product(
            "pin", route({"007": LONG}, {"finishing": LONG}, {BOLD: SHORT}, {"007": LONG}), "c"
        ),
    ),
    sources=(Source("sales", ("gear", QUOTE, "pin"), d("exponential(28)")),),
    orders_per_run=300,
)
SINGLES = replace(
    WORKS,
    machines=tuple(Machine(name) for name in "ABC"),
    groups=(),
    products=(product("gear", route(*({name: "uniform(5, 45)"} for name in "ABCA")), "a"),),
    sources=(Source("sales", ("gear",), d("exponential(56)")),),
)


def term(coefficient, about, transform="Identity", scale=30.0):
    return Term(coefficient, Input(about, transform, scale))


RUSH = DefinedClass("Rush", "order", parse(f"OrderWeight >= 4 or tier == {SUM!r}"))
JAM = DefinedClass(
    "Jam", "shop", parse("Work > 60 or MachinesDown >= 1", {"Work": Read("WorkQueued", BOLD)})
)
URGENT = Condition(
    (term(1, "Slack"), term(-0.8, "WorkRemaining"), term(-0.5, "WorkAlongRoute")), 0.3
)
TREE = Policy(
    "learned",
    (
        Rule(
            branches=(
                Branch(
                    (term(1, "Duration", "Log"), term(0.4, "SetupTimeNeeded", "PositivePart")),
                    -1.5,
                    (Membership(RUSH), Membership(JAM)),
                ),
                Branch(
                    (
                        term(1.1, "Duration", "Log"),
                        term(-0.9, "OrderWeight", "Log", 1),
                        term(-0.3, "Slack", "LogOnePlusNegative"),
                        term(0.6, "TimeUntilArrival"),
                    ),
                    -0.7,
                    (URGENT,),
                ),
                Branch(
                    (
                        term(0.7, "SlackAfterQueues", "LogOnePlus"),
                        term(0.5, "WorkAtNextMachine", "LogOnePlus"),
                        term(-0.2, "margin", scale=1),
                        term(0.1, "HeaviestLoadAhead"),
                        term(0.8, "TimeUntilArrival"),
                    )
                ),
            ),
            waits_up_to=15,
        ),
        Rule(textbook="ATC", parameters=(2, 1), machines=("7",)),
    ),
)
