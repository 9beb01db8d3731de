"""The object that holds a run's tables. Compiled code gets only its address."""

from __future__ import annotations

from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np

from oarf.sim.kernel.layout import SINGLE_ROWS, TABLES

POSITION = {name: at for at, name in enumerate(TABLES)}


class Tables:
    """Each table of the layout is an attribute. ``index`` lists their addresses and lengths.

    Passing thirty arrays from function to function costs more than the work itself, so compiled
    code passes the address of the index instead.
    """

    living: ClassVar[WeakValueDictionary[int, Tables]] = WeakValueDictionary()

    def __init__(self) -> None:
        self.index = np.zeros((len(TABLES), 2), np.int64)
        self.address: int = self.index.ctypes.data
        self.living[self.address] = self

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy must have addresses of its own, or it would run in the original's memory.
        own = {name: table for name, table in vars(self).items() if name in TABLES}
        return Tables, (), own | {name: np.array([own[name]]) for name in SINGLE_ROWS}

    def __setstate__(self, tables: dict[str, np.ndarray]) -> None:
        self.put(**tables)

    def put(self, **tables: np.ndarray) -> None:
        for name, table in tables.items():
            self.use(name, locate(name, table))

    def use(self, name: str, located: tuple[Any, int, int]) -> None:
        vars(self)[name] = located[0]
        self.index[POSITION[name]] = located[1:]


def locate(name: str, table: np.ndarray) -> tuple[Any, int, int]:
    """Return a table as Python code sees it, with its address and length."""
    table = np.ascontiguousarray(table, TABLES[name])
    seen = table[0] if name in SINGLE_ROWS else table
    return seen, table.ctypes.data, len(table)


def blank(name: str, rows: int = 1, **columns: Any) -> np.ndarray:
    """Return a table of zeros, apart from the given columns."""
    table = np.zeros(rows, TABLES[name])
    for column, values in columns.items():
        table[column] = values
    return table


def of_rows(name: str, rows: list[dict[str, Any]]) -> np.ndarray:
    keys = rows[0] if rows else {}
    return blank(name, len(rows), **{key: [row[key] for row in rows] for key in keys})


def tables_at(address: int) -> Any:
    return Tables.living[address]
