"""Runs the shop: every event of an instant, then every decision, then on to the next instant."""

import math

from oarf.sim.kernel import State, kernel
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.candidates import next_decision
from oarf.sim.kernel.costs import open_terms, rebase, review, settle
from oarf.sim.kernel.flow import (
    admit,
    arrive,
    end_step,
    enter_floor,
    fetch,
    proceed,
    route,
    set_off,
)
from oarf.sim.kernel.incidents import (
    change_shift,
    fail_or_mend,
    play_script,
    set_next_edge,
    set_next_failure,
)
from oarf.sim.kernel.lists import alert, drop_alert, unlink
from oarf.sim.kernel.scoring import choose, match_patterns, observe
from oarf.sim.kernel.stations import dequeue, travel_time
from oarf.sim.kernel.stock import serve_customer, take_pieces
from oarf.sim.kernel.timers import (
    clear_order_timer,
    clear_timer,
    machine_timer,
    next_timer,
    set_timer,
)
from oarf.sim.kernel.work import carry_on, halt, start
from oarf.sim.properties.primitive import ARRIVALS_REMEMBERED


@kernel
def _reset_floor(s: State) -> None:
    floor = s.floor
    for at in range(floor.first_entry):
        s.entries[at].next = s.entries[at].previous = at
    for at in range(floor.first_order_timer):
        s.heap_at[at] = -1
    for at in range(floor.stations):
        here = s.stations[at]
        here.queued = here.running = here.ends = here.load = 0.0
        here.count = here.involved = here.held = 0
    for at in range(floor.all_machines):
        m = s.machines[at]
        m.since = m.worked = m.set_up = m.worked_in_window = m.setup_in_window = 0.0
        m.busy = m.working = m.setting = m.down = m.shut = m.edge = m.failure = 0
        m.failed = m.lost = m.is_dirty = m.challenged = False
        m.family = m.first_family
        m.off_shift = m.end_edge > m.first_edge
        m.next_edge = math.inf
        if m.off_shift:
            set_next_edge(s, at)
        if s.first_failure[at + 1] > s.first_failure[at]:
            set_next_failure(s, at)
    for at in range(floor.vehicles):
        s.vehicles[at].area = s.vehicles[at].home
        s.vehicles[at].order = -1
    for at in range(floor.products + 1):
        s.products[at].stock = s.products[at].in_process = 0
    for at in range(len(s.sources)):
        s.sources[at].on_floor = 0


@kernel
def _reset(s: State) -> None:
    run, world = s.run, s.world
    run.now = run.progress = run.last_arrival = run.weight_in_shop = run.profit = 0.0
    run.profit_in_window = run.stock_time = run.stock_since = run.lost_sales = 0.0
    run.overstock = run.matches = run.highest_load = run.work_to_start = 0.0
    run.steps_to_start = 0
    run.recent_arrivals = ARRIVALS_REMEMBERED
    run.ticket = run.started = run.situations = 0
    run.timers = run.moving = run.next_arrival = run.next_scripted = run.next_sale = 0
    run.next_tick = run.slots_used = run.in_shop = run.peak = run.finished = run.finished_late = 0
    run.stock = run.machines_down = run.machines_lost = run.challenges = run.requests = run.rows = 0
    run.free_slot = run.dirty_head = run.starting = -1
    run.stirred = run.producing = run.reviewed = run.rebase = run.rescripted = run.hole = False
    run.barred = k.BACKLOG
    run.unfinished = world.counted
    run.idle_vehicles = s.floor.vehicles
    # Spread out small seeds, whose first draws would otherwise be alike.
    seed = (world.seed + int(s.numbers[k.NOISE_SEED])) % 2147483647
    run.random = (seed * seed % 2147483647 * 1103515245 + seed * 48271 + 12345) % 2147483646 + 1
    for plan in range(world.plans):
        s.slot_of[plan] = -1
        s.ended[plan] = math.nan
    for kind in range(len(s.choices)):
        s.choices[kind] = 0
    _reset_floor(s)
    open_terms(s)
    if world.scripted:
        set_timer(s, k.SCRIPT, s.script[0].time)
    if world.arrivals:
        set_timer(s, k.ARRIVAL, max(s.plans[0].release, 0.0))
    if world.sales:
        set_timer(s, k.SALE, s.sales[0].time)
    if s.floor.to_stock:
        set_timer(s, k.TICK, 0.0)


@kernel
def _ring_order(s: State, order: int) -> None:
    o = s.orders[order]
    if o.status == k.WORKING or o.status == k.DELAYED:
        end_step(s, order)
    elif o.status == k.SETTING:
        halt(s, order)
        o.setup_left = 0.0
        carry_on(s, order)
    elif o.status == k.STOCKED:
        take_pieces(s, order, o.pieces)
    else:
        clear_order_timer(s, order)
        if o.status == k.FETCHED:
            set_off(s, order, travel_time(s, o.area, o.destination))
        else:
            arrive(s, order)


@kernel
def _ring(s: State, timer: int) -> None:
    run = s.run
    if timer >= s.floor.first_order_timer:
        _ring_order(s, timer - s.floor.first_order_timer)
        return
    clear_timer(s, timer)
    if timer == k.ARRIVAL:
        run.next_arrival += 1
        if run.next_arrival < s.world.arrivals:
            set_timer(s, k.ARRIVAL, max(s.plans[run.next_arrival].release, run.now))
        admit(s, run.next_arrival - 1)
    elif timer == k.SCRIPT:
        play_script(s)
    elif timer == k.SALE:
        serve_customer(s)
    elif timer == k.TICK:
        run.producing = True
    else:
        machine, kind = divmod(timer - k.SHOP_TIMERS, k.MACHINE_TIMERS)
        if kind == k.SHIFT:
            change_shift(s, machine)
        elif kind == k.FAILURE:
            fail_or_mend(s, machine)
        else:
            alert(s, machine)


