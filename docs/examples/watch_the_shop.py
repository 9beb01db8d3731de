"""Run the gear shop inside SimPy, watch it, and disturb it.

oarf init gears --example gear-shop
python watch_the_shop.py gears/shop.ttl
"""

import sys

import simpy

import oarf

DAY = 24 * 60

env = simpy.Environment()
shop = oarf.load(sys.argv[1]).simpy(env, seed=1, policy="WMOD")


def foreman():
    """Reports once a day."""
    for day in range(1, 4):
        yield env.timeout(DAY)
        orders, queue = shop.read("WorkInProgress"), shop.read("QueueLength", machine="hobber")
        print(f"day {day}: {orders:.0f} orders in the shop, {queue:.0f} at the hobber")


def customer():
    """Phones in a rush order, and waits for it."""
    yield env.timeout(1.5 * DAY)
    shop.add_order("phoned", "gear", weight=4, due=env.now + 240)
    placed = env.now
    yield shop.watch("finished", order="phoned").get()
    print(f"the rush order took {env.now - placed:.0f} minutes")


def maintenance():
    """Services the grinder after every 50 steps on it."""
    steps = shop.watch("step ended", machine="grinder")
    while True:
        for _ in range(50):
            yield steps.get()
        shop.break_down("grinder", lasts=20)


def manager():
    """Has a new worry on the third day."""
    yield env.timeout(2.5 * DAY)
    shop.add_belief("FlowTime", "negative", "High", applies_to="RushOrder", during="Breakdown")


for person in (foreman, customer, maintenance, manager):
    env.process(person())
print(f"objective: {env.run(shop.ended):.2f}")
