"""Reads a cell such as ``M1, M2`` as the machines that can each do a step."""

from __future__ import annotations

import re
from collections.abc import Collection

import polars as pl

from oarf.plant.tables import Table
from oarf.plant.tables.questions import option

ROLES = ("resources", "alternative")  # a column of lists, and one of further machines

_OR = r"(?i)\s*[,;|\n]\s*(?:or\s+)?|\s+(?:or|oder|ou)\s+"
_OPEN = r"(?i)any|all|tb[adc]|#?n/a|null|unassigned|beliebig|[-–?]+"
_AND = r"(?i)\s*[+&]\s*|\s+(?:and|und|et)\s+"


def machine_lists(table: Table, known: Collection[str] = ()) -> pl.Series | None:
    """Each row's machines, or None if every row has one. ``known`` are the shop's own names."""
    cells = table.cells("resource", blank=True)
    names = cells.drop_nulls().unique(maintain_order=True).to_list()
    others = table.text("alternative", blank=True) if table.has("alternative") else None
    extra = [] if others is None else others.drop_nulls().unique(maintain_order=True).to_list()
    own = {name.casefold() for name in known}
    single = own or {name.casefold() for name in names + extra}
    lists = {}
    for role, found in (("resource", names), ("alternative", extra)):
        for name in (name for name in found if name.casefold() not in own):
            if len(parts := _parts(table, role, name, single, is_closed=bool(own))) > 1:
                lists[name] = parts
    if not lists and not extra:
        return None
    joined = {name: "\x1f".join(parts) for name, parts in lists.items()}
    columns = [table.text("resource", blank=True), *([] if others is None else [others])]
    both = pl.concat_str(
        [one.replace(joined) for one in columns], separator="\x1f", ignore_nulls=True
    )
    split = pl.when(cells.is_not_null()).then(both).str.split("\x1f")
    return pl.select(split.list.unique(maintain_order=True)).to_series()


def _parts(table: Table, role: str, name: str, single: set[str], is_closed: bool) -> list[str]:
    def split(pattern: str) -> list[str]:
        found = re.split(pattern, name.strip("[]{}"))
        parts = [re.sub(r"^(['\"])(.*)\1$", r"\2", part) for part in found if part]
        stem = re.fullmatch(r"([^\W\d].*?)\d+", parts[0]) if parts else None
        # "Lathe 1, 2" names two lathes, but "Drill 3/8" may be a size.
        if stem and all(map(str.isdigit, parts[1:])):
            whole = [parts[0], *(stem[1] + number for number in parts[1:])]
            return whole if "/" not in name or single & {*map(str.casefold, whole)} else parts
        return parts

    def are_machines(parts: list[str]) -> bool:
        """They stand alone elsewhere, or differ only in a last number or letter."""
        stems = {re.sub(r"\d+$|(?<=[\s-])[A-Z]$", "#", part).casefold() for part in parts}
        is_series = len(stems) == 1 and not is_closed
        return len(parts) > 1 and (is_series or single >= {part.casefold() for part in parts})

    listed = split(_OR)
    if (is_closed and len(listed) > 1) or role == "alternative" or table.has("resources"):
        return [part for one in listed for part in re.split(r"\s*/\s*", one)]
    for parts in (listed, split(rf"{_OR}|\s*/\s*"), name.split()):
        if are_machines(parts):
            return parts
    header = table.roles[role]
    at = (table.text(role, blank=True) == name).arg_true()[0]
    if is_closed or role in table.options.columns:
        return [name]
    one = option("--column", f"resource={header}")
    if re.fullmatch(_OPEN, name) and not table.options.is_stored:
        table.ask(
            at,
            role,
            "{} names no machine. List those that can do the step, write (none) if it needs none "
            f"or, if this is a machine's name, give {one}.",
        )
    if are_machines(split(_AND)):
        table.ask(
            at,
            role,
            "{} holds several machines at once. Put all but the first in a column 'needs' or, "
            "if this is "
            f"one machine's name, give {one}.",
        )
    # In "Lathe, large" and "Press, 200 t" the second part only describes the first.
    starts = {(part[0].isupper(), part[0].islower(), part[0].isdigit()) for part in listed}
    parts = split(rf"{_OR}|\s*/\s*")
    if (len(listed) > 1 and len(starts) == 1) or any(p.casefold() in single for p in parts[1:]):
        table.ask(
            at,
            role,
            f"is {{}} one machine ({one}), or a list of machines that can each do the step "
            f"({option('--column', f'resources={header}')})?",
        )
    return [name]
