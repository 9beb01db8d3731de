"""Reads a table whose columns a planning system has named, as records with typed fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from oarf.plant.tables import Table
from oarf.plant.tables.moments import as_dates, read_times
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, Place

TEXT, WORD, NUMBER, SECONDS, DATE, FLAG = "text", "word", "number", "seconds", "date", "flag"
_FLAGS = dict.fromkeys(("true", "1", "yes", "wahr", "vrai"), True)
_FLAGS |= dict.fromkeys(("false", "0", "no", "falsch", "faux"), False)


def letters_of(name: str) -> str:
    """``Duration Per``, ``duration_per`` and ``durationper`` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True, eq=False)
class Schema:
    """``fields`` gives each field's type. A field's further names follow its own, after ``|``."""

    fields: Mapping[str, str]
    required: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()  # of the sheet

    def headers_in(self, table: Table) -> dict[str, str]:
        kept = (header for header in table.frame.columns if header not in table.options.ignore)
        headers = {letters_of(header): header for header in reversed([*kept])}
        found = {}
        for names in self.fields:
            keys = [key for name in names.split("|") if (key := letters_of(name)) in headers]
            if keys:
                found[names.partition("|")[0]] = headers[keys[0]]
        return found

    def fits(self, table: Table) -> bool:
        return self.headers_in(table).keys() >= {*self.required}

    def applied_to(self, table: Table) -> Table:
        """The table with a role for each field that it has."""
        roles = self.headers_in(table)
        if lacking := [name for name in self.required if name not in roles]:
            raise OarfError(f"it needs the column {lacking[0]!r}; export it too.", place=table.at())
        return replace(table, roles=roles)

    def records(self, table: Table, bare_unit: int = 1) -> list[Record]:
        """The rows of a table that has its roles. A bare duration counts ``bare_unit`` seconds."""
        types = {names.partition("|")[0]: kind for names, kind in self.fields.items()}
        columns = _dates(table, [role for role in table.roles if types[role] == DATE])
        columns += [
            _column(table, role, types[role], bare_unit).alias(role)
            for role in table.roles
            if types[role] != DATE
        ]
        rows = pl.DataFrame(columns).iter_rows(named=True)
        return [Record(table, index, values) for index, values in enumerate(rows)]


@dataclass(frozen=True, eq=False)
class Record:
    """One row. A field that is empty, or has no column, is None."""

    table: Table = field(repr=False)
    index: int
    values: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    def get(self, name: str, default: Any) -> Any:
        return default if self[name] is None else self[name]

    def place(self, name: str) -> Place:
        return self.table.at(name if self.table.has(name) else "", self.index)

    def error(self, name: str, cause: str) -> OarfError:
        return OarfError(cause, place=self.place(name))


def grouped(records: Iterable[Record], name: str) -> dict[Any, list[Record]]:
    """The records that fill a field, by its value."""
    groups: dict[Any, list[Record]] = {}
    for record in records:
        if record[name] is not None:
            groups.setdefault(record[name], []).append(record)
    return groups


def _column(table: Table, role: str, kind: str, bare_unit: int) -> pl.Series:
    if kind == NUMBER:
        return pl.Series(table.numbers(role, blank=True), nan_to_null=True)
    if kind == SECONDS:
        bare = table.try_numbers(role) * bare_unit
        spelt = table.where(bare.is_null()).durations(role, "second", blank=True)
        return bare.scatter(bare.is_null().arg_true(), pl.Series(spelt, nan_to_null=True))
    cells = table.text(role, blank=True)
    if kind == FLAG:
        flags = cells.str.to_lowercase().replace_strict(_FLAGS, default=None)
        table.refuse(flags.is_null() & cells.is_not_null(), role, "{} is neither true nor false.")
        return flags
    return cells.str.to_lowercase() if kind == WORD else cells


def _dates(table: Table, roles: list[str]) -> list[pl.Series]:
    roles = [role for role in roles if table.text(role, blank=True).count()]
    if not roles:
        return []
    times, clock = read_times(table, roles, Clock("second"), roles, serials="dates")
    if clock.start is None:
        first = table.text(roles[0], blank=True).is_not_null().arg_true()[0]
        table.fail(first, roles[0], "{} is not a date; write it like 2024-01-31 14:30.")
    frame = pl.DataFrame([pl.Series(role, times[role], nan_to_null=True) for role in roles])
    return as_dates(frame, clock, *roles).get_columns()
