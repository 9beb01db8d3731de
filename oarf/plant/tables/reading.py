"""Finds the table in a file: its sheet, its header, and the rows that are no data."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from oarf.plant.tables import cells
from oarf.plant.tables.headers import header_of, unit_of
from oarf.plant.tables.lexicon import UNKNOWN
from oarf.plant.tables.options import TableOptions, named
from oarf.plant.tables.questions import ask
from oarf.plant.tables.roles import USUAL_NAMES, key_of, keys_of, usual_keys
from oarf.plant.tables.spellings import FORMULA
from oarf.plant.tables.table import Table
from oarf.sim.errors import OarfError, did_you_mean
from oarf.words import counted, listed

log = logging.getLogger(__name__)

_TOTAL = r"(?i)^(grand |sub)?(totals?|sum|summe|gesamt)\W*$"


def read_table(
    path: Path | str,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    options: TableOptions | None = None,
) -> Table:
    """Read a CSV file, or the sheet of a workbook that has the most of the roles asked for."""
    table = find_table(path, required, optional, options)
    ask(table.questions)
    return table


def find_table(
    path: Path | str,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    options: TableOptions | None = None,
) -> Table:
    """Like ``read_table``, for a caller that adds questions to those of the table."""
    options = options or TableOptions()
    cells.check_sheet(options.sheet, Path(path))
    roles = [*required, *optional]
    check_roles(options, roles)
    sheets = read_sheets(Path(path), options, roles)
    check_headers(options, [name for sheet in sheets.values() for name in sheet.frame.columns])
    tables = {name: sheet.with_likely_roles(required, optional) for name, sheet in sheets.items()}
    chosen = {layout.sheet for layout in options.remembered.values()}
    merits = [(t.has(*required), name in chosen, len(t.roles)) for name, t in tables.items()]
    table, *others = (t for t, m in zip(tables.values(), merits, strict=True) if m == max(merits))
    if others and table.has(*required):
        raise OarfError(
            f"{table.place} and {counted(len(others), 'other sheet')} could be the table. Name "
            "the one you mean with --sheet NAME."
        )
    if not len(table) and table.has(*required):
        raise OarfError(f"{table.place} has a header but no rows.")
    return table


def check_roles(options: TableOptions, roles: Collection[str]) -> None:
    unknown = next((role for role in options.columns if role not in roles), None)
    if unknown is not None:
        raise OarfError(
            f"There is no role {unknown!r}.{did_you_mean(unknown, roles)} The roles are "
            f"{', '.join(dict.fromkeys(roles))}."
        )


def check_headers(options: TableOptions, headers: Collection[str]) -> None:
    """Refuse an option for a column that no table has."""
    unknown = next((name for name in options.headers if not named(name, headers)), None)
    if unknown:
        raise OarfError(
            f"There is no column {unknown!r}.{did_you_mean(unknown, headers)} The columns are "
            f"{listed(headers, 30)}."
        )


def read_sheets(path: Path, options: TableOptions, roles: Sequence[str] = ()) -> dict[str, Table]:
    """Every sheet that holds something, by name and without roles. A CSV file is one sheet."""
    wanted = {key for role in roles or USUAL_NAMES for key in usual_keys(role)}
    for told in (options, *options.remembered.values()):
        wanted |= set(map(key_of, told.headers))
    separator = ""
    if cells.is_workbook(path):
        book = cells.Workbook(path)
        if options.sheet and options.sheet not in book.sheets:
            raise OarfError(
                f"{path} has no sheet {options.sheet!r}; its sheets are {', '.join(book.sheets)}."
            )
        grids = {name: book.grid(name) for name in book.sheets if options.sheet in (None, name)}
    else:
        text = cells.text_of(path, options)
        grid, separator = cells.csv_grid(path, text, lambda row: _merit(row, wanted))
        grids = {path.stem: grid}
    tables = {}
    for name, grid in grids.items():
        sheet = f", sheet {name!r}" if len(grids) > 1 else ""
        place = f"{path}{sheet}"
        if (table := _under_header(place, grid, wanted, options)) is not None:
            tables[name] = _with_own_options(
                replace(table, name=path.name + sheet, separator=separator)
            )
    if not tables:
        raise OarfError(f"{path} is empty; it needs a header and at least one row.")
    return tables


def _with_own_options(table: Table) -> Table:
    """Keep the options that are for this table's columns, and add what is remembered of it."""
    options = table.options.within(table.frame.columns)
    is_stored = options.is_stored and _is_own_layout(table.frame.columns)
    recalled = None if is_stored else options.recalled(table.frame.columns)
    for layout in filter(None, [recalled, *options.for_any_table]):
        if layout.decimal and _shows_its_mark(table):
            layout = replace(layout, decimal=None)
        options = options.over(layout)
    return replace(table, options=replace(options, is_stored=is_stored))


