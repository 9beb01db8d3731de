"""Reads today's work in progress into the plain lines that a calculation takes."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oarf.plant.export.formulas import CANCELLED, COLUMNS, DOWN, STATUSES
from oarf.plant.export.plan import Cell, Plan
from oarf.plant.export.runtime import like_nearest
from oarf.plant.orders.names import NO_MACHINE, names_in_shop, resource_names, step_names
from oarf.plant.orders.rows import OF_ORDER
from oarf.plant.tables import Table, TableOptions, read_table
from oarf.plant.tables.date_order import parse_moment
from oarf.plant.tables.dates import SERIALS
from oarf.plant.tables.moments import Moments, read_moments
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import SECONDS_IN, Alternative, Shop

log = logging.getLogger(__name__)

Line = dict[str, Any]
MOST_LINES = 200_000
_TIMES = [role for role, (kind, _) in COLUMNS.items() if kind == "time"]

_OF_CURRENT_STEP = ("status", "start", "end", "ready", "actual", "remaining")
_NO_STEP = f"{STATUSES[DOWN]}, {STATUSES[CANCELLED]}".split(", ")
_IF_ABSENT = {
    "due": "no order has a due date",
    "weight": "every order has weight 1",
    "quantity": "every order has quantity 1",
    "product": "no order has a product",
}


@dataclass(frozen=True)
class WorkInProgress:
    """``lines`` map roles to cells, with times in the shop's unit."""

    table: Table
    lines: list[Line]
    rows: list[int]  # each line's row in the file
    moments: Moments
    plan: Plan

    @property
    def dated(self) -> bool:
        return self.moments.clock.start is not None

    @property
    def clock(self) -> Clock:
        return replace(Clock.of(self.plan.shop), start=self.plan.start)

    def time(self, given: float | str | datetime | None) -> float | None:
        """The shop's time for a number or a date, which must be of the table's kind."""
        if given is None:
            return None
        time, is_date = self._read_time(str(given).strip())
        has_times = any(not np.isnan(times).all() for times in self.moments.times.values())
        if is_date == self.dated or not has_times:
            return time
        if not self.plan.shop.start or (self.dated and SERIALS[0] <= time <= SERIALS[1]):
            kind = "dates" if self.dated else "numbers"
            raise OarfError(
                f"{self.table.place} gives times as {kind}; give the time now likewise."
            )
        return time

    def _read_time(self, text: str) -> tuple[float, bool]:
        """Read the time now, and say whether it is a date. The table settles what 3/1 means."""
        with suppress(ValueError):
            if math.isfinite(float(text)):
                return float(text), False
        times = np.concatenate([[], *self.moments.times.values()])
        near = self.clock.date(np.nanmin(times)).date() if self.dated else None
        moment = parse_moment(text, self.moments.order or self.table.options.dates, near)
        stamps = (
            self._with_offset(role, at)
            for role, offsets in self.moments.offsets.items()
            if f"given_{role}" in self.plan.cells
            for at in np.flatnonzero(~np.isnan(offsets)).tolist()
        )
        return self.clock.time(like_nearest(moment, stamps) if moment.tzinfo else moment), True

    def _with_offset(self, role: str, at: int) -> datetime:
        """A time of the table's row ``at``, with its offset from UTC if it has one."""
        moment = self.clock.date(self.moments.times[role][at])
        offset = self.moments.offsets[role][at] if role in self.moments.offsets else math.nan
        if math.isnan(offset):
            return moment
        return moment.replace(tzinfo=timezone(timedelta(seconds=round(offset * self.plan.seconds))))

    @property
    def has_serials(self) -> bool:
        """Whether the table's dates stand in it as numbers."""
        roles = filter(self.table.has, _TIMES)
        return self.dated and any(self.table.try_numbers(role).count() for role in roles)

    def shown(self, time: float) -> float | datetime:
        return self.clock.date(time) if self.dated else time

    def as_written(self) -> tuple[Plan, list[Line]]:
        """The calculation and the lines, with the file's own headers, units and kind of time."""
        roles, unit = self.table.roles, self.plan.shop.time_unit
        factors = {
            cell.role: SECONDS_IN[self.table.unit(cell.role) or unit] / SECONDS_IN[unit]
            for cell in self.plan.cells.values()
            if cell.kind == "duration" or (cell.kind == "time" and not self.dated)
        }

        def written(at: int, role: str, value: Any) -> Any:
            if value is None or not (role in factors or role in _TIMES):
                return value
            return value / factors[role] if role in factors else self._workbook_date(role, at)

        lines = [
            {roles.get(role, role): written(at, role, value) for role, value in line.items()}
            for at, line in enumerate(self.lines)
        ]
        return self.plan.with_headers(roles, factors), lines

    def _workbook_date(self, role: str, at: int) -> date | str:
        """A date cell holds no offset, and one that is due at midnight would last another day."""
        moment = self._with_offset(role, at)
        if moment.tzinfo:
            return moment.isoformat()
        is_day_end = role == "due" and moment.time() == datetime.min.time()
        return moment.date() - timedelta(days=1) if is_day_end else moment


