"""A list of orders with their steps, held in columns so that a million of them stay small."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oarf.sim.errors import OarfError

NONE = -1


def spread(first: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return new offsets, and the child rows, for the ``chosen`` rows of an offset column."""
    counts = first[chosen + 1] - first[chosen]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return offsets, np.repeat(first[chosen] - offsets[:-1], counts) + np.arange(offsets[-1])


@dataclass(frozen=True, eq=False)
class Orders:
    """Orders, their steps, and each step's alternatives. Times are in the shop's unit.

    Order ``i`` has steps ``first_step[i]`` up to ``first_step[i + 1]``, and step ``j`` has
    alternatives ``first_alternative[j]`` up to ``first_alternative[j + 1]``, at least one.
    Integer columns index ``words``, with ``NONE`` for nothing. Durations cover the whole quantity.
    """

    words: tuple[str, ...]
    # One entry an order.
    name: np.ndarray  # text
    release: np.ndarray  # before 0 for an order that is already in the shop at the start
    due: np.ndarray  # infinite for an order with no due date
    weight: np.ndarray
    quantity: np.ndarray
    product: np.ndarray
    source: np.ndarray
    running_on: np.ndarray  # the machine that has its first step in process at the start
    first_step: np.ndarray
    # One entry a step.
    step: np.ndarray  # what a schedule calls it: its position or name
    family: np.ndarray  # decides the setup
    needs: np.ndarray  # a second resource, or a group of them
    first_alternative: np.ndarray
    # One entry an alternative.
    resource: np.ndarray  # a machine or a group; NONE for a step that needs no machine
    planned: np.ndarray  # the duration that rules see
    actual: np.ndarray  # the duration that it takes
    # The user's own columns, one entry an order: floats, or text.
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)
    # If the orders follow random recipes, which each run draws again: the columns that were
    # stated, with NaN for what is drawn.
    stated: Mapping[str, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.release)

    def word(self, index: int) -> str:
        return "" if index == NONE else self.words[index]

    def take(self, chosen: np.ndarray, is_kept: np.ndarray | None = None) -> Orders:
        """Return the orders at the positions ``chosen``, with all steps or those marked as kept."""
        first_step, steps = spread(self.first_step, chosen)
        if is_kept is not None:
            first_step, steps = np.r_[0, is_kept[steps].cumsum()][first_step], steps[is_kept[steps]]
        first_alternative, alternatives = spread(self.first_alternative, steps)
        rows = {ORDER_COLUMNS: chosen, STEP_COLUMNS: steps, ALTERNATIVE_COLUMNS: alternatives}
        return replace(
            self,
            first_step=first_step,
            first_alternative=first_alternative,
            attributes={name: column[chosen] for name, column in self.attributes.items()},
            stated=self.stated and {name: column[chosen] for name, column in self.stated.items()},
            **{name: getattr(self, name)[at] for names, at in rows.items() for name in names},
        )

    def step_work(self) -> np.ndarray:
        """Each step's planned duration: the mean of its alternatives."""
        if len(self.planned) == len(self.step):
            return self.planned
        sums = np.add.reduceat(self.planned, self.first_alternative[:-1])
        return sums / np.diff(self.first_alternative)

    def work(self) -> np.ndarray:
        """Each order's planned work: the sum over its steps."""
        return np.add.reduceat(self.step_work(), self.first_step[:-1]) if len(self) else np.zeros(0)


ORDER_COLUMNS = ("name", "release", "due", "weight", "quantity", "product", "source", "running_on")
STEP_COLUMNS = ("step", "family", "needs")
ALTERNATIVE_COLUMNS = ("resource", "planned", "actual")
_WORD_COLUMNS = {"product", "source", "running_on", "step", "family", "needs", "resource"}


