"""An order's way through the shop: from its source, between its steps, to its sink."""

import math

from oarf.sim.kernel import State, kernel
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.costs import earn, load_plan, open_account, order_value, settle_order
from oarf.sim.kernel.lists import link, unlink
from oarf.sim.kernel.stations import (
    book_load,
    enqueue,
    hold,
    is_in,
    move_home,
    travel_time,
)
from oarf.sim.kernel.stock import free_slot, shelve, take_slot
from oarf.sim.kernel.timers import set_order_timer
from oarf.sim.kernel.work import narrate, start, start_delay, stop, vacate


@kernel
def join(s: State, order: int) -> None:
    """Stamp an order as the newest in whatever line it enters."""
    s.run.ticket += 1
    s.orders[order].joined = s.run.ticket
    s.orders[order].ready = s.run.now


@kernel
def wait_in(s: State, order: int, head: int, status: int) -> None:
    s.orders[order].status = status
    join(s, order)
    link(s, head, order, 0, -1)
    s.run.stirred = True


@kernel
def admit(s: State, plan: int) -> None:
    """Release an order into the shop."""
    run, given = s.run, s.plans[plan]
    order = take_slot(s)
    load_plan(s, order, plan)
    o = s.orders[order]
    o.served = 0.0
    o.machine = o.second = o.target = o.bound = o.vehicle = o.row = -1
    o.entries = 0
    o.begun = o.paused = o.occupies = o.on_floor = o.cancelled = False
    o.area = s.sources[given.source].area
    o.pieces = int(given.quantity + 0.5)
    o.ready = run.progress = run.now
    s.slot_of[plan] = order
    run.in_shop += 1
    run.weight_in_shop += o.weight
    fading = math.exp((run.last_arrival - run.now) / s.floor.arrival_memory)
    run.recent_arrivals = run.recent_arrivals * fading + 1
    run.last_arrival = run.now
    s.products[o.product].in_process += o.pieces
    earn(s, -given.quantity * s.products[o.product].cost)
    if s.program.tracks_load:
        book_load(s, o.step, o.end_step, 1.0)
    open_account(s, order)
    narrate(s, k.RELEASED_ROW, order, -1)
    if given.running_on >= 0:
        _start_in_process(s, order, given.running_on)
    elif s.floor.gated:
        wait_in(s, order, k.BACKLOG, k.AT_SOURCE)
    else:
        proceed(s, order)


@kernel
def enter_floor(s: State, order: int) -> None:
    s.orders[order].on_floor = True
    s.sources[s.plans[s.orders[order].plan].source].on_floor += 1


@kernel
def _start_in_process(s: State, order: int, machine: int) -> None:
    step = s.steps[s.orders[order].step]
    alternative, second = step.first_alternative, -1
    while not is_in(s, machine, s.station_of[alternative]):
        alternative += 1
    if step.needs >= 0:
        group = s.stations[step.needs]
        second = s.members[group.first_member]
        for at in range(group.first_member, group.end_member):
            if s.machines[s.members[at]].busy < s.machines[s.members[at]].places:
                second = s.members[at]
                break
    s.machines[machine].family = -1
    enter_floor(s, order)
    join(s, order)
    start(s, order, machine, alternative, second)


@kernel
def has_choice(s: State, step: int) -> bool:
    first = s.steps[step].first_alternative
    here = s.stations[s.station_of[first]]
    return s.steps[step].end_alternative - first > 1 or here.end_member - here.first_member > 1


@kernel
def has_common_queue(s: State, step: int) -> bool:
    first, end = s.steps[step].first_alternative, s.steps[step].end_alternative
    if end - first == 1:
        return s.stations[s.station_of[first]].shares
    for alternative in range(first, end):
        station = s.stations[s.station_of[alternative]]
        if not station.shares or station.capacity >= 0 or station.in_buffer:
            return False
    return not s.floor.moves


@kernel
def proceed(s: State, order: int) -> None:
    """Send an order that is ready towards its next step, or its sink."""
    o = s.orders[order]
    o.target = -1
    if o.step == o.end_step:
        _depart(s, order, s.sinks[o.product * s.floor.areas + o.area])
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


@kernel
def route(s: State, order: int, machine: int, alternative: int) -> None:
    """Send an order to a machine's own queue, or with machine −1 to the common queue."""
    o = s.orders[order]
    unlink(s, order, 0)
    o.target = machine
    o.alternative = alternative
    o.bound = machine if machine >= 0 else s.station_of[s.steps[o.step].first_alternative]
    hold(s, o.bound, 1)
    _depart(s, order, s.stations[o.bound].area)


@kernel
def _depart(s: State, order: int, area: int) -> None:
    o = s.orders[order]
    vacate(s, order)
    o.destination = area
    stays = o.bound >= 0 and o.bound == o.home
    if area >= 0 and s.floor.vehicles and not stays:
        s.run.requests += 1
        wait_in(s, order, k.REQUESTS, k.CALLING)
    else:
        set_off(s, order, 0.0 if stays else travel_time(s, o.area, area))


@kernel
def fetch(s: State, order: int, vehicle: int, empty_run: float) -> None:
    o = s.orders[order]
    unlink(s, order, 0)
    s.run.requests -= 1
    s.run.idle_vehicles -= 1
    s.vehicles[vehicle].order = order
    o.vehicle = vehicle
    o.status = k.FETCHED
    set_order_timer(s, order, s.run.now + empty_run + s.vehicles[vehicle].handling)


@kernel
def set_off(s: State, order: int, trip: float) -> None:
    o = s.orders[order]
    move_home(s, o, -1)
    o.status = k.MOVING
    if trip > 0:
        set_order_timer(s, order, s.run.now + trip)
    else:
        arrive(s, order)


@kernel
def arrive(s: State, order: int) -> None:
    o = s.orders[order]
    if o.destination >= 0:
        o.area = o.destination
    if o.vehicle >= 0:
        s.vehicles[o.vehicle].order = -1
        s.vehicles[o.vehicle].area = o.area
        s.run.idle_vehicles += 1
        s.run.stirred = True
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


@kernel
def end_step(s: State, order: int) -> None:
    o = s.orders[order]
    stop(s, order)
    narrate(s, k.DONE_ROW, order, o.machine)
    o.step += 1
    o.worked = 0.0
    o.begun = False
    o.row = -1
    proceed(s, order)


@kernel
def close_account(s: State, order: int) -> None:
    o, run = s.orders[order], s.run
    settle_order(s, order, True)
    s.ended[o.plan] = run.now
    s.slot_of[o.plan] = -1
    run.in_shop -= 1
    run.barred = k.BACKLOG
    run.unfinished -= o.counted
    run.weight_in_shop -= o.weight
    s.products[o.product].in_process -= o.pieces
    if o.on_floor:
        s.sources[s.plans[o.plan].source].on_floor -= 1
        run.stirred = True


@kernel
def _finish(s: State, order: int) -> None:
    o = s.orders[order]
    close_account(s, order)
    s.run.finished += 1
    s.run.finished_late += order_value(s, o, k.LATE_SHARE, True) != 0
    narrate(s, k.FINISHED_ROW, order, -1)
    if s.floor.to_stock and o.pieces > 0:
        shelve(s, order)
    else:
        earn(s, s.plans[o.plan].quantity * s.products[o.product].price)
        free_slot(s, order)
