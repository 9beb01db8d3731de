"""Decides what each of a plant's tables is, and hands them to their importer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from oarf.plant.importers import frepple
from oarf.plant.importers.draft import Draft, ImportOptions, Notes
from oarf.plant.importers.instances import instance_draft, is_instance
from oarf.plant.importers.names import with_one_spelling
from oarf.plant.importers.order_lists import orders_draft
from oarf.plant.importers.production_log import log_draft
from oarf.plant.importers.reports import with_log_roles
from oarf.plant.importers.routings import OF_PRODUCT, WORK
from oarf.plant.importers.sales_log import sales_draft
from oarf.plant.importers.shop_file import Mappings
from oarf.plant.orders.rows import OF_STEP
from oarf.plant.tables import Table, read_sheets
from oarf.plant.tables.cells import check_sheet
from oarf.plant.tables.roles import key_of
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.shop import SECONDS_IN
from oarf.words import listed

_OF_ORDER = ("order", "release", "due", "weight", "product", "quantity")
_STAMPS = ("start", "end", "start_date", "end_date", "date", "time", "lifecycle")
# The roles in each kind of table. None can do without its first.
ROLES = {
    "log": (*_OF_ORDER, "resource", "activity", "step", *_STAMPS, "actual", "duration", "planned"),
    "steps": (*_OF_ORDER, *OF_STEP, "setup", "per_piece", "running_on"),
    "orders": _OF_ORDER,
    "routing": ("product", "step", "activity", "resource", *WORK, "family", "needs", *OF_PRODUCT),
    "sales": ("product", "date", "time", "transaction", "quantity", "price", "cost"),
    "machines": ("resource", "places"),
    "prices": ("product", *OF_PRODUCT),
}
_CHOICES = {
    "kind": ("benchmark", "orders", "log", "sales"),
    "unit": tuple(SECONDS_IN),
    "dates": ("day-first", "month-first", "year-first", "serial", "numbers"),
    "decimal": ("point", "comma"),
}


def draft_of(paths: Sequence[Path], options: ImportOptions, notes: Notes) -> tuple[Draft, Mappings]:
    """Return the draft, and for each table that it used, the header of each role."""
    _check_options(options)
    instances = [
        path
        for path in paths
        if options.kind == "benchmark" or (not options.kind and is_instance(path, options.encoding))
    ]
    if instances:
        of_tables = (options.columns, options.start, options.sheet, options.dates, options.decimal)
        if len(paths) > 1 or any(of_tables):
            raise OarfError(
                f"{instances[0]} is a benchmark file, which is a whole shop; import it alone, with "
                "no --column, --sheet, --start, --dates or --decimal."
            )
        return instance_draft(paths[0], options, notes), {paths[0].name: {}}
    check_sheet(options.sheet, *paths)
    sheets = [(path, *sheet) for path in paths for sheet in read_sheets(path, options).items()]
    if frepple.is_frepple([name for _, name, _ in sheets], [table for *_, table in sheets]):
        return frepple.frepple_draft({name: table for _, name, table in sheets}, options, notes)
    kinds, tables = _sorted_out([(path, table) for path, _, table in sheets], options, notes)
    for role in ("resource", "product", "activity"):
        tables = with_one_spelling(tables, role, notes)
    by_kind = {kind: [t for k, t in zip(kinds, tables, strict=True) if k == kind] for kind in ROLES}
    _check_together(by_kind, options)
    importer = log_draft if by_kind["log"] else sales_draft if by_kind["sales"] else orders_draft
    draft = importer(by_kind, _unit(tables, options, notes), options, notes)
    for kind in ("routing", "sales", "machines", "prices"):
        notes.found += [
            f"Columns of {t.name} that are not used: {listed(t.others, 20)}."
            for t in by_kind[kind]
            if t.others
        ]
    return draft, {table.name: table.roles for table in tables}


def _check_options(options: ImportOptions) -> None:
    for name, choices in _CHOICES.items():
        if getattr(options, name) not in (None, *choices):
            raise OarfError(
                f"The {name} is {getattr(options, name)!r}; use {' or '.join(choices)}."
            )
    known = dict.fromkeys(role for roles in ROLES.values() for role in roles)
    for role in options.columns:
        if role not in known:
            raise OarfError(
                f"There is no role {role!r}.{did_you_mean(role, known)} The roles are "
                f"{', '.join(known)}."
            )


def _sorted_out(
    sheets: Sequence[tuple[Path, Table]], options: ImportOptions, notes: Notes
) -> tuple[list[str], list[Table]]:
    """Give each table its kind and roles. A workbook may also hold sheets that are no table."""
    headers = [header for _, table in sheets for header in table.frame.columns]
    for role, name in options.columns.items():
        if name and key_of(name) not in map(key_of, headers):
            raise OarfError(
                f"There is no column {name!r} for the role {role}.{did_you_mean(name, headers)} "
                f"The columns are {listed(headers, 30)}."
            )
    found = [
        (path, table := _with_own_columns(sheet), _kind(table, options)) for path, sheet in sheets
    ]
    kinds, tables = [], []
    for path, table, kind in found:
        if kind is None and any(other == path and known for other, _, known in found):
            notes.found.append(f"{table.name} has no columns that oarf knows, and is not used.")
            continue
        if kind is None:
            raise OarfError(
                f"{table.place}: its columns ({listed(table.frame.columns, 30)}) do not say what "
                "it is. Name them with --column ROLE=NAME. A log needs order, resource, start and "
                "end; orders need order, resource and duration; sales need product and date."
            )
        if not len(table):
            raise OarfError(f"{table.place} has a header but no rows.")
        kinds.append(kind)
        table = table.with_roles(ROLES[kind][:1], ROLES[kind][1:])
        tables.append(with_log_roles(table, notes) if kind == "log" else table)
    for role, name in options.columns.items():
        if name and not any(table.has(role) for table in tables):
            raise OarfError(f"The role {role} has no meaning in this kind of table; leave it out.")
    return kinds, tables


def _with_own_columns(table: Table) -> Table:
    """Keep the user's column names that are in this table; others are for other tables."""
    keys = {"", *map(key_of, table.frame.columns)}
    own = {role: name for role, name in table.options.columns.items() if key_of(name) in keys}
    return replace(table, options=replace(table.options, columns=own))


