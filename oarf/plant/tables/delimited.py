"""Reads the cells of a CSV file as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from oarf.plant.tables.cells import TOP_ROWS, Row, check_width, trimmed
from oarf.sim.errors import OarfError

SEPARATORS = ",;\t|"
_HEAD = 100_000  # characters in which the separator is looked for
_PIECE = 4_000_000  # characters that are parsed at a time
_STRAY_QUOTE = "\x1e"  # stands for an inch mark, which Polars would take for the start of a quote
_QUOTED = r'"(?:[^"]++|"")*+"'


def csv_grid(
    path: Path, text: str, merit: Callable[[Row], tuple[int, int]], compact: bool = False
) -> tuple[pl.DataFrame, str]:
    """Return the cells and the separator: the one that gives the top row of most ``merit``.

    With ``compact``, a column that repeats its cells holds each text once, as a category.
    """
    if not text or text.isspace():
        return pl.DataFrame(), ","
    head = "\n".join(text[:_HEAD].split("\n", TOP_ROWS)[:TOP_ROWS])

    def best_row(mark: str) -> tuple[int, int]:
        top = _parsed(path, _with_plain_quotes(head, mark), mark, 0)
        return max(map(merit, top.rows()), default=(0, 0))

    separator = max([mark for mark in SEPARATORS if mark in head] or [","], key=best_row)
    kind = pl.Categorical(pl.Categories.random())
    pieces: list[pl.DataFrame] = []
    for piece in _pieces(_with_plain_quotes(text, separator, path)):
        grid = _parsed(path, piece, separator, pieces[-1].width if pieces else 0)
        grid = pl.DataFrame([trimmed(column) for column in grid])
        if not pieces:
            repeating = [one.name for one in grid if compact and _repeats(one)]
        pieces.append(grid.with_columns(pl.col(repeating).cast(kind)))
    return pl.concat(pieces, how="diagonal", rechunk=False), separator


def _repeats(column: pl.Series) -> bool:
    return column.n_unique() < max(1000, len(column) / 2)


def _with_plain_quotes(text: str, separator: str, strict_for: Path | None = None) -> str:
    """Leave only the quotes that enclose a whole cell, with no spaces around them."""
    if '"' not in text:
        return text
    edge = re.escape(separator) + r"\n"
    plain = re.compile(rf'(?:[^"]++|(?<![^{edge}]){_QUOTED}(?![^{edge}]))*+')
    padded = re.compile(rf"({_QUOTED}) *(?![^{edge}])")
    parts, at = [], 0
    while (end := plain.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        before = text[at:end]
        opens = before.rstrip(" ")[-1:] in (separator, "\n") or not (at or before.strip(" "))
        if opens and (cell := padded.match(text, end)):
            parts += [before.rstrip(" "), cell[1]]
            at = cell.end()
        elif opens and strict_for:  # it would swallow the rows after it
            row = text.count("\n", 0, end) + 1
            raise OarfError(
                f"{strict_for}, row {row}: a quotation mark is out of place or never closed. Put "
                'the whole cell in quotes, and write a quote inside it as "".'
            )
        else:
            parts += [before, _STRAY_QUOTE]
            at = end + 1
    return "".join([*parts, text[at:]])


def _pieces(text: str) -> Iterator[str]:
    """Runs of whole rows, so that a large file is never held as text, bytes and cells at once."""
    start = 0
    while start < len(text):
        end, quotes = start, 0
        while end == start or (quotes % 2 and end < len(text)):
            stop = text.find("\n", end + _PIECE * (end == start)) + 1 or len(text)
            quotes += text.count('"', end, stop)
            end = stop
        yield text[start:end]
        start = end


def _parsed(path: Path, text: str, separator: str, width: int) -> pl.DataFrame:
    """Parse rows into ``width`` columns, or into as many as the longest row needs."""

    def read(width: int) -> pl.DataFrame:
        return pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            schema={str(at): pl.String for at in range(width)},
            missing_columns="insert",
            raise_if_empty=False,
        )

    try:
        grid = read(width) if width else None
    except pl.exceptions.PolarsError:
        grid = None
    if grid is None:
        rows = re.sub(_QUOTED, "", text).split("\n")
        check_width(path, width := max(width, 1 + max(row.count(separator) for row in rows)))
        grid = read(width)
    if _STRAY_QUOTE in text:
        grid = grid.select(pl.all().str.replace_all(_STRAY_QUOTE, '"', literal=True))
    return grid
