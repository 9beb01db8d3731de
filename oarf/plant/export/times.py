"""How the SQL query and the workbook read points in time. ``runtime.py`` does so for Python.

All read them as ``oarf rank`` does. A due date with no time lasts the whole day. A time with an
offset from UTC is moved to the shop's time zone, or with no zone keeps its reading; the time now
then takes the offset of the table's nearest time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime

from oarf.plant.export.calculation import Calculation, Cell
from oarf.sim.clock import DAY, EPOCH, utc_offsets

FIRST_YEAR, LAST_YEAR = 2000, 2100  # of the changes to and from summer time that an export holds
EXCELS_EPOCH = datetime(1899, 12, 30)


def zone_offsets(calculation: Calculation) -> dict[float, int]:
    """Map each change of the zone's offset (UTC seconds since time 0) to the new offset."""
    if not calculation.shop.time_zone:
        return {}
    zero, first, last = (
        (date - EPOCH).total_seconds()
        for date in (calculation.start, datetime(FIRST_YEAR, 1, 1), datetime(LAST_YEAR, 1, 1))
    )
    changes = utc_offsets(calculation.shop.time_zone)
    initial = [offset for since, offset in changes if since <= first][-1]
    return {-1e12: initial} | {since - zero: to for since, to in changes if first < since < last}


def time_cells(calculation: Calculation) -> dict[str, Cell]:
    return {name: cell for name, cell in calculation.cells.items() if cell.kind == "time"}


# SQL


def sql_dates(calculation: Calculation) -> Iterator[str]:
    """The tables that lead from ``texts`` and ``asked`` to ``dates``, with a row for each text."""

    def seconds(julian_day: str) -> str:
        return f"ROUND(({julian_day} - JULIANDAY('{calculation.start.isoformat()}')) * {DAY}, 3)"

    texts = "".join(f"SELECT {name}_text, 1 FROM texts UNION " for name in time_cells(calculation))
    marks = ", ".join(f"INSTR(SUBSTR(text, 11), '{mark}')" for mark in "+-Z")
    yield f"spelt (text, in_table) AS ({texts}SELECT TRIM(now), 0 FROM asked)"
    yield (
        f"marked AS (SELECT text, MAX(in_table) AS in_table, MAX({marks}) AS mark\n"
        "  FROM spelt WHERE text LIKE '____-%' GROUP BY text)"
    )
    # SQLite reads +02:00 only, so +02 and +0200 are made into that.
    spellings = (
        "text",
        "text || ':00'",
        "SUBSTR(text, 1, LENGTH(text) - 2) || ':' || SUBSTR(text, -2)",
    )
    utc = f"COALESCE({', '.join(f'JULIANDAY({one})' for one in spellings)})"
    reading = "JULIANDAY(CASE WHEN mark THEN SUBSTR(text, 1, 9 + mark) ELSE text END)"
    yield (
        f"stamps AS MATERIALIZED (\n  SELECT *, {seconds(reading)} AS reading,\n"
        f"    CASE WHEN mark THEN {seconds(utc)} END AS utc\n  FROM marked\n)"
    )
    if offsets := zone_offsets(calculation):
        rows = ", ".join(map(str, offsets.items()))
        yield f"zone (since, ahead) AS (VALUES {rows})"
        ahead = "(SELECT ahead FROM zone WHERE since <= utc ORDER BY since DESC LIMIT 1)"
        wall = now = f"utc + {ahead}"
    else:
        nearest = (
            "SELECT ahead FROM (SELECT ABS(near.utc - stamps.utc) AS gap, "
            "near.reading - near.utc AS ahead\n      FROM stamps AS near "
            "WHERE near.in_table AND near.mark) ORDER BY gap, ahead LIMIT 1"
        )
        wall, now = "reading + 0 * utc", f"utc + COALESCE(({nearest}), reading - utc)"
    yield (
        "dates AS MATERIALIZED (\n  SELECT text, INSTR(text, ':') = 0 AS is_day,\n"
        f"    CASE WHEN NOT mark THEN reading WHEN in_table THEN {wall}\n"
        f"    ELSE {now} END AS seconds\n  FROM stamps\n)"
    )


def sql_date(calculation: Calculation, name: str, cell: Cell) -> str:
    """A cell's time, from its row of ``dates``, which is joined as ``NAME_date``."""
    midnight = f" OR SUBSTR({name}_date.text, 12, 8) = '00:00:00'" * cell.days_as_midnights
    day = f" + {DAY} * ({name}_date.is_day{midnight})" if cell.role == "due" else ""
    return f"({name}_date.seconds{day}) / {calculation.seconds}"


