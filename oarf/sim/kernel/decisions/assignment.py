"""Which second resource the step gets that a machine has just chosen."""

from oarf.sim.kernel.candidates import offer_step
from oarf.sim.kernel.decisions import sequencing
from oarf.sim.kernel.hard_rules import allows
from oarf.sim.kernel.state import Candidate, State
from oarf.sim.kernel.stations import dequeue, is_free
from oarf.sim.kernel.work import start


def offer(s: State) -> bool:
    order = s.run.starting
    if order < 0:
        return False
    step = s.orders[order].step
    group = s.stations[s.steps[step].needs]
    for at in range(group.first_member, group.end_member):
        second, alternative = s.members[at], s.run.starting_alternative
        if is_free(s, second) and allows(s, order, s.run.starting_machine, alternative, second):
            offer_step(s, order, step, second, alternative)
    return True


def apply(s: State, c: Candidate) -> None:
    s.run.starting = -1
    dequeue(s, c.order)
    start(s, c.order, s.run.starting_machine, c.alternative, c.machine)


def postpone(s: State, until: float) -> None:
    """The order stays in its queue, and the machine will choose again."""
    s.run.starting = -1
    sequencing.postpone(s, until)
