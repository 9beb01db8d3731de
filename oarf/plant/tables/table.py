"""The rows under a header, whose columns are asked for by role.

Every cell is read as text, so that ``007`` and ``7`` stay apart, and becomes a number or a date
only when a caller asks for one. Rows are numbered as a spreadsheet shows them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import polars as pl

from oarf.plant.tables import dates, spellings
from oarf.plant.tables.roles import USUAL_NAMES, key_of, keys_of, usual_keys
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import SECONDS_IN
from oarf.words import counted

LARGEST = 1e15
MOMENTS = ("release", "due", "ready", "start", "end")


@dataclass(frozen=True)
class TableOptions:
    """What the user says where a file is ambiguous. ``columns`` maps roles to headers."""

    columns: Mapping[str, str] = field(default_factory=dict)
    dates: str | None = None  # day-first, month-first, serial or numbers
    decimal: str | None = None  # point or comma
    sheet: str | None = None
    encoding: str = "utf-8-sig"


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header. ``roles`` maps what a column means to its header."""

    place: str  # the file, and the sheet if it has several
    frame: pl.DataFrame  # trimmed text, null where empty
    rows: np.ndarray
    options: TableOptions
    name: str = ""  # like the place, without the folder
    separator: str = ""
    units: Mapping[str, str] = field(default_factory=dict)  # by header
    roles: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, *roles: str) -> bool:
        return all(role in self.roles for role in roles)

    def might_have(self, role: str) -> bool:
        """Whether the options or a header's name speak for the role, before roles are given."""
        if role in self.options.columns:
            return bool(self.options.columns[role])
        taken = {key_of(name) for name in self.options.columns.values()}
        free = [header for header in self.frame.columns if key_of(header) not in taken]
        return any(keys_of(header).intersection(usual_keys(role)) for header in free)

    @property
    def others(self) -> list[str]:
        """The headers that have no role."""
        return [name for name in self.frame.columns if name not in self.roles.values()]

    def with_roles(self, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        """Find the column of each role: as the options say, or else by its usual names."""
        table = replace(self, roles=self._find_roles([*required, *optional]))
        table.require(*required)
        for role in filter(table.has, MOMENTS):
            table = table._made_whole(role)
        return table

    def _made_whole(self, role: str) -> Table:
        """Join a date to the time of day that a column beside it gives for the same moment."""
        own = self.roles[role]
        twins = {re.sub("date|time", word, key_of(own)) for word in ("date", "time")}
        twins |= {*usual_keys(role), f"{key_of(own)}time"}
        for other in (header for header in self.others if key_of(header) in twins):
            clocks = [name for name in (own, other) if dates.are_clock_times(self.frame[name])]
            if len(clocks) == 1:
                date, time = other if own in clocks else own, clocks[0]
                table = replace(self, roles={**self.roles, role: time}).joined(date, role)
                whole = table.frame[time].fill_null(self.frame[date])
                return replace(table, frame=table.frame.with_columns(whole).drop(date))
        return self

    def require(self, *roles: str) -> None:
        for role in roles:
            if role not in self.roles:
                usual = USUAL_NAMES.get(role, "").split(", ")[0]
                raise OarfError(
                    f"{self.place} has no column {role!r}{f' or {usual!r}' if usual else ''}; its "
                    f"columns are {', '.join(self.frame.columns[:30])}. Add or rename one, or "
                    f"give oarf import --column {role}=NAME."
                )

    def _find_roles(self, roles: Sequence[str]) -> dict[str, str]:
        headers = self.frame.columns
        found: dict[str, str] = {}
        for role, name in self.options.columns.items():
            named = [h for h in headers if h == name] or [
                h for h in headers if key_of(h) == key_of(name)
            ]
            if name and not named:
                raise OarfError(
                    f"{self.place} has no column {name!r} for the role {role}."
                    f"{did_you_mean(name, headers)} Its columns are {', '.join(headers[:30])}."
                )
            if name and role in roles:
                found[role] = named[0]
        keys = {header: keys_of(header) for header in headers}
        open_roles = [role for role in roles if role not in self.options.columns]
        for names in (slice(1), slice(1, None)):  # a role's own name before any usual one
            for role in open_roles:
                for key in usual_keys(role)[names] if role not in found else ():
                    named = [h for h in headers if key in keys[h] and h not in found.values()]
                    named = [h for h in named if key_of(h) == key] or named
                    if len(named) > 1 or (named and f"{named[0]} (again)" in headers):
                        raise OarfError(
                            f"{self.place} has several columns like {named[0]!r}; rename or "
                            "remove all but one."
                        )
                    if named:
                        found[role] = named[0]
                        break
        return {role: found[role] for role in roles if role in found}

    def where(self, keep: pl.Series | np.ndarray) -> Table:
        keep = pl.Series(keep)
        return replace(self, frame=self.frame.filter(keep), rows=self.rows[keep.to_numpy()])

    def forgetting(self, *roles: str) -> Table:
        """The table without the cells of these roles, which take far more room than numbers."""
        return replace(self, frame=self.frame.drop(self.roles[r] for r in roles if self.has(r)))

    def fail(self, index: int, role: str, cause: str) -> NoReturn:
        """Refuse the cell at ``index``. ``{}`` in the cause stands for its text."""
        header = self.roles.get(role, role)
        cell = self.frame[header][int(index)]
        cause = cause.replace("{}", "an empty cell" if cell is None else repr(cell[:80]), 1)
        raise OarfError(f"{self.place}, row {self.rows[index]}, column {header!r}: {cause}")

    def refuse(self, wrong: pl.Series | np.ndarray, role: str, cause: str) -> None:
        """Refuse the first cell that is ``wrong``, if there is one."""
        at = pl.Series(wrong).arg_true()
        if len(at):
            more = f" The fault is in {counted(len(at) - 1, 'more row')}." if len(at) > 1 else ""
            self.fail(at[0], role, cause + more)

    def text(self, role: str, blank: bool = False) -> pl.Series:
        """The cells of a role, or of a header. Empty ones are refused unless ``blank``."""
        column = self.frame[self.roles.get(role, role)]
        if not blank:
            self.refuse(column.is_null(), role, "the cell is empty; fill it in.")
        return column

    def numbers(self, role: str, blank: bool = False) -> np.ndarray:
        """The cells as numbers; empty ones, if allowed, as NaN."""
        return self._complete(self.try_numbers(role), role, blank, "a number")

    def try_numbers(self, role: str) -> pl.Series:
        """The cells as numbers, null where they are none."""
        column = self.text(role, blank=True)
        values = column.cast(pl.Float64, strict=False)
        surely_point = self._writes_points(column) and self.options.decimal != "comma"
        if not surely_point or values.null_count() > column.null_count():
            values = self._local_numbers(role)
        return pl.select(pl.when(values.abs() < LARGEST).then(values)).to_series()

    def _writes_points(self, column: pl.Series) -> bool:
        """Whether 1.200 can be trusted. In a workbook it was typed as text, or it would be 1.2."""
        if self.separator:
            return self.separator != ";"
        return not column.str.contains(r"^[1-9]\d{0,2}\.\d\d0$").any()

    def _local_numbers(self, role: str) -> pl.Series:
        column = self.text(role, blank=True)
        distinct = column.filter(~column.str.contains(r"[:/]|\pL{2}")).unique()
        point, comma = (spellings.numbers_with(distinct, mark) for mark in ".,")
        if (open_to_both := point != comma).any():
            marks = self._marks(column)
            if len(marks) != 1:
                self.refuse(
                    column.is_in(distinct.filter(open_to_both).implode()),
                    role,
                    "{} may hold a decimal mark or a thousands separator. Write it without a "
                    "thousands separator, or give oarf import --decimal point or comma.",
                )
            if marks == {","}:
                point, comma = comma, point
        return column.replace_strict(distinct, point.fill_null(comma), default=None).cast(
            pl.Float64
        )

    def _marks(self, column: pl.Series) -> set[str]:
        if self.options.decimal:
            return {"," if self.options.decimal == "comma" else "."}
        marks = spellings.marks_proved_by(column) or self._marks_of_table
        no_commas = self._writes_points(column) and not column.str.contains(",").any()
        return marks or ({"."} if no_commas else set())

    @cached_property
    def _marks_of_table(self) -> set[str]:
        return set().union(*(spellings.marks_proved_by(column) for column in self.frame))

    def _complete(self, values: pl.Series, role: str, blank: bool, kind: str) -> np.ndarray:
        unread = values.is_null() & self.text(role, blank).is_not_null()
        self.refuse(unread, role, f"{{}} is not {kind}; correct it.")
        return values.cast(pl.Float64).to_numpy(writable=True)

    def unit(self, role: str) -> str | None:
        """The time unit that a column's header, or the row under it, names."""
        return self.units.get(self.roles.get(role, role))

    def durations(self, role: str, unit: str, blank: bool = False) -> np.ndarray:
        """Lengths of time in ``unit``, which bare numbers are in unless the header names one."""
        values = self.try_numbers(role)
        if (own := self.unit(role) or unit) != unit:
            values = values * SECONDS_IN[own] / SECONDS_IN[unit]
        if values.has_nulls():
            spelt = spellings.spelt_seconds(self.text(role, blank=True))
            values = values.fill_null(spelt / SECONDS_IN[unit])
        self.refuse(values < 0, role, "{} is below 0; a duration is 0 or more.")
        return self._complete(values, role, blank, "a duration, such as 90, 1:30 or 1.5 h")

    def joined(self, date: str, time: str) -> Table:
        """Put the date of one column before the time of day in another."""
        both = dates.joined(self.text(date, blank=True), self.text(time, blank=True))
        return replace(self, frame=self.frame.with_columns(both.alias(self.roles[time])))

    def times(
        self, roles: Sequence[str], clock: Clock, blank: Sequence[str] = ()
    ) -> dict[str, np.ndarray]:
        """Points in time within a run, written as numbers in the clock's unit or as dates."""
        from oarf.plant.tables.moments import read_times

        return read_times(self, roles, clock, blank, serials="numbers")[0]