def read_work(path: Path | str, plan: Plan, options: TableOptions | None = None) -> WorkInProgress:
    """Read a row for each step, or a row for each order with its product and current step."""
    cells = {cell.role: cell for cell in plan.cells.values() if cell.kind != "position"}
    roles = [*{**COLUMNS, **cells}]
    for role in options.columns if options else ():
        if role not in roles:
            raise OarfError(f"There is no role {role!r}.{did_you_mean(role, roles)}")
    table = read_table(path, roles[:1], roles[1:], options)
    if len(table) > MOST_LINES:
        raise OarfError(f"{table.place} has over {MOST_LINES:,} rows; leave out finished orders.")
    by_product = table.has("product") and not table.has("resource")
    fixed = _fixed_attributes(plan.shop) if by_product else {}
    inherited = {role: fixed[role] for role in cells if role in fixed and not table.has(role)}
    _require_columns(
        table, plan, {r: c for r, c in cells.items() if r not in inherited}, by_product
    )
    moments = read_moments(table, _TIMES, Clock.of(plan.shop), _TIMES, lambda _: plan.start)
    times = moments.times
    columns: dict[str, Any] = {role: pl.Series(at, nan_to_null=True) for role, at in times.items()}
    columns |= {
        r: _column(table, c, plan.shop) for r, c in cells.items() if table.has(r) and r not in times
    }
    columns |= {names.name: names for names in names_in_shop(table, plan.shop)}
    frame = pl.DataFrame(columns)
    _refuse_faults(table, frame, moments, by_product)
    lines, rows = frame.to_dicts(), table.rows.tolist()
    if by_product:
        routed = [
            (new, at) for at, one in enumerate(lines) for new in _routed(table, at, one, plan.shop)
        ]
        lines, rows = [line for line, _ in routed], [rows[at] for _, at in routed]
        for line in lines:
            line |= {role: values[line["product"]] for role, values in inherited.items()}
    return WorkInProgress(table, [{"duration": None} | line for line in lines], rows, moments, plan)


def _fixed_attributes(shop: Shop) -> dict[str, dict[str, str | float]]:
    """The attributes that an order's product settles, each with its value for every product."""
    found: dict[str, dict[str, str | float]] = {}
    drawn = set()
    for product in shop.products:
        for name, value in product.attributes:
            is_text = isinstance(value, str)
            values = found.setdefault(name, dict.fromkeys(shop.product, "" if is_text else 0.0))
            if isinstance(value, str):
                values[product.name] = value
            elif value.is_random:
                drawn.add(name)
            else:
                values[product.name] = value.mean
    return {name: values for name, values in found.items() if name not in drawn}


def _require_columns(table: Table, plan: Plan, cells: dict[str, Cell], by_product: bool) -> None:
    if not by_product:
        if table.has("product", "resource") and not (table.has("planned") or table.has("duration")):
            raise OarfError(
                f"{table.place} has a column {table.roles['resource']!r} and no durations. Add a "
                "column duration or, if each row is a whole order, rename that one to running_on."
            )
        table.require("resource", "planned" if table.has("planned") else "duration")
    for role, cell in cells.items():
        if cell.required and role not in ("resource", "duration") and not table.has(role):
            raise OarfError(
                f"{table.place} has no column {role!r} ({cell.meaning}), which the rule "
                f"{plan.policy.name} reads. Add it, or learn without it: oarf learn --inputs."
            )
        if role in _IF_ABSENT and not table.has(role):
            log.warning("%s has no column %s, so %s.", table.place, role, _IF_ABSENT[role])
    if renamed := [f"{h!r} as {role}" for role, h in table.roles.items() if h.lower() != role]:
        log.info("Reading %s.", ", ".join(renamed))
    if table.others:
        log.info("The rule does not read %s.", ", ".join(map(repr, table.others)))


