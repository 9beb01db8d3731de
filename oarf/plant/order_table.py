"""Reads and writes tables of orders: one row a step, or one row an order."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from oarf.files import replacing
from oarf.plant.order_frames import encoded, frame_of, orders_from, starts
from oarf.plant.tables import Table, TableOptions, read_table
from oarf.plant.tables.moments import monday_before, read_times
from oarf.plant.tables.roles import key_of, usual_keys, words_of
from oarf.plant.tables.spellings import FORMULA, SERIALS
from oarf.sim.clock import Clock
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.orders import Orders
from oarf.sim.routing import route_orders
from oarf.sim.shop import Group, Machine, Shop
from oarf.sim.validation import check_orders
from oarf.words import listed

log = logging.getLogger(__name__)

NO_MACHINE = "(none)"
NO_MACHINE_SPELLINGS = (NO_MACHINE, "none", "no machine", "-")
TIMES = ("release", "due")
OF_ORDER = (*TIMES, "weight", "product", "quantity", "source", "running_on")
OF_STEP = ("step", "resource", "duration", "planned", "actual", "family", "needs")
WORK = ("duration", "setup", "per_piece")


def read_orders(
    path: Path | str,
    shop: Shop,
    options: TableOptions | None = None,
    attributes: Collection[str] = (),
) -> Orders:
    """Read the orders of a CSV file or workbook, for ``shop``.

    A column with no role becomes an attribute, named as in ``attributes`` if one matches.
    """
    declared = [*attributes, *(name for one in shop.products for name, _ in one.attributes)]
    taken = {*map(key_of, declared)}
    parts = [role for role in WORK[1:] if taken.isdisjoint(usual_keys(role))]
    table = read_table(path, ["order"], [*OF_ORDER, *OF_STEP, *parts], options)
    frame = order_rows(table, _times(table, shop)).with_columns(names_in_shop(table, shop))
    if table.has("product") and not (table.has("resource") or table.has("step", "duration")):
        table = table.with_roles(["order"], OF_ORDER)
        refuse_repeats(table)
        make = partial(_routed, frame, shop)
    else:
        require_order_values(table, frame, "weight", "quantity")
        frame = frame.with_columns(step_rows(table, shop))
        frame = frame.with_columns(step_durations(table, frame, shop.time_unit))
        if table.has("setup"):
            log.warning("%s: %r counts as part of each step.", table.place, table.roles["setup"])
        if not table.others:  # or else these cells may yet show which is the decimal mark
            table = table.forgetting(*TIMES, "duration", "planned", "actual")
        frame = in_route_order(table, frame)
        make = partial(orders_from, frame)
    own = attributes_of(table, frame, declared)
    try:
        orders = make(own)
        check_orders(shop, orders)
    except OarfError as error:
        raise OarfError(f"{table.place}: {error}") from None
    return orders


def _times(table: Table, shop: Shop) -> dict[str, np.ndarray]:
    # Calendars count from a Monday unless the shop has a start.
    start_at = monday_before if any(machine.calendar for machine in shop.machines) else None
    times, clock = read_times(table, TIMES, Clock.of(shop), TIMES, start_at)
    if clock.start and not shop.start:
        if "release" not in times:
            raise OarfError(
                f"{table.place} has due dates but no release dates; add a column 'release', or "
                "give the shop an oarf:start."
            )
        log.warning("The shop has no oarf:start, so time 0 of %s is %s.", table.place, clock.start)
    return times


def order_rows(table: Table, times: Mapping[str, np.ndarray]) -> pl.DataFrame:
    """What each row says of its order, with its ``row`` and the order's ``first_row``.

    Any one row of an order may say it for all.
    """
    columns = {"order": table.text("order")}
    columns |= {role: pl.Series(times[role], nan_to_null=True) for role in TIMES if role in times}
    for role in filter(table.has, ("weight", "quantity")):
        columns[role] = pl.Series(table.numbers(role, blank=True), nan_to_null=True)
        table.refuse(columns[role] < 0, role, "{} is below 0; correct it.")
    for role in filter(table.has, ("product", "source", "running_on")):
        columns[role] = table.text(role, blank=True)
    frame = pl.DataFrame(columns).with_row_index("row")
    frame = frame.with_columns(first_row=_first_rows(frame["order"]))
    for role in list(columns)[1:]:
        frame = frame.with_columns(_agreed(table, frame, role, "order"))
    require_order_values(table, frame, "release")
    return frame


def _first_rows(order: pl.Series) -> pl.Series:
    """An order's rows mostly stand together, so only the head of each stretch is looked up."""
    is_head = starts(order)
    heads = pl.DataFrame({"order": order.filter(is_head), "row": pl.Series(is_head).arg_true()})
    first = heads.select(pl.col("row").first().over("order")).to_series()
    return first.gather(is_head.cumsum(dtype=np.uint32) - 1)


