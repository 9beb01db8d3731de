"""What an exported Python rule needs. The text below the imports is copied into each export."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from itertools import groupby
from math import isfinite
from operator import attrgetter
from types import SimpleNamespace as Row
from typing import Any


def read_cell(value: Any, kind: str, factor: float) -> Any:
    """Text is "" where it is empty, and a number None. A time may be a date."""
    text = "" if value is None or value != value else str(value).strip()
    if kind in ("text", "word"):
        return text.lower() if kind == "word" else text
    if kind in ("time", "due date", "due day") and text[4:5] == "-" and text[:4].isdigit():
        # A due date with no time lasts the whole day. A database writes that day as its midnight.
        text = text[:10] if kind == "due day" and not text[11:].strip("0:.") else text
        is_day_end = text[11:16] == "24:00" or (kind != "time" and len(text) == 10)
        text = text[:11] + text[11:].replace(" ", "")
        moment = datetime.fromisoformat(text.replace("24:00", "00:00", 1) if is_day_end else text)
        return moment + timedelta(days=is_day_end)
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
    clock: tuple[datetime, int, Mapping[float, int]],
    now: Any,
) -> list[Row]:
    """A row for each line of the table and each machine or group that overlaps its resource."""
    lines = []
    for line, given in enumerate(table, 1):
        known = {str(header).strip("\ufeff ").lower(): value for header, value in given.items()}
        values = {}
        for name, (header, kind, factor, required) in cells.items():
            if required and header.lower() not in known:
                raise ValueError(f"The table has no column {header!r}.")
            try:
                values[name] = read_cell(known.get(header.lower()), kind, factor)
            except ValueError:
                cell = known[header.lower()]
                raise ValueError(f"Row {line}, column {header!r}: {cell!r} is no {kind}.") from None
        lines.append(values)
    rows, asked = [], read_cell(now, "time", 1)
    if isinstance(asked, datetime):
        asked = shop_time(like_nearest(asked, (v for one in lines for v in one.values())), *clock)
    for line, values in enumerate(lines, 1):
        values |= {n: shop_time(v, *clock) for n, v in values.items() if isinstance(v, datetime)}
        for copy in range(1, int(copies.get(values["given_resource"], 1)) + 1):
            rows.append(Row(line=line, copy=copy, asked_time=asked, **values))
    return rows


def like_nearest(moment: datetime, others: Iterable[Any]) -> datetime:
    """Give a time that has an offset from UTC the offset of the nearest other that has one."""
    zoned = [one for one in others if isinstance(one, datetime) and one.tzinfo and moment.tzinfo]
    nearest = min(zoned, key=lambda one: (abs(one - moment), one.utcoffset()), default=None)
    return moment.astimezone(nearest.tzinfo) if nearest else moment


def shop_time(moment: datetime, start: datetime, seconds: int, zone: Mapping[float, int]) -> float:
    """The time on the plant's wall clock. With no ``zone``, a time keeps its reading."""
    reading, offset = (moment.replace(tzinfo=None) - start).total_seconds(), moment.utcoffset()
    if zone and offset is not None:
        utc, changes = reading - offset.total_seconds(), list(zone)
        reading = utc + zone[changes[bisect(changes, utc) - 1]]
    return reading / seconds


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
