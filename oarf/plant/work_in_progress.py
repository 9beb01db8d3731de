"""Reads today's work in progress into the plain lines that a calculation takes."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import polars as pl

from oarf.plant.export.calculation import Calculation, Cell
from oarf.plant.export.formulas import CANCELLED, COLUMNS, DOWN, STATUSES
from oarf.plant.export.runtime import like_nearest
from oarf.plant.orders.names import (
    NO_MACHINE,
    machine_names,
    names_in_shop,
    resource_names,
    step_names,
)
from oarf.plant.orders.rows import OF_ORDER, with_visits_apart
from oarf.plant.orders.steps import FURTHER_ROLES, as_steps, find_steps
from oarf.plant.tables import Table, TableOptions, dates
from oarf.plant.tables.date_order import parse_moment
from oarf.plant.tables.moments import Moments, read_moments
from oarf.plant.tables.roles import key_of
from oarf.plant.work_by_product import Line, fixed_attributes, routed
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import Shop

log = logging.getLogger(__name__)

MOST_LINES = 200_000
_TIMES = [role for role, (kind, _) in COLUMNS.items() if kind == "time"]
_STATUSES = {word: code for code, words in STATUSES.items() for word in words.split(", ")}
_IF_ABSENT = {
    "due": "no order has a due date",
    "weight": "every order has weight 1",
    "quantity": "every order has quantity 1",
    "product": "no order has a product",
}


@dataclass(frozen=True)
class WorkInProgress:
    """``lines`` map roles to cells, with times in the shop's unit.

    ``table`` has a row for each step and machine, or for each order. ``original`` is the file's
    table before it was brought to that layout.
    """

    table: Table
    original: Table
    lines: list[Line]
    rows: list[int]  # each line's row in the file
    moments: Moments
    calculation: Calculation

    @property
    def dated(self) -> bool:
        return self.moments.clock.start is not None

    @property
    def clock(self) -> Clock:
        return replace(Clock.of(self.calculation.shop), start=self.calculation.start)

    @property
    def has_serials(self) -> bool:
        """Whether the table's dates stand in it as numbers."""
        roles = filter(self.table.has, _TIMES)
        return self.dated and any(self.table.try_numbers(role).count() for role in roles)

    def moment(self, role: str, at: int) -> datetime:
        """A time of the table's row ``at``, with its offset from UTC if it has one."""
        moment = self.clock.date(self.moments.times[role][at])
        offset = self.moments.offsets[role][at] if role in self.moments.offsets else math.nan
        if math.isnan(offset):
            return moment
        return moment.replace(
            tzinfo=timezone(timedelta(seconds=round(offset * self.calculation.seconds)))
        )

    def now(self, given: float | str | datetime | None) -> tuple[float | None, bool]:
        """The shop's time for a number or a date, and whether to show it as a date."""
        if given is None:
            return None, self.dated
        times = np.concatenate([[], *self.moments.times.values()])
        time, is_date = self._read_now(str(given).strip(), times)
        if is_date == self.dated or np.isnan(times).all():
            return time, is_date
        if not self.calculation.shop.start or (
            self.dated and dates.SERIALS[0] <= time <= dates.SERIALS[1]
        ):
            kind = "dates" if self.dated else "numbers"
            raise OarfError(
                f"{self.table.place} gives times as {kind}", "give the time now likewise."
            )
        return time, self.dated

    def _read_now(self, text: str, times: np.ndarray) -> tuple[float, bool]:
        """The table's own dates say what 3/1/27 means, and which offset the plant has."""
        with suppress(ValueError):
            if math.isfinite(float(text)):
                return float(text), False
        near = self.clock.date(np.nanmin(times)).date() if self.dated else None
        moment = parse_moment(text, self.moments.order or self.table.options.dates, near)
        others = (
            self.moment(role, at)
            for role, offsets in self.moments.offsets.items()
            if f"given_{role}" in self.calculation.cells
            for at in np.flatnonzero(~np.isnan(offsets)).tolist()
        )
        return self.clock.time(like_nearest(moment, others) if moment.tzinfo else moment), True


