"""Finds when machines are open, from the times at which reports start and end.

A report may run through a night in which nobody works, but nobody clocks on or off then.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from oarf.plant.importers.draft import Notes
from oarf.sim.calendars import Calendar, Span
from oarf.sim.clock import Clock
from oarf.words import WEEKDAYS, listed

SLOTS = 48  # half hours in a day
STRAY_SHARE = 0.02  # of the stamps, that may lie outside the hours
SHORTEST_DAY, LONGEST_DAY = 8, 36  # in slots; a longer day is round the clock
NEARLY_AS_LONG = 0.85
QUIET_DAY = 0.2  # a weekday with less than this share of the usual stamps is shut
TELLING = 15  # stamps that must be missing before a time counts as shut
OWN_HOURS = 100  # stamps that a machine needs for a calendar of its own


@dataclass(frozen=True)
class Hours:
    """The same hours, in slots, on each of some weekdays."""

    opens: int = 0
    length: int = SLOTS
    days: tuple[int, ...] = tuple(range(7))

    def __str__(self) -> str:
        days = (
            "every day" if len(self.days) == 7 else " ".join(WEEKDAYS[day][:3] for day in self.days)
        )
        if self.length == SLOTS:
            return f"{days}, 24 hours from {_clock_text(self.opens)}"
        return f"{days}, {_clock_text(self.opens)} to {_clock_text(self.opens + self.length)}"

    def serves(self, stamps: np.ndarray, own: Hours) -> bool:
        """Whether a machine can keep these hours: they hold its stamps, and are not much longer."""
        day, slot = np.divmod(stamps - self.opens, SLOTS)
        inside = np.isin(day % 7, self.days) & (slot < self.length)
        share = own.length * len(own.days) / (self.length * len(self.days))
        return inside.mean() >= 1 - 2 * STRAY_SHARE and share >= NEARLY_AS_LONG

    def shifts(self, clock: Clock) -> tuple[Span, ...]:
        week = 7 * SLOTS
        starts = sorted((day * SLOTS + self.opens - _first_slot(clock)) % week for day in self.days)
        spans = [(start, min(start + self.length, week)) for start in starts]
        spans += [(0, at + self.length - week) for at in starts if at + self.length > week]
        return tuple((start * clock.day / SLOTS, end * clock.day / SLOTS) for start, end in spans)


def _first_slot(clock: Clock) -> int:
    """Slots count from the Monday before time 0."""
    return clock.date(0).weekday() * SLOTS


def _clock_text(slot: int) -> str:
    return f"{slot // 2 % 24:02}:{slot % 2 * 30:02}"


def calendars_of(stretches: pl.DataFrame, clock: Clock, notes: Notes) -> dict[str, Calendar | None]:
    """Each machine's calendar, from the stretches marked ``earlier``. Time 0 is a midnight."""
    names = stretches["resource"].unique().sort()
    if clock.start is None:
        notes.assumed.append("Times are numbers, not dates, so machines are open all the time.")
        return dict.fromkeys(names)
    earlier = stretches.filter("earlier").partition_by("resource", as_dict=True)
    stamps = {name: _stamps(rows, clock) for (name,), rows in earlier.items()}
    if booked := sorted(name for name, own in stamps.items() if _is_booked(own)):
        notes.found.append(
            f"Nearly all reports of {listed(booked)} have the same time of day, so they were "
            "booked afterwards and their durations mean little."
        )
    stamps = {name: own for name, own in stamps.items() if name not in booked}
    usual = _hours(np.concatenate([np.zeros(0, int), *stamps.values()]))
    hours = dict.fromkeys(names, usual)
    known = [usual]
    for name, own in sorted(stamps.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        if len(own) >= OWN_HOURS:
            found = _hours(own)
            hours[name] = next((one for one in known if one.serves(own, found)), found)
            known.append(hours[name])
    holidays = _holidays(_stamps(stretches, clock), clock, notes)
    calendars = {}
    for at, one in enumerate(
        sorted(dict.fromkeys(hours.values()), key=lambda one: one != usual), 1
    ):
        machines = [name for name in names if hours[name] == one]
        which = "every machine" if len(machines) == len(names) else listed(machines, 4)
        notes.assumed.append(f"Open {one}: {which}.")
        if one != Hours():
            calendars[one] = Calendar(f"hours{at}", 7 * clock.day, one.shifts(clock), holidays)
        elif holidays:
            calendars[one] = Calendar(f"hours{at}", closed=holidays)
    return {name: calendars.get(one) for name, one in hours.items()}


def _stamps(stretches: pl.DataFrame, clock: Clock) -> np.ndarray:
    """The slot of each start and end. An end on the half hour belongs to the slot before."""
    start, end = (stretches[name].to_numpy() * (SLOTS / clock.day) for name in ("start", "end"))
    slots = np.floor(np.concatenate([start + 1e-6, np.maximum(end - 1e-6, start + 1e-6)]))
    return slots.astype(int) + _first_slot(clock)


def _is_booked(stamps: np.ndarray) -> bool:
    counts = np.sort(np.bincount(stamps % SLOTS, minlength=SLOTS))
    return (
        len(stamps) >= 2 * TELLING
        and np.ptp(stamps) > 3 * SLOTS
        and counts[-2:].sum() >= 0.9 * len(stamps)
    )


def _hours(stamps: np.ndarray) -> Hours:
    if not len(stamps) or np.ptp(stamps) < 2 * SLOTS:
        return Hours()
    if daily := _daily_hours(np.bincount(stamps % SLOTS, minlength=SLOTS)):
        return Hours(*daily, _weekdays(stamps, daily[0])[0])
    # Round the clock, the week starts at the hour that leaves the days off cleanest.
    weeks = {opens: _weekdays(stamps, opens) for opens in range(0, SLOTS, 2)}
    opens = min(weeks, key=lambda at: (len(weeks[at][0]), weeks[at][1]))
    return Hours(opens, SLOTS, weeks[opens][0])


def _daily_hours(counts: np.ndarray) -> tuple[int, int] | None:
    """The shortest part of the day that holds nearly all stamps: its first slot and length."""
    total = counts.sum()
    so_far = np.concatenate([[0], np.cumsum(np.tile(counts, 2))])
    for length in range(SHORTEST_DAY, LONGEST_DAY + 1):
        held = so_far[length : length + SLOTS] - so_far[:SLOTS]
        if held.max() >= (1 - STRAY_SHARE) * total:
            break
    else:
        return None
    opens, busy = int(held.argmax()), total / length / 4
    while length < SLOTS and counts[(opens - 1) % SLOTS] >= busy:
        opens, length = (opens - 1) % SLOTS, length + 1
    while length < SLOTS and counts[(opens + length) % SLOTS] >= busy:
        length += 1
    return (opens, length) if total * (1 - length / SLOTS) >= TELLING else None


def _weekdays(stamps: np.ndarray, opens: int) -> tuple[tuple[int, ...], int]:
    """The weekdays on which a shift starts, and the stamps on the others."""
    days = (stamps - opens) // SLOTS
    counts = np.bincount(days % 7, minlength=7)
    seen = np.bincount(np.arange(days.min(), days.max() + 1) % 7, minlength=7)
    expected = seen * np.sort(counts / np.maximum(seen, 1))[-3]
    shut = (counts < QUIET_DAY * expected) & (expected >= TELLING / 2)
    return tuple(np.flatnonzero(~shut).tolist()), int(counts[shut].sum())


def _holidays(stamps: np.ndarray, clock: Clock, notes: Notes) -> tuple[Span, ...]:
    """Days with no stamp at all, on weekdays that usually have plenty."""
    counts = np.bincount((stamps - _first_slot(clock)) // SLOTS)
    usual = np.array([np.median(counts[at::7]) for at in range(min(7, len(counts)))])
    days = np.flatnonzero((counts == 0) & (np.resize(usual, len(counts)) >= TELLING))
    if len(days):
        dates = listed(f"{clock.date(day * clock.day):%Y-%m-%d}" for day in days)
        notes.assumed.append(f"Working days with no report are holidays: {dates}.")
    return tuple((day * clock.day, (day + 1) * clock.day) for day in days.tolist())
