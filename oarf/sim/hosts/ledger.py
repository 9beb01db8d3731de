"""A reward that somebody else's model can call, with plain mappings of values."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oarf.sim.classes import DefinedClass
from oarf.sim.drift import drifts, turning_tests
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Formula, Leaf, Read, Variable, leaves
from oarf.sim.hosts.interpolation import STEADY, Gap
from oarf.sim.hosts.mappings import Values, given, number, value_of
from oarf.sim.hosts.own_measures import OwnMeasure
from oarf.sim.naming import kind_of, known
from oarf.sim.objective import ABOUT_DUE_DATES, Measure, Objective
from oarf.sim.order_measures import FINISHED, MEAN_STEP, ORDER_MEASURES
from oarf.sim.scenario import Scenario
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics
from oarf.sim.simulation import Simulation
from oarf.sim.visibility import is_fixed


@dataclass
class _Account:
    """One measure. ``last`` has each open order's last value, and whether it applied then."""

    measure: Measure
    divisor: float
    total: float = 0.0
    most: float = -math.inf  # among what has ended
    last: dict[Any, tuple[float, bool]] = field(default_factory=dict)
    level: float = 0.0  # of what is summed over time
    accrued: dict[Any, float] = field(default_factory=dict)  # by open order, if taken at its end
    members: dict[Any, float] = field(default_factory=dict)  # the same, or 0 outside the class
    samples: dict[Any, float] = field(default_factory=dict)  # by order, for a percentile

    @property
    def value(self) -> float:
        if self.measure.percentile is not None:
            return float(np.percentile([*self.samples.values()] or [0], self.measure.percentile))
        return (self.total + sum(self.members.values())) / self.divisor


class _Snapshot(NamedTuple):
    now: float
    orders: Mapping[Any, Values]
    finished: Collection[Any]
    shop: Values
    machines: Mapping[str, Values]


