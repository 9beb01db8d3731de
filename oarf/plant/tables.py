"""The one reader of users' tables, from CSV files and workbooks.

Every cell is read as text, so that ``007`` and ``7`` stay apart, and becomes a number or a date
only when a caller asks for one. Rows are numbered as a spreadsheet shows them.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from oarf.plant import cells, spellings
from oarf.plant.roles import UNIT_NAMED, USUAL_NAMES, key_of, keys_of, split_unit, usual_keys
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import SECONDS_IN, Shop

log = logging.getLogger(__name__)

EPOCH = datetime(1970, 1, 1)
LARGEST = 1e15
_TOTAL = r"(?i)^(grand |sub)?(totals?|sum|summe|gesamt)\W*$"


@dataclass(frozen=True)
class TableOptions:
    """What the user says where a file is ambiguous. ``columns`` maps roles to headers."""

    columns: Mapping[str, str] = field(default_factory=dict)
    dates: str | None = None  # day-first, month-first, serial or numbers
    decimal: str | None = None  # point or comma
    sheet: str | None = None
    encoding: str = "utf-8-sig"


@dataclass(frozen=True)
class Clock:
    """Turns dates into a shop's time: ``unit``s since ``start``."""

    unit: str = "minute"
    start: datetime | None = None

    @classmethod
    def of(cls, shop: Shop) -> Clock:
        return cls(shop.time_unit, shop.start)

    @property
    def day(self) -> float:
        return 86_400 / SECONDS_IN[self.unit]

    def date(self, time: float) -> datetime:
        return (self.start or EPOCH) + timedelta(seconds=round(time * SECONDS_IN[self.unit], 3))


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
        return table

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
            more = f" {len(at) - 1:,} more row(s) have this fault." if len(at) > 1 else ""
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
        day = self.text(date, blank=True).str.replace(r"[ T]00:00(:00)?$", "")
        serial = day.cast(pl.Float64, strict=False)
        as_date = (serial - spellings.SERIAL_OF_1970).cast(pl.Date, strict=False).cast(pl.String)
        dated = pl.when(serial.is_between(*spellings.SERIALS)).then(as_date).otherwise(day)
        clock = self.text(time, blank=True)
        both = pl.when(clock.is_not_null()).then(
            pl.concat_str(dated.fill_null("?"), clock, separator=" ")
        )
        return replace(self, frame=self.frame.with_columns(both.alias(self.roles[time])))

    def times(
        self, roles: Sequence[str], clock: Clock, blank: Sequence[str] = ()
    ) -> dict[str, np.ndarray]:
        """Points in time, written as numbers in the clock's unit or as dates."""
        from oarf.plant.moments import read_times

        return read_times(self, roles, clock, blank)[0]


def read_table(
    path: Path | str,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    options: TableOptions | None = None,
) -> Table:
    """Read a CSV file, or the sheet of a workbook that has the most of the roles asked for."""
    options = options or TableOptions()
    roles = [*required, *optional]
    sheets = list(read_sheets(Path(path), options, roles).values())
    wanted = {key for role in roles for key in usual_keys(role)}
    merits = [_merit(sheet.frame.columns, wanted)[0] for sheet in sheets]
    best = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
    table = best[0].with_roles(required, optional)
    if len(best) > 1:
        raise OarfError(
            f"{best[0].place} and {len(best) - 1} other sheet(s) could be the table. Save the one "
            "you mean in a file of its own, or give oarf import --sheet NAME."
        )
    if not len(table):
        raise OarfError(f"{table.place} has a header but no rows.")
    return table


def read_sheets(path: Path, options: TableOptions, roles: Sequence[str] = ()) -> dict[str, Table]:
    """Every sheet that holds something, by name and without roles. A CSV file is one sheet."""
    wanted = {key for role in roles or USUAL_NAMES for key in usual_keys(role)}
    wanted |= {key_of(name) for name in options.columns.values()}
    separator = ""
    if cells.is_workbook(path):
        book = cells.Workbook(path)
        if options.sheet and options.sheet not in book.sheets:
            raise OarfError(
                f"{path} has no sheet {options.sheet!r}; its sheets are {', '.join(book.sheets)}."
            )
        grids = {name: book.grid(name) for name in book.sheets if options.sheet in (None, name)}
    else:
        grid, separator = cells.csv_grid(path, options.encoding, lambda row: _merit(row, wanted))
        grids = {path.stem: grid}
    tables = {}
    for name, grid in grids.items():
        sheet = f", sheet {name!r}" if len(grids) > 1 else ""
        place = f"{path}{sheet}"
        if (table := _under_header(place, grid, wanted, options)) is not None:
            tables[name] = replace(table, name=path.name + sheet, separator=separator)
    if not tables:
        raise OarfError(f"{path} is empty; it needs a header and at least one row.")
    return tables


