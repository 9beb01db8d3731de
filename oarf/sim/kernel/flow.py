"""An order's way through the shop: from its source, between its steps, to its sink."""

import math

from oarf.sim.kernel import codes as k
from oarf.sim.kernel.costs import charge_order, earn, load_spec, open_account, order_value
from oarf.sim.kernel.lists import link
from oarf.sim.kernel.membership import classes_of, classify
from oarf.sim.kernel.state import State
from oarf.sim.kernel.stations import (
    add_load,
    enqueue,
    is_in,
    move_home,
    travel_time,
)
from oarf.sim.kernel.stock import free_slot, put_in_stock, take_slot
from oarf.sim.kernel.timers import set_order_timer
from oarf.sim.kernel.work import log_event, start, start_delay, stop, vacate


def join(s: State, order: int) -> None:
    """Record when an order joins a queue, and give it the ticket that breaks ties."""
    s.run.ticket += 1
    s.orders[order].joined = s.run.ticket
    s.orders[order].ready = s.run.now


def wait_in(s: State, order: int, head: int, status: int) -> None:
    s.orders[order].status = status
    join(s, order)
    link(s, head, order, 0, -1)
    s.run.may_move = True


def open_order(s: State, spec: int) -> int:
    """Give an order a slot, and count it as in the shop."""
    run, given = s.run, s.specs[spec]
    order = take_slot(s)
    load_spec(s, order, spec)
    o = s.orders[order]
    o.area = s.sources[given.source].area
    o.pieces = int(given.quantity + 0.5)
    o.ready = run.progress = run.now
    s.slot_of[spec] = order
    run.in_shop += 1
    run.weight_in_shop += o.weight
    s.products[o.product].in_process += o.pieces
    earn(s, -given.quantity * s.products[o.product].cost)
    if s.program.tracks_load:
        add_load(s, o.step, o.end_step, 1.0)
    open_account(s, order)
    if s.program.classes:
        o.classes = classes_of(s, order, False)
    log_event(s, k.RELEASED_ROW, order, -1)
    return order


def admit(s: State, spec: int) -> None:
    """Release an order into the shop."""
    run, machine = s.run, s.specs[spec].running_on
    fading = math.exp((run.last_arrival - run.now) / s.floor.arrival_memory)
    run.recent_arrivals = run.recent_arrivals * fading + 1
    run.last_arrival = run.now
    order = open_order(s, spec)
    if machine >= 0:
        enter_floor(s, order)
        s.machines[machine].family = -1
        start_in_process(s, order, machine, s.steps[s.orders[order].step].needs)
    elif s.floor.gated:
        wait_in(s, order, k.BACKLOG, k.AT_SOURCE)
    else:
        proceed(s, order)


def enter_floor(s: State, order: int) -> None:
    s.orders[order].on_floor = True
    s.sources[s.specs[s.orders[order].spec].source].on_floor += 1


def _with_room(s: State, station: int) -> int:
    """The first member of a station that has a free place, or else its first."""
    group = s.stations[station]
    for at in range(group.first_member, group.end_member):
        if s.machines[s.members[at]].busy < s.machines[s.members[at]].places:
            return s.members[at]
    return s.members[group.first_member]


def start_in_process(s: State, order: int, station: int, needs: int) -> None:
    """Take up a step that is past its setup, on a member of each of these stations."""
    step, machine = s.steps[s.orders[order].step], _with_room(s, station)
    alternative = step.first_alternative
    while not is_in(s, machine, s.station_of[alternative]):
        alternative += 1
    if step.family >= 0:
        s.machines[machine].family = -1
    join(s, order)
    start(s, order, machine, alternative, _with_room(s, needs) if needs >= 0 else -1)


def has_choice(s: State, step: int) -> bool:
    first = s.steps[step].first_alternative
    here = s.stations[s.station_of[first]]
    return s.steps[step].end_alternative - first > 1 or here.end_member - here.first_member > 1


def proceed(s: State, order: int) -> None:
    """Send an order that is ready towards its next step, or its sink."""
    o = s.orders[order]
    o.target = -1
    if o.step == o.end_step:
        depart(s, order, s.sinks[o.product * s.floor.areas + o.area])
        return
    step = s.steps[o.step]
    station = s.station_of[step.first_alternative]
    if station < 0:
        vacate(s, order)
        move_home(s, o, -1)
        start_delay(s, order)
        return
    if not (s.floor.buffered or s.floor.moves or has_choice(s, o.step)):
        vacate(s, order)
        o.home = station
        join(s, order)
        enqueue(s, order)
    else:
        wait_in(s, order, k.LEAVERS, k.LEAVING)


def depart(s: State, order: int, area: int) -> None:
    o = s.orders[order]
    vacate(s, order)
    o.destination = area
    stays = o.bound >= 0 and o.bound == o.home
    if area >= 0 and s.floor.vehicles and not stays:
        s.run.requests += 1
        wait_in(s, order, k.REQUESTS, k.CALLING)
    else:
        set_off(s, order, 0.0 if stays else travel_time(s, o.area, area))


def set_off(s: State, order: int, trip: float) -> None:
    o = s.orders[order]
    move_home(s, o, -1)
    o.status = k.MOVING
    if trip > 0:
        set_order_timer(s, order, s.run.now + trip)
    else:
        arrive(s, order)


def arrive(s: State, order: int) -> None:
    o = s.orders[order]
    if o.destination >= 0:
        o.area = o.destination
    if o.vehicle >= 0:
        s.vehicles[o.vehicle].order = -1
        s.vehicles[o.vehicle].area = o.area
        s.run.idle_vehicles += 1
        s.run.may_move = True
        o.vehicle = -1
    o.home = o.bound
    o.bound = -1
    if o.cancelled:
        move_home(s, o, -1)
        free_slot(s, order)
    elif o.step == o.end_step:
        _finish(s, order)
    elif o.target >= 0 and s.machines[o.target].lost:
        wait_in(s, order, k.LEAVERS, k.LEAVING)
    else:
        join(s, order)
        enqueue(s, order)


def end_step(s: State, order: int) -> None:
    o = s.orders[order]
    stop(s, order)
    log_event(s, k.DONE_ROW, order, o.machine)
    o.step += 1
    o.worked = 0.0
    o.begun = False
    o.row = -1
    proceed(s, order)


def close_account(s: State, order: int) -> None:
    o, run = s.orders[order], s.run
    if s.program.reclassifies:
        classify(s, order, True, run.now)
    charge_order(s, order, True)
    s.ended[o.spec] = run.now
    s.slot_of[o.spec] = -1
    run.in_shop -= 1
    run.last_refused = k.BACKLOG
    run.unfinished -= o.counted
    run.weight_in_shop -= o.weight
    s.products[o.product].in_process -= o.pieces
    if o.on_floor:
        s.sources[s.specs[o.spec].source].on_floor -= 1
        run.may_move = True


def _finish(s: State, order: int) -> None:
    o = s.orders[order]
    close_account(s, order)
    s.run.finished += 1
    s.run.finished_late += order_value(s, o, k.LATE_SHARE, True) != 0
    log_event(s, k.FINISHED_ROW, order, -1)
    if s.floor.to_stock and o.pieces > 0:
        put_in_stock(s, order)
    else:
        earn(s, s.specs[o.spec].quantity * s.products[o.product].price)
        free_slot(s, order)