def concatenate(parts: Sequence[Orders]) -> Orders:
    """Join lists of orders. An attribute that some lack is 0 or empty for them."""
    if len(parts) == 1:
        return parts[0]
    words = {word: None for part in parts for word in part.words}
    index = {word: at for at, word in enumerate(words)}
    recodes = [np.array([*(index[word] for word in part.words), NONE], np.int32) for part in parts]
    columns: dict[str, Any] = {}
    for name in ORDER_COLUMNS + STEP_COLUMNS + ALTERNATIVE_COLUMNS:
        pieces = [getattr(part, name) for part in parts]
        if name in _WORD_COLUMNS:
            pieces = [recode.take(piece) for recode, piece in zip(recodes, pieces, strict=True)]
        columns[name] = np.concatenate(pieces)
    for name in ("first_step", "first_alternative"):
        counts = [first[1:] - first[:-1] for first in (getattr(part, name) for part in parts)]
        columns[name] = np.cumsum(np.concatenate([[0], *counts]))
    kinds = {name: values.dtype for part in parts for name, values in part.attributes.items()}
    attributes = {
        name: np.concatenate(
            [
                part.attributes.get(name, np.full(len(part), 0.0 if kind.kind == "f" else ""))
                for part in parts
            ]
        )
        for name, kind in kinds.items()
    }
    return Orders(tuple(words), attributes=attributes, **columns)


@dataclass(frozen=True)
class OrderStep:
    """One step of an order written by hand. ``on`` maps machines or groups to durations.

    The key ``""`` stands for a step that needs no machine. ``actual`` defaults to ``on``.
    """

    on: Mapping[str, float]
    actual: Mapping[str, float] | None = None
    name: str = ""
    family: str = ""
    needs: str = ""


@dataclass(frozen=True)
class Order:
    """One order written by hand. A step may be given as ``("lathe", 5)``."""

    name: str
    steps: Sequence[OrderStep | tuple[str, float]]
    release: float = 0.0
    due: float = np.inf
    weight: float = 1.0
    quantity: float = 1.0
    product: str = ""
    source: str = ""
    running_on: str = ""
    attributes: Mapping[str, float | str] = field(default_factory=dict)


def orders_of(orders: Iterable[Order]) -> Orders:
    """Turn orders into columns. Unnamed steps count from 1; a family defaults to the product."""
    orders = list(orders)
    words: dict[str, int] = {}

    def codes(names: Iterable[str]) -> np.ndarray:
        return np.array([words.setdefault(n, len(words)) if n else NONE for n in names], np.int32)

    steps = []
    for order in orders:
        if not order.steps:
            raise OarfError(f"Order {order.name!r} has no step", "give it at least one.")
        for position, given in enumerate(order.steps, 1):
            step = given if isinstance(given, OrderStep) else OrderStep({given[0]: given[1]})
            family = step.family or order.product
            steps.append(replace(step, name=step.name or str(position), family=family))
    kinds = {name: type(value) for order in orders for name, value in order.attributes.items()}
    columns: dict[str, Any] = {
        name: np.array([getattr(order, name) for order in orders], float)
        for name in ("release", "due", "weight", "quantity")
    }
    for name in ("product", "source", "running_on"):
        columns[name] = codes(getattr(order, name) for order in orders)
    columns |= {
        "step": codes(step.name for step in steps),
        "family": codes(step.family for step in steps),
        "needs": codes(step.needs for step in steps),
        "resource": codes(name for step in steps for name in step.on),
    }
    return Orders(
        words=tuple(words),
        name=np.array([order.name for order in orders], object),
        first_step=np.cumsum([0, *(len(order.steps) for order in orders)]),
        first_alternative=np.cumsum([0, *(len(step.on) for step in steps)]),
        planned=np.array([time for step in steps for time in step.on.values()], float),
        actual=np.array([(step.actual or step.on)[at] for step in steps for at in step.on], float),
        attributes={
            name: np.array(
                [order.attributes.get(name, "" if kind is str else 0) for order in orders],
                object if kind is str else float,
            )
            for name, kind in kinds.items()
        },
        **columns,
    )