class Ledger:
    """Charges an objective as it accrues, from snapshots. The rewards add up to minus its value.

    A mean divides as in ``scenario``, a run of the ontology's shop, unless the number of ``orders``
    or the length of the ``window`` of your own run is given. With ``decides``, the reward is the
    training reward of that kind of decision.
    """

    def __init__(
        self,
        scenario: Scenario,
        objective: Objective,
        *,
        orders: float | None = None,
        window: float | None = None,
        decides: int | str | None = None,
    ) -> None:
        if not all(size is None or 0 < size < math.inf for size in (orders, window)):
            raise OarfError("The number of orders and the window must be above 0.")
        self.costs = objective.costs if decides is None else objective.reward(kind_of(decides))
        typical = Simulation(scenario, Objective(self.costs))
        typical.idle_until(0)
        usual_window = scenario.window[1] - scenario.window[0]
        self._shop, self._window = scenario.shop, window or usual_window
        growth = {
            "orders": orders / max(scenario.counted.sum(), 1) if orders else 1.0,
            "time": self._window / usual_window,
            "machines": 1.0,
        }
        self._accounts = {
            m: _Account(m, float(divisor * growth[m.kind.over]) if _is_mean(m) else 1)
            for m, divisor in zip(
                typical.measures, typical.engine.tables.terms["divisor"], strict=True
            )
        }
        self._own = {m: OwnMeasure(self._shop, m) for m in self._accounts if m.formula is not None}
        self._last, self._charged = _Snapshot(0.0, {}, (), {}, {}), 0.0
        self._of_orders = _turning_tests(m.applies_to for m in self._accounts)
        self._of_shop = _turning_tests(m.during for m in self._accounts)
        read = [leaf for test in (*self._of_orders, *self._of_shop) for leaf in leaves(test)]
        self._moving = [*dict.fromkeys([*filter(drifts, read), *map(Read, STEADY)])]

    @property
    def values(self) -> dict[Measure, float]:
        """Each measure, as far as it has accrued."""
        return {measure: one.value for measure, one in self._accounts.items()}

    def cost(self) -> float:
        values = self.values
        return sum(cost.weight * values[cost.measure] for cost in self.costs)

    def reward(
        self,
        now: float,
        orders: Mapping[Any, Values],
        *,
        finished: Collection[Any] = (),
        shop: Values | None = None,
        machines: Mapping[str, Values] | None = None,
    ) -> float:
        """Return the reward since the last call. Call it whenever an order comes, moves or ends.

        ``orders`` holds those in the shop by name, with those that are ``finished`` at this
        instant. One that is left out later was cancelled at the last call that listed it.
        """
        if not now >= self._last.now:
            raise OarfError(
                f"The time is {now}, but it was {self._last.now} before; never go back."
            )
        for name in finished:
            if name not in orders:
                raise OarfError(f"Order {name!r} is finished, so list it among the orders too.")
        snapshot = _Snapshot(now, orders, finished, shop or {}, machines or {})
        if self._of_orders or self._of_shop or self._own:
            for between in self._changes_before(snapshot):
                self._take(between)
            snapshot = _copied(snapshot)  # the caller may change its mappings before the next call
        self._take(snapshot)
        before, self._charged = self._charged, self.cost()
        return before - self._charged

    def _changes_before(self, new: _Snapshot) -> Iterator[_Snapshot]:
        """A snapshot of each moment since the last one at which time alone has changed a class."""
        old = self._last
        if new.now == old.now or not (old.orders or old.shop or old.machines):
            return
        gap = Gap(old.now, new.now, self._moving, self._shop)
        shop_at = partial(gap.values, old.shop, new.shop)
        orders_at = {
            name: partial(gap.values, {**old.shop, **values}, {**new.shop, **new.orders[name]})
            for name, values in old.orders.items()
            if name in new.orders and name not in old.finished
        }
        times = {time for at in orders_at.values() for time in gap.turns(self._of_orders, at)}
        for time in sorted(times.union(gap.turns(self._of_shop, shop_at))):
            orders = {name: at(time) for name, at in orders_at.items()}
            machines = {
                name: gap.values(values, new.machines.get(name, {}), time)
                for name, values in old.machines.items()
            }
            yield _Snapshot(time, orders, (), shop_at(time), machines)

    def _take(self, snapshot: _Snapshot) -> None:
        now, orders, finished, shop, machines = snapshot
        rows = {name: {**shop, **values} for name, values in orders.items()}
        for account in self._accounts.values():
            measure = account.measure
            holds = _is_in(measure.during, shop)
            if measure in self._own and not measure.is_by_order:
                self._charge_sum(account, now)
            elif measure.about in ("WorkInProgress", "Stock"):
                self._charge_level(account, now, holds * _level(measure, rows, finished, shop))
            elif measure.is_by_order:
                self._charge_orders(account, now, rows, finished, holds)
            else:
                value = self._running_total(measure, shop, machines)
                account.total += _change(account, None, value, holds)
        self._last = snapshot

    def _charge_sum(self, account: _Account, now: float) -> None:
        """Charge the time since the last snapshot, at the values that this gave."""
        last, measure = self._last, account.measure
        has_begun = last.orders or last.shop or last.machines
        if now > last.now and has_begun and _is_in(measure.during, last.shop):
            account.total = self._own[measure].summed(last.now, now, last.shop, last.machines)

    def _charge_level(self, account: _Account, now: float, level: float) -> None:
        if account.measure.is_maximum:
            account.total = max(account.total, level)
        else:
            account.total += account.level * (now - self._last.now)
        account.level = level

    def _charge_orders(
        self,
        account: _Account,
        now: float,
        rows: Mapping[Any, Values],
        finished: Collection[Any],
        holds: bool,
    ) -> None:
        measure, members = account.measure, {}
        at_end = measure.is_taken_at_end
        for name, values in rows.items():
            if measure in self._own:
                value: float | None = self._own[measure].value(now, values)
            else:
                value = _order_value(measure.about, now, values, name in finished, self._shop)
            if value is None and measure.percentile and measure.about != "Lateness":
                value = 0.0
            if value is None:
                continue
            value *= _weight(measure, values)
            is_member = _is_in(measure.applies_to, values)
            if measure.percentile is not None:
                account.samples.pop(name, None)
                account.samples |= {name: value} if is_member else {}
                continue
            applies = holds and (at_end or is_member)
            # What an order brings with it (lateness starts below 0) accrued in no situation.
            if name not in account.last and not (measure.during or _comes_and_goes(measure)):
                account.last[name] = 0.0, applies
            if measure.is_maximum:
                account.last[name] = value, applies
            elif at_end:
                accrued = account.accrued.get(name, 0.0) + _change(account, name, value, applies)
                account.accrued[name], members[name] = accrued, accrued * is_member
            else:
                account.total += _change(account, name, value, applies)
        for name in [name for name in account.last if name in finished or name not in rows]:
            value, applied = account.last.pop(name)
            account.most = max(account.most, value) if applied else account.most
            account.accrued.pop(name, None)
            account.total += members.pop(name, account.members.get(name, 0.0))
        account.members = members
        if measure.is_maximum:
            most = max([account.most, *(value for value, on in account.last.values() if on)])
            account.total = most if most > -math.inf else 0.0

    def _running_total(
        self, measure: Measure, shop: Values, machines: Mapping[str, Values]
    ) -> float:
        if measure.kind.over != "machines":
            return number(shop, measure.about)
        named = [one for name in measure.machines for one in self._shop.members[name]]
        values = []
        for one in dict.fromkeys(named or self._shop.machines):
            own = machines[known(one.name, "entry among the machines for", machines)]
            if measure.about == "Utilisation":
                open_time = one.calendar.open_between(0, self._window) if one.calendar else None
                values.append(number(own, "WorkingTime") / (open_time or self._window) / one.places)
            else:
                values.append(number(own, measure.about))
        return max(values) if measure.is_maximum else sum(values)