def require_order_values(table: Table, frame: pl.DataFrame, *roles: str) -> None:
    """Refuse an order that lacks what others have. A column with no value at all is as none."""
    for role in roles:
        if role in frame.columns and frame[role].null_count() < len(frame):
            table.refuse(frame[role].is_null(), role, "the cell is empty; fill it in.")


def refuse_repeats(table: Table) -> None:
    table.refuse(
        ~table.text("order").is_first_distinct(),
        "order",
        "order {} is in an earlier row too; give each row its own name, or list steps with the "
        "columns resource and duration.",
    )


def _agreed(table: Table, frame: pl.DataFrame, role: str, owner: str) -> pl.Series:
    """Spread what one row says to the other rows of its order or step."""
    if frame[role].gather(frame["first_row"]).equals(frame[role]):
        return frame[role]
    among = ["first_row"] if owner == "order" else ["first_row", "step"]
    said = frame.select(pl.col(role).first(ignore_nulls=True).over(among)).to_series()
    table.refuse(
        said != frame[role],
        role,
        f"{{}} differs from an earlier row of the same {owner}. Make them agree or, if the column "
        "means something else, rename it.",
    )
    return said


def step_rows(table: Table, shop: Shop | None = None) -> list[pl.Series]:
    """What each row says of its step. Without a shop, machines keep the table's names."""
    table.require("resource")
    table.refuse(
        table.text("resource", True).is_null(),
        "resource",
        f"the cell is empty; name a machine, or write {NO_MACHINE} for a step that needs none.",
    )
    columns = {"resource": resource_names(table, "resource", shop)}
    if table.has("step"):
        columns["step"] = step_names(table.text("step"))
    if table.has("family"):
        columns["family"] = _families(table, shop) if shop else table.text("family", True)
    if table.has("needs"):
        columns["needs"] = resource_names(table, "needs", shop)
    return [column.alias(name) for name, column in columns.items()]


def _families(table: Table, shop: Shop) -> pl.Series:
    """A slip of case would cost a setup, so each family gets the shop's spelling, or its first."""
    setups = (setup for machine in shop.machines for setup in machine.setups)
    own = {name for setup in setups for name in (setup.after, setup.before)}
    own |= {step.family or one.name for one in shop.products for step in one.steps}
    cells, usual = table.text("family", True), {name.casefold(): name for name in sorted(own)}
    others = (name for name in cells.drop_nulls().unique(maintain_order=True) if name not in own)
    slips = {name: usual.setdefault(name.casefold(), name) for name in others}
    slips = {name: meant for name, meant in slips.items() if name != meant}
    if slips:
        pairs = listed(f"{name!r} as {meant!r}" for name, meant in slips.items())
        log.warning("%s: families are read whatever their case: %s.", table.place, pairs)
    return cells.replace(slips) if slips else cells