def read_work(
    path: Path | str, calculation: Calculation, options: TableOptions | None = None
) -> WorkInProgress:
    """Read a row for each step, or a row for each order with its product and current step."""
    shop = calculation.shop
    cells = {cell.role: cell for cell in calculation.cells.values() if cell.kind != "position"}
    attributes = [role for role in cells if role not in COLUMNS]
    roles = [role for role in COLUMNS if role == "duration" or role not in FURTHER_ROLES]
    original = _with_attributes(find_steps(path, [*roles, *attributes], options), attributes)
    if len(original) > MOST_LINES:
        raise OarfError(f"{path} has over {MOST_LINES:,} rows", "leave out finished orders.")
    by_product = original.has("product") and not original.has("resource")
    if not by_product and "order_quantity" not in calculation.columns:
        del cells["quantity"]
    inherited = fixed_attributes(shop).keys() & {*attributes} if by_product else set()
    inherited = {role for role in inherited if not original.has(role)}
    table, same_day = _with_dates(original)
    _note_reading(table)
    table = as_steps(table, shop.time_unit, machine_names(shop))
    _check_columns(
        table, calculation, [c for r, c in cells.items() if r not in inherited], by_product
    )
    moments = read_moments(table, _TIMES, Clock.of(shop), _TIMES, lambda _: calculation.start)
    if same_day:
        end = moments.times["end"]
        moments.times["end"] = end + moments.clock.day * (end < moments.times["start"])
    frame = _frame(table, cells, moments, shop, by_product)
    _refuse_faults(table, frame, moments, by_product)
    lines, rows = frame.to_dicts(), table.rows.tolist()
    if by_product:
        steps = list(routed(table, lines, shop, inherited))
        lines, rows = [line for _, line in steps], [rows[at] for at, _ in steps]
    _note_absent(table, [role for role in cells if role not in lines[0]])
    lines = [{"duration": None} | line for line in lines]
    return WorkInProgress(table, original, lines, rows, moments, calculation)


def _with_attributes(table: Table, names: Collection[str]) -> Table:
    """Find the columns of the attributes that the rule reads, as an order table would."""
    headers = {key_of(header): header for header in table.others}
    found = {name: headers[key_of(name)] for name in names if key_of(name) in headers}
    return replace(table, roles=found | dict(table.roles))


def _with_dates(table: Table) -> tuple[Table, bool]:
    """Put a date before each start and end that lacks one. Also say if the two share it."""
    clocks = [r for r in ("start", "end") if table.has(r) and table.looks(r) in ("clock", "length")]
    clocks = [role for role in clocks if dates.are_clock_times(table.text(role, blank=True))]
    if clocks == ["end"] and table.has("start"):
        days = dates.split(table.text("start", blank=True))["day"]
    elif clocks:
        found = table.with_likely_roles([], [*table.roles, "date"])
        if not found.has("date") or found.roles["date"] not in table.others:
            table.ask(0, clocks[0], "{} is a time with no date. Add a column 'date'.")
        table = replace(table, roles={**table.roles, "date": found.roles["date"]})
        days = table.filled_down("date").text("date", blank=True)
    for role in clocks:
        table = table.with_cells(role, dates.joined(days, table.text(role, blank=True)))
    return table, "end" in clocks and table.has("start")


def _check_columns(
    table: Table, calculation: Calculation, cells: list[Cell], by_product: bool
) -> None:
    has_lengths = table.has("planned") or table.has("duration")
    if not by_product:
        table.require("resource")
    if not (by_product or has_lengths or table.has("start", "end")):
        if table.has("product"):
            raise OarfError(
                f"{table.place} has a column {table.roles['resource']!r} and no durations.",
                "Add a "
                "column duration or, if each row is a whole order, rename that one to running_on.",
            )
        table.require("duration")
    for cell in cells:
        if cell.required and cell.role not in ("resource", "duration") and not table.has(cell.role):
            raise OarfError(
                f"{table.place} has no column {cell.role!r} ({cell.meaning}), which the rule "
                f"{calculation.policy.name} reads.",
                "Add it, or learn without it: oarf learn --inputs.",
            )


def _note_absent(table: Table, absent: list[str]) -> None:
    for role in filter(_IF_ABSENT.get, absent):
        log.warning("%s has no column %s, so %s.", table.place, role, _IF_ABSENT[role])