@kernel
def _produce(s: State, product: int, nothing: bool) -> None:
    run = s.run
    run.producing = False
    run.next_tick += 1
    if run.next_tick < s.floor.ticks:
        set_timer(s, k.TICK, run.next_tick * s.floor.decide_every)
    if not nothing:
        admit(s, s.world.arrivals + s.products[product].offer * s.floor.ticks + run.next_tick - 1)


@kernel
def _apply(s: State, row: int) -> None:
    run, c = s.run, s.candidates[row]
    kind, order = run.decision, c.order
    if kind == k.SEQUENCING:
        if s.program.patterns and run.count > 1:
            match_patterns(s, row)
        if c.wait > 0:
            drop_alert(s)
            set_timer(s, machine_timer(c.machine, k.WAKE), s.orders[order].expected)
        elif s.steps[c.step].needs >= 0:
            run.starting = order
            run.starting_machine = c.machine
            run.starting_alternative = c.alternative
        else:
            dequeue(s, order)
            start(s, order, c.machine, c.alternative, -1)
    elif kind == k.ASSIGNMENT:
        run.starting = -1
        dequeue(s, order)
        start(s, order, run.starting_machine, c.alternative, c.machine)
    elif kind == k.ROUTING:
        route(s, order, -1 if c.special else c.machine, c.alternative)
    elif kind == k.RELEASE:
        unlink(s, order, 0)
        enter_floor(s, order)
        proceed(s, order)
    elif kind == k.TRANSPORT:
        fetch(s, order, c.vehicle, c.wait)
    else:
        _produce(s, c.product, c.special)


@kernel
def _is_stalled(s: State) -> bool:
    """Nothing has moved for longer than any closure or repair can explain."""
    run, world = s.run, s.world
    quiet = run.now - max(run.progress, world.last_scripted)
    return run.moving == 0 and run.next_arrival == world.arrivals and quiet > world.patience


@kernel
def _ask(s: State) -> None:
    for row in range(s.run.count):
        s.candidates[row].score = s.values[row]
    observe(s, s.rules[s.rules[s.run.rule].seen_as])


@kernel
def _run_until(s: State, until: float, answered: bool) -> int:
    run, program = s.run, s.program
    while True:
        if answered:
            _apply(s, run.choice)
            answered = run.reviewed = False
        if (run.free_slot < 0 and run.slots_used == program.slots) or run.rows > program.most_rows:
            return k.FULL
        timer = next_timer(s)
        if run.due <= run.now and run.starting < 0:
            _ring(s, timer)
            run.reviewed = False
            continue
        over = run.now >= s.floor.horizon or (run.unfinished == 0 and s.floor.horizon == math.inf)
        run.decision = -1 if over else next_decision(s)
        if run.overflowed:
            run.overflowed = False
            return k.FULL
        if run.decision >= 0:
            answered = True
            run.choice = 0
            if run.count > 1:
                s.choices[run.decision] += 1
                run.choice = choose(s)
                if s.rules[run.rule].asks:
                    _ask(s)
                    return k.DECISION
            continue
        if program.reviews and not run.reviewed:
            review(s)
            run.reviewed = True
        run.peak = max(run.peak, run.in_shop)
        if over:
            return k.DONE
        if run.in_shop > program.most_in_shop:
            return k.DROPPED
        due = min(run.due, s.floor.horizon)
        if due > until:
            run.now = max(run.now, until)
            return k.PAUSED
        if due == math.inf or _is_stalled(s):
            return k.STALLED
        run.now = due


@kernel
def advance(s: State, until: float) -> int:
    """Run until the time ``until``, a decision that is asked of the caller, or the end.

    After ``DECISION``, the next call applies ``run.choice``, which holds the rule's own choice
    unless the caller changes it. After ``FULL``, the caller makes room and calls again.
    With ``until`` in the past, nothing happens, but the terms are brought up to now.
    """
    run = s.run
    if run.status == k.FRESH:
        _reset(s)
        run.status = k.PAUSED
    if run.rebase:
        rebase(s)
    if run.rescripted:
        run.rescripted = False
        set_timer(s, k.SCRIPT, max(run.now, s.script[run.next_scripted].time))
    if until >= run.now:
        run.status = _run_until(s, until, run.status == k.DECISION)
    next_timer(s)
    settle(s)
    return run.status


@kernel
def record_result(s: State) -> None:
    run, terms = s.run, s.program.terms
    first = run.batch_at * (terms + k.RESULTS)
    for at in range(terms):
        s.results[first + at] = s.terms[at].value
    worked = set_up = 0.0
    for at in range(s.floor.machines):
        worked += s.machines[at].worked
        set_up += s.machines[at].set_up
    s.results[first + terms + k.STATUS] = run.status
    s.results[first + terms + k.PEAK] = run.peak
    s.results[first + terms + k.STARTED] = run.started
    s.results[first + terms + k.FINISHED] = run.finished
    s.results[first + terms + k.WORKED] = worked
    s.results[first + terms + k.SET_UP] = set_up


@kernel
def drive(s: State, until: float) -> int:
    """Advance one run; or, given a batch, do a whole run with each of its sets of numbers."""
    run, program = s.run, s.program
    while True:
        if program.batch:
            for at in range(len(s.numbers)):
                s.numbers[at] = s.batch[run.batch_at * len(s.numbers) + at]
        status = advance(s, until)
        if status == k.FULL or not program.batch:
            return status
        record_result(s)
        run.batch_at += 1
        if run.batch_at == program.batch:
            return status
        run.status = k.FRESH