# The workbook


def sheet_columns(calculation: Calculation) -> list[str]:
    """The columns of the calculation that help to read the times."""
    names = ["asked_time", *time_cells(calculation)]
    helpers = [f"{name}_{part}" for name in names for part in ("zone", "reading")]
    return helpers if calculation.shop.time_zone else [*helpers, "nearest_offset"]


class SheetTimes:
    """Formulas for times. ``column`` names a cell of the row, and ``whole`` a whole column."""

    def __init__(
        self,
        calculation: Calculation,
        column: Callable[[str], str],
        whole: Callable[[str], str],
        zone: tuple[str, str],
        are_dates: str,
    ) -> None:
        self.calculation, self.column, self.whole = calculation, column, whole
        self.zone, self.are_dates = zone, are_dates

    def helpers(
        self, name: str, stored: str, cell: Cell | None = None
    ) -> Iterator[tuple[str, str]]:
        """Yield two helper columns for a time: its offset as text, and its seconds since time 0."""
        is_iso = f'IF(ISTEXT({stored}), MID(TRIM({stored}), 5, 1) = "-", FALSE)'
        text, zone = f"TRIM({stored})", self.column(f"{name}_zone")
        marks = ", ".join(f'FIND("{mark}", {text} & "           +-Z", 11)' for mark in "+-Z")
        yield f"{name}_zone", f'IF({is_iso}, MID({text}, MIN({marks}), 9), "")'
        plain = f'TRIM(SUBSTITUTE(LEFT({text}, LEN({text}) - LEN({zone})), "T", " "))'
        days = f"IF({is_iso}, VALUE({plain}), {stored} + 0)"
        if cell and cell.role == "due":
            is_day = f'ISERROR(FIND(":", {stored}))'
            if cell.days_as_midnights:
                is_day = f'OR({is_day}, MID({text}, 12, 8) = "00:00:00")'
            days += f" + IF(ISTEXT({stored}), {is_day}, MOD({stored}, 1) = 0)"
        start = (self.calculation.start - EXCELS_EPOCH).total_seconds() / DAY
        is_date = f'AND(TRIM({stored} & "") <> "", OR({self.are_dates}, {is_iso}))'
        yield f"{name}_reading", f'IF({is_date}, ROUND(({days} - {start!r}) * {DAY}, 3), "")'

    def value(self, name: str, otherwise: str) -> str:
        """The time on the plant's clock, or ``otherwise`` if the cell holds no date."""
        reading, utc = self.column(f"{name}_reading"), self._utc(name)
        moved = reading
        if self.calculation.shop.time_zone:
            moved = f"{utc} + LOOKUP({utc}, {', '.join(self.zone)})"
        elif name == "asked_time":
            nearest = self.whole("nearest_offset")
            ahead = f"(MOD(MIN({nearest}), 2000) - 1000) * 60"
            moved = f"IF(COUNT({nearest}) = 0, {reading}, {utc} + {ahead})"
        if moved != reading:
            moved = f'IF({self.column(f"{name}_zone")} = "", {reading}, {moved})'
        return f'IF({reading} = "", {otherwise}, {moved} / {self.calculation.seconds})'

    def nearest_offset(self) -> str:
        """The gap to the time now and the offset in minutes, in one number that sorts by gap."""
        zones = {name: self.column(f"{name}_zone") for name in time_cells(self.calculation)}
        keys = ", ".join(
            f'IF({zone} = "", 1E+15, ROUND(ABS({self._utc(name)} - {self._utc("asked_time")}), 0)'
            f" * 2000 + 1000 + {self._offset(name)} / 60)"
            for name, zone in zones.items()
        )
        asked = self.column("asked_time_zone")
        return f'IF(OR({asked} = "", {" & ".join(zones.values())} = ""), "", MIN({keys}))'

    def _utc(self, name: str) -> str:
        return f"({self.column(f'{name}_reading')} - {self._offset(name)})"

    def _offset(self, name: str) -> str:
        zone = self.column(f"{name}_zone")
        digits = f'SUBSTITUTE({zone}, ":", "") & "0000"'
        sign = f'IF(LEFT({zone}, 1) = "-", -60, 60)'
        return f"{sign} * (VALUE(MID({digits}, 2, 2)) * 60 + VALUE(MID({digits}, 4, 2)))"
