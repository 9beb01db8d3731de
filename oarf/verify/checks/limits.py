"""Works out, from a schedule alone, the measures that limits are about."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from oarf.sim.formulas import Apply, Formula, Is, Read
from oarf.sim.objective import MEASURABLE, Measure
from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics, table_window
from oarf.verify.timeline import Timeline


class NotMeasurableError(Exception):
    """The measure depends on something that a schedule does not show."""


def _divide(a: Any, b: Any) -> np.ndarray:
    return np.where(np.equal(b, 0), 0.0, a / np.where(np.equal(b, 0), 1.0, b))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "neg": operator.neg,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "**": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def fixed_value(orders: Orders, weight: np.ndarray, formula: Formula) -> np.ndarray:
    """Work out, for each order, a formula over what is fixed at its release.

    It uses operators of its own, so that a fault in the simulator's would show.
    """
    match formula:
        case float():
            return np.full(len(orders), formula)
        case Read(name, ""):
            columns = {
                "OrderWeight": weight,
                "OrderQuantity": orders.quantity,
                "ReleaseDate": orders.release,
                "DueDate": orders.due,
                "TimeAllowed": orders.due - orders.release,
                "TotalWork": orders.work(),
                **orders.attributes,
            }
            if name in columns:
                return columns[name]
        case Is(attribute, text):
            words = np.array([*orders.words, ""], object)
            texts = {
                "order": orders.name,
                "product": words[orders.product],
                "source": words[orders.source],
                **orders.attributes,
            }
            if attribute in texts:
                return (texts[attribute] == text).astype(float)
        case Apply(name, operands) if name in _OPERATORS:
            values = [fixed_value(orders, weight, operand) for operand in operands]
            apply = _OPERATORS[name]
            return (apply(*values) if len(values) == 1 else reduce(apply, values)).astype(float)
    raise NotMeasurableError


def measured(t: Timeline, measure: Measure) -> float:
    """The value of a measure on a schedule, or ``NotMeasurableError``."""
    if measure.during:
        raise NotMeasurableError
    over = MEASURABLE[measure.about].over
    if over == "machines":
        return _summary(_by_machine(t, measure), measure)
    given = t.schedule
    weight, members = np.ones(len(t.orders)), np.ones(len(t.orders), bool)
    if measure.weighted_by:
        weight = fixed_value(t.orders, given.weight, Read(measure.weighted_by))
    if measure.applies_to:
        members = fixed_value(t.orders, given.weight, measure.applies_to.test) != 0
    if over == "time":
        return _over_time(t, measure, weight * members)
    return _summary(
        (_by_order(t, measure.about, measure.is_maximum) * weight)[members & given.counted], measure
    )


def _summary(values: np.ndarray, measure: Measure) -> float:
    values = values[~np.isnan(values)]
    if not len(values):
        return 0.0
    if measure.is_maximum:
        return float(values.max())
    return float(values.sum() if measure.statistic == "Total" else values.mean())


def time_allowed(shop: Shop, due: np.ndarray, release: np.ndarray) -> np.ndarray:
    """What the measure DueDate divides by, which is never less than a mean step."""
    return np.maximum(due - release, shop_statistics(shop).mean_step)


def _by_order(t: Timeline, about: str, is_maximum: bool) -> np.ndarray:
    given, release = t.schedule, t.orders.release
    end = np.where(np.isnan(given.ended), given.length, given.ended)
    has_due = np.isfinite(given.due)
    late_by = end - np.where(has_due, given.due, end)
    if about == "DueDate":
        return -late_by / time_allowed(t.shop, given.due, release)
    return {
        "Makespan": end,
        "FlowTime": end - release,
        "WaitingTime": end - release - np.bincount(t.order, t.work, len(end)),
        "Tardiness": np.maximum(late_by, 0),
        "Lateness": np.where(has_due, late_by, np.nan if is_maximum else 0.0),
        "LateShare": (
            has_due & np.where(np.isnan(given.ended), late_by >= 0, late_by > t.tolerance)
        )
        * 1.0,
    }[about]


def _window(t: Timeline) -> tuple[float, float]:
    """The span over which machines and work in progress are measured; see ``oarf.sim.scenario``."""
    counted = t.schedule.counted
    if t.shop.horizon:
        return 0.0, t.shop.horizon
    if counted.all():
        return table_window(t.shop, t.orders)
    return t.orders.release[counted].min(), t.orders.release[counted].max()


def _by_machine(t: Timeline, measure: Measure) -> np.ndarray:
    window = _window(t)
    rows = (t.machine != NONE) & (t.is_setup == (measure.about == "SetupTime"))
    if measure.about == "SetupTime" and not rows.any() and any(one.setups for one in t.floor):
        raise NotMeasurableError
    inside = np.clip(t.end, *window) - np.clip(t.start, *window)
    spent = np.bincount(t.machine[rows], inside[rows], len(t.floor))
    names = measure.machines or [one.name for one in t.shop.machines]
    chosen = sorted({t.index[one.name] for name in names for one in t.shop.members[name]})
    if measure.about != "Utilisation":
        return spent[chosen]
    open_time = [t.closed(at).open_between(*np.array(window)) for at in chosen]
    return _divide(spent[chosen], np.array(open_time) * t.places[chosen])


def _over_time(t: Timeline, measure: Measure, weight: np.ndarray) -> float:
    given, (first, last) = t.schedule, _window(t)
    # The orders of a table count until they end, which may be after the window.
    stays_until = t.until if given.counted.all() and not t.shop.horizon else last
    start = np.clip(t.orders.release, first, stays_until)
    end = np.clip(np.nan_to_num(given.ended, nan=stays_until), start, stays_until)
    if measure.about == "Throughput":
        total = weight[(first <= given.ended) & (given.ended <= last) & ~given.cancelled].sum()
    elif measure.about != "WorkInProgress":
        raise NotMeasurableError
    elif measure.is_maximum:
        end = np.maximum(np.nan_to_num(given.ended, nan=np.inf), start)
        weight = weight * (t.orders.release <= stays_until)
        changes = np.r_[-weight, weight][np.argsort(np.r_[end, start], kind="stable")]
        return float(np.cumsum(changes).max(initial=0))
    else:
        total = (weight * (end - start)).sum()
    return float(total if measure.statistic == "Total" else _divide(total, last - first))
