"""A reward that somebody else's model can call, with plain mappings of values."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from oarf.sim.classes import DefinedClass
from oarf.sim.errors import OarfError
from oarf.sim.figures import figures
from oarf.sim.formulas import Leaf, Read, Variable
from oarf.sim.hosts.mappings import Values, given, number, value_of
from oarf.sim.naming import kind_of, known
from oarf.sim.objective import ABOUT_DUE_DATES, MEASURABLE, Measure, Objective
from oarf.sim.order_measures import FINISHED, MEAN_STEP, ORDER_MEASURES
from oarf.sim.shop import Shop
from oarf.sim.simulation import Simulation
from oarf.sim.visibility import is_fixed
from oarf.sim.world import World


@dataclass
class _Account:
    """One measure. ``last`` has each open order's last value, and whether it applied then."""

    measure: Measure
    divisor: float
    total: float = 0.0
    most: float = -math.inf  # among what has ended
    last: dict[Any, tuple[float, bool]] = field(default_factory=dict)
    level: float = 0.0  # of what is summed over time


class Ledger:
    """Charges an objective as it accrues, from snapshots. The rewards add up to minus its value.

    A mean divides as in ``world``, a run of the ontology's shop, unless the number of ``orders``
    or the length of the ``window`` of your own run is given. With ``decides``, the reward is the
    training reward of that kind of decision.
    """

    def __init__(
        self,
        world: World,
        objective: Objective,
        *,
        orders: float | None = None,
        window: float | None = None,
        decides: int | str | None = None,
    ) -> None:
        if not all(size is None or 0 < size < math.inf for size in (orders, window)):
            raise OarfError("The number of orders and the window must be above 0.")
        self.costs = objective.costs if decides is None else objective.reward(kind_of(decides))
        typical = Simulation(world, Objective(self.costs))
        typical.idle_until(0)
        usual_window = world.window[1] - world.window[0]
        self._shop, self._window = world.shop, window or usual_window
        growth = {
            "orders": orders / max(world.counted.sum(), 1) if orders else 1.0,
            "time": self._window / usual_window,
            "machines": 1.0,
        }
        self._accounts = {
            m: _Account(m, float(divisor * growth[MEASURABLE[m.about].over]) if _is_mean(m) else 1)
            for m, divisor in zip(
                typical.measures, typical.engine.tables.terms["divisor"], strict=True
            )
        }
        self._now = self._charged = 0.0

    @property
    def values(self) -> dict[Measure, float]:
        """Each measure, as far as it has accrued."""
        return {measure: one.total / one.divisor for measure, one in self._accounts.items()}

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
        """Return the reward since the last call. Call it whenever an order ends or a class changes.

        ``orders`` holds those in the shop by name, with those that are ``finished`` at this
        instant. One that is left out later was cancelled at the last call that listed it.
        """
        if not now >= self._now:
            raise OarfError(f"The time is {now}, but it was {self._now} before; never go back.")
        for name in finished:
            if name not in orders:
                raise OarfError(f"Order {name!r} is finished, so list it among the orders too.")
        seen: Any = shop or {}
        rows = {name: ChainMap(values, seen) for name, values in orders.items()}  # type: ignore[arg-type]
        for account in self._accounts.values():
            measure = account.measure
            holds = _is_in(measure.during, seen)
            if measure.about in ("WorkInProgress", "Stock"):
                self._charge_level(account, now, holds * _level(measure, rows, finished, seen))
            elif measure.is_by_order:
                self._charge_orders(account, now, rows, finished, holds)
            else:
                _charge(account, None, self._running_total(measure, seen, machines or {}), holds)
        before, self._now, self._charged = self._charged, now, self.cost()
        return before - self._charged

    def _charge_level(self, account: _Account, now: float, level: float) -> None:
        if account.measure.is_maximum:
            account.total = max(account.total, level)
        else:
            account.total += account.level * (now - self._now)
        account.level = level

    def _charge_orders(
        self,
        account: _Account,
        now: float,
        rows: Mapping[Any, Values],
        finished: Collection[Any],
        holds: bool,
    ) -> None:
        measure = account.measure
        for name, values in rows.items():
            value = _order_value(measure.about, now, values, name in finished, self._shop)
            if value is None:
                continue
            value *= _weight(measure, values)
            applies = holds and _is_in(measure.applies_to, values)
            # What an order brings with it (lateness starts below 0) accrued in no situation.
            if name not in account.last and not _comes_and_goes(measure):
                account.last[name] = 0.0, applies
            if measure.is_maximum:
                account.last[name] = value, applies
            else:
                _charge(account, name, value, applies)
        for name in [name for name in account.last if name in finished or name not in rows]:
            value, applied = account.last.pop(name)
            account.most = max(account.most, value) if applied else account.most
        if measure.is_maximum:
            most = max([account.most, *(value for value, on in account.last.values() if on)])
            account.total = most if most > -math.inf else 0.0

    def _running_total(
        self, measure: Measure, shop: Values, machines: Mapping[str, Values]
    ) -> float:
        if MEASURABLE[measure.about].over != "machines":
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


def _charge(account: _Account, key: Any, value: float, applies: bool) -> None:
    """Charge the change in a value, if it applied at the last call."""
    before, applied = account.last.get(key, (0.0, applies) if key is None else (value, False))
    account.total += (value - before) * applied
    account.last[key] = value, applies


def _is_mean(measure: Measure) -> bool:
    return measure.statistic == "Mean" and not measure.is_maximum


def _comes_and_goes(measure: Measure) -> bool:
    return bool(measure.during or (measure.applies_to and not is_fixed(measure.applies_to)))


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
        MEAN_STEP: figures(shop).mean_step,
    }
    if about in ABOUT_DUE_DATES:
        if given(values, "DueDate") in (None, math.inf):
            return None
        supplied[Variable("Due")] = number(values, "DueDate")
    return value_of(ORDER_MEASURES[about], values, supplied)
