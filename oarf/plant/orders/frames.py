"""Orders as a frame with a row for each alternative of each step, and back again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from oarf.sim.orders import NONE, ORDER_COLUMNS, STEP_COLUMNS, Orders

_DEFAULTS = {
    "release": pl.lit(0.0),
    "due": pl.lit(np.inf),
    "weight": pl.lit(1.0),
    "quantity": pl.lit(1.0),
    "product": pl.lit(None),
    "source": pl.lit(None),
    "running_on": pl.lit(None),
    "family": pl.col("product"),
    "needs": pl.lit(None),
    "planned": pl.col("duration"),
}


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.drop(column.name for column in frame if not column.count())


def starts(column: pl.Series) -> np.ndarray:
    """Mark the rows at which a column takes a new value."""
    return column.ne_missing(column.shift()).to_numpy(writable=True)


def orders_from(frame: pl.DataFrame, attributes: Mapping[str, np.ndarray] | None = None) -> Orders:
    """Make orders from rows that are sorted by order and step; a null resource is no machine.

    ``order``, ``step``, ``resource`` and ``duration`` are needed. An order's first row speaks for
    it, and ``attributes`` have one entry an order.
    """
    new_order = starts(frame["order"])
    new_step = new_order | starts(frame["step"])

    orders = _filled(frame.filter(new_order), *ORDER_COLUMNS[1:], "order")
    steps = _filled(frame if new_step.all() else frame.filter(new_step), *STEP_COLUMNS)
    named = [
        *(orders[name] for name in ("product", "source", "running_on")),
        *(steps[name] for name in STEP_COLUMNS),
        frame["resource"],
    ]
    words, columns = encoded(named)
    numbers = {name: orders[name] for name in ("release", "due", "weight", "quantity")}
    numbers |= {"planned": _filled(frame, "planned")["planned"], "actual": frame["duration"]}
    return Orders(
        words=words,
        name=orders["order"].cast(pl.String).to_numpy(),
        first_step=np.flatnonzero(np.append(new_order[new_step], True)),
        first_alternative=np.flatnonzero(np.append(new_step, True)).astype(np.int32),
        attributes=attributes or {},
        stated=None,
        **columns,
        **{name: column.cast(float).to_numpy() for name, column in numbers.items()},
    )


def _filled(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The named columns, with the defaults for what is left out."""

    def column(name: str) -> pl.Expr:
        if name not in _DEFAULTS:
            return pl.col(name)
        default = column("product") if name == "family" else _DEFAULTS[name]
        return pl.col(name).fill_null(default) if name in frame.columns else default

    return frame.with_columns(column(name).alias(name) for name in names).select(names)


def encoded(
    columns: Sequence[pl.Series], known: Sequence[str] = ()
) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the ``known`` words and those of the columns, and each column as indices of them."""
    used = [column for column in columns if column.count()]
    words = [
        pl.Series(known, dtype=pl.String),
        *(c.unique(maintain_order=True).cast(pl.String) for c in used),
    ]
    kind = pl.Enum(pl.concat(words).drop_nulls().unique(maintain_order=True))
    codes = {column.name: np.broadcast_to(np.int32(NONE), len(column)) for column in columns}
    for column in used:
        numbers = column.cast(kind).to_physical().cast(pl.Int32).fill_null(NONE)
        codes[column.name] = numbers.to_numpy()
    return tuple(kind.categories), codes


def texts(values: np.ndarray | tuple[str, ...] | list[str], at: np.ndarray) -> pl.Series:
    """Look up ``at`` in a list of names, with null for ``NONE``."""
    return pl.Series([*map(str, values), None], dtype=pl.String).gather(at)


def frame_of(orders: Orders) -> pl.DataFrame:
    """The rows of ``orders``, without the optional columns that say nothing."""
    step = np.repeat(np.arange(len(orders.step)), np.diff(orders.first_alternative))
    order = np.repeat(np.arange(len(orders)), np.diff(orders.first_step))[step]
    frame = pl.DataFrame(
        {
            "order": texts(orders.name, order),
            "release": orders.release[order],
            "due": pl.Series(orders.due[order]).replace(np.inf, None),
            "weight": orders.weight[order],
            "step": texts(orders.words, orders.step[step]),
            "resource": texts(orders.words, orders.resource),
            "duration": orders.actual,
            "planned": orders.planned,
            "product": texts(orders.words, orders.product[order]),
            "quantity": orders.quantity[order],
            "family": texts(orders.words, orders.family[step]),
            "needs": texts(orders.words, orders.needs[step]),
            "source": texts(orders.words, orders.source[order]),
            "running_on": texts(orders.words, orders.running_on[order]),
        }
    )
    usual = {name: _DEFAULTS[name] for name in _DEFAULTS.keys() - {"release", "due", "weight"}}
    same = frame.select(pl.col(name).eq_missing(value).all() for name, value in usual.items())
    frame = frame.drop(name for name in usual if same[name].item())
    return frame.with_columns(
        (pl.Series(values[order]) if values.dtype.kind in "fiub" else texts(values, order)).alias(
            name
        )
        for name, values in orders.attributes.items()
    )