def step_names(cells: pl.Series) -> pl.Series:
    """A spreadsheet writes the step 10 as 10.0."""
    names = cells.str.replace(r"^(\d+)[.,]0+$", "${1}")
    return cells if names.equals(cells) else names


def step_durations(table: Table, frame: pl.DataFrame, unit: str) -> list[pl.Series]:
    """What a step takes, and what rules see. ``duration`` stands in for either."""
    if table.has("setup") or table.has("per_piece"):
        fixed, per_piece = work_of(table, unit)
        table.require(*["quantity"] * table.has("per_piece"))
        quantity = frame.get_column("quantity", default=pl.Series([1.0])).fill_null(1).to_numpy()
        whole = pl.Series("duration", fixed + quantity * per_piece)
        own = {"duration": "actual", "planned": "planned"}
        return [
            pl.Series(name, table.durations(role, unit, True), nan_to_null=True).fill_null(whole)
            if table.has(role)
            else whole.alias(name)
            for name, role in own.items()
        ]
    given = [role for role in ("duration", "planned", "actual") if table.has(role)]
    table.require(*(given or ["duration"]))
    read = {
        role: pl.Series(table.durations(role, unit, blank=role != given[0]), nan_to_null=True)
        for role in given
    }
    usual = read[given[0]]
    return [
        read.get(role, usual).fill_null(usual).alias(name)
        for name, role in (("duration", "actual"), ("planned", "planned"))
    ]


