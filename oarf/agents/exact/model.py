"""A fixed list of orders as a CP-SAT model, and its solution as a schedule."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from oarf.agents.exact.scope import order_weights
from oarf.sim.hard_rules import SECOND
from oarf.sim.objective import Measure, Objective
from oarf.sim.orders import NONE
from oarf.sim.precedence import in_working_order
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop
from oarf.verify.checks.choices import possible_choices
from oarf.verify.checks.hard_rules import lasting_bans
from oarf.verify.checks.limits import time_allowed
from oarf.verify.claim import bare_schedule

MOST_TICKS = 10**9
FINEST_WEIGHT = 10**4
MOST_STEPS_TO_RANK = 100


def _common_scale(values: np.ndarray, finest: int) -> int:
    """The least factor that makes all the values whole, or ``finest`` if it is larger."""
    scale = 1
    for value in np.unique(values[np.isfinite(values)]).tolist():
        fraction = Fraction(value).limit_denominator(finest)
        scale = math.lcm(scale, fraction.denominator)
        if scale > finest or abs(fraction - value) > 1e-9:
            return finest
    return scale


@dataclass(frozen=True)
class _Option:
    """A pool that a step may use. A pool holds machines that no step can tell apart."""

    pool: tuple[int, ...]
    duration: float
    taken: Any


class Model:
    def __init__(self, cp: Any, shop: Shop) -> None:
        assert shop.orders is not None
        self.cp, self.shop, self.orders = cp, shop, shop.orders
        orders = self.orders
        self.floor = shop.machines + shop.second_resources
        self.order_of = orders.step_orders()
        span = max(orders.release.max(), 0) + orders.actual.sum()
        finest = max(1, min(10**6, int(MOST_TICKS / max(span, 1))))
        self.scale = _common_scale(np.r_[orders.actual, orders.release, orders.due], finest)
        self.last_tick = self.ticks(span) + 1
        self.banned = self._banned()
        self.pools = self._pools()
        self.intervals: dict[tuple[int, ...], list[Any]] = defaultdict(list)
        self.work: dict[tuple[int, ...], Any] = defaultdict(int)
        self.bound_to: dict[tuple[int, ...], list[int]] = defaultdict(list)
        self.start: list[Any] = []
        self.end: list[Any] = []
        self.machines: list[list[_Option]] = []
        self.seconds: list[list[_Option]] = []
        for step in range(len(orders.step)):
            self._add_step(step)
        self.awaited = self._awaited()
        for step, awaited in enumerate(self.awaited):
            for before in awaited:
                cp.add(self.start[step] >= self.end[before])
        for pool, intervals in self.intervals.items():
            places = self._places(pool)
            if places == 1:
                cp.add_no_overlap(intervals)
            elif pool:
                cp.add_cumulative(intervals, [1] * len(intervals), places)

    def ticks(self, time: float) -> int:
        return math.floor(time * self.scale + 1e-6)

    def _places(self, pool: tuple[int, ...]) -> int:
        return sum(self.floor[at].places for at in pool)

    def _banned(self) -> dict[int, frozenset[int]]:
        """The alternatives that hard rules keep off each machine, and steps off each second."""
        found: dict[int, set[int]] = defaultdict(set)
        choices = possible_choices(self.shop, self.orders)
        for rule, holds in lasting_bans(self.shop, choices).items():
            of_second = rule.asks(SECOND)
            held = choices.second if of_second else choices.machine
            what = choices.step if of_second else choices.alternative
            for at, one in zip(held[holds].tolist(), what[holds].tolist(), strict=True):
                found[at].add(one)
        return {at: frozenset(found[at]) for at in range(len(self.floor))}

    def _allowed(self, word: int, what: int, is_running: bool) -> list[tuple[int, ...]]:
        """The pools behind a word that may take an alternative or a step."""
        pools = self.pools[word]
        return [
            pool for pool in pools if is_running or not pool or what not in self.banned[pool[0]]
        ]

    def _pools(self) -> dict[int, list[tuple[int, ...]]]:
        """For each word that names a resource, the pools behind it."""
        orders, index = self.orders, {one.name: at for at, one in enumerate(self.floor)}
        named_by: dict[int, list[int]] = defaultdict(list)
        for word in np.unique(np.r_[orders.resource, orders.needs, orders.running_on]).tolist():
            for one in self.shop.members.get(orders.word(word), ()):
                named_by[index[one.name]].append(word)
        alike: dict[tuple[tuple[int, ...], frozenset[int]], list[int]] = defaultdict(list)
        for at, words in named_by.items():
            alike[tuple(words), self.banned[at]].append(at)
        pools: dict[int, list[tuple[int, ...]]] = defaultdict(list, {NONE: [()]})
        for (names, _), members in alike.items():
            for word in names:
                pools[word].append(tuple(members))
        return pools

    def _awaited(self) -> list[list[int]]:
        """For each step, those of its order and of that order's parts that must end before it."""
        orders, links = self.orders, self.orders.all_links()
        awaited: list[list[int]] = [[] for _ in orders.step]
        for before, later in links.tolist():
            awaited[later].append(before)
        for part, parent in orders.all_parents().tolist():
            lasts = np.setdiff1d(np.arange(*orders.first_step[part : part + 2]), links[:, 0])
            for step in np.setdiff1d(
                np.arange(*orders.first_step[parent : parent + 2]), links[:, 1]
            ):
                awaited[step] += lasts.tolist()
        return awaited

    def _running_on(self, step: int) -> int:
        order = self.order_of[step]
        return self.orders.running_on[order] if step == self.orders.first_step[order] else NONE

    def _add_step(self, step: int) -> None:
        cp, orders, order = self.cp, self.orders, self.order_of[step]
        earliest = self.ticks(max(orders.release[order], 0))
        start = cp.new_int_var(earliest, self.last_tick, "")
        end = cp.new_int_var(earliest, self.last_tick, "")
        is_running = self._running_on(step) != NONE
        ways = [
            (pool, float(orders.actual[at]))
            for at in range(*orders.first_alternative[step : step + 2])
            for pool in self._allowed(orders.resource[at], at, is_running)
        ]
        if is_running:
            cp.add(start == 0)
            ways = [way for way in ways if way[0] in self.pools[self._running_on(step)]]
        sizes = [self.ticks(duration) for _, duration in ways]
        size = cp.new_int_var(min(sizes), max(sizes), "")
        cp.new_interval_var(start, size, end, "")
        machines = self._options(ways)
        cp.add(size == sum(ticks * one.taken for ticks, one in zip(sizes, machines, strict=True)))
        for ticks, one in zip(sizes, machines, strict=True):
            interval = cp.new_optional_fixed_size_interval_var(start, ticks, one.taken, "")
            self.intervals[one.pool].append(interval)
            self.work[one.pool] += ticks * one.taken
        helpers = self._allowed(orders.needs[step], step, is_running)
        seconds = self._options([(pool, 0.0) for pool in helpers])
        for one in seconds:
            interval = cp.new_optional_interval_var(start, size, end, one.taken, "")
            self.intervals[one.pool].append(interval)
            self.work[one.pool] += min(sizes) * one.taken
        for options in (machines, seconds):
            if len(options) == 1:
                self.bound_to[options[0].pool].append(step)
        self.start.append(start)
        self.end.append(end)
        self.machines.append(machines)
        self.seconds.append(seconds)

    def _options(self, ways: list[tuple[tuple[int, ...], float]]) -> list[_Option]:
        options = [_Option(pool, duration, self.cp.new_bool_var("")) for pool, duration in ways]
        self.cp.add_exactly_one(option.taken for option in options)
        return options

    def aim_at(self, objective: Objective) -> None:
        total = 0.0
        for cost in objective.costs:
            expression, unit = self._measure(cost.measure)
            total += expression * (cost.weight * unit)
        self.cp.minimize(total)
        for limit in objective.constraints:
            expression, unit = self._measure(limit.measure)
            self.cp.add(expression <= math.floor(limit.bound / unit + 1e-6))

    def _measure(self, measure: Measure) -> tuple[Any, float]:
        """A whole-number expression to keep low, and what one unit of it adds to the measure."""
        orders, weights = self.orders, order_weights(self.orders, measure)
        unit = 1 / (1 if measure.about == "LateShare" else self.scale)
        if not measure.is_maximum and measure.statistic == "Mean":
            unit /= max(len(weights), 1)
        finest = FINEST_WEIGHT
        if measure.about == "Lateness":
            weights = {at: w for at, w in weights.items() if math.isfinite(orders.due[at])}
        if measure.about == "DueDate":
            allowed = time_allowed(self.shop, orders.due, orders.release)
            weights = {at: w / allowed[at] for at, w in weights.items()}
            unit, finest = -unit, FINEST_WEIGHT * 1000
        factor = _common_scale(np.array([*weights.values()], float), finest)
        values = [round(w * factor) * self._value(measure.about, at) for at, w in weights.items()]
        if not (measure.is_maximum and values):
            return sum(values), unit / factor
        reach = self.last_tick + max(map(self.ticks, abs(orders.release)))
        reach += self.ticks(abs(orders.due[np.isfinite(orders.due)]).max(initial=0))
        reach *= round(max(weights.values()) * factor)
        highest = self.cp.new_int_var(-reach, reach, "")
        self.cp.add_max_equality(highest, values)
        if measure.about == "Makespan" and not (measure.weighted_by or measure.applies_to):
            for pool in filter(None, self.work):
                self._fit_work(pool, highest)
        return highest, unit / factor

    def _fit_work(self, pool: tuple[int, ...], makespan: Any) -> None:
        """Add a redundant bound that speeds the solver up.

        A pool's work, and each place's idle time before its first step and after its last, must fit
        into the makespan.
        """
        cp, places, steps = self.cp, self._places(pool), self.bound_to[pool]
        idle = []
        if 1 < places <= len(steps) == len(self.intervals[pool]) <= MOST_STEPS_TO_RANK:
            for waits in (
                [self.start[step] for step in steps],
                [makespan - self.end[step] for step in steps],
            ):
                is_outermost = [cp.new_bool_var("") for _ in steps]
                cp.add(sum(is_outermost) == places)
                for wait, counts in zip(waits, is_outermost, strict=True):
                    idle.append(cp.new_int_var(0, self.last_tick, ""))
                    cp.add(idle[-1] >= wait).only_enforce_if(counts)
        cp.add(self.work[pool] + sum(idle) <= places * makespan)

    def _value(self, about: str, order: int) -> Any:
        orders, cp = self.orders, self.cp
        steps = range(*orders.first_step[order : order + 2])
        end = self.end[steps[-1]]
        if orders.links is not None:
            end = cp.new_int_var(0, self.last_tick, "")
            cp.add_max_equality(end, [self.end[step] for step in steps])
        if about == "Makespan":
            return end
        if about in ("FlowTime", "WaitingTime"):
            flow = end + self.ticks(-orders.release[order])
            work = sum(self.end[step] - self.start[step] for step in steps)
            return flow if about == "FlowTime" else flow - work
        if not math.isfinite(orders.due[order]):
            return 0
        due = -self.ticks(-orders.due[order])
        if about in ("Lateness", "DueDate"):
            return end - due
        if about == "LateShare":
            is_late = cp.new_bool_var("")
            cp.add(end <= due).only_enforce_if(~is_late)
            return is_late
        tardiness = cp.new_int_var(0, max(self.last_tick - due, 0), "")
        cp.add(tardiness >= end - due)
        return tardiness

    def hint(self, schedule: Schedule) -> None:
        rows = {int(step): row for row, step in enumerate(schedule.step)}
        for step, row in rows.items():
            self.cp.add_hint(self.start[step], self.ticks(schedule.start[row]))
            self.cp.add_hint(self.end[step], self.ticks(schedule.end[row]))
            used = (schedule.machine[row], schedule.second_resource[row] + len(self.shop.machines))
            for options, at in zip((self.machines[step], self.seconds[step]), used, strict=True):
                for option in options:
                    self.cp.add_hint(option.taken, len(options) == 1 or at in option.pool)

    def schedule(self, solver: Any) -> Schedule:
        """Keep the solver's sequence, and start each step as early as its true durations allow."""
        orders, count = self.orders, len(self.start)
        ready = np.maximum(orders.release, 0)[self.order_of]
        free_at = [[0.0] * min(one.places, count) for one in self.floor]
        start, end, used = np.zeros(count), np.zeros(count), np.full((2, count), NONE)

        def turn(step: int) -> tuple[int, bool, int]:
            is_new = self._running_on(step) == NONE
            return solver.value(self.start[step]), is_new, solver.value(self.end[step])

        # Steps of no length may tie with those that wait for them.
        by_time = sorted(range(count), key=turn)
        place_of = {step: at for at, step in enumerate(by_time)}
        awaited = [[place_of[before] for before in self.awaited[step]] for step in by_time]
        sequence = np.array(by_time)[in_working_order(awaited, str, "The schedule")]
        for step in sequence:
            chosen = [
                next(one for one in options if solver.value(one.taken))
                for options in (self.machines[step], self.seconds[step])
            ]
            places = {
                kind: min((time, at, n) for at in one.pool for n, time in enumerate(free_at[at]))
                for kind, one in enumerate(chosen)
                if one.pool
            }
            times = [ready[step], *end[self.awaited[step]], *(p[0] for p in places.values())]
            start[step] = max(times)
            end[step] = start[step] + chosen[0].duration
            for kind, (_, at, place) in places.items():
                free_at[at][place], used[kind, step] = float(end[step]), at
        rows = sequence[np.argsort(start[sequence], kind="stable")]
        second = np.where(used[1] == NONE, NONE, used[1] - len(self.shop.machines))
        return bare_schedule(
            self.shop,
            orders,
            step=rows,
            machine=used[0, rows],
            second_resource=second[rows],
            start=start[rows],
            end=end[rows],
            is_setup=np.zeros(count, bool),
        )
