"""A foundry whose heavy castings draw ten times the power of its light ones, under a tariff."""

import numpy as np

from tests.support.beliefs import FLOOR, belief, own

FOUNDRY = (
    FLOOR.partition(":shop a")[0]
    + """
:shop a oarf:Shop ; oarf:timeUnit oarf:Hour ; oarf:ordersPerRun 400 .
:furnace a oarf:Machine . :grinder a oarf:Machine .
:melt a oarf:Step ; oarf:position 1 ; oarf:runsOn :furnace ; oarf:takes "uniform(0.5, 2.5)" .
:grind a oarf:Step ; oarf:position 2 ; oarf:runsOn :grinder ; oarf:takes "uniform(0.5, 2.5)" .
:heavy a oarf:Product ; oarf:hasStep :melt , :grind ; oarf:dueAfter 48 ; :power 100 .
:light a oarf:Product ; oarf:hasStep :melt , :grind ; oarf:dueAfter 48 ; :power 10 .
:sales a oarf:Source ; oarf:generates :heavy , :light ; oarf:timeBetweenOrders "exponential(1.7)" .
"""
    + own("Tariff", "table(TimeOfDay, 08:00, 0.30, 20:00, 0.10)")
    + own("EnergyCost", "power * IsWorking * Tariff")
    + belief(":EnergyCost", "oarf:statistic oarf:Total", name="energy")
    + belief("Tardiness", name="late", importance="Low")
)


def cheap_share(run):
    """The share of the work on heavy castings that lies between 20:00 and 08:00."""
    schedule = run.schedule()
    heavy = schedule.orders.attributes["power"][schedule.order] == 100
    start, end = schedule.start[heavy], schedule.end[heavy]

    def dear_hours_until(time):
        return 12 * (time // 24) + np.clip(time % 24 - 8, 0, 12)

    return 1 - (dear_hours_until(end) - dear_hours_until(start)).sum() / (end - start).sum()
