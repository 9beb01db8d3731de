"""Reads calendars: shifts and breaks by weekday and clock time, holidays and closures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from oarf.ontologies.terms import as_number, local_name
from oarf.shopfile.floor.dates import end_of, has_clock_time, seconds_of, time_of
from oarf.shopfile.floor.individuals import Individual
from oarf.sim.calendars import Calendar, Span, merged, without
from oarf.sim.clock import DAY, Clock
from oarf.words import WEEKDAYS

WEEK = 7 * DAY
DAYS = {name: [day] for day, name in enumerate(WEEKDAYS)} | {"MondayToFriday": [0, 1, 2, 3, 4]}


def read_calendar(calendar: Individual, clock: Clock) -> Calendar:
    period, shifts = _working_time(calendar, clock)
    for day in calendar.values("holiday"):
        if has_clock_time(day.value):
            raise calendar.error(
                f"has the holiday {day.value!r}, with a time of day",
                "holiday",
                remedy="give a date alone, or use an oarf:Closure.",
            )
    holidays = calendar.all_parsed("holiday", lambda day: (time_of(clock, day), end_of(clock, day)))
    closed = _from_time_zero(holidays + _closures(calendar, clock))
    return Calendar(calendar.name or "calendar", period, tuple(shifts), closed)


def with_closures(calendar: Calendar | None, machine: Individual, clock: Clock) -> Calendar | None:
    """Add a machine's own closures to the calendar that it keeps."""
    if not machine.has("hasClosure"):
        return calendar
    calendar = calendar or Calendar("")
    closed = _from_time_zero([*calendar.closed, *_closures(machine, clock)])
    return replace(calendar, name=machine.name, closed=closed)


def _closures(owner: Individual, clock: Clock) -> list[Span]:
    spans = []
    for closure in owner.links("hasClosure"):
        start, end = (
            closure.number(key) if _is_number(closure, key) else closure.parsed(key, parse)
            for key, parse in (("from", partial(time_of, clock)), ("until", partial(end_of, clock)))
        )
        if start is None or end is None or end <= start:
            raise closure.error(
                "does not end after it starts", "until", remedy="mend its oarf:until."
            )
        spans.append((start, end))
    return spans


def _from_time_zero(spans: list[Span]) -> tuple[Span, ...]:
    return tuple(merged((max(start, 0.0), end) for start, end in spans if end > 0))


def _working_time(calendar: Individual, clock: Clock) -> tuple[float, list[Span]]:
    """The period, and the spans of it that lie in a shift and in no break."""
    shifts, breaks = calendar.links("hasShift"), calendar.links("hasBreak")
    if not shifts and not breaks:
        calendar.refuse(["period"], "without a shift or a break")
        return 0.0, []
    if period := calendar.number("period"):
        spans = {one: _by_numbers(one, period) for one in shifts + breaks}
    else:
        seconds = WEEK if any(one.has("onDay") for one in shifts + breaks) else DAY
        spans = {one: _by_clock(one, seconds, clock) for one in shifts + breaks}
        period = clock.in_units(seconds)
    staffed = merged(span for shift in shifts for span in spans[shift]) or [(0.0, period)]
    for pause in breaks:
        if without(staffed, spans[pause]) == staffed:
            raise pause.error(f"falls in no shift of {calendar}", remedy="move it or remove it.")
    working = without(staffed, [span for pause in breaks for span in spans[pause]])
    if not working:
        raise calendar.error(
            "is never open, as its breaks cover its shifts", remedy="shorten a break."
        )
    return period, working


def _by_numbers(span: Individual, period: float) -> list[Span]:
    span.refuse(["onDay"], "in a calendar with an oarf:period; remove one of the two")
    for key in ("from", "until"):
        if not _is_number(span, key) or not 0 <= (span.number(key) or 0) <= period:
            raise span.error(
                f"needs a number from 0 to {period:g} for oarf:{key}, as its calendar has that "
                "oarf:period. For clock times, remove the period.",
                key,
            )
    return list(_wrapped(span.number("from") or 0.0, span.number("until") or 0.0, period))


def _by_clock(span: Individual, period: float, clock: Clock) -> list[Span]:
    for key in ("from", "until"):
        if _is_number(span, key):
            raise span.error(
                f'has a plain number for oarf:{key}. Write a clock time such as "06:00", '
                "or give its calendar an oarf:period.",
                key,
            )
    start, end = (span.parsed(key, seconds_of) or 0.0 for key in ("from", "until"))
    end += DAY if end <= start else 0
    days = [day for name in span.names("onDay") for day in DAYS[name]] or range(int(period / DAY))
    midnights = [day * DAY - clock.seconds_into_week for day in days]
    return [
        (clock.in_units(low), clock.in_units(high))
        for midnight in midnights
        for low, high in _wrapped((midnight + start) % period, (midnight + end) % period, period)
    ]


def _wrapped(start: float, end: float, period: float) -> Iterator[Span]:
    """Split a span that runs over the end of its period."""
    pieces = [(start, end)] if start < end else [(start, period), (0.0, end)]
    return ((low, high) for low, high in pieces if low < high)


def _is_number(one: Individual, key: str) -> bool:
    """Whether the value counts from time 0 or the period's start, unlike a date or clock time."""
    return any(
        as_number(value) is not None
        or (one.ontology.as_time(value) is not None and ":" not in local_name(value))
        for value in one.values(key)
    )