def _note_reading(table: Table) -> None:
    if renamed := [f"{h!r} as {role}" for role, h in table.roles.items() if h.lower() != role]:
        log.info("Reading %s.", ", ".join(renamed))
    if table.others:
        log.info("The rule does not read %s.", ", ".join(map(repr, table.others)))


def _frame(
    table: Table, cells: dict[str, Cell], moments: Moments, shop: Shop, by_product: bool
) -> pl.DataFrame:
    """A column for each role that the calculation reads."""
    columns = {role: pl.Series(times, nan_to_null=True) for role, times in moments.times.items()}
    others = (cell for role, cell in cells.items() if table.has(role) and role not in columns)
    columns |= {cell.role: _column(table, cell, shop) for cell in others}
    frame = pl.DataFrame(columns | {names.name: names for names in names_in_shop(table, shop)})
    if by_product:
        return frame
    steps = frame.get_column("step", default=pl.Series())
    if steps.cast(pl.Float64, strict=False).count() < steps.count():
        frame = with_visits_apart(frame.with_columns(first_row="order")).drop("first_row")
    if not (table.has("duration") or table.has("planned")):
        frame = _with_logged_durations(table, frame)
    return frame


def _with_logged_durations(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """A log gives no planned times, so an open step takes the mean of its machine's other steps."""
    took = pl.col("end") - pl.col("start")
    frame = frame.with_columns(duration=took.fill_null(took.mean().over("resource")))
    table.refuse(
        frame["duration"].is_null(),
        "resource",
        "no step on {} has a start and an end to tell how long this one takes; add a column "
        "duration.",
    )
    if frame["end"].has_nulls():
        log.warning("%s has no durations, so open steps take their machine's mean.", table.place)
    return frame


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
    return _statuses(table) if role == "status" else step_names(text) if role == "step" else text


def _statuses(table: Table) -> pl.Series:
    words = table.text("status", blank=True).str.normalize("NFKC").str.to_lowercase()
    words = words.str.replace_all(r"[\s_.-]+", " ").str.strip_chars()
    unknown = ~words.is_in([*_STATUSES])
    if unknown.any():
        usual = ", ".join(names.split(",")[0] for names in STATUSES.values())
        nearest = did_you_mean(words.filter(unknown)[0], _STATUSES)
        table.refuse(unknown, "status", f"{{}} is no status; write one of: {usual}.{nearest}")
    return words


def _refuse_faults(table: Table, frame: pl.DataFrame, moments: Moments, by_product: bool) -> None:
    def refuse(wrong: pl.Expr, role: str, cause: str) -> None:
        table.refuse(frame.select(wrong & is_step).to_series(), role, cause)

    def has(*roles: str) -> list[str]:
        return [role for role in roles if role in frame.columns]

    is_step = pl.lit(True)
    if has("status"):
        is_step = ~pl.col("status").replace_strict(_STATUSES, default=0).is_in([DOWN, CANCELLED])
    refuse(pl.col("order").is_null(), "order", "the cell is empty; fill it in.")
    for role in has(*OF_ORDER, "assigned_to"):
        first = pl.col(role).first(ignore_nulls=True).over("order")
        refuse(pl.col(role) != first, role, "{} differs from an earlier row of the same order.")
    if len(has("start", "end")) == 2:
        # On the night when the clocks go back, a step may end at an earlier reading.
        start, end = (moments.offsets.get(r, np.full(len(frame), np.nan)) for r in ("start", "end"))
        is_early = pl.col("end") + pl.Series(np.nan_to_num(start - end)) < pl.col("start")
        refuse(is_early, "end", "{} is before the start; correct it.")
    if not by_product:
        lengths = has("duration", "planned")
        refuse(pl.coalesce(lengths).is_null(), lengths[0], "the cell is empty; fill it in.")
    if by_product or has("step"):
        key = pl.struct(["order"] if by_product else ["order", "step", "resource"])
        is_repeat = ~key.is_first_distinct()
        if table.has("start", "end") and not (by_product or table.has("duration")):
            is_repeat &= pl.col("end").is_null()  # a log may report one step in several rows
        refuse(is_repeat, "order", "an earlier row says the same of {}; remove one.")
