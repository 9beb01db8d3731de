"""Reads who does what from a schedule whose steps hold several second resources."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from oarf.plant.orders.names import needs_names
from oarf.plant.tables import Table
from oarf.sim.errors import OarfError
from oarf.sim.needs import Need, names_in
from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Shop
from oarf.sim.stations import holds_of
from oarf.verify.assignment import stations


def crews_of(
    table: Table, shop: Shop, orders: Orders, step: np.ndarray, is_setup: bool
) -> np.ndarray:
    """For each row, the station that meets each of its step's needs, as ``Schedule.held``."""
    cells = needs_names(table, "needs", shop) if table.has("needs") else pl.repeat(None, len(step))
    rows = pl.select(word=pl.Series(orders.needs[step]), cell=cells).rows()
    holds = {word: holds_of(shop, orders.word(word)) for word in np.unique(orders.needs).tolist()}
    index, found = stations(shop), {}
    for word, cell in dict.fromkeys(rows):
        needs = [need for need in holds[word] if is_setup or not need.for_setup]
        names = names_in(cell or "") if table.has("needs") else [need.name for need in needs]
        if group := next((name for name in names if len(shop.members[name]) > 1), None):
            raise OarfError(
                f"{table.place} does not say who of {group} does each step.",
                "Name them in a column 'needs', such as mould2 + ann.",
            )
        names = _matched(shop, holds[word], [shop.members[name][0].name for name in names])
        found[word, cell] = [index[name] for name in names]
    # The same for the table of work and that of setups. One more shows a resource too many.
    width = max(map(len, holds.values())) + 1
    return np.array([(found[row] + [NONE] * width)[:width] for row in rows], int).reshape(-1, width)


def _matched(shop: Shop, needs: Sequence[Need], names: Sequence[str]) -> list[str]:
    """The names in the order of the needs that they meet, or as they stand if there is none."""
    able = [{one.name for one in shop.members[need.name]} for need in needs[: len(names)]]
    need_of: dict[int, int] = {}

    def place(need: int, seen: set[int]) -> bool:
        for at in sorted(range(len(names)), key=lambda at: at != need):
            if names[at] in able[need] and at not in seen:
                seen.add(at)
                if at not in need_of or place(need_of[at], seen):
                    need_of[at] = need
                    return True
        return False

    if len(able) < len(names) or not all(place(need, set()) for need in range(len(able))):
        return [*names]
    return [names[at] for at in sorted(need_of, key=need_of.__getitem__)]
