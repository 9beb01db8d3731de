"""Imports a frePPLe model: sheets named after its tables, in one workbook or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from oarf.plant.importers.draft import Draft, ImportOptions, Notes
from oarf.plant.importers.order_lists import draft_of_orders, order_list, start_of
from oarf.plant.importers.shop_file import Mappings
from oarf.plant.tables import Table
from oarf.plant.tables.roles import key_of
from oarf.sim.distributions import constant
from oarf.sim.errors import OarfError
from oarf.sim.shop import SECONDS_IN, Alternative, Group, Machine, Product, Shop, Step
from oarf.words import listed

# For each sheet, the columns that it must have and those that it may have.
SHEETS = {
    "sales order": (("Name", "Item", "Due", "Quantity"), ("Status",)),
    "manufacturing order": (
        ("Reference", "Operation", "Quantity"),
        ("Start Date", "End Date", "Status"),
    ),
    "operation": (
        ("Name",),
        ("Type", "Item", "Owner", "Priority", "Duration", "Duration Per Unit"),
    ),
    "operation resource": (("Operation", "Resource"), ("Skill",)),
    "resource": (("Name",), ("Owner", "Maximum", "Efficiency %")),
    "resource skill": (("Resource", "Skill"), ()),
    "parameter": (("Name", "Value"), ()),
}
_ORDER_ROLES = {
    "sales order": {"order": "Name", "product": "Item", "due": "Due", "quantity": "Quantity"},
    "manufacturing order": {
        "order": "Reference",
        "product": "Operation",
        "due": "End Date",
        "quantity": "Quantity",
    },
}
_NUMBERS = ("Priority", "Maximum", "Efficiency %")
_DONE = ("closed", "canceled", "cancelled", "completed", "inquiry")

Row = dict[str, Any]


def is_frepple(names: Sequence[str], tables: Sequence[Table]) -> bool:
    """Whether a sheet has both the name and the columns of one of frePPLe's main tables."""
    return any(
        key_of(name) == key_of(sheet)
        and {*map(key_of, SHEETS[sheet][0])} <= {*map(key_of, table.frame.columns)}
        for name, table in zip(names, tables, strict=True)
        for sheet in list(SHEETS)[:5]
    ) and not any(table.might_have("order") for table in tables)


def frepple_draft(
    given: Mapping[str, Table], options: ImportOptions, notes: Notes
) -> tuple[Draft, Mappings]:
    if options.columns:
        raise OarfError("frePPLe's sheets have fixed column names; leave out --column.")
    sheets = _known_sheets(given, notes)
    unit = options.unit or "minute"
    model = _Model({name: _rows(table, unit) for name, table in sheets.items()}, notes)
    lists = [_open_orders(name, sheets[name], notes) for name in _ORDER_ROLES if name in sheets]
    products: dict[str, Product] = {}
    for table in lists:
        for name in table.text("product").unique(maintain_order=True):
            products[name] = model.product(name, table)
    frame = order_list(lists, unit)
    today = {row["Name"]: row["Value"] for row in model.rows.get("parameter", [])}.get(
        "currentdate"
    )
    if not options.start and today and today[0].isdigit():
        options = replace(options, start=today)
        notes.assumed.append(f"Time 0 is the parameter currentdate, {today}.")
    machines, seconds, groups = model.floor()
    notes.assumed += [
        "Material is there when it is needed: bills of material, suppliers and stock are not read.",
        "Machines work round the clock; give the shop a calendar if they do not.",
        "Every order has the same weight; frePPLe's priority is kept as an attribute.",
    ]
    shop = Shop(
        options.name,
        machines,
        groups,
        seconds,
        tuple(products.values()),
        time_unit=unit,
        start=start_of(frame, options, notes),
    )
    mappings: dict[str, Mapping[str, str]] = {table.name: {} for table in sheets.values()}
    mappings |= {table.name: table.roles for table in lists}
    return draft_of_orders(shop, frame, notes), mappings


