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
    models,
    register_model,
    type_callable,
)

from oarf.sim.kernel.layout import SINGLE_ROWS, TABLES
from oarf.sim.kernel.state import POSITION, tables_at

_WORD = ir.IntType(64)


class StateType(types.Type):
    """The address of a ``Tables.index``."""

    def __init__(self) -> None:
        super().__init__("State")


class TableType(types.Type):
    """The address of one row of that index. Unlike an array, it does not wrap negative indices."""

    def __init__(self, row: types.Type) -> None:
        self.row = row
        super().__init__(f"Table({row})")


@register_model(StateType)
@register_model(TableType)
class _Address(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


_KINDS = {name: numba.from_dtype(dtype) for name, dtype in TABLES.items()}


@builtin_registry.register_attr
class _TablesOfState(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> types.Type | None:  # type: ignore[override]
        if name not in _KINDS:
            return None
        return _KINDS[name] if name in SINGLE_ROWS else TableType(_KINDS[name])


def _word(builder: Any, table: Any, offset: int) -> Any:
    word = builder.load(builder.gep(table, [_WORD(offset)]))
    # No table moves during a call, so the compiler may keep its address in a register.
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _row(context: Any, builder: Any, kind: types.Type, table: Any, index: Any) -> Any:
    first = builder.inttoptr(_word(builder, table, 0), context.get_data_type(kind).as_pointer())
    return builder.gep(first, [index], inbounds=True)


@lower_getattr_generic(StateType)
def _table_of_state(context: Any, builder: Any, kind: Any, state: Any, name: str) -> Any:
    table = builder.gep(state, [_WORD(2 * POSITION[name])])
    return _row(context, builder, _KINDS[name], table, _WORD(0)) if name in SINGLE_ROWS else table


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
    kind = signature.args[0].row
    return context.unpack_value(builder, kind, _row(context, builder, kind, *args))


@lower_builtin(operator.setitem, TableType, types.Integer, types.Any)
def _set_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _row(context, builder, signature.args[0].row, *args[:2]))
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
