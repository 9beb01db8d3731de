"""The tables that hold a run, and the numbers that stand for kinds of things in them."""

from __future__ import annotations

import numpy as np


def record(floats: str = "", ints: str = "", longs: str = "", flags: str = "") -> np.dtype:
    kinds = ((floats, "f8"), (longs, "i8"), (ints, "i4"), (flags, "?"))
    fields = [(name, kind) for names, kind in kinds for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


FLOATS, INTS = np.dtype("f8"), np.dtype("i4")

# A pair first_x, end_x is a range of rows in the table of x. −1 means none.
TABLES = {
    # Single rows.
    "floor": record(  # what the shop is like
        floats="horizon mean_step decide_every arrival_memory",
        ints="machines all_machines stations vehicles products areas named_families width"
        " first_order_timer first_entry storage ticks",
        flags="buffered moves gated has_seconds to_stock sells_in_part",
    ),
    "world": record(  # what this run drew
        floats="window_start window_end stay_end patience last_scripted",
        longs="seed",
        ints="arrivals counted plans scripted sales attributes",
    ),
    "program": record(  # the objective and the policy
        ints="rules terms classes patterns columns levels most_in_shop slots most_candidates"
        " most_rows batch",
        flags="waits tracks_load reviews logs always_common",
    ),
    "run": record(
        floats="now due progress recent_arrivals last_arrival weight_in_shop profit"
        " profit_in_window stock_time stock_since lost_sales overstock matches mean_duration"
        " highest_load work_to_start",
        longs="ticket started random situations",
        ints="status decision rule count choice timers moving next_arrival next_scripted next_sale"
        " next_tick slots_used free_slot in_shop peak unfinished finished finished_late stock"
        " machines_down machines_lost dirty dirty_head challenges idle_vehicles requests rows"
        " starting steps_to_start starting_machine starting_alternative batch_at barred",
        flags="stirred producing overflowed reviewed rebase rescripted narrates hole grew",
    ),
    # The floor. Machines, then second resources, share their index with their own station;
    # groups follow. A machine serves the queues of all the stations that are related to it.
    "machines": record(
        floats="period repair availability since worked set_up worked_in_window setup_in_window"
        " next_edge",
        ints="places area setups first_family first_edge end_edge busy working setting family"
        " down shut edge failure down_row next_dirty",
        flags="preemptive off_shift failed lost is_dirty challenged",
    ),
    "stations": record(
        floats="queued running ends load",
        ints="first_member end_member first_related end_related capacity area count involved held",
        flags="shares in_buffer",  # has a common queue; overlaps a station with a buffer
    ),
    "members": INTS,
    "related": record(floats="share", ints="station"),
    "edges": FLOATS,  # when shifts start and end, in turn
    "setups": FLOATS,  # square tables over the families that setups name; 0 is any other
    "travel": FLOATS,  # areas × areas
    "sinks": INTS,  # (products + 1) × areas: the area of the nearest sink
    "sources": record(ints="area cap on_floor"),
    "vehicles": record(floats="handling", ints="home area order"),
    "products": record(  # the last row stands for no product
        floats="price cost shelf_life lead_time batch",
        ints="first_markdown end_markdown offer stock in_process",
    ),
    "markdowns": record(floats="age share"),
    "forecast": FLOATS,  # products × FORECAST_POINTS: pieces expected up to each time
    # The world, which threads share and nothing changes.
    "plans": record(
        floats="release due weight quantity work",
        ints="first_step end_step product source running_on",
        flags="counted",
    ),
    "steps": record(floats="planned after", ints="first_alternative end_alternative needs family"),
    "station_of": INTS,  # this and the next two: one entry an alternative
    "planned": FLOATS,
    "actual": FLOATS,
    "attributes": FLOATS,  # plans × world.attributes
    "script": record(floats="time value", ints="kind target"),
    "failures": FLOATS,  # times up and down, in turn; a machine's list repeats when it runs out
    "first_failure": INTS,
    "open_time": FLOATS,  # for each machine, places × the time that it is open in the window
    "sales": record(floats="time", ints="customer product pieces"),
    # The program.
    "rules": record(
        ints="number first_input end_input first_branch seen_as weighted_by first_tier end_tier",
        flags="asks has_formulas",
    ),
    "tiers": record(ints="code tier"),  # a candidate is in the first that holds, or in tier 0
    "rule_at": INTS,  # the sequencing rule of each machine; other kinds use the row of their number
    "numbers": FLOATS,  # every coefficient, constant and bound, so that a search can swap them
    "batch": FLOATS,  # program.batch sets of numbers, to run one after another
    "results": FLOATS,  # for each set: the terms' values, then RESULTS more
    "inputs": record(floats="factor least shift", ints="reader index", flags="is_log"),
    "branches": record(ints="first_condition end_condition first_factor end_factor number"),
    "conditions": record(ints="first_factor end_factor number"),
    "factors": record(ints="column number"),
    "classes": record(ints="code", flags="of_shop fixed"),  # those that gate terms
    "code": record(floats="value", ints="operation index machine level"),
    "terms": record(
        floats="weight divisor total ended_most open_most last value",
        ints="measure statistic weighted_by applies_to during first_covered end_covered",
        flags="by_order from_release",
    ),
    "covered": INTS,
    "patterns": record(floats="weight", ints="station first then input", flags="lowest_first"),
    # What changes as the run goes on. An order holds a slot from its release to its end.
    "orders": record(
        floats="release due weight ready since worked worked_of served setup_left expected booked",
        longs="joined classes",
        ints="plan step end_step product status machine alternative second target home bound area"
        " destination vehicle entries pieces row next_free",
        flags="counted begun paused occupies on_floor cancelled",
    ),
    "entries": record(ints="next previous order alternative"),
    "charged": FLOATS,  # slots × terms: each order's value when it was last settled
    "heap": record(floats="time", longs="ticket", ints="timer"),
    "heap_at": INTS,
    "slot_of": INTS,
    "ended": FLOATS,
    "candidates": record(
        floats="duration wait score",  # the score is kept only when the decision is asked
        longs="joined",
        ints="order step alternative machine product vehicle tier",
        flags="special",  # the common queue, or making nothing
    ),
    "values": FLOATS,  # program.levels × candidates: a formula's stack; the first is the result
    "features": FLOATS,  # candidates × program.columns
    "logarithms": FLOATS,  # the same: what each feature still needs the logarithm of
    "choices": np.dtype("i8"),  # for each kind of decision, how many had two candidates or more
    "log": record(floats="start end", ints="kind plan step machine second"),
}
SINGLE_ROWS = ("floor", "world", "program", "run")

# Why advance() returned.
DONE, DECISION, PAUSED, FULL, STALLED, DROPPED = range(6)
FRESH = 6  # what the driver sets to start a run
SEQUENCING, ROUTING, RELEASE, TRANSPORT, ASSIGNMENT, PRODUCTION = range(6)
# Where an order is.
FREE, AT_SOURCE, LEAVING, CALLING, FETCHED, MOVING, QUEUED, SETTING, WORKING, DELAYED, STOCKED = (
    range(11)
)
# Timers: these first, then MACHINE_TIMERS for each machine, then one for each slot.
ARRIVAL, SCRIPT, SALE, TICK, SHOP_TIMERS = range(5)
SHIFT, FAILURE, WAKE, MACHINE_TIMERS = range(4)
# The heads of lists of orders: these first, then three for each station and one for each product.
BACKLOG, LEAVERS, REQUESTS, SHOP_LISTS = range(4)
QUEUE, INCOMING, RUNNING, STATION_LISTS = range(4)
# What a script can do.
CANCEL, REWEIGH, SHIFT_DUE, BREAK, MEND, LOSE, SHUT, REOPEN, ADMIT, SUPPLY = range(10)
# Rows of the log. A change holds the new due date and weight in place of its start and end.
WORK_ROW, SETUP_ROW, DOWN_ROW, CANCEL_ROW, CHANGE_ROW = range(5)
# Further rows for those who watch a run, with run.narrates.
RELEASED_ROW, BEGUN_ROW, DONE_ROW, FINISHED_ROW, UP_ROW = range(5, 10)
MEASURES = (  # noqa: SIM905
    "FlowTime WaitingTime Tardiness Lateness LateShare DueDate Makespan WorkInProgress Throughput "
    "WorkingTime Utilisation SetupTime Stock Profit LostSales Overstock PatternMatches"
).split()
FLOW_TIME, WAITING_TIME, TARDINESS, LATENESS, LATE_SHARE, DUE_DATE, MAKESPAN = range(7)
WORK_IN_PROGRESS, THROUGHPUT, WORKING_TIME, UTILISATION, SETUP_TIME = range(7, 12)
STOCK, PROFIT, LOST_SALES, OVERSTOCK, PATTERN_MATCHES = range(12, 17)
STATUS, PEAK, STARTED, FINISHED, WORKED, SET_UP, RESULTS = range(7)
MEAN, TOTAL, MAXIMUM = range(3)
# What weighs an order; 0 and above is the column of an attribute.
UNWEIGHTED, BY_ORDER_WEIGHT, BY_QUANTITY = -1, -2, -3
# A rule's own numbers, from rule.number on; the first two of all are the noise and its seed.
WAITS, PARAMETERS, RULE_NUMBERS = 0, 1, 5
NOISE, NOISE_SEED, SHARED_NUMBERS = range(3)

LANES = 8  # tables that are worked on in bulk have this many spare rows
FORECAST_POINTS = 257
FAR = 1e9  # how far off a rule sees a due date, horizon or closing time that never comes
TINY = 1e-9
