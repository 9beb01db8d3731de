"""Each feature, from Turtle to a run that is worked by hand.

Unless a case says otherwise, an order comes at 10 and another at 20, and each is cut for 5.
"""

# ruff: noqa: E501 (a case reads best on one line)

import numpy as np
import pytest

from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from oarf.sim.textbook import textbook
from tests.support.shop_files import SOURCE, shop_of

TWO_ORDERS = SOURCE + ":shop oarf:ordersPerRun 2 .\n"
TURN = ":pin oarf:hasStep :turn . :turn a oarf:Step ; oarf:position 20 ; oarf:runsOn :lathe "
PROFIT = Measure("Profit", "Total")


def run(text, rule="FIFO"):
    scenario, objective = draw(shop_of(text)), Objective((Cost(PROFIT),))
    return Simulation(scenario, objective, textbook(rule), log=True).run()


ENDS = {
    "plain": ("", [15, 25]),
    # The lathe works 15 to 45, then 45 to 75.
    "a second step": (f"{TURN}; oarf:takes 30 .", [45, 75]),
    "places": (f"{TURN}; oarf:takes 30 . :lathe oarf:places 2 .", [45, 55]),
    "a delay": (":pin oarf:hasStep [ a oarf:Delay ; oarf:position 20 ; oarf:takes 30 ] .", [45, 55]),
    # 5 + 4 × 2 = 13 each: 10 to 23, then 23 to 36.
    "time per piece": (":pin oarf:quantityMix 4 . :cut oarf:takesPerPiece 2 .", [23, 36]),
    "an actual factor": (":cut oarf:planned 1 ; oarf:actualFactor 3 .", [25, 40]),
    # 15 each; the second order finds the saw busy and takes the lathe.
    "alternatives": (":cut oarf:runsOn :lathe ; oarf:actualFactor 3 .", [25, 35]),
    # Only the first order changes the family.
    "a setup": (':saw oarf:setUpFor "old" ; oarf:hasSetup [ a oarf:Setup ; oarf:takes 3 ] .', [18, 25]),
    # Up until 12, down until 16, up until 28.
    "failures": (":saw oarf:timeBetweenFailures 12 ; oarf:timeToRepair 4 .", [19, 25]),
    # Open 0 to 12 of every 30: the first order does 2, then 3 from 30; the second follows.
    "a shift": (
        """:saw oarf:hasCalendar [ a oarf:Calendar ; oarf:period 30 ;
            oarf:hasShift [ a oarf:Shift ; oarf:from 0 ; oarf:until 12 ] ] .""",
        [33, 38],
    ),
    # Time 0 is a Friday's 23:48. The saw stops at midnight and is back after 3 days, at 4332.
    "a weekend and a holiday": (
        """:shop oarf:start "2027-01-08 23:48" ; oarf:hasCalendar :week .
        :week a oarf:Calendar ; oarf:holiday "2027-01-11" ; oarf:hasShift [ a oarf:Shift ;
            oarf:onDay oarf:MondayToFriday ; oarf:from "00:00" ; oarf:until "24:00" ] .""",
        [4335, 4340],
    ),
    "a closure": (":saw oarf:hasClosure [ a oarf:Closure ; oarf:from 0 ; oarf:until 40 ] .", [45, 50]),
    # Ann turns 15 to 45, so the second order is cut 45 to 50 and turned 50 to 80.
    "a second resource": (
        f"""{TURN}; oarf:takes 30 ; oarf:needs :ann . :cut oarf:needs :ann .
        :ann a oarf:SecondResource .""",
        [45, 80],
    ),
    # The second order is released only at 45.
    "a cap": (f"{TURN}; oarf:takes 30 . :sales oarf:cap 1 .", [45, 80]),
    "orders at once": (":sales oarf:ordersAtOnce 2 .", [15, 20]),
    # 2 from the source to the saw and 2 back to the sink.
    "travel": (
        """:yard a oarf:WorkArea . :hall a oarf:WorkArea . :saw oarf:inArea :hall . :lathe oarf:inArea :hall .
        :sales oarf:inArea :yard . :dock a oarf:Sink ; oarf:inArea :yard .
        :way a oarf:Travel ; oarf:origin :yard ; oarf:destination :hall ; oarf:takes 2 .""",
        [19, 29],
    ),
    # Two pick-ups of 1 for each order.
    "a vehicle": (":cart a oarf:Vehicle ; oarf:handling 1 . :dock a oarf:Sink .", [17, 27]),
    "an outage": (":e a oarf:Outage ; oarf:at 12 ; oarf:hits :saw ; oarf:lasts 20 .", [35, 40]),
    "a rush": (":e a oarf:Rush ; oarf:at 11 ; oarf:forProduct :pin .", [15, 20, 25]),
    # Twice as fast from 0, the orders come at 5 and 10.
    "a surge": (":e a oarf:Surge ; oarf:at 0 ; oarf:lasts 99 ; oarf:factor 2 .", [10, 15]),
    "a cancellation": (':e a oarf:Cancellation ; oarf:at 12 ; oarf:hitsOrder "1" .', [12, 25]),
}  # fmt: skip


