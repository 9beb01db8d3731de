"""Writes a calculation as a Python module that needs only the standard library."""

from __future__ import annotations

import pprint
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from typing import Any, ClassVar

from oarf.plant.export.calculation import Calculation, Cell
from oarf.plant.export.comments import FAULT, commented
from oarf.plant.export.language import Dialect, Window
from oarf.plant.export.times import zone_offsets
from oarf.sim.decisions import Decision

_USAGE = """
    import csv
    with open("wip.csv", newline="", encoding="utf-8") as table:
        lists = rank(csv.DictReader(table), now="2024-01-31 06:00")

Or, from a terminal:  python THIS_FILE wip.csv [NOW]"""

_RANK = '''
def rank(table, now=None):
    """Return each {owner}'s list, best first, from rows that map headers to cells.

    Without ``now``, it is the latest time in the table.
    """
    lists = {{}}
    for r in sorted(calculate(table, now), key=attrgetter("list_line")):
        if r.fault:
            raise ValueError(f"Row {{r.line}} {fault}")
        if r.candidate:
            entry = {{
                "machine": {machine},
                "place": int(r.place),
                "order": r.given_order,
                "step": r.given_step,
                "wait_for_it": bool(r.coming),
                "branch": int(r.branch),
                "score": r.score,
            }}
            lists.setdefault(entry[{owner!r}], []).append(entry)
    return lists


if __name__ == "__main__":
    import csv
    import json
    import sys

    with open(sys.argv[1], newline="", encoding="utf-8-sig") as table:
        lines = table.readlines()
    rows = csv.DictReader(lines, delimiter=max(",;\\t|", key="".join(lines[:1]).count))
    try:
        print(json.dumps(rank(rows, *sys.argv[2:]), indent=2))
    except ValueError as error:
        sys.exit(str(error))
'''


class _Python(Dialect):
    SIGNS: ClassVar = {"and": "and", "or": "or"}
    FORMS: ClassVar = {
        "flag": "int({})",
        "if": "({1} if {test} else {2})",
        "not": "not ({test})",
        "given": "{0} is not None",
        "either": "either({all})",
        "blank": "None",
        "ln": "log({0})",
        "mod": "(({0}) % ({1}))",
        "**": "pow({all})",
    } | {name: f"{name}({{all}})" for name in ("min", "max", "abs", "exp")}

    def column(self, name: str) -> str:
        return f"r.{name}"

    def text(self, text: str) -> str:
        return repr(text)

    def look_up(self, table: str, keys: list[str]) -> str:
        key = f"({', '.join(keys)})" if len(keys) > 1 else keys[0]
        return f"{table.upper()}.get({key}, 0)"

    def window(self, name: str, w: Window) -> str:
        if w.kind == "same":
            return f"same(rows, {name!r}, {w.column!r})"
        if w.kind == "place":
            return f"place(rows, {name!r}, {w.column!r}, by={w.by}, sort={w.sort})"
        function = {"total": "sum", "most": "max", "least": "min"}[w.kind]
        more = f", ahead={w.ahead}" if w.ahead else ""
        more += f", otherwise=lambda r: {self.value(w.otherwise)}" if w.otherwise else ""
        return f"gather(rows, {name!r}, {function}, {w.column!r}, by={w.by}{more})"


def python_source(calculation: Calculation) -> str:
    runtime = files(__package__).joinpath("runtime.py").read_text(encoding="utf-8")
    imports, _, helpers = runtime.split('"""', 2)[2].strip().partition("\n\n\n")
    routes = calculation.decides == Decision.ROUTING
    machine = "NAMES[int(r.station) - 1]"
    rank = _RANK.format(
        owner="order" if routes else "machine",
        machine=f'"(common queue)" if r.is_common_queue else {machine}' if routes else machine,
        fault=FAULT,
    )
    head = commented("#", [*calculation.description(), *_USAGE.splitlines()])
    imports = imports.replace("import isfinite", "import exp, isfinite, log")
    parts = [f"{head}\n\n{imports}", "\n".join(_constants(calculation)), helpers]
    return "\n\n\n".join([*parts, "\n".join(_calculation(calculation)), rank.lstrip()])


def calculate(calculation: Calculation) -> Any:
    """The exported function ``calculate(table, now)``, to try it on a table."""
    module: dict[str, Any] = {"__name__": "rule"}
    exec(compile(python_source(calculation), "<exported rule>", "exec"), module)
    return module["calculate"]


def _constants(calculation: Calculation) -> Iterator[str]:
    def assigned(name: str, value: Any) -> str:
        return f"{name} = {pprint.pformat(value, width=90, compact=True, sort_dicts=False)}"

    def kind(cell: Cell) -> str:
        if cell.role != "due":
            return cell.kind
        return "due day" if cell.days_as_midnights else "due date"

    yield "# The plant's offsets from UTC in seconds, by the second since time 0 when each begins."
    yield f"ZONE = {zone_offsets(calculation)!r}"
    start = calculation.start.isoformat()
    yield f"CLOCK = (datetime.fromisoformat({start!r}), {calculation.seconds}, ZONE)"
    yield "# Each column's header, kind and factor, and whether the table must have it."
    yield assigned(
        "CELLS",
        {n: (c.header, kind(c), c.factor, c.required) for n, c in calculation.cells.items()},
    )
    yield "# Machines and groups count from 1, in this order."
    yield assigned("NAMES", calculation.stations)
    for name, table in calculation.lookups.items():
        pairs = {key if len(key) > 1 else key[0]: float(value) for key, value in table.items()}
        yield f"{name.upper()} = {pairs!r}"


def _calculation(calculation: Calculation) -> Iterator[str]:
    python = _Python()
    yield "def calculate(table, now=None):"
    yield '    """Work out every input, score and place, as attributes of the rows."""'
    yield "    rows = read_rows(table, CELLS, COPIES, CLOCK, now)"
    for is_window, run in groupby(
        calculation.columns.items(), lambda pair: isinstance(pair[1], Window)
    ):
        if not is_window:
            yield "    for r in rows:"
        for name, formula in run:
            if isinstance(formula, Window):
                yield f"    {python.window(name, formula)}"
            else:
                yield f"        r.{name} = {python.value(formula)}"
    yield "    return rows"
