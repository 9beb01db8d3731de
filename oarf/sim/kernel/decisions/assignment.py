"""Which second resource meets each need of the step that a machine has just chosen."""

from oarf.sim.kernel.candidates import offer_step
from oarf.sim.kernel.crews import can_serve, can_staff, take_hold
from oarf.sim.kernel.hard_rules import allows
from oarf.sim.kernel.state import Candidate, State


def offer(s: State) -> bool:
    """Offer those with which the step's other needs can still be met."""
    run, order = s.run, s.run.starting
    if run.next_need == run.end_need:
        return False
    need, alternative = s.needs[run.next_need], run.starting_alternative
    for at in range(s.stations[need.station].first_member, s.stations[need.station].end_member):
        second = s.members[at]
        if can_serve(s, need, second) and allows(
            s, order, run.starting_machine, alternative, second
        ):
            s.machines[second].taken += need.parts
            is_possible = can_staff(s, run.next_need + 1)
            s.machines[second].taken -= need.parts
            if is_possible:
                offer_step(s, order, s.orders[order].step, second, alternative)
    return run.count > 0


def apply(s: State, c: Candidate) -> None:
    take_hold(s, c.order, c.machine)
    s.run.next_need += 1
