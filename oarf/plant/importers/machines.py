"""Reads a list of machines, and makes the shop's machines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from oarf.plant.importers.draft import Notes
from oarf.plant.tables import Table
from oarf.plant.tables.questions import Question, option
from oarf.sim.calendars import Calendar
from oarf.sim.clock import Clock
from oarf.sim.shop import Machine
from oarf.words import listed

MOST_LIKELY_PLACES = 5  # a bare capacity above this is more likely hours or pieces
_HOURS = r"(?i)^(\d\d?:\d\d ?([-–ap]|:00$)|[0-2]\d:[03]0$|(mo|mon|monday) ?[-–,] ?\pL)"


def machine_questions(table: Table) -> Iterator[Question]:
    others = [table.column(name) for name in table.others if name not in table.options.ignore]
    for column in others:
        if not column.meanings & {"date", "name"} and column.cells.str.contains(_HOURS).any():
            yield Question(
                table.at(column.header),
                "it says when the machine works, which is not read here. Give "
                f"{option('--ignore', column.header)}, and write a calendar in shop.ttl.",
            )
        role = "places" if column.meanings == {"quantity"} else "hours_per_day"
        counts = role == "places" or "shifts" in column.meanings
        if counts and column.look == "number" and not table.has(role):
            said = option("--column", f"places={column.header}")
            yield Question(
                table.at(column.header),
                (
                    f"is this the number of like machines ({said})? If not, give "
                    if role == "places"
                    else "shifts do not say their hours. Add a column 'Hours per day', or give "
                )
                + f"{option('--ignore', column.header)}.",
            )
    if not table.has("places") or "places" in table.options.columns:
        return
    column = table.column("places")
    is_bare = "places" not in column.header.lower() and "quantity" not in column.meanings
    is_small = column.cells.str.contains(f"^[1-{MOST_LIKELY_PLACES}]([.,]0*)?$").all()
    has_unit = column.unit_column or any("unit" in other.meanings for other in others)
    if column.odd_unit or (is_bare and (has_unit or not is_small)):
        places, hours = (
            option("--column", f"{r}={column.header}") for r in ("places", "hours_per_day")
        )
        yield Question(
            table.at(column.header),
            f"is this how many orders a machine works on at once ({places}), or its hours a day "
            f"({hours})? If it is neither, give {option('--ignore', column.header)}.",
        )


def with_hours(
    machines: Sequence[Machine], tables: Sequence[Table], clock: Clock, notes: Notes
) -> tuple[Machine, ...]:
    """Give a calendar to each machine that a list says works only some hours a day."""
    hours: dict[str, float] = {}
    for table in (table for table in tables if table.has("hours_per_day")):
        said = table.durations("hours_per_day", "hour", blank=True)
        table.refuse(
            (said <= 0) | (said > 24), "hours_per_day", "{} is not between 0 and 24 hours."
        )
        hours |= {n: h for n, h in zip(table.text("resource"), said, strict=True) if h < 24}
    for length in np.unique([*hours.values()]):
        names = listed(name for name in hours if hours[name] == length)
        notes.assumed.append(
            f"Open {length:g} hours from {_opening(length, clock):02}:00 on all seven days: "
            f"{names}. The calendar in shop.ttl is yours to correct."
        )
    return tuple(
        replace(one, calendar=_calendar(hours[one.name], clock)) if one.name in hours else one
        for one in machines
    )


def _opening(hours: float, clock: Clock) -> int:
    """A shop with no dates starts its day at time 0."""
    return 0 if clock.start is None or hours > 18 else 8 if hours <= 10 else 6


def _calendar(hours: float, clock: Clock) -> Calendar:
    hour, zero = clock.day / 24, clock.date(0)
    since_midnight = (zero.hour + zero.minute / 60 + zero.second / 3600) * hour
    opens = (_opening(hours, clock) * hour - since_midnight) % clock.day
    week = 7 * clock.day
    spans = [
        (opens + day * clock.day, opens + day * clock.day + hours * hour) for day in range(-1, 7)
    ]
    shifts = tuple((max(start, 0), min(end, week)) for start, end in spans if end > 0)
    return Calendar(f"open{hours:g}HoursADay".replace(".", "_"), week, shifts)
