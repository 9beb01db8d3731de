"""The situations in which another rule may pay, as the objective suggests them."""

from __future__ import annotations

from collections.abc import Iterator

from oarf.sim.classes import DefinedClass
from oarf.sim.clock_turns import is_timetable
from oarf.sim.formulas import Apply, Formula
from oarf.sim.objective import Objective
from oarf.sim.properties.own import unit_of
from oarf.sim.shop import Shop
from oarf.sim.sizes import over_a_week
from oarf.sim.wording import formula_text


def situations_for(shop: Shop, objective: Objective) -> list[DefinedClass]:
    """Those that beliefs name, and the hours in which a measure's tariff is above its mean."""
    found = {one.test: one for one in objective.situations}
    formulas = (one.formula for one in objective.measures if one.formula is not None)
    for table in (table for formula in formulas for table in _timetables(shop, formula)):
        week = over_a_week(shop, table)
        if week is not None and week.min() < week.max():
            mean = float(f"{week.mean():.3g}")
            test = table if unit_of(table) == "flag" else Apply(">", table, mean)
            found.setdefault(test, DefinedClass(formula_text(test), "shop", test))
    return [*found.values()]


def _timetables(shop: Shop, formula: Formula) -> Iterator[Formula]:
    if isinstance(formula, Apply) and is_timetable(shop, formula):
        yield formula
    elif isinstance(formula, Apply):
        yield from (table for part in formula.operands for table in _timetables(shop, part))
