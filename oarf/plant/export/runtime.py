"""What an exported Python rule needs. The text below the imports is copied into each export."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from itertools import groupby
from math import isfinite
from operator import attrgetter
from types import SimpleNamespace as Row
from typing import Any


def read_cell(value: Any, kind: str, factor: float, start: datetime, seconds: int) -> Any:
    """Text is "" where it is empty, and a number None."""
    text = "" if value is None or value != value else str(value).strip()
    if kind in ("text", "word"):
        return text.lower() if kind == "word" else text
    if kind == "time" and text[4:5] == "-" and text[:4].isdigit():
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
        return (moment - start).total_seconds() / seconds
    try:
        number = float(text) * factor if text else None
    except ValueError:
        if kind == "position":
            return None
        raise
    if number is not None and not (isfinite(number) and (number >= 0 or kind != "duration")):
        raise ValueError(text)
    return number


def read_rows(
    table: Iterable[Mapping[str, Any]],
    cells: Mapping[str, tuple[str, str, float, bool]],
    copies: Mapping[Any, float],
    clock: tuple[datetime, int],
    now: Any,
) -> list[Row]:
    """A row for each line of the table and each machine or group that overlaps its resource."""
    rows, asked = [], read_cell(now, "time", 1, *clock)
    for line, given in enumerate(table, 1):
        known = {str(header).strip("\ufeff ").lower(): value for header, value in given.items()}
        values = {}
        for name, (header, kind, factor, required) in cells.items():
            if required and header.lower() not in known:
                raise ValueError(f"The table has no column {header!r}.")
            try:
                values[name] = read_cell(known.get(header.lower()), kind, factor, *clock)
            except ValueError:
                cell = known[header.lower()]
                raise ValueError(f"Row {line}, column {header!r}: {cell!r} is no {kind}.") from None
        for copy in range(1, int(copies.get(values["given_resource"], 1)) + 1):
            rows.append(Row(line=line, copy=copy, asked_time=asked, **values))
    return rows


def either(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def _groups(rows: list[Row], by: tuple[str, ...]) -> Iterable[list[Row]]:
    if not by:
        return [rows] if rows else []
    groups, key = defaultdict(list), attrgetter(*by)
    for row in rows:
        groups[key(row)].append(row)
    return groups.values()


def gather(
    rows: list[Row],
    name: str,
    function: Callable[[list[float]], float],
    value: str,
    by: tuple[str, ...],
    ahead: tuple[int, int | None] | None = None,
    otherwise: Callable[[Row], float] = lambda row: 0,
) -> None:
    """Set a column to a function of the values in the row's group, or in its later stages."""
    for group in _groups(rows, by):
        filled = [row for row in group if getattr(row, value) is not None]
        for same_stage in _groups(group, ("stage",)) if ahead else [group]:
            read = filled
            if ahead:
                first, last = (same_stage[0].stage + either(n, len(group)) for n in ahead)
                read = [row for row in reversed(filled) if first <= row.stage <= last]
            result = function([getattr(row, value) for row in read]) if read else None
            for row in same_stage:
                setattr(row, name, result if read else otherwise(row))


def place(
    rows: list[Row], name: str, value: str, by: tuple[str, ...], sort: tuple[str, ...]
) -> None:
    """Set a column to the sum of the values in the row's group that sort no later than it."""
    key = attrgetter(*sort)
    for group in _groups(rows, by):
        count = 0
        for _, equal in groupby(sorted(group, key=key), key):
            tied = list(equal)
            count += sum(getattr(row, value) for row in tied)
            for row in tied:
                setattr(row, name, count)


def same(rows: list[Row], name: str, value: str) -> None:
    """Set a column to the first line that has the same text."""
    first: dict[str, int] = {}
    for row in rows:
        setattr(row, name, first.setdefault(getattr(row, value), row.line))
