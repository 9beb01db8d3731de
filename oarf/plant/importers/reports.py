"""Reads a production log's rows as reports of work, and joins them into steps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from oarf.plant.importers.draft import Notes
from oarf.plant.importers.names import unclaimed
from oarf.plant.orders.attributes import attribute_name
from oarf.plant.orders.names import NO_MACHINE
from oarf.plant.orders.rows import TIMES, order_rows, require_order_values
from oarf.plant.tables import Table
from oarf.plant.tables.moments import as_dates, read_times
from oarf.sim.clock import Clock
from oarf.words import counted, listed

_TIME_OF_DAY = r"(?i)^\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?$"
_STARTS = ("start", "started", "begin", "resume")
_ENDS = ("complete", "completed", "end", "finish", "finished", "stop", "suspend")


def with_log_roles(table: Table, notes: Notes) -> Table:
    """Take back the roles that columns got by their names, but that their cells do not bear out."""
    roles = dict(table.roles)
    if table.has("end") or table.has("end_date"):
        roles = {
            role: header for role, header in roles.items() if role not in ("duration", "actual")
        }
    for role in filter(table.has, ("quantity", "weight")):
        cells = pl.DataFrame(
            {"order": table.text("order"), "cell": table.numbers(role, blank=True)}
        )
        pairs = cells.drop_nans().unique()
        if role not in table.options.columns and pairs["order"].is_duplicated().any():
            notes.found.append(
                f"{roles.pop(role)!r} differs within orders, so it is not their {role}."
            )
    return replace(table, roles=roles)


def _whole_orders(
    table: Table, times: dict[str, np.ndarray], notes: Notes
) -> dict[str, np.ndarray]:
    """Where steps have dates of their own, an order has the first release and the last due date."""
    whole = {}
    for role, extreme, word in (("release", pl.min, "first"), ("due", pl.max, "last")):
        if role in times:
            own = pl.Series(role, times[role], nan_to_null=True)
            shared = pl.DataFrame([own]).select(extreme(role).over(table.text("order"))).to_series()
            if (shared != own).any():
                notes.assumed.append(
                    f"{table.roles[role]!r} differs within orders; the {word} counts."
                )
            whole[role] = shared.to_numpy()
    return whole


def reports_of(table: Table, unit: str, notes: Notes) -> pl.DataFrame:
    """Return one row a report, with times as dates where the log has dates."""
    if not table.has("resource") and table.has("activity"):
        notes.assumed.append("No column names the machine, so each activity is one.")
        table = replace(table, roles={**table.roles, "resource": table.roles["activity"]})
    table.require("resource")
    is_events = table.has("lifecycle") and not (table.has("start") or table.has("start_date"))
    stamped = _stamped(table, is_events)
    roles = ["start", "end", *TIMES]
    times, clock = read_times(stamped, roles, Clock(unit), TIMES, serials="dates")
    frame = order_rows(table, _whole_orders(table, times, notes))
    frame = _with_order_columns(table, frame, notes).with_columns(
        # The places that it gets from its overlaps keep it from being a bottleneck.
        resource=table.text("resource").replace(NO_MACHINE, "no machine"),
        activity=_activities(table),
        start=times["start"],
        end=times["start"] if is_events else _ends(stamped, times, clock, notes),
    )
    if table.has("planned"):
        frame = frame.with_columns(planned=table.durations("planned", unit))
    is_new = table.frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    if repeats := len(table) - int(is_new.sum()):
        notes.found.append(
            f"Duplicates: {counted(repeats, 'row')} repeat an earlier row exactly, and count once."
        )
        frame = frame.filter(is_new)
    frame = _paired(table, frame, notes) if is_events else frame
    return as_dates(frame.drop("row", "first_row"), clock, *roles)


def _stamped(table: Table, is_events: bool) -> Table:
    """Give the roles start and end to columns that hold both the date and the time."""
    roles = dict(table.roles)
    for role in ("start", "end"):
        if role not in roles and f"{role}_date" in roles:
            roles[role] = roles.pop(f"{role}_date")
    if is_events:
        table.require("time" if table.has("time") else "date")
        roles["start"] = roles.get("time") or roles["date"]
    table = replace(table, roles=roles)
    table.require(
        "start", *["end"] * (not is_events and not any(map(table.has, ("actual", "duration"))))
    )
    for role, days in (
        ("start", ("start_date", "date")),
        ("end", ("end_date", "start_date", "date")),
    ):
        if table.has(role) and table.text(role).str.contains(_TIME_OF_DAY).all():
            day = next(filter(table.has, days), None)
            if day is None:
                table.fail(
                    0,
                    role,
                    "{} is a time with no date; name the date's column with --column date=NAME.",
                )
            table.text(day)
            table = table.joined(day, role)
            if role == "end" and day != "end_date":
                table = replace(table, roles={**table.roles, "same_day": table.roles[day]})
    return table


def _ends(table: Table, times: dict[str, np.ndarray], clock: Clock, notes: Notes) -> np.ndarray:
    if not table.has("end"):
        return times["start"] + table.durations(
            "actual" if table.has("actual") else "duration", clock.unit
        )
    early = times["end"] < times["start"]
    if table.has("same_day") and early.any():
        notes.assumed.append(
            f"{counted(int(early.sum()), 'report')} end at an earlier time of day than they start, "
            f"so on the next day: row {listed(table.rows[early])}."
        )
        return times["end"] + early * clock.day
    table.refuse(early, "end", "the end, {}, is before its start; correct one of them.")
    return times["end"]


def _activities(table: Table) -> pl.Series:
    """What tells one step from another on the same machine."""
    parts = [table.text(role, True).alias(role) for role in ("step", "activity") if table.has(role)]
    if not parts:
        return table.text("resource")
    return (
        pl.DataFrame(parts)
        .select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
        .to_series()
    )


def _with_order_columns(table: Table, frame: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Keep the other columns that describe whole orders. The rest describe single reports."""
    require_order_values(table, frame, "weight", "quantity")
    frame = frame.drop(column.name for column in frame if column.null_count() == len(frame))
    unused = []
    for header in table.others:
        cells = table.text(header, blank=True)
        name = unclaimed(attribute_name(header))
        if cells.eq_missing(cells.gather(frame["first_row"])).all() and name not in frame.columns:
            numbers = table.try_numbers(header)
            is_number = not numbers.has_nulls() and not cells.str.contains(r"^0\d|^\d{16}").any()
            frame = frame.with_columns((numbers if is_number else cells).alias(name))
        else:
            unused.append(header)
    if unused:
        notes.found.append(
            f"Columns that describe single reports are not used: {listed(unused, 20)}."
        )
    return frame


