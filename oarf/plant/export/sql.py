"""Writes a calculation as one SQL query over a table called ``wip``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from oarf.plant.export.calculation import Calculation, Cell
from oarf.plant.export.comments import FAULT, commented
from oarf.plant.export.language import Dialect, Window, columns_in
from oarf.plant.export.times import sql_date, sql_dates, time_cells
from oarf.sim.decisions import Decision
from oarf.sim.formulas import Formula

_USAGE = [
    "",
    "The query reads a table or view called wip, and is written for SQLite 3.35 or later. Set the "
    "time now in 'asked' below; if that is NULL, it is the latest time in the table. If a row "
    "cannot be read, the result holds only such rows, each with its problem.",
]


class _Sql(Dialect):
    SIGNS: ClassVar = {"and": "AND", "or": "OR", "==": "=", "!=": "<>"}
    FORMS: ClassVar = {
        "flag": "CASE WHEN {} THEN 1.0 ELSE 0.0 END",
        "if": "CASE WHEN {test} THEN {1} ELSE {2} END",
        "not": "NOT ({test})",
        "given": "{0} IS NOT NULL",
        "either": "COALESCE({all})",
        "blank": "NULL",
        "mod": "({0} - ({1}) * FLOOR(({0}) / ({1})))",
        "**": "POWER({all})",
    } | {name: f"{name.upper()}({{all}})" for name in ("min", "max", "abs", "ln", "exp")}

    def column(self, name: str) -> str:
        return name

    def number(self, value: float) -> str:
        return repr(float(value))  # 2.0, not 2, or SQL would do integer division

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def look_up(self, table: str, keys: list[str]) -> str:
        tests = " AND ".join(f"key{at} = {key}" for at, key in enumerate(keys, 1))
        return f"COALESCE((SELECT found FROM shop_{table} WHERE {tests}), 0.0)"

    def formula(self, formula: Formula) -> str:
        if not isinstance(formula, Window):
            return self.value(formula)
        if formula.kind == "same":
            return f"MIN(line) OVER (PARTITION BY {formula.column})"
        over = [f"PARTITION BY {', '.join(formula.by)}"] if formula.by else []
        over += [f"ORDER BY {', '.join(formula.sort)}"] if formula.sort else []
        if formula.ahead:
            first, last = formula.ahead
            far = "UNBOUNDED" if last is None else last
            over.append(f"ORDER BY stage DESC RANGE BETWEEN {far} PRECEDING AND {first} PRECEDING")
        function = {"most": "MAX", "least": "MIN"}.get(formula.kind, "SUM")
        window = f"{function}({formula.column}) OVER ({' '.join(over)})"
        return f"COALESCE({window}, {self.value(formula.otherwise)})"


_SQL = _Sql()


def sql_source(calculation: Calculation) -> str:
    stages = _stages(calculation.columns)
    tables = [*_shop_tables(calculation), *_reading(calculation)]
    # Each stage reads the one before it once; SQLite would copy a stage for every further use.
    for at, stage in enumerate(stages, 1):
        columns = [f"{_SQL.formula(calculation.columns[name])} AS {name}" for name in stage]
        tables.append(_select(f"stage{at}", ["*", *columns], f"stage{at - 1}"))
    machine = "(SELECT found FROM shop_names WHERE key1 = station)"
    if calculation.decides == Decision.ROUTING:
        machine = f"CASE WHEN is_common_queue = 1 THEN '(common queue)' ELSE {machine} END"
    problem = "CASE WHEN unread THEN ' has a number or time that cannot be read.' ELSE "
    problem += f"{_SQL.text(' ' + FAULT)} END"
    checks = ["*", "MAX(MAX(fault, unread)) OVER () AS faults"]
    tables.append(_select("checked", checks, f"stage{len(stages)}"))
    joined = ",\n".join(tables)
    return f"""{commented("--", [*calculation.description(), *_USAGE])}

WITH
asked (now) AS (SELECT NULL),
{joined}
SELECT
  CASE WHEN faults = 0 THEN {machine} END AS machine,
  CASE WHEN faults = 0 THEN CAST(place AS INTEGER) END AS place,
  given_order AS "order",
  given_step AS step,
  CAST(coming AS INTEGER) AS wait_for_it,
  CAST(branch AS INTEGER) AS branch,
  score,
  CASE WHEN faults = 1 THEN 'Row ' || line || {problem} END AS problem
