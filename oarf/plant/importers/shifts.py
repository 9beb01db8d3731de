"""Finds when machines are open, from the times at which reports start and end.

A report may run through a night in which nobody works, but nobody clocks on or off then. So the
usual hours come from the clock times, and the hours of plain work outside them are added.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from oarf.plant.history.logged import worked
from oarf.plant.importers.draft import Notes
from oarf.sim.calendars import Calendar, Span, merged
from oarf.sim.clock import Clock
from oarf.words import WEEKDAYS, listed

SLOTS = 48  # half hours in a day
WEEK = 7 * SLOTS
OUTSIDE_SHARE = 0.02  # of clock times, and of a machine's work, that may lie outside the hours
SHORTEST_DAY, LONGEST_DAY = 8, 36  # in slots; a longer day is round the clock
NEARLY_AS_LONG = 0.85
QUIET_DAY = 0.2  # a weekday with less than this share of the usual stamps is shut
TELLING = 15  # stamps that must be missing before a time counts as shut
OWN_HOURS = 100  # stamps that a machine needs for a calendar of its own
REGULAR = 0.25  # a half hour of the week that is worked for this share of its time is open
LONGEST_LULL = 4  # slots between further hours that are open too


@dataclass(frozen=True)
class Hours:
    """Daily opening hours on some weekdays, in half-hour slots, plus ``further`` single slots."""

    opens: int = 0
    length: int = SLOTS
    days: tuple[int, ...] = tuple(range(7))
    further: tuple[int, ...] = ()

    def __str__(self) -> str:
        days = (
            "every day" if len(self.days) == 7 else " ".join(WEEKDAYS[day][:3] for day in self.days)
        )
        if self.length == SLOTS:
            return f"{days}, 24 hours from {_clock_text(self.opens)}"
        return f"{days}, {_clock_text(self.opens)} to {_clock_text(self.opens + self.length)}"

    def is_open(self, slots: np.ndarray) -> np.ndarray:
        day, slot = np.divmod(slots - self.opens, SLOTS)
        usual = np.isin(day % 7, self.days) & (slot < self.length)
        return usual | np.isin(slots % WEEK, self.further)

    def holds(self, stamps: np.ndarray) -> bool:
        return bool(self.is_open(stamps).mean() >= 1 - 2 * OUTSIDE_SHARE)

    def serves(self, stamps: np.ndarray, own: Hours) -> bool:
        """Whether these hours cover a machine's clock times and are not much too long."""
        share = own.length * len(own.days) / (self.length * len(self.days))
        return self.holds(stamps) and share >= NEARLY_AS_LONG

    def calendar(self, name: str, clock: Clock, holidays: tuple[Span, ...]) -> Calendar | None:
        slots = np.flatnonzero(self.is_open(np.arange(WEEK) + _first_slot(clock))).tolist()
        if len(slots) == WEEK:
            return Calendar(name, closed=holidays) if holidays else None
        spans = merged((slot, slot + 1) for slot in slots)
        shifts = tuple((start * clock.day / SLOTS, end * clock.day / SLOTS) for start, end in spans)
        return Calendar(name, 7 * clock.day, shifts, holidays)


def _first_slot(clock: Clock) -> int:
    """Slots count from the Monday before time 0."""
    return clock.date(0).weekday() * SLOTS


def _clock_text(slot: int) -> str:
    return f"{slot // 2 % 24:02}:{slot % 2 * 30:02}"


def calendars_of(stretches: pl.DataFrame, clock: Clock, notes: Notes) -> dict[str, Calendar | None]:
    """Each machine's calendar. Time 0 is a midnight. Stretches marked ``by_day`` tell no hours."""
    calendars: dict[str, Calendar | None] = dict.fromkeys(stretches["resource"].unique().sort())
    if clock.start is None:
        notes.assumed.append("Times are numbers, not dates, so machines are open all the time.")
        return calendars
    timed = stretches.filter(~pl.col("by_day").all().over("resource"))
    own = {name: rows for (name,), rows in timed.partition_by("resource", as_dict=True).items()}
    if untimed := [name for name in calendars if name not in own]:
        which = listed(untimed, 4) if own else "every machine"
        notes.assumed.append(f"Dates alone tell no working hours, so {which} is always open.")
    if not own:
        return calendars
    usual = _usual_hours({name: _stamps(own[name], clock) for name in sorted(own)}, notes)
    hours = {name: _with_plain_work(one, own[name], clock) for name, one in usual.items()}
    holidays = _holidays(_stamps(timed, clock), clock, notes)
    for one in dict.fromkeys(usual.values()):
        machines = [name for name in usual if usual[name] == one]
        which = "every machine" if len(machines) == len(calendars) else listed(machines, 4)
        notes.assumed.append(f"Open {one}: {which}.")
    if further := [
        f"{name} ({len(one.further) / 2:g} h)" for name, one in hours.items() if one.further
    ]:
        notes.assumed.append(
            f"Also open each week in further hours in which it worked: {listed(further, 4)}."
        )
    kinds = enumerate(dict.fromkeys(hours.values()), 1)
    made = {one: one.calendar(f"hours{number}", clock, holidays) for number, one in kinds}
    return calendars | {name: made[one] for name, one in hours.items()}