def _shows_its_mark(table: Table) -> bool:
    """Another program may have saved this table, with other numbers than the one imported."""
    if table.separator == "," and not any(cells.str.contains(",").any() for cells in table.frame):
        return True
    return not table.separator or bool(table.decimal_marks)


def _is_own_layout(headers: Collection[str]) -> bool:
    """Whether a table is as oarf writes one: roles by their own names, then attributes."""
    has_steps = {"resource", "duration"} <= {*headers}
    is_plain = all(re.fullmatch(r"[^\WA-Z]\w*( \(\w+s\))?", header) for header in headers)
    return "order" in headers and (has_steps or (is_plain and "product" in headers))


def _merit(row: cells.Row, wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: the known names in it, then its width."""
    filled = [cell for cell in row if cell and cell.strip()]
    known = {key_of(cell[:80]) for cell in filled[:200] if _is_known(cell[:80], wanted)}
    return len(known) if len(filled) > 1 else 0, len(filled)


def _is_known(cell: str, wanted: set[str]) -> bool:
    if cell.lstrip()[0].isdigit():
        return False
    parts = header_of(cell)
    is_understood = parts.name and parts.meanings and UNKNOWN not in parts.meanings
    return bool(keys_of(cell) & wanted or (is_understood and not re.search("[,;\t|]", cell)))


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
    grid, rows = grid if filled.all() else grid.filter(filled), filled.arg_true().to_numpy() + 1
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
    trimmed = column.str.strip_chars(" \t\r\n\x00\x1a\u00a0\u200b\u3000\ufeff")
    column = column if trimmed.equals(column) else trimmed  # a clean column is not kept twice
    if (column.str.len_bytes() != column.str.len_chars()).any():
        column = column.str.normalize("NFC").str.replace_all("\u00a0", " ")
    if column.str.starts_with("'").any():
        column = column.str.replace(f"^'({FORMULA})", "${1}")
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
    return Table(place, pl.DataFrame(columns), rows, options)


def _without_units(table: Table) -> Table:
    """Take in a row of units under the header: words or dashes, and only over numbers."""
    if len(table) < 2:
        return table
    first, second = table.frame.row(0, named=True), table.frame.row(1, named=True)
    words = {name: cell.strip("()[] ").lower() for name, cell in first.items() if cell}
    over_numbers = all(re.match(r"[-+$€£]?\d", second[name] or "") for name in words)
    is_rule = all(re.fullmatch("[-=_]+", word) for word in words.values())
    is_sparse = len(words) < len(first) or any(map(unit_of, words.values()))
    if not ((over_numbers and is_sparse) or is_rule) or any(
        re.search(r"\d", word) and not unit_of(word) for word in words.values()
    ):
        return table
    log.warning("%s, row %d is read as the columns' units.", table.place, table.rows[0])
    units = {name: word for name, word in words.items() if word.strip("-=_")}
    return replace(table.where(table.rows != table.rows[0]), units=units)


def _without_totals(table: Table) -> Table:
    if len(table) < 2:
        return table
    label, *sums = filter(None, table.frame.row(-1))
    only_gap = any(column.null_count() == 1 and column[-1] is None for column in table.frame)
    if not (only_gap and re.match(_TOTAL, label)) or re.search(r"[^\W\deE]", "".join(sums)):
        return table
    log.warning("%s, row %d is a row of totals, and is left out.", table.place, table.rows[-1])
    return table.where(table.rows != table.rows[-1])