def _known_sheets(given: Mapping[str, Table], notes: Notes) -> dict[str, Table]:
    by_key = {key_of(name): table for name, table in given.items()}
    sheets = {name: by_key[key_of(name)] for name in SHEETS if key_of(name) in by_key}
    lacking = [name for name in ("operation", "operation resource") if name not in sheets]
    lacking += ["sales order"] * sheets.keys().isdisjoint(_ORDER_ROLES)
    if lacking:
        needs = {name: SHEETS[name][0] for name in lacking}
        if "operation" in needs:
            needs["operation"] = ("Name", "Item", "Duration", "Duration Per Unit")
        raise OarfError(
            "This is part of a frePPLe model. It also needs "
            + " and ".join(f"the sheet {n!r} (columns {', '.join(c)})" for n, c in needs.items())
            + ". Import the workbooks together, or export the whole model as one."
        )
    for name, table in sheets.items():
        headers = {key_of(header): header for header in table.frame.columns}
        required, optional = SHEETS[name]
        for column in required:
            if key_of(column) not in headers:
                raise OarfError(f"{table.place} needs the column {column!r}; export it too.")
        roles = {c: headers[key_of(c)] for c in required + optional if key_of(c) in headers}
        sheets[name] = table = replace(table, roles=roles)
        if table.others and name not in (*_ORDER_ROLES, "parameter"):
            notes.found.append(
                f"Columns of the sheet {name!r} that are not used: {listed(table.others, 20)}."
            )
    if unused := [name for name in given if key_of(name) not in map(key_of, SHEETS)]:
        notes.found.append(f"Sheets that are not used: {listed(unused, 20)}.")
    return sheets


def _rows(table: Table, unit: str) -> list[Row]:
    def column(role: str) -> pl.Series:
        if role.startswith("Duration"):
            values = table.durations(role, "second", blank=True) / SECONDS_IN[unit]
        elif role in _NUMBERS:
            values = table.numbers(role, blank=True)
        else:
            return table.text(role, blank=True)
        return pl.Series(np.asarray(values), nan_to_null=True)

    return pl.DataFrame({role: column(role) for role in table.roles}).to_dicts()


def _open_orders(name: str, table: Table, notes: Notes) -> Table:
    if table.has("Status"):
        done = table.text("Status", blank=True).str.to_lowercase().is_in(_DONE).fill_null(False)
        if done.any():
            notes.found.append(f"{done.sum():,} rows of {name!r} are not open, and are left out.")
        table = table.where(~done)
    if not len(table):
        raise OarfError(f"{table.place} has no open order; export some.")
    roles = {role: table.roles[c] for role, c in _ORDER_ROLES[name].items() if table.has(c)}
    return replace(table, roles=roles)