@pytest.mark.parametrize("feature", ENDS)
def test_when_the_orders_end(feature):
    text, ends = ENDS[feature]

    assert list(run(TWO_ORDERS + text).schedule().ended) == ends


def test_a_full_buffer_blocks_the_machine_before_it():
    # The second order is cut by 25 but stays on the saw until the lathe is free at 45.
    text = f"{SOURCE}{TURN}; oarf:takes 30 . :lathe oarf:buffer 0 . :shop oarf:ordersPerRun 3 ."

    schedule = run(text).schedule()

    assert list(schedule.start[schedule.order == 2]) == [45, 75]


def test_a_short_order_interrupts_a_long_one():
    # The pin has 4 of its 5 to go at 11, when an order of 1 comes.
    text = f"""{TWO_ORDERS} :saw oarf:preemptive true .
        :chip a oarf:Product ; oarf:hasStep :nick .
        :nick a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes 1 .
        :e a oarf:Rush ; oarf:at 11 ; oarf:forProduct :chip ."""

    assert list(run(text, "SPT").schedule().ended) == [16, 12, 25]


def test_due_dates_and_weights_and_their_changes():
    # Due 2 × 5 + 7 after release: at 27, and at 37 less 6.
    text = f"""{TWO_ORDERS} :pin oarf:dueFactor 2 ; oarf:dueAfter 7 ; oarf:weightMix 3 .
        :e a oarf:DueDateChange ; oarf:at 21 ; oarf:hitsOrder "2" ; oarf:movesBy -6 .
        :f a oarf:PriorityChange ; oarf:at 11 ; oarf:hitsOrder "1" ; oarf:weightMix 9 ."""

    schedule = run(text).schedule()

    assert (list(schedule.due), list(schedule.weight)) == ([27, 31], [9, 3])


def test_a_random_route_visits_different_machines():
    text = """:shop oarf:horizon 205 .
        :job a oarf:Product ; oarf:randomSteps 2 ; oarf:takes 1 .
        :sales a oarf:Source ; oarf:generates :job ; oarf:timeBetweenOrders 10 ."""

    schedule = run(text).schedule()

    assert set(map(tuple, np.reshape(schedule.machine, (20, 2)))) == {(0, 1), (1, 0)}


def test_stock_sells_at_its_markdown():
    # The 4 pieces in stock sell at half of 3. With a level of 0 nothing is made.
    text = """:shop oarf:horizon 100 .
        :counter a oarf:Market ; oarf:customers 5 ; oarf:decideEvery 10 .
        [] a oarf:Demand ; oarf:forProduct :pin ; oarf:pieces 9 .
        :pin oarf:price 3 ; oarf:cost 1 ; oarf:initialStock 4 ;
            oarf:hasMarkdown [ a oarf:Markdown ; oarf:fromAge 0 ; oarf:priceShare 0.5 ] ."""

    assert run(text, "StockThreshold(0)").value(PROFIT) == 6