def _usual_hours(stamps: dict[str, np.ndarray], notes: Notes) -> dict[str, Hours]:
    """The plant's hours for each machine, unless its own stamps show others."""
    if booked := [name for name, own in stamps.items() if _is_booked(own)]:
        notes.found.append(
            f"Nearly all reports of {listed(booked)} have the same times of day. If they were "
            "booked afterwards, their durations mean little."
        )
    clocked = {name: own for name, own in stamps.items() if name not in booked}
    usual = _hours(np.concatenate([np.zeros(0, int), *clocked.values()]))
    hours = dict.fromkeys(stamps, usual)
    hours |= {name: Hours() for name in booked if not usual.holds(stamps[name])}
    known = [usual]
    for name, own in sorted(clocked.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        if len(own) >= OWN_HOURS or (len(own) >= 2 * TELLING and not usual.holds(own)):
            found = _hours(own)
            hours[name] = next((one for one in known if one.serves(own, found)), found)
            known.append(hours[name])
    return hours


def _with_plain_work(hours: Hours, stretches: pl.DataFrame, clock: Clock) -> Hours:
    """Also open the half hours in which a machine worked, until little work lies outside.

    A stretch that spans a whole closed time may have paused there, so it is ignored.
    """
    name = stretches["resource"][0]
    lengths = (stretches["end"] - stretches["start"]).to_numpy()
    work = worked(stretches, {name: hours.calendar(name, clock, ())})
    start, end = (
        stretches[side].to_numpy() * (SLOTS / clock.day) + _first_slot(clock)
        for side in ("start", "end")
    )
    is_open = hours.is_open(np.arange(WEEK))
    outside = _in_each_slot(start[work == lengths], end[work == lengths]) * ~is_open
    weeks = max((end.max() - start.min()) / WEEK, 1)
    further = outside >= REGULAR * weeks
    least_first = np.argsort(outside, kind="stable")
    stray = OUTSIDE_SHARE * work.sum() * (SLOTS / clock.day)
    further[least_first[np.cumsum(outside[least_first]) > stray + 1e-6]] = True
    opened = np.flatnonzero(np.tile(is_open | further, 2))
    for before, after in zip(opened[:-1].tolist(), opened[1:].tolist(), strict=True):
        if 1 < after - before <= LONGEST_LULL + 1 and further[[before % WEEK, after % WEEK]].any():
            further[np.arange(before + 1, after) % WEEK] = True
    return replace(hours, further=tuple(np.flatnonzero(further).tolist()))


def _in_each_slot(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How much of each slot of the week the spans cover, over all weeks, in slots."""

    def since_zero(times: np.ndarray) -> np.ndarray:
        weeks, within = np.divmod(times, WEEK)
        slot = within.astype(int)
        beyond = len(times) - np.cumsum(np.bincount(slot, minlength=WEEK))
        return weeks.sum() + beyond + np.bincount(slot, within - slot, WEEK)

    return since_zero(end) - since_zero(start)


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
        return Hours(*daily, _weekdays(stamps, *daily)[0])
    # For 24-hour work, start the day at the hour that best separates the days off.
    weeks = {opens: _weekdays(stamps, opens) for opens in range(0, SLOTS, 2)}
    opens = min(weeks, key=lambda at: (len(weeks[at][0]), weeks[at][1]))
    return Hours(opens, SLOTS, weeks[opens][0])


def _daily_hours(counts: np.ndarray) -> tuple[int, int] | None:
    """The shortest part of the day that holds nearly all stamps: its first slot and length."""
    total = counts.sum()
    so_far = np.concatenate([[0], np.cumsum(np.tile(counts, 2))])
    for length in range(SHORTEST_DAY, LONGEST_DAY + 1):
        held = so_far[length : length + SLOTS] - so_far[:SLOTS]
        if held.max() >= (1 - OUTSIDE_SHARE) * total:
            break
    else:
        return None
    opens, busy = int(held.argmax()), total / length / 4
    while length < SLOTS and counts[(opens - 1) % SLOTS] >= busy:
        opens, length = (opens - 1) % SLOTS, length + 1
    while length < SLOTS and counts[(opens + length) % SLOTS] >= busy:
        length += 1
    return (opens, length) if total * (1 - length / SLOTS) >= TELLING else None


def _weekdays(stamps: np.ndarray, opens: int, length: int = SLOTS) -> tuple[tuple[int, ...], int]:
    """The weekdays on which a shift starts, and the stamps on the others."""
    days = (stamps - opens) // SLOTS
    counts = np.bincount(days % 7, minlength=7)
    # The log's first and last day count only for the part of their hours that it covers.
    day, slot = np.divmod(np.arange(stamps.min(), stamps.max() + 1) - opens, SLOTS)
    seen = np.bincount(day[slot < length] % 7, minlength=7) / length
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
