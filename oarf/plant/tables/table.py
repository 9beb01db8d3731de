"""The rows under a header, whose columns are asked for by role.

Every cell is read as text, so that ``007`` and ``7`` stay apart, and becomes a number or a date
only when a caller asks for one. Rows are numbered as a spreadsheet shows them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import polars as pl

from oarf.plant.tables import dates, lengths, spellings
from oarf.plant.tables.columns import Column, as_numbers, as_text, columns_of, matching
from oarf.plant.tables.lexicon import UNKNOWN
from oarf.plant.tables.options import TableOptions, named
from oarf.plant.tables.questions import Question, Questions, ask, option
from oarf.plant.tables.roles import DELAYS, USUAL_NAMES, fit, key_of, matched, usual_keys
from oarf.sim.errors import OarfError, Place
from oarf.sim.units import SECONDS_IN
from oarf.words import counted, listed

LARGEST = 1e15
MOMENTS = ("release", "due", "ready", "start", "end")


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header. ``roles`` maps what a column means to its header."""

    place: str  # the file, and the sheet if it has several
    frame: pl.DataFrame  # trimmed text, null where empty; see ``cells``
    rows: np.ndarray
    options: TableOptions
    name: str = ""  # like the place, without the folder
    separator: str = ""
    units: Mapping[str, str] = field(default_factory=dict)  # by header, from a row under it
    roles: Mapping[str, str] = field(default_factory=dict)
    questions: tuple[Question, ...] = ()  # that giving the roles raised
    has_shorthand: bool = False  # the file has ditto marks, or several steps in a row
    # What the cells proved as they were read. Copies of the table share it.
    proved: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, *roles: str) -> bool:
        return all(role in self.roles for role in roles)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """What the header, the unit and the cells of each column say."""
        return columns_of(self.frame, {**self.units, **self.options.units})

    def column(self, role: str) -> Column:
        return self.columns[self.roles.get(role, role)]

    def looks(self, role: str) -> str:
        """What most cells are: empty, number, length, clock, date or text."""
        return self.column(role).look

    def might_have(self, role: str) -> bool:
        """Whether the options or a column suggest the role, before roles are given."""
        if role in self.options.columns:
            return bool(self.options.columns[role])
        return any(fit(role, column) for column in self._free(self.options.columns.values()))

    def _free(self, given: Iterable[str]) -> list[Column]:
        taken = {named(name, self.frame.columns) for name in [*given, *self.options.ignore]}
        taken |= {column.unit_column for column in self.columns.values()}
        return [column for header, column in self.columns.items() if header not in taken]

    @property
    def others(self) -> list[str]:
        """The headers that have no role, and do not hold the units of one that has."""
        taken = {*self.roles.values()}
        taken |= {column.unit_column for name, column in self.columns.items() if name in taken}
        return [name for name in self.frame.columns if name not in taken]

    @property
    def attributes(self) -> list[str]:
        """The headers whose words are not read: those of a stored table, and declared ones."""
        declared = {*map(key_of, self.options.attributes)}
        return [h for h in self.frame.columns if self.options.is_stored or key_of(h) in declared]

    def with_roles(self, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        """Find the column of each role, and stop if that raises a question."""
        table = self.with_likely_roles(required, optional)
        ask(table.questions)
        return table

    def with_likely_roles(self, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        """Find the column of each role: as the options say, or else from what the column says."""
        roles, headers = list(dict.fromkeys([*required, *optional])), self.frame.columns
        given = {r: named(name, headers) for r, name in self.options.columns.items() if r in roles}
        open_roles = [role for role in roles if role not in given]
        found, ties = matched(open_roles, self._free(given.values()), self.attributes)
        found |= {role: header for role, header in given.items() if header}
        table = replace(self, roles={role: found[role] for role in roles if role in found})
        for role in filter(table.has, MOMENTS):
            table = table._with_time_of_day(role)
        questions = [table._missing(role) for role in required if role not in found]
        questions += [
            Question(
                self.at(),
                f"several columns could be the {role}: {listed(map(repr, rivals))}. Name the one "
                f"that is, as in {option('--column', f'{role}={rivals[0]}')}.",
            )
            for role, rivals in ties.items()
        ]
        return replace(table, questions=tuple(questions))

    def emptied(self, roles: Sequence[str], pattern: str) -> Table:
        """Empty the cells of these roles that only stand for "none"."""
        columns = [self.cells(role, blank=True) for role in roles]
        found = [(one, matching(one, pattern)) for one in columns]
        changed = [pl.when(~none).then(one).alias(one.name) for one, none in found if none.any()]
        return replace(self, frame=self.frame.with_columns(changed)) if changed else self

    def _with_time_of_day(self, role: str) -> Table:
        """Join a date to the time of day that a column beside it gives for the same moment."""
        own = self.roles[role]
        twins = {re.sub("date|time", word, key_of(own)) for word in ("date", "time")}
        twins |= {*usual_keys(role), f"{key_of(own)}time"}
        when = {"date", "time", "clock", "term"}
        about = self.column(own).meanings - when - {UNKNOWN}
        for other in self.others:
            if key_of(other) not in twins and self.column(other).meanings - when != about:
                continue
            clocks = [name for name in (own, other) if dates.are_clock_times(self.text(name, True))]
            if len(clocks) == 1:
                date, time = other if own in clocks else own, clocks[0]
                table = replace(self, roles={**self.roles, role: time}).joined(date, role)
                whole = table.frame[time].fill_null(self.text(date, blank=True))
                return replace(table, frame=table.frame.with_columns(whole).drop(date))
        return self

    def require(self, *roles: str) -> None:
        ask(self._missing(role) for role in roles if role not in self.roles)

    def _missing(self, role: str) -> Question:
        usual = USUAL_NAMES.get(role, "").split(", ")[0]
        return Question(
            self.at(),
            f"there is no column {role!r}{f' or {usual!r}' if usual else ''}; the columns are "
            f"{', '.join(self.frame.columns[:30])}. Add one, or give --column {role}=NAME.",
        )

    def filled_down(self, *roles: str) -> Table:
        """Fill in names that stand only on the first row of their group."""
        headers = [self.roles[role] for role in roles if self.has(role)]
        gaps = [header for header in headers if self.frame[header].has_nulls()]
        return replace(self, frame=self.frame.with_columns(pl.col(gaps).forward_fill()))

    def where(self, keep: pl.Series | np.ndarray) -> Table:
        keep = pl.Series(keep)
        return replace(self, frame=self.frame.filter(keep), rows=self.rows[keep.to_numpy()])

    def take(self, rows: pl.Series) -> Table:
        """The rows at these positions, which may repeat."""
        return replace(self, frame=self.frame[rows], rows=self.rows[rows.to_numpy()])

    def with_cells(self, role: str, cells: pl.Series) -> Table:
        """Put other cells in a role's column, or in a new one."""
        header = self.roles.get(role, f"({role})")
        frame = self.frame.with_columns(cells.alias(header))
        return replace(self, frame=frame, roles={**self.roles, role: header})

    def with_values(self, role: str, values: np.ndarray) -> Table:
        """Give a role numbers that are worked out already, and need no unit."""
        return self.without(role).with_cells(role, pl.Series(values, nan_to_null=True))

    def without(self, *roles: str) -> Table:
        """The table without these roles, their columns, and the columns that hold their units."""
        others = self.others
        self.proved["marks"] = "".join(self.decimal_marks)
        kept = {role: header for role, header in self.roles.items() if role not in roles}
        needed = {*others, *kept.values(), *(self.column(role).unit_column for role in kept)}
        frame = self.frame.select(name for name in self.frame.columns if name in needed)
        return replace(self, frame=frame, roles=kept)

    def forgetting(self, *roles: str) -> Table:
        """The table without the cells of these roles, which take far more room than numbers."""
        return replace(self, frame=self.frame.drop(self.roles[r] for r in roles if self.has(r)))

    def at(self, role: str = "", index: int | None = None) -> Place:
        """The place of the table, of a role's or a header's column, or of a cell in it."""
        row = 0 if index is None else int(self.rows[index])
        return Place(self.place, row=row, header=self.roles.get(role, role))

    def fail(self, index: int, role: str, cause: str) -> NoReturn:
        """Refuse the cell at ``index``. ``{}`` in the cause stands for its text."""
        about = self._about_cell(index, role, cause)
        raise OarfError(about.text, place=about.place)

    def ask(self, index: int, role: str, cause: str) -> NoReturn:
        """Like ``fail``, for a cell that an option makes readable."""
        raise Questions([self._about_cell(index, role, cause)])

    def _about_cell(self, index: int, role: str, cause: str) -> Question:
        header = self.roles.get(role, role)
        cell = self.frame[header][int(index)]
        cause = cause.replace("{}", "an empty cell" if cell is None else repr(str(cell)[:80]), 1)
        return Question(self.at(role, index), cause)

    def refuse(self, wrong: pl.Series | np.ndarray, role: str, cause: str) -> None:
        """Refuse the first cell that is ``wrong``, if there is one."""
        at = pl.Series(wrong).arg_true()
        if len(at):
            more = f" The fault is in {counted(len(at) - 1, 'more row')}." if len(at) > 1 else ""
            self.fail(at[0], role, cause + more)

    def text(self, role: str, blank: bool = False) -> pl.Series:
        """The cells of a role, or of a header. Empty ones are refused unless ``blank``."""
        return as_text(self.cells(role, blank))

    def cells(self, role: str, blank: bool = False) -> pl.Series:
        """Like ``text``, but as they are stored, which may be as categories."""
        column = self.frame[self.roles.get(role, role)]
        if not blank and column.has_nulls():
            self.refuse(column.is_null(), role, "the cell is empty; fill it in.")
        return column

    def distinct(self) -> Iterator[pl.Series]:
        """The texts that occur in each column."""
        return (as_text(one.unique()) for one in self.frame if not one.dtype.is_numeric())

    def numbers(self, role: str, blank: bool = False) -> np.ndarray:
        """The cells as numbers; empty ones, if allowed, as NaN."""
        values = self.try_numbers(role)
        unread = values.is_null() & self.cells(role, blank).is_not_null()
        self.refuse(unread, role, "{} is not a number; correct it.")
        return values.cast(pl.Float64).to_numpy(writable=True)

    def try_numbers(self, role: str) -> pl.Series:
        """The cells as numbers, null where they are none."""
        column = self.cells(role, blank=True)
        if column.dtype.is_numeric():
            return column
        values = as_numbers(column)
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
        if role == "quantity":
            column = column.str.replace(r"(?i) ?(pcs?|pieces?|ea|each|st|stk|stück)\.?$", "")
        distinct = column.filter(~column.str.contains(r"[:/]|\pL{2}")).unique()
        point, comma = (spellings.numbers_with(distinct, mark) for mark in ".,")
        if (open_to_both := point != comma).any():
            marks = self._marks(column)
            if len(marks) != 1:
                self.ask(
                    column.is_in(distinct.filter(open_to_both).implode()).arg_true()[0],
                    role,
                    "{} may hold a decimal mark or a thousands separator. Give --decimal point "
                    "or --decimal comma.",
                )
            if marks == {","}:
                point, comma = comma, point
        return column.replace_strict(distinct, point.fill_null(comma), default=None).cast(
            pl.Float64
        )

    def _marks(self, column: pl.Series) -> set[str]:
        if self.options.decimal:
            return {"," if self.options.decimal == "comma" else "."}
        marks = spellings.marks_proved_by(column) or self.decimal_marks
        no_commas = self._writes_points(column) and not column.str.contains(",").any()
        return marks or ({"."} if no_commas else set())

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the cells prove, or that columns since dropped did."""
        numeric = (one.cells for one in self.columns.values() if one.look == "number")
        proved = (spellings.marks_proved_by(c) for c in numeric if c.dtype == pl.String)
        return set(self.proved.get("marks", "")).union(*proved)

    def unit(self, role: str) -> str | None:
        """The unit that a column names, if it is one in which a shop may count its time."""
        unit = self.column(role).unit if self.roles.get(role, role) in self.columns else None
        return unit.time if unit and unit.time in SECONDS_IN and unit.factor == 1 else None

    def durations(self, role: str, unit: str, blank: bool = False) -> np.ndarray:
        """Lengths of time in ``unit``, which bare numbers are in unless the column names one."""
        times, pieces = lengths.read_lengths(self, role, unit, blank)
        if pieces is not None and role in ("duration", "planned", "actual", "remaining", *DELAYS):
            self.refuse(pieces > 0, role, "{} is a time per piece; give the whole time.")
        return times

    def joined(self, date: str, time: str) -> Table:
        """Put the date of one column before the time of day in another."""
        both = dates.joined(self.text(date, blank=True), self.text(time, blank=True))
        return replace(self, frame=self.frame.with_columns(both.alias(self.roles[time])))
