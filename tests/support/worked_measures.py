"""One run of three orders, with every measure worked by hand."""

from oarf.sim.calendars import Calendar
from oarf.sim.classes import DefinedClass
from oarf.sim.distributions import constant
from oarf.sim.events import Outage
from oarf.sim.formulas import parse
from oarf.sim.orders import Order
from oarf.sim.shop import Machine, Setup
from tests.support.schedules import shop_of

# lathe: a 0-4, setup 4-5, b 5-7, c 7-10.  mill: a 4-5, down 5-8, a 8-9.  The horizon is 20.
#      release  due  weight  margin  end  flow  waiting  lateness  share of its time left
#   a     0      7     1       2      9    9      3         2        −2/7
#   b     1     11     4       3      7    6      4        −4         4/10
#   c     2      6     2       5     10    8      5         4        −4/4
SHOP = shop_of(
    [
        Order("a", [("lathe", 4), ("mill", 2)], 0, 7, 1, product="red", attributes={"margin": 2}),
        Order("b", [("lathe", 2)], 1, 11, 4, product="blue", attributes={"margin": 3}),
        Order("c", [("lathe", 3)], 2, 6, 2, product="blue", attributes={"margin": 5}),
    ],
    [
        Machine("lathe", setups=(Setup(1),)),
        Machine("mill", calendar=Calendar("days", 24, ((0, 10),))),
    ],
    events=(Outage("jam", "mill", constant(3), at=constant(5)),),
    horizon=20,
)
TOTAL_AND_MAXIMUM = {  # and what a mean divides by
    "FlowTime": (23, 9, 3),
    "WaitingTime": (12, 5, 3),
    "Tardiness": (6, 4, 3),
    "Lateness": (2, 4, 3),
    "LateShare": (2, None, 3),
    "DueDate": (-2 / 7 + 0.4 - 1, None, 3),
    "Makespan": (10, 10, 1),
    "WorkingTime": (9 + 2, 9, 2),
    "Utilisation": (9 / 20 + 2 / 10, 9 / 20, 2),
    "SetupTime": (1, 1, 2),
    "WorkInProgress": (23, 3, 20),
    "Throughput": (3, None, 20),
}
HEAVY = DefinedClass("Heavy", "order", parse("OrderWeight >= 2"))
BLUE = DefinedClass("Blue", "order", parse("product == 'blue'"))
LAST_STEP = DefinedClass("LastStep", "order", parse("StepsRemaining == 1"))
BREAKDOWN = DefinedClass("Breakdown", "shop", parse("MachinesDown >= 1"))
CROWDED = DefinedClass("Crowded", "shop", parse("lathe.QueueLength >= 2"))
EARLY = DefinedClass("Early", "order", parse("Clock < DueDate"))
PATIENT = DefinedClass("Patient", "order", parse("WaitingTime > 2.5"))
