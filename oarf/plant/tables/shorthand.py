"""Writes out what hand-made sheets shorten: ditto marks, and an order's steps side by side."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from oarf.plant.tables.columns import matching
from oarf.plant.tables.headers import header_of
from oarf.plant.tables.lexicon import UNKNOWN
from oarf.plant.tables.roles import fit
from oarf.plant.tables.table import Table

log = logging.getLogger(__name__)

_DITTO = r"""^(?:[-–]? ?(?:["“”„〃″]{1,2}|'') ?[-–]?|[Dd]itt?o|dto\.|do\.|[Ii]dem)$"""
_NUMBERED = r"([^\d]*?)(?<![/(\[])(\d\d?)(?!\d)(.*)"


def without_dittos(table: Table) -> Table:
    """A ditto mark stands for the cell above it."""
    for cells in table.frame:
        if (is_ditto := matching(cells, _DITTO)).any():
            above = pl.when(~is_ditto).then(cells).forward_fill()
            filled = pl.when(is_ditto).then(above).fill_null(cells).alias(cells.name)
            table = replace(table, frame=table.frame.with_columns(filled), has_shorthand=True)
    return table


def in_long_form(table: Table) -> Table:
    """Give ``Machine 1, Time 1, Machine 2, Time 2`` a row for each number."""
    groups = _numbered_groups(table.frame.columns)
    if not groups:
        return table
    numbered = [header for group in groups for header in group.values()]
    shared = [header for header in table.frame.columns if header not in numbered]
    # Beside a step the machines are its alternatives, but an order's own "Seq" is no step.
    has_step = any(fit("step", table.column(header)) for header in shared)
    if any(name in shared for group in groups for name in group) or (
        has_step and table.frame[shared[0]].is_unique().all()
    ):
        return table
    frame, at = table.frame.with_row_index("\0"), pl.col("\0")
    is_filled = [pl.any_horizontal(pl.col(*group.values()).is_not_null()) for group in groups]
    is_filled[0] |= ~pl.any_horizontal(is_filled)  # an order with no step stays, and is refused
    parts = (
        frame.filter(filled).select(at, *shared, **group)
        for group, filled in zip(groups, is_filled, strict=True)
    )
    long = pl.concat(parts, how="diagonal").sort(at, maintain_order=True)
    log.warning(
        "%s: the numbered columns are read as %s.",
        *(table.place, "alternatives" if has_step else "steps, one after another"),
    )
    units = {n: table.units[h] for one in groups for n, h in one.items() if h in table.units}
    return replace(
        table.take(long["\0"]),
        frame=long.drop("\0"),
        units={**table.units, **units},
        has_shorthand=True,
    )


def _numbered_groups(headers: list[str]) -> list[dict[str, str]]:
    """Each number's headers, by their names without it; none unless each is a place and a time."""
    groups: dict[int, dict[str, str]] = defaultdict(dict)
    for header in headers:
        if found := re.fullmatch(_NUMBERED, header):
            name = " ".join(f"{found[1]} {found[3]}".replace("_", " ").split())
            said = header_of(name).meanings
            if said and UNKNOWN not in said:
                groups[int(found[2])][name] = header
    places = {"resource", "step", "activity", "number", "name"}
    kinds = [{header_of(name).meanings <= places for name in one} for one in groups.values()]
    if len(groups) < 2 or any(kind != {True, False} for kind in kinds):
        return []
    return [groups[number] for number in sorted(groups)]