def _kind(table: Table, options: ImportOptions) -> str | None:
    """The kind that a table comes closest to, so that a missing column is asked for by name."""

    def has(*roles: str) -> bool:
        return any(table.might_have(role) for role in roles)

    if options.kind != "orders" and _is_log(has, asked=options.kind == "log"):
        return "log"
    if options.kind != "orders" and _is_sales(has, asked=options.kind == "sales"):
        return "sales"
    if has("resource") and has("places") and not has("order", "product"):
        return "machines"
    if has("product") and not has("order") and has("resource", *WORK):
        return "routing"
    if has("resource", "step") or (has("order") and has(*WORK) and not has("product")):
        return "steps"
    if has("order") and has(*_OF_ORDER[1:]):
        return "orders"
    return "prices" if has("product") and has("price", "cost") else None


def _is_sales(has: Callable[..., bool], asked: bool) -> bool:
    if not has("product") or (has("resource") and has("order", "step")):
        return False
    if has("order"):
        return has("date") and (asked or not has("release", "due"))
    return has("date", "transaction") or (has("time") and not has("resource"))


def _is_log(has: Callable[..., bool], asked: bool) -> bool:
    starts, ends = has("start", "start_date"), has("end", "end_date")
    if not has("resource", "activity", "step"):
        return (asked or (starts and ends)) and not has("release", "due")
    if asked or (starts and ends) or (has("lifecycle") and has("date", "time")):
        return True
    # One time a row is too little for a log, but is no plan either: it is asked for the other.
    has_durations = has(*WORK, "planned", "actual")
    return has("order") and (
        (starts and not has("release", "due")) or ((ends or has("date")) and not has_durations)
    )


def _check_together(tables: dict[str, list[Table]], options: ImportOptions) -> None:
    goes_with = {
        "log": ("orders", "machines"),
        "sales": ("routing", "machines", "prices"),
        "steps": ("orders", "routing", "machines", "prices"),
        "orders": ("routing", "machines", "prices"),
    }
    main = next((kind for kind in goes_with if tables[kind]), "orders")
    for kind, found in tables.items():
        if found and kind not in (main, *goes_with[main]):
            raise OarfError(
                f"{found[0].place} is a table of the kind {kind!r}, which does not go with one of "
                f"the kind {main!r}. Import them one by one, or choose a sheet with --sheet."
            )
    if options.kind not in (None, main.replace("steps", "orders")):
        needs = {"log": "order, resource, start and end", "sales": "product and date"}
        raise OarfError(
            f"No table can be read as {options.kind}, which needs the columns "
            f"{needs.get(options.kind or '', 'order, resource and duration')}; name them with "
            "--column."
        )
    if options.start and main in ("log", "sales"):
        raise OarfError("A log has its own dates; leave out --start.")


def _unit(tables: Sequence[Table], options: ImportOptions, notes: Notes) -> str:
    """The user's unit, or else the one that a duration's header names, or else the minute."""
    roles = (*WORK, "planned", "actual")
    durations = [(table, role) for table in tables for role in roles if table.has(role)]
    named = next(filter(None, (table.unit(role) for table, role in durations)), None)
    unit = options.unit or named or "minute"
    if not options.unit and any(
        not t.unit(role) and t.try_numbers(role).count() for t, role in durations
    ):
        notes.assumed.append(f"Durations that name no unit are in {unit}s; --unit changes that.")
    return unit
