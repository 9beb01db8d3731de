"""Each machine's list from today's work in progress, with the reason for each place."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace as Row
from typing import Any

import polars as pl

from oarf.plant.export.calculation import Calculation
from oarf.plant.export.python import calculate
from oarf.plant.export.workbook import HEADER, new_workbook, write_cell
from oarf.plant.orders.writing import write_frame
from oarf.plant.work_in_progress import WorkInProgress
from oarf.sim.constants import FAR
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.properties import PROPERTIES
from oarf.sim.wording import number
from oarf.words import counted

log = logging.getLogger(__name__)

COLUMNS = ("machine", "place", "order", "step", "score", "reason")


@dataclass(frozen=True)
class ListEntry:
    """One entry of a list. With ``wait_for_it``, the order is still in process upstream."""

    machine: str
    place: int
    order: str
    step: str
    wait_for_it: bool
    branch: int
    score: float
    reason: str
    inputs: dict[str, float]


@dataclass(frozen=True)
class Ranking:
    """``lists`` has one for each machine with a queue or, in routing, each order to route."""

    rule: str
    now: float | datetime
    lists: dict[str, tuple[ListEntry, ...]]
    in_process: dict[str, tuple[str, ...]]

    @property
    def title(self) -> str:
        now = (
            f"{self.now:%Y-%m-%d %H:%M}" if isinstance(self.now, datetime) else number(self.now, 9)
        )
        return f"By the rule {self.rule}, at {now}. The lowest score goes first."

    def rows(self) -> list[list[Any]]:
        places = (place for one in self.lists.values() for place in one)
        return [[getattr(place, column) for column in COLUMNS] for place in places]

    def write(self, path: Path) -> None:
        """Write a workbook that prints one list a page, or a CSV file."""
        if path.suffix.lower() == ".xlsx":
            self._write_workbook(path)
        elif path.suffix.lower() == ".csv":
            write_frame(path, pl.DataFrame(self.rows(), schema=COLUMNS, orient="row"))
        else:
            raise OarfError(f"{path}: give the lists' file a name that ends in .xlsx or .csv.")

    def _write_workbook(self, path: Path) -> None:
        with new_workbook(path) as book:
            sheet, rows = book.add_worksheet("Lists"), self.rows()
            sheet.write_string(0, 0, self.title)
            sheet.write_row(1, 0, COLUMNS, book.add_format(HEADER))
            first = book.add_format({"bold": True, "top": 1})
            tops = [at for at, row in enumerate(rows, 2) if row[1] == 1]
            for at in tops:
                sheet.set_row(at, None, first)
            for at, row in enumerate(rows, 2):
                for column, cell in enumerate(row):
                    write_cell(sheet, at, column, cell)
            for column, width in enumerate((18, 6, 18, 8, 12, 90)):
                sheet.set_column(column, column, width)
            sheet.freeze_panes(2, 0)
            sheet.autofilter(1, 0, len(rows) + 1, len(COLUMNS) - 1)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0, 1)
            sheet.set_h_pagebreaks(tops[1:])


def rank(work: WorkInProgress, now: float | str | datetime | None = None) -> Ranking:
    calculation = work.calculation
    time, is_date = work.now(now)
    rows = calculate(calculation)(work.lines, time)
    _check(work, rows, now is None)
    names, lists = calculation.stations, {}
    candidates = sorted((row for row in rows if row.candidate), key=lambda row: row.list_line)
    for _, members in groupby(candidates, lambda row: row.list_no):
        listed = list(members)
        places = tuple(_place(calculation, listed, at) for at in range(len(listed)))
        lists[places[0].order if calculation.decides == Decision.ROUTING else places[0].machine] = (
            places
        )
    running: dict[str, tuple[str, ...]] = {}
    for row in sorted(rows, key=lambda row: row.home):
        if row.in_process and row.holds and row.own_row:
            at = names[int(row.home) - 1]
            running[at] = (*running.get(at, ()), row.given_order)
    shown = work.clock.date(rows[0].now) if is_date else rows[0].now
    return Ranking(calculation.policy.name, shown, lists, running)


def _check(work: WorkInProgress, rows: list[Row], is_guessed: bool) -> None:
    place = work.table.place
    held = {row.order_no for row in rows if row.holds or (row.in_process and not row.pinned_to)}
    for row in rows:
        if (
            row.is_current
            and row.order_no not in held
            and row.resource != len(work.calculation.stations)
        ):
            raise OarfError(
                f"{place}, row {work.rows[row.line - 1]}: order {row.given_order!r} is at "
                f"{work.calculation.stations[int(row.pinned_to) - 1]}, which cannot do its "
                "first open step. Correct the machine, or mark the finished steps."
            )
    running: dict[int, Row] = {}
    for row in (row for row in rows if row.in_process and row.holds and row.own_row):
        if running.setdefault(row.order_no, row).home != row.home:
            raise OarfError(
                f"{place}, row {work.rows[row.line - 1]}: order {row.given_order!r} is running, "
                "and its step has several machines.",
                "Name the one that has it in running_on.",
            )
    if is_guessed and work.dated and rows[0].now == 0:
        log.warning("No time in %s says when now is, so it is time 0. Give it with --at.", place)
    elif is_guessed:
        log.info("The time now is taken as the latest in the table; give another with --at.")
    if later := {row.order_no for row in rows if row.is_step and row.release_date > row.now}:
        log.warning("%s: left out as not released yet: %s.", place, counted(len(later), "order"))


def _place(calculation: Calculation, listed: list[Row], at: int) -> ListEntry:
    row = listed[at]
    machine = "(common queue)" if getattr(row, "is_common_queue", 0) else None
    reason = _reason(calculation, listed, at)
    if row.coming:
        reason = f"Comes in {number(row.time_until_arrival, 3)}: wait for it. {reason}"
    return ListEntry(
        machine or calculation.stations[int(row.station) - 1],
        at + 1,
        row.given_order,
        row.given_step,
        bool(row.coming),
        int(row.branch),
        float(row.score),
        reason,
        {about: float(getattr(row, column)) for about, column in calculation.inputs.items()},
    )


def _reason(calculation: Calculation, listed: list[Row], at: int) -> str:
    """Explain an entry's place by comparing it with the next, or the last with the one before."""
    if len(listed) == 1:
        return "The only choice."
    is_last = at == len(listed) - 1
    row, other = listed[at], listed[at - 1 if is_last else at + 1]
    ahead, behind = (other, row) if is_last else (row, other)
    name = other.given_order
    if calculation.decides == Decision.ROUTING:
        name = (
            "the common queue"
            if other.is_common_queue
            else calculation.stations[int(other.station) - 1]
        )
    opening = f"{'After' if is_last else 'Before'} {name}"
    if calculation.tiers and row.tier != other.tier:
        return f"{opening}: {_by_tier(calculation, ahead, behind)}."
    if row.score == other.score:
        return f"{opening}: the same score, so the first in line goes first."
    parts = [
        f"{_label(about)} {_amount(row, column)} against {_amount(other, column)}"
        for about in _deciding(calculation, ahead, behind)
        if getattr(row, column := calculation.inputs[about]) != getattr(other, column)
    ]
    if row.branch != other.branch:
        own, others = (calculation.branches[int(one.branch) - 1][1] + 1 for one in (row, other))
        parts = [f"branch {own} against branch {others}", *parts[:1]]
    return f"{opening}: {', '.join(parts) or 'by their places in line'}."