def _paired(table: Table, events: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Make a report of each start event and the next end event of its order and activity."""
    kind = table.text("lifecycle").str.to_lowercase().gather(events["row"])
    events = events.with_columns(is_start=kind.is_in(_STARTS), is_end=kind.is_in(_ENDS))
    key = ("order", "resource", "activity")
    known = events.filter(pl.col("is_start") | pl.col("is_end")).sort("start", "row")
    reports = known.with_columns(
        end=pl.when(pl.col("is_end").shift(-1)).then(pl.col("start").shift(-1)).over(key),
        last_row=pl.col("row").shift(-1).over(key),
    ).filter(pl.col("is_start") & pl.col("end").is_not_null())
    if reports.is_empty():
        table.fail(
            0,
            "lifecycle",
            "no 'start' is followed by a 'complete', so no step has a length; export both.",
        )
    paired = pl.concat([reports["row"], reports["last_row"]])
    if len(alone := events.filter(~pl.col("row").is_in(paired.implode()))["row"]):
        notes.found.append(
            f"{counted(len(alone), 'event')} are not one of a start and its completion, and are "
            f"left out: row {listed(table.rows[alone.to_numpy()])}."
        )
    return reports.drop("is_start", "is_end", "last_row")


def released_in_time(frame: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    first = pl.col("start").min().over("order")
    if len(early := frame.filter(pl.col("release") > first)["order"].unique(maintain_order=True)):
        notes.found.append(
            f"{counted(len(early), 'order')} started before their release, and count as released "
            f"at that start: {listed(early)}."
        )
    return frame.with_columns(release=pl.min_horizontal("release", first))


def stretches_of(reports: pl.DataFrame) -> pl.DataFrame:
    """Join reports into steps, and those of a step that overlap into stretches of work.

    A report continues the order's last step of that machine and activity, unless a whole other
    report came between the two: that is a second visit. ``visit`` numbers the steps of the log.
    """
    reports = reports.sort("number", "start", "end", "resource", "activity").with_row_index("at")
    key = pl.col("at").first().over("number", "resource", "activity")
    reports = reports.with_columns(key=key)
    alike = reports.sort("key", "at")
    follows = pl.col("key") == pl.col("key").shift()
    alike = alike.with_columns(
        last_at=pl.when(follows).then(pl.col("at").shift()),
        last_end=pl.when(follows).then(_running_max(alike["end"], alike["key"]).shift()),
    )
    new_step = pl.col("last_at").is_null() | pl.lit(pl.Series(_comes_back(alike, reports)))
    new_stretch = new_step | (pl.col("start") > pl.col("last_end"))
    alike = alike.with_columns(
        visit=pl.when(new_step).then("at").forward_fill(),
        stretch=pl.when(new_stretch).then("at").forward_fill(),
    )
    same = pl.col("^(visit|number|resource|activity|planned)$").first()
    stretches = alike.group_by("stretch").agg(
        same, pl.min("start"), pl.max("end"), reports=pl.len()
    )
    return stretches.sort("stretch").drop("stretch")


def _running_max(values: pl.Series, groups: pl.Series) -> pl.Series:
    """The highest value so far within each of the sorted groups; quicker than a window for many."""
    by_value = values.arg_sort()
    lifted = groups.cast(pl.Int64) * len(values) + by_value.arg_sort()
    return values.gather(by_value.gather(lifted.cum_max() % len(values)))


def _comes_back(alike: pl.DataFrame, by_start: pl.DataFrame) -> np.ndarray:
    """Whether a whole report of the order lies between each report and the last like it."""
    backwards = by_start.select("number", "end").reverse()
    soonest_end = -_running_max(-backwards["end"], backwards["number"].rle_id()).reverse()
    # Laying the orders end to end lets one search serve them all.
    lane = pl.col("number") * (pl.max("end") - pl.min("start") + 1)
    starts = by_start.select(lane + pl.col("start")).to_series().to_numpy()
    left = alike.select(lane + pl.coalesce("last_end", "start")).to_series().to_numpy()
    following = np.searchsorted(starts, left)
    following = np.maximum(following, alike["last_at"].fill_null(0).to_numpy() + 1)
    at = alike["at"].to_numpy()
    soonest = soonest_end.to_numpy()[np.minimum(following, at)]
    return (following < at) & (soonest <= alike["start"].to_numpy())
