"""Reads the cells of a CSV file or a workbook as text, one grid a sheet."""

from __future__ import annotations

import csv
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice, zip_longest
from pathlib import Path

import fastexcel
import polars as pl

from oarf.files import read_text
from oarf.plant.tables.options import TableOptions
from oarf.sim.errors import OarfError

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = ",;\t|"
TOP_ROWS = 50  # a header is looked for this far down
MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 1000

Row = Sequence[str | None]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def check_sheet(sheet: str | None, *paths: Path) -> None:
    if sheet and not any(map(is_workbook, paths)):
        raise OarfError(f"{paths[0]} is no workbook, so it has no sheets; leave out --sheet.")


def check_size(path: Path) -> None:
    if path.stat().st_size > MOST_BYTES:
        raise OarfError(f"{path} is larger than {MOST_BYTES:,} bytes; export a shorter period.")


def text_of(path: Path, options: TableOptions) -> str:
    check_size(path)
    earlier = (layout.encoding for layout in options.remembered.values() if layout.encoding)
    return read_text(path, options.encoding, next(earlier, "cp1252"))


def csv_grid(
    path: Path, text: str, merit: Callable[[Row], tuple[int, int]]
) -> tuple[pl.DataFrame, str]:
    """Return the cells and the separator: the one that gives the top row of most ``merit``."""
    head = text[:100_000]
    try:
        tops = {mark: list(islice(_records(head, mark), TOP_ROWS)) for mark in SEPARATORS}
    except csv.Error as error:
        raise OarfError(f"{path} is not a table: {error}.") from None
    separator = max(tops, key=lambda mark: max(map(merit, tops[mark]), default=(0, 0)))
    width = max(map(len, tops[separator]), default=0)
    _check_width(path, width)
    if not text or text.isspace():
        return pl.DataFrame(), separator
    if '"' in text or width != len(tops[separator][0]):
        return _quoted_grid(path, text, separator), separator
    # Several times as fast, but polars takes neither inch marks nor rows that grow wider.
    content = text.encode()
    del text  # a large file is not held three times over
    try:
        grid = pl.read_csv(content, has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        grid = _quoted_grid(path, content.decode(), separator)
    return grid, separator


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _quoted_grid(path: Path, text: str, separator: str) -> pl.DataFrame:
    # Strict, because a quote that is never closed would swallow the rows after it.
    records = _records(text, separator, strict=True)
    parts: list[pl.DataFrame] = []
    batch: list[list[str]] = []
    try:
        while True:
            batch = []
            for record in islice(records, 20_000):
                batch.append(record or [""])
            if not batch:
                return pl.concat(parts, how="diagonal")
            _check_width(path, max(map(len, batch)))
            columns = enumerate(zip_longest(*batch))
            parts.append(pl.DataFrame([pl.Series(str(at), c, pl.String) for at, c in columns]))
    except csv.Error as error:
        row = sum(map(len, parts)) + len(batch) + 1
        raise OarfError(
            f"{path}, row {row}: a quotation mark is out of place or never closed ({error}). "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def _check_width(path: Path, width: int) -> None:
    if width > MOST_COLUMNS:
        raise OarfError(f"{path} has more than {MOST_COLUMNS:,} columns; keep those it needs.")


class Workbook:
    """The sheets of an Excel or OpenDocument file."""

    def __init__(self, path: Path) -> None:
        check_size(path)
        self.path = path
        try:
            self._reader = fastexcel.read_excel(path.read_bytes())
        except fastexcel.FastExcelError as error:
            raise self._unreadable(error) from None
        self.sheets: list[str] = self._reader.sheet_names

    def grid(self, sheet: str) -> pl.DataFrame:
        try:
            texts = self._load(sheet, "string")
            _check_width(self.path, texts.width)
            numbers = self._load(sheet, "float")
        except fastexcel.FastExcelError as error:
            raise self._unreadable(error) from None
        columns = [_exact(text, number) for text, number in zip(texts, numbers, strict=True)]
        for at, row, cell in self._errors(sheet) if self._has_errors else ():
            columns[at][row] = cell
        return pl.DataFrame(columns)

    @cached_property
    def _has_errors(self) -> bool:
        if self.path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(self.path):
            return False
        with zipfile.ZipFile(self.path) as parts:
            sheets = [name for name in parts.namelist() if name.startswith("xl/worksheets/")]
            return any(b' t="e"' in parts.read(name) for name in sheets)

    def _errors(self, sheet: str) -> list[tuple[int, int, str]]:
        """The column, row and text of cells such as #N/A, which fastexcel gives as empty."""
        import openpyxl

        with closing(openpyxl.load_workbook(self.path, read_only=True, data_only=True)) as book:
            first, errors = MOST_COLUMNS, []
            for cell in (
                cell for row in book[sheet].rows for cell in row if cell.value is not None
            ):
                first = min(first, cell.column)
                if cell.data_type == "e":
                    errors.append((cell.column, cell.row - 1, cell.value))
        return [(column - first, row, text) for column, row, text in errors]

    def _load(self, sheet: str, kind: fastexcel.DType) -> pl.DataFrame:
        return self._reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()

    def _unreadable(self, error: Exception) -> OarfError:
        return OarfError(
            f"{self.path} cannot be opened as a workbook ({str(error).splitlines()[0]}). It may be "
            "empty, damaged or protected by a password; save it again, or as CSV."
        )


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """Mend what fastexcel's text loses: digits past the ninth, and that 6:00 is no date."""
    cell = pl.col("text")
    since_zero = cell.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False) - pl.when(
        cell.str.starts_with("1904")
    ).then(pl.datetime(1904, 1, 1)).otherwise(pl.datetime(1899, 12, 31))
    clock = pl.format("{}{}", since_zero.dt.total_hours(), cell.str.slice(13))
    mended = (
        pl.when(cell.cast(pl.Float64, strict=False) != pl.col("number"))
        .then(pl.col("number").cast(pl.String))
        .when(cell.str.contains(r"^(1899|1900|1904)-\d\d-\d\d \d\d:"))
        .then(clock)
        # A workbook stores a date with no time as that date's midnight.
        .otherwise(cell.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}"))
    )
    return (
        pl.DataFrame({"text": text, "number": number}).select(mended.alias(text.name)).to_series()
    )