def _change(account: _Account, key: Any, value: float, applies: bool) -> float:
    """Note a value, and return its change if it applied at the last call."""
    before, applied = account.last.get(key, (0.0, applies) if key is None else (value, False))
    account.last[key] = value, applies
    return (value - before) * applied


def _copied(snapshot: _Snapshot) -> _Snapshot:
    now, orders, finished, shop, machines = snapshot
    orders, machines = ({name: {**one[name]} for name in one} for one in (orders, machines))
    return _Snapshot(now, orders, {*finished}, {**shop}, machines)


def _turning_tests(classes: Iterable[DefinedClass | None]) -> list[Formula]:
    return [*dict.fromkeys(test for one in classes if one for test in turning_tests(one.test))]


def _is_mean(measure: Measure) -> bool:
    return measure.statistic == "Mean" and not measure.is_maximum


def _comes_and_goes(measure: Measure) -> bool:
    changing = measure.applies_to and not is_fixed(measure.applies_to)
    return bool(changing) and not measure.is_taken_at_end


def _is_in(defined: DefinedClass | None, values: Values) -> bool:
    return defined is None or bool(value_of(defined.test, values))


def _weight(measure: Measure, values: Values) -> float:
    return number(values, measure.weighted_by) if measure.weighted_by else 1.0


def _level(
    measure: Measure, rows: Mapping[Any, Values], finished: Collection[Any], shop: Values
) -> float:
    if measure.about == "Stock":
        return number(shop, "Stock")
    staying = (values for name, values in rows.items() if name not in finished)
    return sum(_weight(measure, one) for one in staying if _is_in(measure.applies_to, one))


def _order_value(
    about: str, now: float, values: Values, finished: bool, shop: Shop
) -> float | None:
    """An order's share of a measure so far. With no due date it has none in those about one."""
    if about == "Throughput":
        return float(finished)
    supplied: dict[Leaf, float] = {
        Read("Clock"): now,
        Variable("Horizon"): shop.horizon or math.inf,
        FINISHED: finished,
        MEAN_STEP: shop_statistics(shop).mean_step,
    }
    if about in ABOUT_DUE_DATES:
        if given(values, "DueDate") in (None, math.inf):
            return None
        supplied[Variable("Due")] = number(values, "DueDate")
    return value_of(ORDER_MEASURES[about], values, supplied)