FROM checked
WHERE CASE WHEN faults = 0 THEN candidate = 1 ELSE MAX(fault, unread) = 1 AND copy = 1 END
ORDER BY list_line, line;
"""


def _select(name: str, columns: Iterable[str], source: str) -> str:
    listed = ",\n    ".join(columns)
    return f"{name} AS MATERIALIZED (\n  SELECT\n    {listed}\n  FROM {source}\n)"


def _stages(columns: dict[str, Formula]) -> list[list[str]]:
    """Group the columns so that each reads only those of earlier groups."""
    depth: dict[str, int] = {}
    for name, formula in columns.items():
        depth[name] = 1 + max((depth.get(other, 0) for other in columns_in(formula)), default=0)
    return [[n for n in depth if depth[n] == at] for at in range(1, max(depth.values()) + 1)]


def _shop_tables(calculation: Calculation) -> Iterator[str]:
    def literal(value: Any) -> str:
        return _SQL.text(value) if isinstance(value, str) else _SQL.number(value)

    def values(name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
        listed = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        empty = f"({', '.join('NULL' for _ in header)})"
        return f"{name} ({', '.join(header)}) AS (VALUES {listed or empty})"

    names = {(at,): name for at, name in enumerate(calculation.stations, 1)}
    for name, table in {"names": names, **calculation.lookups}.items():
        keys = [f"key{at + 1}" for at in range(max(map(len, table), default=3))]  # type: ignore[call-overload]
        rows = ((*key, value) for key, value in table.items())  # type: ignore[attr-defined]
        yield values(f"shop_{name}", [*keys, "found"], rows)
    most = int(max(calculation.lookups["copies"].values()))
    yield values("copies", ["copy"], ([at] for at in range(1, most + 1)))


def _reading(calculation: Calculation) -> Iterator[str]:
    def quoted(cell: Cell) -> str:
        return '"' + cell.header.replace('"', '""') + '"'

    optional = dict.fromkeys(
        f"NULL AS {quoted(c)}" for c in calculation.cells.values() if not c.required
    )
    yield "-- The join adds, as empty, each optional column that the table lacks.\n" + _select(
        "whole",
        ["ROW_NUMBER() OVER () AS oarf_line", "*"],
        f"wip NATURAL LEFT JOIN (SELECT {', '.join(optional)})",
    )
    texts = [
        f"COALESCE(TRIM(whole.{quoted(c)}), '') AS {n}_text" for n, c in calculation.cells.items()
    ]
    # A number that is stored as one keeps all its digits.
    exact = [
        f"whole.{quoted(c)} AS {n}_cell" for n, c in calculation.cells.items() if _is_number(c)
    ]
    yield _select("texts", ["oarf_line AS line", *texts, *exact], "whole")
    yield from sql_dates(calculation)
    cells = {
        n: _cell(calculation, n, f"{n}_text", f"{n}_cell", c) for n, c in calculation.cells.items()
    }
    unread = " OR ".join(
        f"({n}_text <> '' AND {cells[n]} IS NULL)"
        for n, c in calculation.cells.items()
        if _is_number(c) and c.kind != "position"
    )
    asked = _cell(calculation, "now", "TRIM(now)", "now", Cell("now", "time", "now", ""))
    now = f"(SELECT {asked} FROM asked LEFT JOIN dates AS now_date ON text = TRIM(now))"
    dates = (
        f"\n  LEFT JOIN dates AS {n}_date ON {n}_date.text = {n}_text"
        for n in time_cells(calculation)
    )
    columns = [f"{now} AS asked_time", *(f"{cell} AS {name}" for name, cell in cells.items())]
    yield _select("cells", ["line", *columns, f"{unread} AS unread"], f"texts{''.join(dates)}")
    copies = _SQL.look_up("copies", ["given_resource"])
    yield _select("stage0", ["*"], f"cells JOIN copies ON copy <= MAX({copies}, 1)")


def _is_number(cell: Cell) -> bool:
    return cell.kind not in ("text", "word")


def _cell(calculation: Calculation, name: str, text: str, stored: str, cell: Cell) -> str:
    if not _is_number(cell):
        return f"LOWER({text})" if cell.kind == "word" else text
    factor = f" * {_SQL.number(cell.factor)}" if cell.factor != 1 else ""
    # SQLite finds a text equal to its CAST only if the whole text is a number.
    cases = f"WHEN CAST({text} AS REAL) = {text} THEN CAST({stored} AS REAL){factor}"
    if cell.kind == "time":
        cases += f" ELSE {sql_date(calculation, name, cell)}"
    return f"CASE {cases} END"
