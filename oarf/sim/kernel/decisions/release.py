"""Which order leaves a source."""

from oarf.sim.kernel.candidates import offer_step, postpone_moves
from oarf.sim.kernel.codes import BACKLOG
from oarf.sim.kernel.flow import enter_floor, set_out
from oarf.sim.kernel.lists import unlink
from oarf.sim.kernel.state import Candidate, State
from oarf.sim.kernel.stations import has_room


def offer(s: State) -> bool:
    run = s.run
    if s.floor.vehicles and run.idle_vehicles <= run.requests:
        return False
    # Orders up to last_refused found no room, and none has been freed since. Looking at them again
    # for each arrival would take for ever once a deadlock has shut the floor.
    at, refused = s.entries[run.last_refused].next, True
    while at != BACKLOG:
        order = s.entries[at].order
        if _can_enter(s, order):
            refused = False
            if s.orders[order].postponed < run.now:
                offer_step(s, order, s.orders[order].step, -1, -1)
        elif refused:
            run.last_refused = at
        at = s.entries[at].next
    return run.count > 0


def apply(s: State, c: Candidate) -> None:
    unlink(s, c.order, 0)
    enter_floor(s, c.order)
    set_out(s, c.order)


postpone = postpone_moves


def _can_enter(s: State, order: int) -> bool:
    o = s.orders[order]
    source, step = s.sources[s.specs[o.spec].source], s.steps[o.step]
    if source.on_floor >= source.cap:
        return False
    if s.station_of[step.first_alternative] < 0:
        return True
    for alternative in range(step.first_alternative, step.end_alternative):
        station = s.stations[s.station_of[alternative]]
        for at in range(station.first_member, station.end_member):
            if not s.machines[s.members[at]].lost and has_room(s, o, s.members[at]):
                return True
    return False
