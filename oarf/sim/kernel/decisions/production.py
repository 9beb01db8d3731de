"""What to produce, at each tick of a shop that makes to stock."""

from oarf.sim.kernel.candidates import add_candidate
from oarf.sim.kernel.codes import TICK
from oarf.sim.kernel.flow import admit
from oarf.sim.kernel.hard_rules import withhold_products
from oarf.sim.kernel.state import Candidate, State
from oarf.sim.kernel.timers import set_timer


def offer(s: State) -> bool:
    """Making nothing comes first, so that it wins a tie."""
    if not s.run.producing:
        return False
    for number in range(s.floor.products + 1):
        product = (number + s.floor.products) % (s.floor.products + 1)
        if number == 0 or s.products[product].offer >= 0:
            c = add_candidate(s)
            c.order = c.step = c.machine = c.alternative = -1
            c.product = product
            c.special = number == 0
            c.joined = 0
            c.duration = 0.0
    if s.program.hard_rules:
        withhold_products(s)
    return True


def apply(s: State, c: Candidate) -> None:
    tick = s.run.next_tick
    postpone(s, 0.0)
    if not c.special:
        admit(s, s.scenario.arrivals + s.products[c.product].offer * s.floor.ticks + tick)


def postpone(s: State, until: float) -> None:
    """Orders are drawn for the ticks alone, so the decision waits for the next one."""
    run = s.run
    run.producing = False
    run.next_tick += 1
    if run.next_tick < s.floor.ticks:
        set_timer(s, TICK, run.next_tick * s.floor.decide_every)