@dataclass
class _Model:
    """Makes routes. An operation's first resource is its machine, and the next is held too."""

    rows: Mapping[str, list[Row]]
    notes: Notes

    def __post_init__(self) -> None:
        self.resources = {row["Name"]: row for row in self.rows.get("resource", [])}
        self.loads = self._by("operation resource", "Operation")
        self.making = self._by("operation", "Name", "Item")
        self.parts = self._by("operation", "Owner")
        self.pools = self._by("resource", "Owner")
        self.skills = {(r["Resource"], r["Skill"]) for r in self.rows.get("resource skill", [])}
        self.held = {
            name
            for loads in self.loads.values()
            for row in loads[1:]
            for name in self._members(row)
        }
        self.machines: dict[str, Machine] = {}
        self.groups: dict[str, Group] = {}

    def _by(self, sheet: str, *columns: str) -> dict[str, list[Row]]:
        """A sheet's rows, under each name that they have in these columns."""
        found: dict[str, list[Row]] = {}
        for row in self.rows.get(sheet, []):
            for name in {row[column] for column in columns if row.get(column)}:
                found.setdefault(name, []).append(row)
        return found

    def product(self, name: str, orders: Table) -> Product:
        making = self.making.get(name, [])
        making = sorted([row for row in making if not row.get("Owner")] or making, key=_priority)
        if not making:
            orders.refuse(
                orders.text("product") == name,
                "product",
                "the sheet 'operation' has no row that makes {}.",
            )
        if len(making) > 1:
            self.notes.assumed.append(
                f"{name} is made by its preferred operation, {making[0]['Name']}."
            )
        steps = self._steps(making[0], set())
        return Product(name, tuple(self._step(row, 10 * at) for at, row in enumerate(steps, 1)))

    def _steps(self, operation: Row, above: set[str]) -> list[Row]:
        name = operation["Name"]
        parts = sorted(self.parts.get(name, []), key=_priority)
        if name in above:
            raise OarfError(
                f"The operation {name!r} is its own owner; correct the sheet 'operation'."
            )
        if operation.get("Type") in ("alternate", "split") and parts:
            self.notes.assumed.append(f"{name} always takes its preferred way, {parts[0]['Name']}.")
            parts = parts[:1]
        return [step for part in parts for step in self._steps(part, above | {name})] or [operation]

    def _step(self, operation: Row, position: int) -> Step:
        name = operation["Name"]
        times = [operation.get("Duration"), operation.get("Duration Per Unit")]
        if times == [None, None]:
            raise OarfError(
                f"The sheet 'operation' needs a 'Duration' or 'Duration Per Unit' for {name!r}."
            )
        loads = self.loads.get(name, [])
        held = [row for row in loads if self.held.intersection(self._members(row))]
        own = [row for row in loads if row not in held]
        if len(held) > 1:
            extra = listed(row["Resource"] for row in held[1:])
            self.notes.found.append(
                f"A step holds one resource beside its machine, so {name} does without {extra}."
            )
        needs = self._second(held[0]) if held else ""
        speeds = self._machines(own[0]) if own else self._workplace(needs)
        ways = (
            Alternative(machine, *(constant((time or 0) / speed) for time in times))  # type: ignore[arg-type]
            for machine, speed in speeds.items()
        )
        return Step(name, position, tuple(ways), needs)

    def _members(self, load: Row) -> list[str]:
        """The resource itself, or those of its pool that have the skill."""
        name, skill = load["Resource"], load.get("Skill")
        pool = list(dict.fromkeys(row["Name"] for row in self.pools.get(name, [])))
        able = [one for one in pool if not skill or (one, skill) in self.skills]
        if pool and not able:
            raise OarfError(
                f"The sheet 'resource skill' gives no member of {name!r} the skill {skill!r}."
            )
        return able or [name]

    def _declare(self, names: Sequence[str]) -> None:
        for name in names:
            places = self.resources.get(name, {}).get("Maximum") or 1
            self.machines[name] = Machine(name, max(int(places), 1))

    def _machines(self, load: Row) -> dict[str, float]:
        self._declare(names := self._members(load))
        return {n: (self.resources.get(n, {}).get("Efficiency %") or 100) / 100 for n in names}

    def _second(self, load: Row) -> str:
        self._declare(names := self._members(load))
        if names == [load["Resource"]]:
            return names[0]
        pool = " who ".join(filter(None, [load["Resource"], load.get("Skill")]))
        self.groups[pool] = Group(pool, tuple(names))
        return pool

    def _workplace(self, needs: str) -> dict[str, float]:
        """A step needs a machine to hold anything, so one is added that is never the limit."""
        if not needs:
            return {"": 1.0}
        holders = self.groups[needs].members if needs in self.groups else (needs,)
        name = f"workplace of {needs}"
        self.machines[name] = Machine(name, sum(self.machines[one].places for one in holders))
        return {name: 1.0}

    def floor(self) -> tuple[tuple[Machine, ...], tuple[Machine, ...], tuple[Group, ...]]:
        used = {*self.machines, *self.pools}
        if idle := [name for name in self.resources if name not in used]:
            self.notes.found.append(
                f"Resources that no order can use are left out: {listed(idle)}."
            )
        return (
            tuple(one for name, one in self.machines.items() if name not in self.held),
            tuple(one for name, one in self.machines.items() if name in self.held),
            tuple(self.groups.values()),
        )


def _priority(row: Row) -> float:
    return row.get("Priority") or 0