def _column(table: Table, cell: Cell, shop: Shop) -> pl.Series:
    role = cell.role
    if cell.kind == "duration":
        return pl.Series(table.durations(role, shop.time_unit, blank=True), nan_to_null=True)
    if cell.kind == "number":
        numbers = table.numbers(role, blank=True)
        table.refuse((numbers < 0) & (role in COLUMNS), role, "{} is below 0; correct it.")
        table.refuse((numbers > 1) & (role == "utilisation"), role, "{} is above 1; give a share.")
        return pl.Series(numbers, nan_to_null=True)
    if role == "resource":
        table.text(role)
        return resource_names(table, role, shop).fill_null(NO_MACHINE)
    if role in ("running_on", "assigned_to"):
        return resource_names(table, role, shop)
    text = table.text(role, blank=True)
    if role == "status":
        text = text.str.to_lowercase().str.replace_all(r"[\s_-]+", " ")
        usual = ", ".join(words.split(",")[0] for words in STATUSES.values())
        known = ", ".join(STATUSES.values()).split(", ")
        table.refuse(~text.is_in(known), role, f"{{}} is no status; write one of: {usual}.")
    return step_names(text) if role == "step" else text


def _refuse_faults(table: Table, frame: pl.DataFrame, moments: Moments, by_product: bool) -> None:
    def refuse(wrong: pl.Expr, role: str, cause: str) -> None:
        table.refuse(frame.select(wrong & is_step).to_series(), role, cause)

    def has(*roles: str) -> list[str]:
        return [role for role in roles if role in frame.columns]

    is_step = pl.lit(True)
    if has("status"):
        is_step = ~pl.col("status").is_in(_NO_STEP).fill_null(False)
    refuse(pl.col("order").is_null(), "order", "the cell is empty; fill it in.")
    for role in has(*OF_ORDER, "assigned_to"):
        first = pl.col(role).first(ignore_nulls=True).over("order")
        refuse(pl.col(role) != first, role, "{} differs from an earlier row of the same order.")
    if len(has("start", "end")) == 2:
        # On the night when the clocks go back, a step may end at an earlier reading.
        ahead = [
            moments.offsets.get(role, np.full(len(frame), np.nan)) for role in ("start", "end")
        ]
        end = pl.col("end") + pl.Series(np.nan_to_num(ahead[0] - ahead[1]))
        refuse(end < pl.col("start"), "end", "{} is before the start; correct it.")
    if not by_product:
        lengths = has("duration", "planned")
        refuse(pl.coalesce(lengths).is_null(), lengths[0], "the cell is empty; fill it in.")
    if by_product or has("step"):
        key = pl.struct(["order"] if by_product else ["order", "step", "resource"])
        refuse(~key.is_first_distinct(), "order", "an earlier row says the same of {}; remove one.")


def _routed(table: Table, at: int, line: Line, shop: Shop) -> Iterator[Line]:
    """An order's steps from its product. Its row's ``step`` is the one that it has reached."""
    product = shop.product.get(line["product"])
    if product is None or not product.steps:
        table.fail(
            at, "product", "{} has no fixed route; give a row for each of the order's steps."
        )
    reached = line.get("step") or product.steps[0].name
    named = [s for s in product.steps if reached in (s.name, f"{s.position:g}")]
    if not named:
        known = ", ".join(f"{step.position:g}" for step in product.steps)
        table.fail(at, "step", f"{product.name} has no step {{}}; its steps are {known}.")
    quantity = line.get("quantity") or product.quantity.mean
    elsewhere = dict.fromkeys((*_OF_CURRENT_STEP, "duration", "planned"))
    for step in product.steps:
        done = "done" if step.position < named[0].position else None
        own = {} if step is named[0] else elsewhere | {"status": done}
        for one in step.alternatives:
            new = line | own | {"step": f"{step.position:g}", "family": step.family}
            planned = _planned(one, quantity) if new.get("duration") is None else new["duration"]
            yield new | {"resource": one.resource or NO_MACHINE, "duration": planned}


def _planned(step: Alternative, quantity: float) -> float:
    if step.planned is not None:
        return step.planned + quantity * step.planned_per_piece
    return step.takes.mean + quantity * step.takes_per_piece.mean