def _by_tier(calculation: Calculation, ahead: Row, behind: Row) -> str:
    rule = calculation.branches[int(ahead.branch) - 1][0]
    if ahead.tier < 0:
        return f"{rule.first[int(ahead.tier)].name} goes first"
    # The common queue goes last for the sake of any of its machines, not just the one in its row.
    named = [one for one in rule.last if getattr(behind, calculation.tiers[one.name])]
    return f"{' or '.join(one.name for one in named or rule.last)} goes last"


def _deciding(calculation: Calculation, ahead: Row, behind: Row) -> list[str]:
    """What a textbook rule reads, or the one or two inputs that do most to put one entry first."""
    if calculation.branches[int(ahead.branch) - 1][0].textbook:
        return list(calculation.inputs)
    gaps: Counter[Any] = Counter()
    for row, sign in ((behind, 1), (ahead, -1)):
        rule, branch = calculation.branches[int(row.branch) - 1]
        for term in rule.branches[branch].terms:
            share = term.coefficient * getattr(row, calculation.terms[term.input])
            gaps.update({term.input.about: sign * share})
    most = gaps.most_common(2)
    return [about for about, gap in most if gap > 0 and gap >= most[0][1] / 3]


def _label(about: str) -> str:
    return PROPERTIES[about].label if about in PROPERTIES else about


def _amount(row: Row, column: str) -> str:
    value = getattr(row, column)
    return "none" if abs(value) > FAR / 2 else number(value, 4)
