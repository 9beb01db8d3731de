"""Teaches Numba to reach the tables of a run through one address."""

from __future__ import annotations

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, builtin_registry
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from oarf.sim.kernel.layout import SINGLE_ROWS, TABLES
from oarf.sim.kernel.state import POSITION, tables_at

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


class StateType(types.Type):
    """The address of a ``Tables.index``."""

    def __init__(self) -> None:
        super().__init__("State")


class TableType(types.Type):
    """The address of one row of that index. Unlike an array, it does not wrap negative indices."""

    def __init__(self, table: str) -> None:
        self.table, self.stored = table, numba.from_dtype(TABLES[table])
        self.row = RowType(table, self.stored) if TABLES[table].names else self.stored
        super().__init__(f"Table({table})")


class RowType(types.Type):
    """The address of a row in a table of records."""

    def __init__(self, table: str, record: Any) -> None:
        self.table, self.record = table, record
        super().__init__(f"Row({table})")


@register_model(StateType)
@register_model(TableType)
@register_model(RowType)
class _Address(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


_KINDS = {name: TableType(name) for name in TABLES}


@builtin_registry.register_attr
class _TablesOfState(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> types.Type | None:  # type: ignore[override]
        return _KINDS[name].row if name in SINGLE_ROWS else _KINDS.get(name)


@builtin_registry.register_attr
class _ColumnsOfRow(AttributeTemplate):
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> types.Type | None:  # type: ignore[override]
        return row.record.typeof(name) if name in row.record.fields else None


def _word(builder: Any, table: Any, offset: int) -> Any:
    word = builder.load(builder.gep(table, [_WORD(offset)]))
    # No table moves during a call, so the compiler may keep its address in a register.
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _row(context: Any, builder: Any, kind: TableType, table: Any, index: Any) -> Any:
    stored = context.get_data_type(kind.stored).as_pointer()
    row = builder.gep(builder.inttoptr(_word(builder, table, 0), stored), [index], inbounds=True)
    return builder.bitcast(row, _WORD.as_pointer()) if isinstance(kind.row, RowType) else row


def _in_column(access: Any, name: str) -> Any:
    """Mark a load or store as one of a column, so that the compiler knows it touches no other."""
    node = access.module.add_metadata
    column = node([name, node(["tables"]), _WORD(0)])
    access.set_metadata("tbaa", node([column, column, _WORD(0)]))
    return access


def _cell(context: Any, builder: Any, kind: RowType, row: Any, name: str) -> Any:
    start = builder.bitcast(row, _BYTE.as_pointer())
    cell = builder.gep(start, [_WORD(kind.record.offset(name))], inbounds=True)
    return builder.bitcast(cell, context.get_data_type(kind.record.typeof(name)).as_pointer())


@lower_getattr_generic(StateType)
def _table_of_state(context: Any, builder: Any, kind: Any, state: Any, name: str) -> Any:
    table = builder.gep(state, [_WORD(2 * POSITION[name])])
    return _row(context, builder, _KINDS[name], table, _WORD(0)) if name in SINGLE_ROWS else table


@lower_getattr_generic(RowType)
def _get_cell(context: Any, builder: Any, kind: RowType, row: Any, name: str) -> Any:
    load = builder.load(_cell(context, builder, kind, row, name))
    model = context.data_model_manager[kind.record.typeof(name)]
    return model.from_data(builder, _in_column(load, f"{kind.table}.{name}"))


@lower_setattr_generic(RowType)
def _set_cell(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (kind, given), (row, value) = signature.args, args
    wanted = kind.record.typeof(name)
    value = context.get_value_as_data(builder, wanted, context.cast(builder, value, given, wanted))
    store = builder.store(value, _cell(context, builder, kind, row, name))
    _in_column(store, f"{kind.table}.{name}")


@builtin_registry.register_global(operator.getitem)
class _GetRow(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return args[0].row(args[0], types.int64) if isinstance(args[0], TableType) else None


@builtin_registry.register_global(operator.setitem)
class _SetRow(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        table = args[0]
        return types.none(table, types.int64, table.row) if isinstance(table, TableType) else None


@builtin_registry.register_global(len)
class _CountRows(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return types.int64(args[0]) if isinstance(args[0], TableType) else None


@lower_builtin(operator.getitem, TableType, types.Integer)
def _get_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    row = _row(context, builder, kind, *args)
    return row if isinstance(kind.row, RowType) else _in_column(builder.load(row), kind.table)


@lower_builtin(operator.setitem, TableType, types.Integer, types.Any)
def _set_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    _in_column(builder.store(args[2], _row(context, builder, kind, *args[:2])), kind.table)
    return context.get_dummy_value()


@lower_builtin(len, TableType)
def _count_rows(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _word(builder, args[0], 1)


@type_callable(tables_at)
def _type_tables_at(context: Any) -> Any:
    return lambda address: StateType()


@lower_builtin(tables_at, types.int64)
def _tables_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[0], _WORD.as_pointer())