def work_of(table: Table, unit: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time whatever the quantity, with its setup, and its time for each piece."""
    given = list(filter(table.has, WORK))
    table.require(*(given or ["duration"]))
    read = {role: table.durations(role, unit, blank=len(given) > 1) for role in given}
    running = [role for role in given if role != "setup"] or given
    empty = np.logical_and.reduce([np.isnan(read[role]) for role in running])
    table.refuse(empty, running[0], "the cell is empty; fill it in.")
    fixed, setup, per_piece = (np.nan_to_num(read.get(role, np.zeros(len(table)))) for role in WORK)
    return fixed + setup, per_piece


def in_route_order(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Sort each order's steps: by number if they all are numbers, or else as the rows stand."""
    if "step" not in frame.columns:
        return _with_steps_counted(frame)
    position = frame["step"].cast(pl.Float64, strict=False)
    if position.has_nulls():
        frame = _with_visits_apart(frame)
        position = frame.select(pl.col("row").first().over("first_row", "step")).to_series()
    for role in ("family", "needs"):
        if role in frame.columns:
            frame = frame.with_columns(_agreed(table, frame, role, "step"))
    if not frame["first_row"].is_sorted() or _goes_back(position, frame["first_row"]):
        frame = frame.sort("first_row", position, "step", "row")
    is_new = starts(frame["first_row"]) | starts(frame["step"])
    several = frame.select("row", "resource", at=is_new.cumsum(dtype=np.uint32))
    several = several.filter(~(is_new & np.append(is_new[1:], True)))
    for row in several.filter(~pl.struct("at", "resource").is_first_distinct())["row"][:1]:
        table.fail(
            row,
            "resource",
            "an earlier row has the same order, step and machine. Remove one, or give a second "
            "visit its own step number.",
        )
    return frame


def _with_steps_counted(frame: pl.DataFrame) -> pl.DataFrame:
    """Each row is a step of its own, counted from 1."""
    if not frame["first_row"].is_sorted():
        frame = frame.sort("first_row", "row")
    rows = np.arange(len(frame), dtype=np.uint32)
    rows -= np.maximum.accumulate(rows * starts(frame["first_row"]))
    names = pl.int_range(1, int(rows.max()) + 2, eager=True).cast(pl.String)
    return frame.with_columns(step=names.gather(rows))


def _with_visits_apart(frame: pl.DataFrame) -> pl.DataFrame:
    """A step's name that comes back after another is a second visit: ``cut (2)``."""
    step = pl.col("step")
    frame = frame.with_columns(visit=step.ne_missing(step.shift()).over("first_row"))
    visit = pl.col("visit").cum_sum().over("first_row", "step")
    numbered = pl.when(visit > 1).then(pl.format("{} ({})", step, visit)).otherwise(step)
    return frame.with_columns(step=numbered).drop("visit")


def _goes_back(position: pl.Series, order: pl.Series) -> bool:
    return ((position < position.shift()) & (order == order.shift())).any()


def resource_names(table: Table, role: str, shop: Shop | None) -> pl.Series:
    """The shop's own name for each cell's machine, group or second resource; null for none."""
    if shop is None:
        cells = table.text(role, blank=True)
        return cells.set(cells.str.to_lowercase().is_in(NO_MACHINE_SPELLINGS), None)
    parts: list[Machine | Group] = [*shop.machines, *shop.groups, *shop.second_resources]
    labels = {part.name: part.label for part in parts}
    return _resolved(table, role, labels, "machine, group or second resource", NO_MACHINE_SPELLINGS)


def names_in_shop(table: Table, shop: Shop) -> Iterable[pl.Series]:
    """Resolve the names that an order's rows give. A product with its own steps may be any."""
    first = pl.col("name").first(ignore_nulls=True).over("order")

    def spread(role: str, names: pl.Series) -> pl.Series:
        frame = pl.DataFrame({"order": table.text("order"), "name": names})
        return frame.select(first.alias(role)).to_series()

    if table.has("running_on"):
        yield spread("running_on", resource_names(table, "running_on", shop))
    if table.has("source") and shop.sources:
        sources = {source.name: "" for source in shop.sources}
        yield spread("source", _resolved(table, "source", sources, "source"))
    if table.has("product"):
        labels = {product.name: product.label for product in shop.products}
        kind = None if table.has("resource") else "product"
        yield spread("product", _resolved(table, "product", labels, kind))


def _resolved(
    table: Table, role: str, labels: Mapping[str, str], kind: str | None, none: Collection[str] = ()
) -> pl.Series:
    """Match cells to names, then labels, then either in any case. With no ``kind``, keep others."""
    cells = table.text(role, blank=True)
    known: dict[tuple[int, str], set[str]] = {}
    for name, label in labels.items():
        for key in (0, name), (1, label), (2, name.casefold()), (2, label.casefold()):
            known.setdefault(key, set()).add(name)
    names: dict[str, str | None] = {}
    for cell in cells.drop_nulls().unique(maintain_order=True):
        found = known.get((0, cell)) or known.get((1, cell)) or known.get((2, cell.casefold()))
        if found and len(found) == 1:
            names[cell] = min(found)
        elif found:
            table.refuse(
                cells == cell, role, f"{{}} could be {' or '.join(sorted(found))}; write that name."
            )
        elif cell.lower() in none:
            names[cell] = None
        elif kind:
            nearest = did_you_mean(cell, filter(None, [*labels, *labels.values()]))
            table.refuse(cells == cell, role, f"the shop has no {kind} called {{}}.{nearest}")
    names = {cell: name for cell, name in names.items() if name != cell}
    return cells.replace(names) if names else cells


def attributes_of(
    table: Table, frame: pl.DataFrame, declared: Collection[str] = ()
) -> dict[str, np.ndarray]:
    """The columns that have no role, one entry an order: numbers where all are, or else text."""
    names = {key_of(name): name for name in declared}
    attributes: dict[str, np.ndarray] = {}
    for header in table.others:
        cells = table.text(header, blank=True)
        rows = frame.select("first_row", cell=cells.gather(frame["row"]))
        said = rows.select(pl.col("cell").first(ignore_nulls=True).over("first_row")).to_series()
        if (said != rows["cell"]).any():
            log.warning(
                "%s: column %r differs between the steps of an order; each order keeps its first.",
                table.place,
                header,
            )
        name = names.get(key_of(header)) or attribute_name(header)
        while name in (*attributes, "order", *OF_ORDER, *OF_STEP):
            name += "Column"
        attributes[name] = _attribute(table, header, said.filter(starts(frame["first_row"])))
    return attributes


def _attribute(table: Table, header: str, cells: pl.Series) -> np.ndarray:
    all_cells = table.text(header, blank=True)
    if not cells.str.contains(r"^0\d|^\d{16}|\pL\pL").any():
        numbers = table.try_numbers(header)
        if numbers.null_count() == all_cells.null_count() < len(all_cells):
            if cells.has_nulls():
                log.warning("%s: empty cells of column %r count as 0.", table.place, header)
            pairs = pl.DataFrame({"cell": all_cells, "number": numbers}).unique("cell")
            return cells.replace_strict(pairs["cell"], pairs["number"]).fill_null(0).to_numpy()
    distinct = cells.fill_null("").unique().sort()
    if len(twins := distinct.filter(distinct.str.to_lowercase().is_duplicated())):
        log.warning(
            "%s: in column %r, texts that differ only in case count as different: %s. "
            "If they mean the same, spell them alike.",
            *(table.place, header, listed(map(repr, twins))),
        )
    return distinct.to_numpy()[distinct.search_sorted(cells.fill_null("")).to_numpy()]


def attribute_name(header: str) -> str:
    """``Customer Tier`` becomes ``customerTier``, as a data property would be called."""
    if header.isidentifier() and not header[0].isupper():
        return header
    first, *rest = words_of(header) or ["column"]
    return first + "".join(word.capitalize() for word in rest)


def _routed(frame: pl.DataFrame, shop: Shop, attributes: Mapping[str, np.ndarray]) -> Orders:
    """Give each order its product's steps. An empty due date is none, whatever the product says."""
    given: dict[str, np.ndarray] = {
        role: frame[role].to_numpy() for role in ("weight", "quantity") if role in frame.columns
    }
    if "due" in frame.columns and frame["due"].null_count() < len(frame):
        given["due"] = frame["due"].fill_null(np.inf).to_numpy()
    release = frame.get_column("release", default=pl.zeros(len(frame), eager=True)).fill_null(0)
    products = frame["product"].fill_null("").to_numpy()
    orders = route_orders(
        shop,
        frame["order"].to_numpy(),
        products,
        release.to_numpy(writable=True),
        due=given.get("due"),
        weight=given.get("weight"),
        quantity=given.get("quantity"),
        attributes=attributes,
    )
    named = [frame[role] for role in ("source", "running_on") if role in frame.columns]
    words, codes = encoded(named, orders.words)
    return replace(orders, words=words, **codes)


def write_orders(path: Path, orders: Orders, unit: str = Shop.time_unit) -> None:
    """Write a table that ``read_orders`` reads back as the same orders."""
    write_frame(path, with_clear_times(frame_of(orders), unit))


def with_clear_times(frame: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Name the unit of releases and due dates that could all be taken for serial dates."""
    times = [frame[name] for name in TIMES if name in frame.columns and frame[name].count()]
    if all(one.dtype.is_numeric() and one.is_between(*SERIALS).all() for one in times):
        return frame.rename({one.name: f"{one.name} ({unit}s)" for one in times})
    return frame


def write_frame(path: Path, frame: pl.DataFrame) -> None:
    """Write CSV with numbers in full precision, and whole ones without a point.

    A text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    if "resource" in frame.columns:
        frame = frame.with_columns(pl.col("resource").fill_null(NO_MACHINE))
    plain = pl.col(pl.Float64).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    # The reader takes this apostrophe off again.
    inert = pl.col(pl.String).str.replace(f"^({FORMULA})", "'${1}")
    with replacing(path) as draft:
        frame.lazy().with_columns(inert).with_columns(plain).sink_csv(
            draft, datetime_format="%Y-%m-%d %H:%M:%S%.f"
        )