def _merit(row: cells.Row, wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: the known names in it, then its width."""
    filled = [cell for cell in row if cell and cell.strip()]
    known = {min(keys) for cell in filled[:200] if (keys := keys_of(cell[:80]) & wanted)}
    return len(known) if len(filled) > 1 else 0, len(filled)


def _under_header(
    place: str, grid: pl.DataFrame, wanted: set[str], options: TableOptions
) -> Table | None:
    if grid.is_empty():
        return None
    grid = pl.DataFrame([_trimmed(column) for column in grid])
    filled = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    filled &= ~grid.to_series().str.starts_with("```").fill_null(False)  # pasted with its fence
    if not filled.any():
        return None
    grid, rows = grid.filter(filled), filled.arg_true().to_numpy() + 1
    top = grid.head(cells.TOP_ROWS).rows()
    widest = max(_merit(row, wanted)[1] for row in top)
    # A title may hold a known word, but is narrower than the table.
    merits = [
        (2 * width > widest or known > 2, known)
        for known, width in (_merit(row, wanted) for row in top)
    ]
    at = merits.index(max(merits))
    table = _named(place, grid[at + 1 :], rows[at + 1 :], top[at], options)
    return _without_totals(_without_units(table))


def _trimmed(column: pl.Series) -> pl.Series:
    column = column.str.strip_chars(" \t\r\n\x00\x1a\u00a0\u200b\u3000\ufeff")
    if (column.str.len_bytes() != column.str.len_chars()).any():
        column = column.str.normalize("NFC").str.replace_all("\u00a0", " ")
    return column.replace("", None) if (column == "").any() else column


def _named(
    place: str, grid: pl.DataFrame, rows: np.ndarray, header: cells.Row, options: TableOptions
) -> Table:
    columns: dict[str, pl.Series] = {}
    last = max(at for at, name in enumerate(header) if name)
    for at, (name, column) in enumerate(zip(header, grid, strict=True)):
        if name is None and column.null_count() == len(column):
            continue
        if at > last:
            row = column.is_not_null().arg_true()[0]
            raise OarfError(
                f"{place}, row {rows[row]}: {column[row]!r} stands in column {at + 1}, which has "
                "no header. Name the column, or put quotes round a cell that holds the separator."
            )
        name = " ".join((name or f"column {at + 1}").split())
        while name in columns:
            name += " (again)"
        columns[name] = column
    units = {name: unit for name in columns if (unit := split_unit(name)[1])}
    return Table(place, pl.DataFrame(columns), rows, options, units=units)


def _without_units(table: Table) -> Table:
    """Take in a row of units under the header: words or dashes, and only over numbers."""
    if len(table) < 2:
        return table
    first, second = table.frame.row(0, named=True), table.frame.row(1, named=True)
    words = {name: cell.strip("()[] ").lower() for name, cell in first.items() if cell}
    over_numbers = all(re.match(r"[-+$€£]?\d", second[name] or "") for name in words)
    is_rule = all(re.fullmatch("[-=_]+", word) for word in words.values())
    is_sparse = len(words) < len(first) or any(word in UNIT_NAMED for word in words.values())
    if not ((over_numbers and is_sparse) or is_rule) or any(
        re.search(r"\d", word) for word in words.values()
    ):
        return table
    log.warning("%s, row %d is read as the columns' units.", table.place, table.rows[0])
    units = {name: UNIT_NAMED[word] for name, word in words.items() if word in UNIT_NAMED}
    return replace(table.where(table.rows != table.rows[0]), units={**table.units, **units})


def _without_totals(table: Table) -> Table:
    if len(table) < 2:
        return table
    label, *sums = filter(None, table.frame.row(-1))
    only_gap = any(column.null_count() == 1 and column[-1] is None for column in table.frame)
    if not (only_gap and re.match(_TOTAL, label)) or re.search(r"[^\W\deE]", "".join(sums)):
        return table
    log.warning("%s, row %d is a row of totals, and is left out.", table.place, table.rows[-1])
    return table.where(table.rows != table.rows[-1])
